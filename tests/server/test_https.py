"""HTTPS, tested on loopback."""

import hashlib
import os
import socket
import ssl
import zipfile
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
import requests

from pws_desktop.server.certificate import CERTIFICATE_FILE_NAME, ensure_certificate
from pws_desktop.server.interfaces import get_scheme
from tests.phone_fixtures import PhoneClient

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def test_scheme_is_https_except_on_loopback():
    assert set(map(get_scheme, ["0.0.0.0", "::", "192.168.1.4", "fd00::1"])) == {"https"}
    assert set(map(get_scheme, ["127.0.0.1", "::1"])) == {"http"}


def test_listener_serves_verifiable_certificate_and_secure_cookie(force_https, phone_server, space):
    address = ("127.0.0.1", urlsplit(phone_server.origin).port)
    # A client that never starts its handshake must not block the others.
    with socket.create_connection(address), requests.Session() as session:
        session.verify = str(space.directory / CERTIFICATE_FILE_NAME)
        phone = PhoneClient(phone_server, session)
        assert [cookie.secure for cookie in session.cookies] == [True]
        assert phone.post("/searches", q="albedo").ok
        assert f"open('https://127.0.0.1:{address[1]}/keep" in phone.get("/keep").text
        served = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(address))
    assert phone_server.fingerprint == hashlib.sha256(served).digest().hex(":").upper()
    with pytest.raises(requests.ConnectionError):
        requests.get(phone_server.url.replace("https:", "http:"))


def test_serve_prints_fingerprint(force_https, pws, space, monkeypatch):
    def interrupt_jobs(*_arguments, **_options):
        raise KeyboardInterrupt

    monkeypatch.setattr("pws_desktop.cli.commands.serve.run_jobs", interrupt_jobs)
    [record] = pws.run_json("serve", "--port", 0)
    stored = ensure_certificate(space.directory, ["127.0.0.1"], datetime.now(UTC))
    assert record["url"].startswith("https://127.0.0.1:")
    assert record["fingerprint"] == stored.fingerprint
    assert stored.fingerprint in pws("serve", "--port", 0).stderr.replace("\n", ":")


def test_certificate_is_reused_until_expired_damaged_or_address_is_new(tmp_path):
    def get_fingerprint(host, days=0):
        return ensure_certificate(tmp_path, [host], NOW + timedelta(days)).fingerprint

    first = get_fingerprint("192.168.1.4")
    assert get_fingerprint("192.168.1.4", 700) == first
    second = get_fingerprint("bücher.local")
    assert first != second == get_fingerprint("192.168.1.4")
    third = get_fingerprint("192.168.1.4", 800)
    path = tmp_path / CERTIFICATE_FILE_NAME
    path.write_bytes(path.read_bytes()[:-80])
    assert len({second, third, get_fingerprint("192.168.1.4", 800)}) == 3


def test_private_key_is_owner_only_and_not_in_backup(space, pws, tmp_path):
    path = ensure_certificate(space.directory, ["localhost"], NOW).path
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    assert pws("backup", tmp_path / "b.zip").exit_code == 0
    with zipfile.ZipFile(tmp_path / "b.zip") as backup:
        assert not any(b"PRIVATE KEY" in backup.read(name) for name in backup.namelist())
