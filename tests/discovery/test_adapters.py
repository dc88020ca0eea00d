import json
from contextlib import suppress
from datetime import timedelta
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters import ADAPTERS
from pws_desktop.models.http import RequestPurpose, Response

BASE_URL = Url.parse("https://mirror.test")
PAGE_URL = "https://mirror.test/wiki/Tide"
parametrize_adapters = pytest.mark.parametrize("kind", list(ADAPTERS))


def build_atom_feed(entries):
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(map(str, entries))}</feed>'.encode()


# Per adapter: a function that builds a response from entries, and one that builds an entry from a
# URL.
RESPONSE_BUILDERS = {
    "wikipedia": (
        lambda entries: {"query": {"search": entries}},
        lambda url: {"title": url.partition("/wiki/")[2], "snippet": "<b>Ebb</b> &amp;\n flow"},
    ),
    "marginalia": (
        lambda entries: {"results": entries},
        lambda url: {"url": url, "title": "Tide", "description": "Ebb &\n flow"},
    ),
    "mwmbl": (
        list,
        lambda url: {
            "url": url,
            "title": [{"value": "Ti"}, {"value": "de"}],
            "extract": [{"value": "Ebb "}, {"value": "& flow"}],
        },
    ),
    "hackernews": (
        lambda entries: {"hits": entries},
        lambda url: {"url": url, "title": "Tide", "story_text": "Ebb &amp;<p>flow"},
    ),
    "arxiv": (
        build_atom_feed,
        lambda url: (
            f'<entry><title>Tide</title><link rel="related" href="{PAGE_URL}.pdf"/>'
            f'<link rel="alternate" href="{url}"/><summary> Ebb &amp;\n flow</summary></entry>'
        ),
    ),
    "stackexchange": (
        lambda entries: {"items": entries, "quota_remaining": 9},
        lambda url: {"link": url, "title": "T&#105;de", "body": "<p>Ebb &amp; flow</p>"},
    ),
    "searxng": (
        lambda entries: {"results": entries, "unresponsive_engines": []},
        lambda url: {"url": url, "title": "Tide", "content": "Ebb & flow"},
    ),
}


def parse_response(kind, body, status=200, url=BASE_URL):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return ADAPTERS[kind].parse_response(Response(url, status, {}, body))


def get_parse_error(kind, body, status=200):
    with pytest.raises(ItemError) as exc_info:
        parse_response(kind, body, status)
    return exc_info.value.info


def get_query_params(kind, keywords, base=BASE_URL):
    return dict(parse_qsl(ADAPTERS[kind].build_request(base, keywords).url.href.partition("?")[2]))


@pytest.mark.parametrize(
    ("kind", "path", "name", "query"),
    [
        ("wikipedia", "w/api.php", "srsearch", '"tidal power" OR barrage OR "C++"'),
        ("marginalia", "search", "query", "tidal power ?barrage ?c++"),
        ("mwmbl", "api/v1/search/", "s", "tidal power barrage"),
        ("hackernews", "api/v1/search", "optionalWords", "barrage,c++"),
        ("arxiv", "api/query", "search_query", 'all:"tidal power" OR all:"barrage" OR all:"C++"'),
        ("stackexchange", "2.3/search/advanced", "q", "tidal power barrage"),
        ("searxng", "search", "q", "tidal power barrage C++"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "/", "/sub", "/sub/"])
def test_request_uses_base_url_and_engine_query_syntax(kind, path, name, query, prefix):
    base, keywords = Url.parse(BASE_URL.origin + prefix), ["tidal power", "barrage", "C++"]
    request = ADAPTERS[kind].build_request(base, keywords)
    assert (request.url.path, request.purpose) == (
        f"{prefix.rstrip('/')}/{path}",
        RequestPurpose.API,
    )
    assert get_query_params(kind, keywords, base)[name] == query


@parametrize_adapters
def test_query_operators_in_keywords_are_stripped(kind):
    operator_keywords = ['!!g :fr <3 -site:x" OR [y]*', "?z"]
    assert get_query_params(kind, operator_keywords) == get_query_params(
        kind, ["g fr 3 site x or y", "z"]
    )


@parametrize_adapters
@given(keywords=st.lists(st.text(st.characters(exclude_categories=()), max_size=400)))
def test_any_keywords_produce_request_to_base_origin(kind, keywords):
    assert ADAPTERS[kind].build_request(BASE_URL, ["tide", *keywords]).url.origin == BASE_URL.origin


def test_keywords_without_words_are_rejected():
    with pytest.raises(PwsError, match="no word"):
        get_query_params("hackernews", ["?!", " "])


def test_wikipedia_query_respects_length_limit():
    assert (
        len(get_query_params("wikipedia", [f"keyword {n}" for n in range(99)])["srsearch"]) <= 300
    )


def test_base_url_selects_stack_exchange_site():
    assert get_query_params("stackexchange", ["tide"])["site"] == "stackoverflow"
    assert (
        get_query_params("stackexchange", ["tide"], Url.parse(f"{BASE_URL}?site=physics"))["site"]
        == "physics"
    )


def test_marginalia_request_has_public_api_key():
    assert ADAPTERS["marginalia"].build_request(BASE_URL, ["tide"]).headers == {"API-Key": "public"}


@parametrize_adapters
def test_invalid_and_duplicate_entries_are_skipped(kind):
    build_response, build_entry = RESPONSE_BUILDERS[kind]
    entries = [
        None,
        build_entry("javascript:x"),
        {"url": 7, "title": []},
        build_entry(PAGE_URL),
        build_entry(PAGE_URL),
    ]
    (result,) = parse_response(kind, build_response(entries)).results
    assert (result.url.href, result.title, result.summary) == (PAGE_URL, "Tide", "Ebb & flow")


@parametrize_adapters
def test_first_thirty_results_are_returned_in_order(kind):
    build_response, build_entry = RESPONSE_BUILDERS[kind]
    urls = [f"{PAGE_URL}{n}" for n in range(40)]
    results = parse_response(kind, build_response([build_entry(url) for url in urls])).results
    assert [result.url.href for result in results] == urls[:30]


@parametrize_adapters
def test_only_empty_list_means_no_results(kind):
    build_response, build_entry = RESPONSE_BUILDERS[kind]
    assert parse_response(kind, build_response([])).results == ()
    for body in (
        b"",
        b'{"results": [',
        b"[" * 100_000,
        {},
        build_response([build_entry("nowhere")]),
    ):
        assert get_parse_error(kind, body).code == ErrorCode.MALFORMED


@parametrize_adapters
@pytest.mark.parametrize(
    ("status", "error_code"),
    [
        (401, ErrorCode.BLOCKED),
        (403, ErrorCode.BLOCKED),
        (429, ErrorCode.THROTTLED),
        (503, ErrorCode.THROTTLED),
        (500, ErrorCode.HTTP_ERROR),
    ],
)
def test_error_status_raises_regardless_of_body(kind, status, error_code):
    assert get_parse_error(kind, RESPONSE_BUILDERS[kind][0]([]), status).code == error_code


@parametrize_adapters
def test_captcha_page_is_reported_as_blocked(kind):
    assert (
        get_parse_error(kind, b"\n<!DOCTYPE html><p>Are you a robot?", 202).code
        == ErrorCode.BLOCKED
    )


ARXIV_ERROR = build_atom_feed(
    ["<entry><id>https://a.test/api/errors#x</id><summary>why</summary></entry>"]
)


@pytest.mark.parametrize(
    ("kind", "status", "body", "error_code", "detail"),
    [
        ("wikipedia", 200, {"error": {"code": "ratelimited", "info": "why"}}, "throttled", "why"),
        ("wikipedia", 200, {"error": {"code": "readapidenied"}}, "blocked", "readapidenied"),
        ("wikipedia", 200, {"error": {"code": "novel"}}, "http_error", "novel"),
        ("stackexchange", 400, {"error_id": 502, "error_message": "why"}, "throttled", "why"),
        ("stackexchange", 200, {"error_id": 403}, "blocked", ""),
        ("stackexchange", 200, {"items": [], "backoff": 5}, "throttled", ""),
        ("stackexchange", 200, {"items": [], "quota_remaining": 0}, "throttled", ""),
        ("arxiv", 200, ARXIV_ERROR, "http_error", "why"),
        ("arxiv", 400, ARXIV_ERROR, "http_error", "why"),
        ("arxiv", 200, b"Rate exceeded.", "throttled", ""),
        ("arxiv", 200, b'<!DOCTYPE feed [<!ENTITY a "b">]>' + build_atom_feed([]), "garbled", ""),
        ("arxiv", 200, b'<?xml version="1.0" encoding="x"?>' + build_atom_feed([]), "garbled", ""),
        ("searxng", 403, b"", "blocked", "search.formats"),
    ],
)
def test_engine_error_response_maps_to_code_and_detail(kind, status, body, error_code, detail):
    error = get_parse_error(kind, body, status)
    assert error.code == error_code
    assert detail in error.detail


@pytest.mark.parametrize(
    ("reason", "error_code"),
    [("CAPTCHA", "blocked"), ("Suspended: too many requests", "throttled")],
)
def test_searxng_unresponsive_engines_matter_only_without_results(reason, error_code):
    response = {"results": [], "unresponsive_engines": [["seek", reason]]}
    assert get_parse_error("searxng", response).code == error_code
    assert f"seek: {reason}" in get_parse_error("searxng", response).detail
    assert parse_response("searxng", response | {"results": [{"url": PAGE_URL}]}).results


def test_result_includes_backoff_requested_by_engine():
    def get_backoff(**fields):
        return parse_response("stackexchange", {"items": [{"link": PAGE_URL}], **fields}).backoff

    assert parse_response("arxiv", build_atom_feed([])).backoff == timedelta(seconds=3)
    assert get_backoff(backoff=10) == timedelta(seconds=10)
    assert get_backoff(quota_remaining=0) == get_backoff(backoff=10**30) == timedelta(days=1)
    assert get_backoff(backoff=float("nan")) == get_backoff(backoff=-1) == timedelta()


def test_plain_text_resembling_markup_is_preserved():
    response = {"hits": [{"url": PAGE_URL, "title": "Why vector<bool> is odd"}]}
    assert parse_response("hackernews", response).results[0].title == "Why vector<bool> is odd"


def test_hackernews_story_without_url_links_to_discussion():
    response = {"hits": [{"url": None, "objectID": "12", "title": "Ask"}]}
    (story,) = parse_response(
        "hackernews", response, url=ADAPTERS["hackernews"].default_url
    ).results
    assert story.url.href == "https://news.ycombinator.com/item?id=12"
    assert parse_response("hackernews", response).results[0].url.origin == BASE_URL.origin


def test_wikipedia_generator_pages_are_sorted_and_escaped():
    pages = [{"title": "Why? (C#)", "index": 2}, {"title": "Tide", "index": 1}]
    results = parse_response("wikipedia", {"query": {"pages": pages}}).results
    assert [result.url.path for result in results] == ["/wiki/Tide", "/wiki/Why%3F_(C%23)"]
    assert parse_response("wikipedia", {"batchcomplete": True}).results == ()


JSON_KEYS = st.sampled_from(
    [
        "query",
        "search",
        "pages",
        "index",
        "title",
        "snippet",
        "results",
        "url",
        "description",
        "content",
        "value",
        "extract",
        "hits",
        "objectID",
        "story_text",
        "items",
        "link",
        "body",
        "backoff",
        "quota_remaining",
    ]
)
JSON_VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from([PAGE_URL, "\ud800", True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(JSON_KEYS, inner, max_size=5),
    max_leaves=12,
)


@parametrize_adapters
@given(data=st.data())
def test_arbitrary_response_parses_or_raises_malformed_error(kind, data):
    build_response, build_entry = RESPONSE_BUILDERS[kind]
    valid_body = build_response([build_entry(PAGE_URL)])
    valid_body = valid_body if isinstance(valid_body, bytes) else json.dumps(valid_body).encode()
    offset = data.draw(st.integers(0, len(valid_body)))
    spliced = st.binary().map(lambda noise: valid_body[:offset] + noise + valid_body[offset + 1 :])
    entries = st.lists(st.dictionaries(JSON_KEYS, JSON_VALUES), max_size=3).map(build_response)
    body = data.draw(st.binary() | spliced | JSON_VALUES | entries)
    with suppress(ItemError):
        for result in parse_response(kind, body).results:
            assert (result.title + result.summary).encode()
        return
    # Hypothesis may generate an HTML page or a Stack Exchange backoff field.
    is_web_page = isinstance(body, bytes) and body.lstrip().startswith(b"<")
    expected = {ErrorCode.MALFORMED, ErrorCode.BLOCKED} if is_web_page else {ErrorCode.MALFORMED}
    assert get_parse_error(kind, body).code in expected or kind == "stackexchange"
