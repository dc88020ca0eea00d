import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.models.http import RequestPurpose


def test_response_has_final_url(client, site):
    final_url = site.put("/book/ch1/")
    assert (
        client.get(site.add_redirect("/book/ch1", "ch1/") + "#top").url.href == final_url + "#top"
    )


def test_redirect_loop_stops_after_ten_redirects(client, site):
    assert client.get_error(site.add_redirect("/", "/")).code is ErrorCode.TOO_MANY_REDIRECTS
    assert len(site.requests) == 11


@pytest.mark.parametrize("target", ["file:///notes.txt", "javascript:go()", "http://["])
def test_redirect_to_non_http_url_is_rejected(client, site, target):
    assert client.get_error(site.add_redirect("/", target)).code is ErrorCode.BAD_REDIRECT


@pytest.mark.parametrize(
    ("location", "path"),
    [("/Å voilà".encode(), "/%C3%85%20voil%C3%A0"), (b"/caf\xe9", "/caf%E9")],
)
def test_non_ascii_location_is_percent_encoded_bytewise(client, site, location, path):
    site.put(path)
    assert client.get(site.add_redirect("/", location.decode("latin-1"))).status == 200


def test_cookie_is_scoped_to_one_redirect_chain(client, site):
    final_url = site.put("/end", headers={"Set-Cookie": "b=2"})
    client.get(
        site.put("/", status=302, headers={"Location": final_url, "Set-Cookie": "a=1; Path=/"})
    )
    assert "set-cookie" not in client.get(final_url).headers
    assert [request.headers.get("cookie") for request in site.requests] == [None, "a=1", None]


def test_cookies_and_api_keys_are_not_sent_across_origins(client, site, create_site):
    other_site = create_site()
    client.grant_origins(other_site.origin)
    cross_origin_url = other_site.add_redirect("/", site.put("/back"))
    site.put("/leave", status=302, headers={"Location": cross_origin_url, "Set-Cookie": "a=1"})
    client.get(site.add_redirect("/", "/leave"), RequestPurpose.API, {"API-Key": "k"})
    assert [request.headers.get("api-key") for request in site.requests] == ["k", "k", None]
    assert not {"cookie", "api-key"} & other_site.requests[0].headers.keys()
