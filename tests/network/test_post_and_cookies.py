import time
from http.cookiejar import CookieJar

import pytest

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie, NetworkPolicy, Request, RequestPurpose
from pws_desktop.network.cookies import (
    build_cookie_header,
    create_cookie_jar,
    list_cookies,
    store_cookies,
)
from pws_desktop.network.limits import MB, RequestLimits
from pws_desktop.network.rate_limiter import compute_delay

FORM_HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture
def posted_bodies(site, monkeypatch):
    """Make loopback sites accept POST after a short delay; return the received bodies."""
    bodies = []

    def handle_post(handler):
        time.sleep(0.12)
        bodies.append(handler.rfile.read(int(handler.headers["content-length"])))
        handler.do_GET()

    monkeypatch.setattr(site._server.RequestHandlerClass, "do_POST", handle_post, raising=False)
    return bodies


def send_replay_request(client, url, body=None, jar=None):
    headers = {} if body is None else FORM_HEADERS
    request = Request(Url.parse(url), RequestPurpose.REPLAY, headers, body, jar)
    return client.http_client.get(request, client.cancel_event)


@pytest.mark.parametrize("size", [0, 3, 16 * MB])
def test_body_of_any_size_is_posted(client, site, posted_bodies, size):
    assert send_replay_request(client, site.put("/"), b"a" * size).status == 200
    assert [len(body) for body in posted_bodies] == [size]
    assert site.requests[0].headers["content-type"] == FORM_HEADERS["Content-Type"]


@pytest.mark.parametrize(
    ("status", "post_count"), [(301, 1), (302, 1), (303, 1), (307, 2), (308, 2)]
)
def test_only_307_and_308_resend_body(client, site, posted_bodies, status, post_count):
    send_replay_request(client, site.add_redirect("/", site.put("/end"), status), b"a=1")
    assert posted_bodies == [b"a=1"] * post_count
    assert ("content-type" in site.requests[1].headers) == (post_count == 2)


def test_body_is_not_redirected_across_origins(client, site, create_site, posted_bodies):
    other_site = create_site()
    client.grant_origins(other_site.origin)
    with pytest.raises(ItemError) as exc_info:
        send_replay_request(client, site.add_redirect("/", other_site.put("/"), 307), b"a=1")
    assert (exc_info.value.info.code, other_site.requests) == (ErrorCode.BAD_REDIRECT, [])


def test_post_is_never_retried(client, site, posted_bodies):
    assert send_replay_request(client, site.put("/busy", status=503), b"a").status == 503
    drop_url = site.add_route("/drop", lambda request: setattr(request, "close_connection", True))
    with pytest.raises(ItemError):
        send_replay_request(client, drop_url, b"b")
    assert posted_bodies == [b"a", b"b"]


def test_post_uses_new_connection(client, site, posted_bodies):
    url = site.add_route("/", lambda request: request.send_reply(str(request.client_address)))
    assert (
        len({send_replay_request(client, url, body).body for body in (None, None, b"a", b"a")}) == 3
    )


def test_replay_accepts_html_and_uses_asset_rate_limit(client, site):
    send_replay_request(client, site.put("/"))
    assert site.requested_paths == ["/"]
    assert site.requests[0].headers["accept"].startswith("text/html")
    assert (
        compute_delay("far.test", RequestPurpose.REPLAY, 0, NetworkPolicy(), RequestLimits())
        == 0.05
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "shop.localhost"])
def test_cookies_are_stored_on_every_redirect_and_round_trip(client, site, host):
    origin, jar = site.origin.replace("127.0.0.1", host), CookieJar()
    client.grant_origins(origin)
    site.put("/", status=302, headers={"Location": "/end", "Set-Cookie": "a=1; httponly"})
    site.put("/end", headers={"Set-Cookie": "b=2"})
    send_replay_request(client, origin, jar=jar)
    assert list_cookies(jar) == [Cookie("a", "1", host, http_only=True), Cookie("b", "2", host)]
    send_replay_request(client, origin + "/end", jar=create_cookie_jar(list_cookies(jar)))
    assert [request.headers.get("cookie") for request in site.requests] == [None, "a=1", "a=1; b=2"]


@pytest.mark.parametrize(
    ("cookie_host", "attributes", "url", "is_sent"),
    [
        ("a.test", "", "http://www.a.test/", False),
        ("a.test", "Domain=a.test", "http://www.a.test/", True),
        ("a.test", "Domain=b.test", "http://b.test/", False),
        ("a.co.uk", "Domain=co.uk", "http://b.co.uk/", False),
        ("localhost", "", "http://shop.localhost/", False),
        ("localhost", "Domain=localhost", "http://localhost/", True),
        ("nas", "", "http://nas.local/", False),
        ("[::1]", "", "http://[::1]:8/", True),
        ("a.test", "Path=/in", "http://a.test/index", False),
        ("a.test", "Secure", "http://a.test/", False),
        ("a.test", "Secure", "https://a.test/", True),
        ("a.test", "Max-Age=0", "http://a.test/", False),
    ],
)
def test_cookie_is_sent_only_within_its_scope(cookie_host, attributes, url, is_sent):
    jar = CookieJar()
    store_cookies(jar, Url.parse(f"https://{cookie_host}/"), [f"a=1; {attributes}"])
    for cookie_jar in (jar, create_cookie_jar(list_cookies(jar))):
        assert build_cookie_header(cookie_jar, Url.parse(url)) == ("a=1" if is_sent else "")


def test_expired_and_invalid_cookies_are_not_sent():
    jar = create_cookie_jar(
        [Cookie("a", "1", "a.test", expires=1), Cookie("b", "1\r\nX: y", "a.test")]
    )
    assert build_cookie_header(jar, Url.parse("http://a.test/")) == ""


def test_secrets_are_omitted_from_repr():
    cookie = Cookie("a", "secret", "a.test")
    request = Request(
        Url.parse("http://a.test/"), body=b"secret", cookie_jar=create_cookie_jar([cookie])
    )
    assert "secret" not in repr((cookie, request))
