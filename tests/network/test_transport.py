import select
import shutil
import socket
import ssl
import subprocess
import time

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.network import tls
from tests import loopback


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificate")
    directory = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:far.test -keyout key -out cert"
    )
    subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    return directory / "cert"


@pytest.fixture
def https_site(create_site, client, certificate, monkeypatch):
    """A granted HTTPS site with a trusted certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key"))
    site = create_site()
    listener = site._server.socket

    def accept_tls():
        connection, peer = listener.accept()
        return context.wrap_socket(connection, server_side=True), peer

    site._server.get_request = accept_tls
    site.origin = site.origin.replace("http:", "https:")
    client.grant_origins(site.origin)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    return site


def test_trusted_https_site_responds_after_delay(client, https_site):
    url = https_site.add_route("/", lambda request: (time.sleep(0.12), request.send_reply("Hello")))
    assert [client.get(url).body for _request in range(2)] == [b"Hello"] * 2


def test_untrusted_certificate_is_rejected(client, https_site, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    error = client.get_error(https_site.origin)
    assert (error.code, https_site.requests) == (ErrorCode.TLS, [])
    assert "signed certificate" in error.detail


@pytest.mark.parametrize("has_native_verifier", [False, True])
def test_ssl_cert_file_adds_a_root(
    client, https_site, certificate, monkeypatch, has_native_verifier
):
    monkeypatch.setattr(tls, "_HAS_NATIVE_VERIFIER", has_native_verifier)
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    # The delay exceeds the socket's polling interval, so it needs the cancellable socket class.
    url = https_site.add_route("/", lambda request: (time.sleep(0.12), request.send_reply("Hello")))
    assert client.get_error(url).code is ErrorCode.TLS
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert client.get(url).body == b"Hello"


def test_root_in_system_store_is_trusted(client, https_site, certificate, monkeypatch, request):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    monkeypatch.setattr(tls, "_HAS_NATIVE_VERIFIER", False)
    monkeypatch.setattr(tls, "_SYSTEM_BUNDLES", (str(certificate),))
    tls._get_openssl_context.cache_clear()
    request.addfinalizer(tls._get_openssl_context.cache_clear)
    assert client.get(https_site.put("/", "Hello")).body == b"Hello"


def test_certificate_hostname_mismatch_is_rejected(client, https_site):
    origin = https_site.origin.replace("127.0.0.1", "localhost")
    client.grant_origins(origin)
    assert client.get_error(origin).code is ErrorCode.TLS


def test_missing_ca_bundle_is_reported(client, https_site, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    assert "absent.pem" in client.get_error(https_site.origin).detail


def test_stalled_tls_handshake_times_out(create_client):
    client = create_client(connect_timeout=0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"https://127.0.0.1:{listener.getsockname()[1]}"
        client.grant_origins(origin)
        assert client.get_error(origin).code is ErrorCode.TIMEOUT


@pytest.fixture
def proxy(create_site, monkeypatch):
    site = create_site()
    monkeypatch.setenv("all_proxy", site.origin)
    return site


def test_private_proxy_forwards_external_requests(client, proxy):
    proxy.put("http://far.test/a", "Hello")
    assert client.get("http://far.test/a").body == b"Hello"


def test_https_proxy_is_supported(client, https_site, monkeypatch):
    monkeypatch.setenv("http_proxy", https_site.origin)
    https_site.put("http://far.test/a", "Hello")
    assert client.get("http://far.test/a").body == b"Hello"


def test_https_is_tunnelled_through_proxy(client, proxy, https_site, monkeypatch):
    def handle_connect(request):
        with socket.socket() as upstream:
            upstream.connect(https_site._server.server_address)
            request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {upstream: request.connection, request.connection: upstream}
            while data := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                peers[ready].sendall(data)

    monkeypatch.setattr(loopback._RouteHandler, "do_CONNECT", handle_connect, raising=False)
    https_site.put("/a", "Hello")
    assert client.get("https://far.test/a").body == b"Hello"


def test_rejected_tunnel_is_reported_as_proxy_error(client, proxy):
    assert client.get_error("https://far.test/").detail == "the proxy answered HTTP 501"


def test_unreachable_proxy_is_reported_as_proxy_error(client, proxy):
    proxy.stop()
    assert "proxy" in client.get_error("http://far.test/").detail


def test_socks_proxy_is_not_silently_bypassed(client, site, monkeypatch):
    monkeypatch.setenv("all_proxy", site.origin.replace("http", "socks5"))
    assert "proxy" in client.get_error("http://far.test/").detail


def test_loopback_and_no_proxy_hosts_connect_directly(client, site, proxy):
    assert client.get(site.put("/")).status == 200
    assert client.get_error("http://direct.test/").code is ErrorCode.UNKNOWN_HOST
    assert proxy.requests == []


@pytest.mark.parametrize("origin", ["http://inner.test", "http://intranet"])
def test_private_target_requires_grant_behind_proxy(client, proxy, dns_records, origin):
    dns_records["inner.test"] = ["127.0.0.1"]
    assert client.get_error(origin).code is ErrorCode.PRIVATE_ORIGIN
    client.grant_origins(origin)
    client.get(origin)
    assert proxy.requested_paths == [origin + "/"]
