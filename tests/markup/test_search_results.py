import base64
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.core.errors import ItemError
from pws_desktop.core.url import Url
from pws_desktop.markup.search_results import extract_search_results, extract_snippet_text
from pws_desktop.models.engines import EngineResult
from pws_desktop.text.sanitization import sanitize_line

PAGE_URL = Url.parse("https://www.find.test/search?q=tides")
EXPECTED = [
    EngineResult(
        Url.parse(f"https://{name}.test/tides?a=1&b=2"), title, f"How the {name} moves the sea."
    )
    for name, title in [("moon", "Tides"), ("sun", "Spring & neap"), ("wind", "Storm surges")]
]
MENU = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Maps", "Help", "Us"))
RELATED = "".join(
    f'<li><a href="/search?q=tides+{n}">Tide tables for harbour number {n}</a></li>'
    for n in range(12)
)
PAGINATION = "".join(f'<a href="/search?q=tides&page={n}">{n}</a> ' for n in range(10))
HEADING_LAYOUT = '<div><h3><a href="{url}">{title}</a></h3><p>{summary}</p></div>'
LAYOUTS = {
    "link in heading": HEADING_LAYOUT,
    "heading in link": (
        '<div><div><a href="{url}"><h3>{title}</h3><cite>{url}</cite></a></div>'
        "<div><span>{summary}</span></div></div>"
    ),
    "address, title and cache links": (
        '<article><a href="{url}">{url}</a><header><h3><a href="{url}">{title}</a></h3></header>'
        '<p>{summary}</p><div><a href="https://old.test/{url}">cached</a></div></article>'
    ),
    "title by class": (
        '<div><a href="{url}"><div>A site</div><div class="title">{title}</div></a>'
        "<div>{summary}</div></div>"
    ),
    "linked summary": (
        '<div><h2><a href="{url}">{title}</a></h2><a class="text" href="{url}">{summary}</a></div>'
    ),
    "whole card linked": '<a href="{url}"><h2>{title}</h2><p>{summary}</p></a>',
    "no headings": '<li><div><a href="{url}">{title}</a></div><div>{summary}</div><p>2 KB</p></li>',
    "flat": '<h3><a href="{url}">{title}</a></h3><p>{summary}</p>',
    "table rows": (
        '<table><tr><td>1.</td><td><span class="line"><a href="{url}">{title}</a></span></td></tr>'
        "<tr><td>{summary}</td></tr></table>"
    ),
}


def build_results_html(layout=HEADING_LAYOUT, wrap_url=str):
    return "".join(
        layout.format(url=wrap_url(result.url.href), title=result.title, summary=result.summary)
        for result in EXPECTED
    )


def build_page(results):
    return (
        f'<ul>{MENU}</ul><div class="has-sidebar"><div>{results}</div></div>'
        f"<ul>{RELATED}</ul><div>{PAGINATION}</div>"
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_exclude_menus_pagination_and_related_searches(layout):
    assert (
        extract_search_results(build_page(build_results_html(LAYOUTS[layout])), PAGE_URL)
        == EXPECTED
    )


@pytest.mark.parametrize(
    "wrap_url",
    [
        lambda url: f"/url?sa=t&q={quote(url, safe='')}",
        lambda url: f"//go.find.test/l/?to={quote(url, safe='')}",
        lambda url: "/ck?u=a1" + base64.urlsafe_b64encode(url.encode()).decode().rstrip("="),
        lambda url: "/out?u=" + quote(base64.b64encode(url.encode()), safe=""),
    ],
)
def test_redirect_links_are_unwrapped(wrap_url):
    assert (
        extract_search_results(build_page(build_results_html(wrap_url=wrap_url)), PAGE_URL)
        == EXPECTED
    )


def test_url_in_third_party_query_parameter_is_not_unwrapped():
    html = build_results_html(wrap_url=lambda url: f"https://check.test/?uri={quote(url)}")
    assert {result.url.host for result in extract_search_results(html, PAGE_URL)} == {"check.test"}


@pytest.mark.parametrize(
    "ad_template",
    [
        '<div class="result result--ad">{}</div>',
        '<div data-layout="ad">{}</div>',
        "<div><span>Sponsored</span>{}</div>",
        "<div hidden>{}</div>",
        "<aside>{}</aside>",
    ],
)
def test_ads_and_hidden_entries_are_excluded(ad_template):
    ad_html = ad_template.format(
        HEADING_LAYOUT.format(url="https://shop.test/", title="Boats", summary="Buy.")
    )
    assert extract_search_results(build_page(ad_html + build_results_html()), PAGE_URL) == EXPECTED


def test_generated_class_name_is_not_an_ad_marker():
    assert (
        extract_search_results(f'<div class="css-4ad9">{build_results_html()}</div>', PAGE_URL)
        == EXPECTED
    )


def test_highlighted_word_is_not_an_ad_label():
    layout = HEADING_LAYOUT.replace("{summary}", "<b>Ad</b> hoc")
    assert [
        result.summary for result in extract_search_results(build_results_html(layout), PAGE_URL)
    ] == ["Ad hoc"] * 3


def test_duplicates_are_dropped_and_nested_results_keep_order():
    duplicates_html = build_results_html(wrap_url=lambda url: url + "&utm_source=find")
    assert (
        extract_search_results(
            f"<div><div>{build_results_html()}</div></div>{duplicates_html}", PAGE_URL
        )
        == EXPECTED
    )


def test_site_search_results_can_share_search_page_path():
    entries = "".join(
        f'<li><a href="?p={n}">Post {n}</a><p>What the tide left on day {n}.</p></li>'
        for n in range(3)
    )
    html = f'<ul>{MENU}</ul><ol>{entries}</ol><a href="?s=tide&paged=2">Older posts</a>'
    results = extract_search_results(html, Url.parse("https://blog.test/?s=tide"))
    assert [result.url.href for result in results] == [
        f"https://blog.test/?p={n}" for n in range(3)
    ]


def test_story_links_outrank_more_numerous_metadata_links():
    rows = "".join(
        f'<tr><td><span class="story"><a href="https://s{n}.test/">A story on tides</a></span>'
        f'<tr><td><span class="by"><a href="/user?id={n}">ann</a> <a href="/hide?id={n}">hide</a>'
        f' | <a href="/item?id={n}">12 comments</a></span>'
        for n in range(5)
    )
    results = extract_search_results(f"<table>{rows}</table>", PAGE_URL)
    assert [result.url.host for result in results] == [f"s{n}.test" for n in range(5)]


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<frameset></frameset>",
        build_page("<p>Nothing matches.</p>"),
        "".join(
            f'<li><a href="https://{name}.test/">{name}</a>' for name in ("Code", "Chat", "Blog")
        ),
        "".join(f'<p>See <a href="https://{n}x.test/">this long study</a>.</p>' for n in range(9)),
        build_results_html(wrap_url=lambda url: "javascript:" + url),
    ],
)
def test_page_without_result_list_yields_nothing(html):
    assert extract_search_results(html, PAGE_URL) == []


def test_deeply_nested_list_is_found():
    assert extract_search_results("<div>" * 5000 + build_results_html(), PAGE_URL) == EXPECTED


def test_excessive_nesting_is_rejected():
    with pytest.raises(ItemError, match="nested too deeply"):
        extract_search_results("<div>" * 200_000, PAGE_URL)


def test_very_long_list_is_parsed_completely():
    html = "".join(
        HEADING_LAYOUT.format(url=f"/{n}", title="Tide", summary="Sea") for n in range(10_000)
    )
    assert len(extract_search_results(html, PAGE_URL)) == 10_000


HTML_FRAGMENTS = [
    "<a href=/a>",
    "<a href='/?u=aHR0c'>",
    "<a href>",
    "<p class>",
    "<h3>",
    "</a>",
    "<li>",
]


@given(
    st.lists(st.sampled_from([*HTML_FRAGMENTS, "<base href>", build_results_html()]) | st.text())
)
def test_arbitrary_markup_yields_only_titled_results(pieces):
    assert all(result.title for result in extract_search_results("".join(pieces), PAGE_URL))


def test_snippet_joins_inline_elements_and_separates_paragraphs():
    html = "<p><b>Tid</b>es &amp; surges</p><p>a &lt;b&gt;<br>tag</p><script>x</script>"
    assert extract_snippet_text(html) == "Tides & surges a <b> tag"


def test_single_line_text_is_truncated_and_has_no_control_characters():
    assert sanitize_line(" a\x1b\n b\ud800c ") == "a b c"
    assert sanitize_line("abcdef", 4) == "abc…"
