import pytest

from pws_desktop.core.url import Url
from pws_desktop.markup.anchors import extract_anchors
from pws_desktop.models.page_versions import Resource

SITE_URL = "https://example.test/"
FILLER_HTML = "<p>" + "Plain words fill the page. " * 10 + "</p>"


def parse_anchors(html):
    anchors_by_url = extract_anchors(
        Resource(Url.parse(SITE_URL), "text/html; charset=utf-8", html.encode())
    )
    return {href.removeprefix(SITE_URL): anchor for href, anchor in anchors_by_url.items()}


def test_anchor_has_text_and_surrounding_visible_words():
    html = "<p>Wrens <script>x()</script>build <a href='n#top'>domed <b>nests</b></a> of moss"
    anchor = parse_anchors(html)["n"]
    assert anchor.text == "domed nests"
    assert (anchor.text_before.split(), anchor.text_after.split()) == (
        ["Wrens", "build"],
        ["of", "moss"],
    )


@pytest.mark.parametrize(
    "html",
    [
        "<nav><ul><li><a href=a>A</a></ul></nav>",
        "<footer><a href=a>A</a></footer>",
        "<div role=navigation><a href=a>A</a></div>",
        "<div class='site-menu wide'><a href=a>A</a></div>",
        "<a href=a rel='noopener NOFOLLOW'>A</a>",
    ],
)
def test_navigation_footer_and_nofollow_links_are_asides(html):
    assert parse_anchors(html + FILLER_HTML)["a"].is_boilerplate


def test_page_wrapper_and_teaser_header_are_not_asides():
    html = f"<div class=has-sidebar>{FILLER_HTML}<header><a href=a>A</a></header></div>"
    assert not parse_anchors(html)["a"].is_boilerplate


def test_body_link_overrides_navigation_link_with_same_url():
    assert parse_anchors("<nav><a href=a>Menu</a></nav><a href=a>Wrens</a>")["a"].text == "Wrens"


def test_image_alt_is_anchor_text_and_base_applies():
    anchors_by_url = parse_anchors(
        "<base href=/b/><a href=a><img alt=Wren></a><a href=mailto:x>x</a>"
    )
    assert {href: anchor.text for href, anchor in anchors_by_url.items()} == {"b/a": "Wren"}


@pytest.mark.parametrize("html", ["", "<frameset></frameset>", "\ufdd099\ufdd0 \ufdd1", "<a href>"])
def test_unusual_markup_parses_without_error(html):
    assert set(parse_anchors(html)) <= {""}
