import json
import re
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse
from urllib.parse import urlencode, urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoEngine, DemoServer
from pws_desktop.models.engines import EngineKind


@pytest.fixture(scope="module")
def demo_server() -> Iterator[DemoServer]:
    with DemoServer() as server:
        yield server


def open_connection(url: str) -> HTTPConnection:
    # Some system resolvers do not resolve subdomains of .localhost.
    return HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=5)


def fetch_url(url: str, headers: dict[str, str] | None = None) -> tuple[HTTPResponse, str]:
    parts = urlsplit(url)
    with closing(open_connection(url)) as connection:
        target = url.partition(parts.netloc)[2]
        connection.request("GET", target, headers={"Host": parts.netloc, **(headers or {})})
        response = connection.getresponse()
        return response, response.read().decode()


def query_engine(engine: DemoEngine, query: str) -> list[str]:
    origin = engine.url.origin
    if engine.kind is EngineKind.SEARXNG:
        _, text = fetch_url(f"{origin}/search?format=json&{urlencode({'q': query})}")
        return [result["url"] for result in json.loads(text)["results"]]
    parameters = {"action": "query", "list": "search", "format": "json", "srsearch": query}
    _, text = fetch_url(f"{origin}/w/api.php?{urlencode(parameters)}")
    titles = [result["title"] for result in json.loads(text)["query"]["search"]]
    return [f"{origin}/wiki/{title.replace(' ', '_')}" for title in titles]


def extract_references(text: str, content_type: str) -> list[str]:
    if content_type.startswith("text/css"):
        return re.findall(r'url\("(.+?)"\)', text)
    nodes = LexborHTMLParser(text).css("[href], [src], [action]")
    return [
        node.attrs.get("href") or node.attrs.get("src") or node.attrs["action"] for node in nodes
    ]


def test_every_link_and_image_resolves_within_demo_sites(demo_server):
    pending, seen = [demo_server.home_url], {demo_server.home_url}
    while pending:
        url = pending.pop()
        assert url.origin in demo_server.origins
        response, text = fetch_url(url.without_fragment)
        if response.status == 303:
            response, text = fetch_url(url.origin + response.headers["Location"])
        assert response.status == 200, url
        links = {
            Url.try_parse(link, url)
            for link in extract_references(text, response.headers["Content-Type"])
        }
        pending += links - seen
        seen |= links
    assert {url.origin for url in seen} == set(demo_server.origins)


def test_engine_results_overlap_but_differ(demo_server):
    results_by_engine = [
        query_engine(engine, "solar panels battery") for engine in demo_server.engines
    ]
    largest_results = max(results_by_engine, key=len)
    assert len({frozenset(results) for results in results_by_engine}) == 3
    assert all(results and set(results) <= set(largest_results) for results in results_by_engine)


def test_weak_matches_rank_below_strong_matches(demo_server):
    _, text = fetch_url(demo_server.get_results_url("solar, panels, battery").href)
    hosts = [Url.parse(link.attrs["href"]).host for link in LexborHTMLParser(text).css("h2 a")]
    assert set(hosts[:8]) <= {"energy.localhost", "encyclopedia.localhost"}
    assert {"baking.localhost", "birds.localhost"} <= set(hosts[8:])


def test_quotes_and_operators_are_ignored(demo_server):
    for engine in demo_server.engines:
        assert query_engine(engine, '"solar" OR "battery"') == query_engine(engine, "solar battery")
        assert query_engine(engine, "xylophone") == []


def test_query_is_html_escaped(demo_server):
    _, text = fetch_url(demo_server.get_results_url('"><b>solar</b>').href)
    assert not LexborHTMLParser(text).css("b")


def test_every_host_serves_robots_txt_and_no_source_files(demo_server):
    for origin in demo_server.origins:
        assert fetch_url(f"{origin}/robots.txt")[0].status == 200
        for path in ("/nowhere", "/site.toml", "/../site.toml", "/%2e%2e/site.toml", "/pictures"):
            assert fetch_url(origin + path)[0].status == 404


def test_unchanged_page_returns_http_304(demo_server):
    first, _ = fetch_url(demo_server.home_url.href)
    second, text = fetch_url(demo_server.home_url.href, {"If-None-Match": first.headers["ETag"]})
    assert (second.status, text) == (304, "")


def test_stop_closes_listener_and_open_connections():
    with DemoServer() as server, closing(open_connection(server.home_url.href)) as connection:

        def request_home() -> bytes:
            connection.request("GET", "/", headers={"Host": server.home_url.host})
            return connection.getresponse().read()

        assert request_home()
        server.stop()
        with pytest.raises(ConnectionError):
            request_home()
        with pytest.raises(ConnectionRefusedError):
            fetch_url(server.home_url.href)
