import errno
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pws_desktop import __version__
from pws_desktop.core.errors import ErrorCode, OperationCancelled
from pws_desktop.models.http import RequestPurpose
from pws_desktop.network.errors import convert_connect_error

STATUS_LINE = b"HTTP/1.1 200 OK\r\n"


def create_raw_handler(data):
    def handle_request(request):
        request.wfile.write(data)
        request.close_connection = True

    return handle_request


def create_slow_handler(prefix):
    def handle_request(request):
        request.wfile.write(prefix)
        for _byte in range(300):
            request.wfile.write(b"a")
            time.sleep(0.01)

    return handle_request


def block_without_response(request):
    request.rfile.read(1)


SLOW_HANDLERS = {
    "silent": block_without_response,
    "header": create_slow_handler(STATUS_LINE + b"X: "),
    "body": create_slow_handler(STATUS_LINE + b"\r\n"),
}


@pytest.mark.parametrize("status", [200, 302, 304, 404, 500])
def test_final_status_is_returned_after_one_request(client, site, status):
    response = client.get(site.put("/", status=status, headers={"ETag": "x"}))
    assert (response.status, response.headers["etag"], site.requested_paths) == (status, "x", ["/"])


def test_user_agent_contains_product_and_version(client, site):
    client.get(site.put("/"))
    assert site.requests[0].headers["user-agent"].startswith(f"PersonalWebSpace/{__version__}")


def test_connection_is_reused_across_requests_and_redirects(client, site):
    site.add_route("/port", lambda request: request.send_reply(str(request.client_address[1])))
    url = site.put("/", "Moved", status=301, headers={"Location": "/port"})
    assert len({client.get(url).body for _request in range(3)}) == 1


def test_concurrent_threads_get_their_own_responses(client, site):
    url = site.add_route("/", lambda request: request.send_reply(request.path))
    with ThreadPoolExecutor(8) as pool:
        bodies = list(pool.map(lambda n: client.get(f"{url}?{n}").body, range(80)))
    assert bodies == [f"/?{n}".encode() for n in range(80)]


def test_importing_http_client_does_not_import_requests():
    code = "import sys, pws_desktop.network.http_client; sys.exit('urllib3' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("handler_name", SLOW_HANDLERS)
def test_cancel_interrupts_slow_request(client, site, handler_name):
    threading.Timer(0.05, client.cancel_event.set).start()
    start = time.monotonic()
    with pytest.raises(OperationCancelled):
        client.get(site.add_route("/", SLOW_HANDLERS[handler_name]))
    assert time.monotonic() - start < 1


@pytest.mark.parametrize("handler_name", SLOW_HANDLERS)
def test_total_timeout_limits_slow_request(create_client, site, handler_name):
    error = create_client(total_timeout=0.1).get_error(
        site.add_route("/", SLOW_HANDLERS[handler_name])
    )
    assert (error.code, error.detail) == (ErrorCode.TIMEOUT, "not done in 0.1 s")


def test_read_timeout_is_not_retried(create_client, site):
    error = create_client(read_timeout=0.1).get_error(site.add_route("/", block_without_response))
    assert (error.code, error.detail, site.requested_paths) == (
        ErrorCode.TIMEOUT,
        "silent for 0.1 s",
        ["/"],
    )


def test_response_may_arrive_in_delayed_chunks(client, site):
    def handle_request(request):
        for chunk in (b"HTTP/1.1 200", b" OK\r\nContent-Length: 2\r\n\r\na", b"b"):
            time.sleep(0.07)
            request.wfile.write(chunk)

    assert client.get(site.add_route("/", handle_request)).body == b"ab"


def test_offline_mode_aborts_active_request_and_rejects_next(client, site):
    url = site.add_route(
        "/", lambda request: (client.update_policy(offline=True), block_without_response(request))
    )
    assert [client.get_error(url).code for _request in range(2)] == [ErrorCode.OFFLINE] * 2
    assert site.requested_paths == ["/"]


def test_close_cancels_active_request(client, site):
    with pytest.raises(OperationCancelled):
        client.get(
            site.add_route(
                "/", lambda request: (client.http_client.close(), block_without_response(request))
            )
        )


def test_cancel_does_not_wait_for_dns(client, dns_records):
    dns_records["slow.test"] = lambda: (client.cancel_event.set(), time.sleep(2), [])[-1]
    start = time.monotonic()
    with pytest.raises(OperationCancelled):
        client.get("http://slow.test/")
    assert time.monotonic() - start < 1


@pytest.mark.parametrize("purpose", RequestPurpose)
def test_refused_connection_fails_without_retry(create_client, site, purpose):
    site.stop()
    start = time.monotonic()
    error = create_client(retry_delays=(30,)).get_error(site.origin, purpose)
    assert (error.code, error.detail) == (ErrorCode.CONNECTION, "connection refused")
    assert time.monotonic() - start < 10


@pytest.mark.parametrize(
    "response_bytes",
    [
        b"",
        STATUS_LINE + b"Content-Ty",
        STATUS_LINE + b"Content-Length: 9\r\n\r\nhalf",
        STATUS_LINE + b"Transfer-Encoding: chunked\r\n\r\n9\r\nhalf",
        STATUS_LINE + b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n",
    ],
)
def test_truncated_response_is_retried_then_raises(client, site, response_bytes):
    assert (
        client.get_error(site.add_route("/", create_raw_handler(response_bytes))).code
        is ErrorCode.CONNECTION
    )
    assert len(site.requests) == 3


def test_body_may_be_delimited_by_connection_close(client, site):
    assert (
        client.get(site.add_route("/", create_raw_handler(STATUS_LINE + b"\r\nwhole"))).body
        == b"whole"
    )


@pytest.mark.parametrize(
    "response_bytes", [b"Hello\r\n", STATUS_LINE + b"Content-Length: 1, 2\r\n\r\nab"]
)
def test_non_http_response_is_malformed(client, site, response_bytes):
    assert (
        client.get_error(site.add_route("/", create_raw_handler(response_bytes))).code
        is ErrorCode.MALFORMED
    )


def test_resolver_failure_is_distinguished_from_unknown_host(client, dns_records):
    def fail_resolution():
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    assert client.get_error("http://unknown.test/").code is ErrorCode.UNKNOWN_HOST
    assert client.get_error(f"https://{'x' * 70}.test/").code is ErrorCode.UNKNOWN_HOST
    dns_records.update(dict.fromkeys(["known.test", *dns_records], fail_resolution))
    assert client.get_error("http://known.test/").code is ErrorCode.NO_NETWORK


def test_unreachable_network_means_no_network_unless_ipv6_only():
    error = OSError(errno.ENETUNREACH, "Network is unreachable")
    assert convert_connect_error(error, is_ipv6=False).info.code is ErrorCode.NO_NETWORK
    assert convert_connect_error(error, is_ipv6=True).info.code is ErrorCode.CONNECTION


@pytest.mark.parametrize("key", ["secret\r\nX: y", "secret’"])
def test_invalid_header_error_has_name_but_not_value(client, site, key):
    detail = client.get_error(site.origin, RequestPurpose.API, {"API-Key": key}).detail
    assert "API-Key" in detail
    assert "secret" not in detail


def test_stray_percent_sign_preserves_other_escapes(client, site):
    client.get(site.origin + "/100%-pure%20gold")
    assert site.requested_paths == ["/100%25-pure%20gold"]
