import http.client
import json
import os
import signal
import socket
import subprocess
import zipfile
from urllib.parse import urlsplit

import pytest
import requests

from pws_desktop.server.auth import MAX_BODY_BYTES
from pws_desktop.server.interfaces import list_host_names, rank_lan_addresses
from pws_desktop.server.token import TOKEN_FILE_NAME, AccessToken
from tests.sample_pages import build_article

PATHS = ["/", "/boards", "/search?q=a", "/pages/1", "/keep", "/static/phone.js", "/nothing"]


def send_request(origin, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(origin).netloc)
    connection.request(
        method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
    )
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_request_without_valid_token_gets_403(phone_server):
    for path in PATHS:
        for method in ("GET", "POST", "OPTIONS"):
            assert send_request(phone_server.origin, path, method).status == 403
    for invalid_token in ("", "x", "%ff%00", phone_server.token.get()[:-1]):
        response = send_request(phone_server.origin, f"/?token={invalid_token}")
        assert (response.status, response.headers["Set-Cookie"]) == (403, None)


def test_token_is_exchanged_for_cookie_and_never_echoed(phone_server):
    token = phone_server.token.get()
    for path in ("/?", "/keep?", "/pages?", "/search?q=a&"):
        response = send_request(phone_server.origin, f"{path}token={token}")
        assert response.status == 200
        assert token not in response.text + str(response.headers)
    cookie, *flags = response.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax"} <= set(flags)
    assert response.headers["Referrer-Policy"] == "same-origin"
    [root] = [flag.removeprefix("Path=") for flag in flags if flag.startswith("Path=")]
    assert send_request(phone_server.origin, f"{root}/", Cookie=cookie).status == 200
    assert send_request(phone_server.origin, f"{root}/", Cookie=cookie + "0").status == 403
    assert send_request(phone_server.origin, f"{root}/").status == 403
    for path in (*PATHS, f"/s/{'0' * 32}/"):
        response = send_request(phone_server.origin, path, Cookie=cookie)
        assert response.status == 403
        assert root not in response.text + str(response.headers)


def test_unknown_host_header_is_rejected_despite_valid_token(phone_server):
    path, port = f"/?token={phone_server.token.get()}", urlsplit(phone_server.origin).port
    assert send_request(phone_server.origin, path, Host=f"localhost:{port}").status == 200
    for host in (f"other.invalid:{port}", "127.0.0.1", f"127.0.0.1:{port}.invalid", ""):
        assert send_request(phone_server.origin, path, Host=host).status in (400, 403)


def test_token_renewal_revokes_old_token_and_cookie(phone_client, space):
    old_url = phone_client.listener.url
    AccessToken(space.directory).renew_token()
    assert phone_client.get("/").status_code == phone_client.session.get(old_url).status_code == 403
    assert phone_client.session.get(phone_client.listener.url).ok


def test_token_file_is_owner_only_persistent_and_excluded_from_backup(
    phone_server, space, pws, tmp_path
):
    token = phone_server.token.get()
    assert AccessToken(space.directory).get() == token
    assert os.name == "nt" or (space.directory / TOKEN_FILE_NAME).stat().st_mode & 0o077 == 0
    assert pws("backup", tmp_path / "b.zip").exit_code == 0
    with zipfile.ZipFile(tmp_path / "b.zip") as backup:
        assert not any(token.encode() in backup.read(name) for name in backup.namelist())


def test_empty_token_file_rejects_empty_token(phone_server, space):
    (space.directory / TOKEN_FILE_NAME).write_text("")
    assert send_request(phone_server.origin, "/?token=").status == 403


@pytest.mark.parametrize("origin", [None, "null", "http://other.invalid", "http://127.0.0.1:1"])
def test_cross_origin_post_is_rejected(phone_client, space, site, origin):
    fields = {"url": site.put("/a", build_article("A")), "private": "on"}
    response = phone_client.session.post(
        phone_client.make_url("/keep"), fields, headers={"Origin": origin}
    )
    assert response.status_code == 403
    assert space.pages.count_by_domain()[None] == 0
    assert not space.settings.get_network_policy().allowed_origins


def test_saving_private_url_requires_confirmation_and_permission(
    phone_client, space, site, run_jobs
):
    url, domain = site.put("/a", build_article("Albedo")), space.domains.add("Ice")
    assert "Keep this page?" in phone_client.get("/keep", url=url, private="on").text
    assert phone_client.post("/keep", url=url).status_code == 400
    assert space.pages.count_by_domain()[None] == 0
    assert not space.settings.get_network_policy().allowed_origins
    pending_response = phone_client.post("/keep", url=url, private="on", domain=domain.id)
    assert "Keeping this page" in pending_response.text
    run_jobs()
    assert "<h1>Albedo</h1>" in phone_client.session.get(pending_response.url).text
    assert space.pages.count_by_domain()[domain.id] == 1


def test_saving_public_url_grants_no_private_access(phone_client, space):
    space.settings.update(offline=True)
    assert phone_client.post("/keep", url="https://news.invalid/a").ok
    assert not space.settings.get_network_policy().allowed_origins


def test_oversized_body_gets_413_without_being_read(phone_server):
    response = send_request(
        phone_server.origin, "/keep", "POST", Content_Length=str(MAX_BODY_BYTES + 1)
    )
    assert response.status == 413


def test_oversized_header_is_rejected(phone_server):
    assert send_request(phone_server.origin, "/", X_Padding="x" * 33_000).status in (400, 431)


def test_connection_without_request_is_closed_after_idle_timeout(phone_server, monkeypatch):
    monkeypatch.setattr("pws_desktop.server.connection.IDLE_TIMEOUT_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", urlsplit(phone_server.origin).port), 30) as client:
        assert client.recv(1) == b""


def test_lan_interface_ranks_before_container_bridge():
    interfaces = {
        "docker0": ["172.17.0.1"],
        "lo": ["127.0.0.1", "::1"],
        "en0": ["10.0.0.4", "fe80::1"],
    }
    assert rank_lan_addresses(interfaces) == ["10.0.0.4", "172.17.0.1"]


def test_wildcard_bind_allows_only_local_host_names():
    names = list_host_names("0.0.0.0", "0.0.0.0")
    assert {"127.0.0.1", "localhost"} <= set(names)
    assert "0.0.0.0" not in names


def test_serve_reports_port_in_use(phone_server, pws):
    result = pws("serve", "--port", urlsplit(phone_server.origin).port)
    assert result.exit_code == 1
    assert "cannot listen on 127.0.0.1" in result.stderr
    assert pws("serve", "--port", 65536).exit_code == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_serve_runs_jobs_and_exits_cleanly_on_signal(pws, site, qtbot, signal_number):
    with subprocess.Popen(
        pws.build_command("serve", "--port", 0, "--json"),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background job inherits SIG_IGN for SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            fields = {"url": site.put("/a", build_article("A")), "private": "on"}
            requests.post(url.replace("/?", "/keep?"), fields)
            qtbot.waitUntil(lambda: pws.get_pages()[fields["url"]]["kept"], timeout=30_000)
        finally:
            server.send_signal(signal_number)
        assert server.communicate(timeout=30) == (b"", b"")
        assert server.returncode == 0
