import json

import pytest

from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.searxng import SearxngAdapter


@pytest.mark.parametrize(
    ("attributes", "target_host", "expected_cookie"),
    [
        ("Domain=paper.test", "www.paper.test", "pass=1"),
        ("domain=.paper.test; Path=/", "paper.test", "pass=1"),
        ("Path=/", "id.paper.test", "pass=1"),
        ("Path=/", "www.paper.test", None),
        ("Domain=paper.test", "other.test", None),
        ("Domain=other.test", "other.test", None),
        ("Domain=test", "other.test", None),
        ("Domain=paper.test; Max-Age=0", "www.paper.test", None),
        ("Domain=paper.test; Secure", "www.paper.test", None),
    ],
)
def test_cookie_follows_redirect_within_its_scope(
    client, site, dns_records, attributes, target_host, expected_cookie
):
    hosts = ("id.paper.test", target_host)
    dns_records.update({host: ["127.0.0.1"] for host in hosts})
    origin, target_origin = (site.origin.replace("127.0.0.1", host) for host in hosts)
    client.grant_origins(origin, target_origin)
    headers = {"Location": f"{target_origin}/story", "Set-Cookie": f"pass=1; {attributes}"}
    site.put("/", status=302, headers=headers)
    site.put("/story", "Story")
    assert client.get(origin).body == b"Story"
    assert site.requests[-1].headers.get("cookie") == expected_cookie


def test_searxng_limiter_accepts_request(client, site):
    def handle_search(request):
        headers = request.headers
        is_accepted = (
            headers.get("Accept-Language", "").strip()
            and any(mime_type in headers["Accept"] for mime_type in ("text/html", "*/*"))
            and "gzip" in headers["Accept-Encoding"]
            and "python" not in headers["User-Agent"].lower()
        )
        body = json.dumps({"results": [{"url": "https://bees.test/", "title": "Bees"}]})
        request.send_reply(body, "application/json", 200 if is_accepted else 429)

    site.add_route("/search", handle_search)
    adapter = SearxngAdapter()
    request = adapter.build_request(Url.parse(site.origin), ["bees"])
    response = adapter.parse_response(client.http_client.get(request, client.cancel_event))
    assert [result.title for result in response.results] == ["Bees"]
