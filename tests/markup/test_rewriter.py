import pytest

from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole, list_references, rewrite_html
from pws_desktop.models.page_versions import Resource

URL = Url.parse("https://example.org/book/one")


def get_asset_paths(source, role=AssetRole.FRAME):
    return {url.path for url in list_references(Resource(URL, "text/html", source.encode()), role)}


def rewrite_page(html):
    return rewrite_html(html, URL, lambda url, _role: f"kept:{url.path}")


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ('<base href="/other/"><img src="a.png">', {"/other/a.png"}),
        (
            '<img srcset="a.png, b,c.png 2x,d.png 3x">',
            {"/book/a.png", "/book/b,c.png", "/book/d.png"},
        ),
        ('<img srcset="/a 200w, /b 400w, /c 900w, /d 2000w, /e 4000w">', {"/c", "/d"}),
        ('<p style="background: url(&quot;/a.png&quot;)">', {"/a.png"}),
        ('<svg><use xlink:href="/icons.svg#sun"/></svg>', {"/icons.svg"}),
        ('<iframe srcdoc="<img src=/a.png>"></iframe><iframe src="/f"></iframe>', {"/a.png", "/f"}),
        ("<template shadowrootmode=open><img src=/a.png></template>", {"/a.png"}),
        ('<img src="data:image/gif;base64,AA=="><img src="file:///a.png">', set()),
        ('<script src="/a.js"></script><link rel=preload href="/b.js"><a href="/c">', set()),
    ],
)
def test_page_references_only_displayed_assets(html, paths):
    assert get_asset_paths(html) == paths


def test_stylesheet_references_exclude_comments_and_strings():
    css = r"""@import "/a.css"; /* url(/no) */ p { content: "url(/no)" }
        b { background: URL( /b\(.png ) }
        i { background: image-set("/c.png" 1x, "/d.png" 2x) }"""
    assert get_asset_paths(css, AssetRole.STYLESHEET) == {"/a.css", "/b(.png", "/c.png", "/d.png"}


def test_active_content_is_removed():
    html = rewrite_page(
        '<meta http-equiv=refresh content="0; url=/act"><body onload="act()"><form action="/act">'
        '<a href=" javascript:act()" ping="/act">Go</a><svg><script>act()</script></svg>'
    )
    assert "act" not in html
    assert "Go" in html


def test_links_become_absolute_except_same_page_fragments():
    html = rewrite_page('<a href="two">Next</a><a href="one#notes">Notes</a>')
    assert 'href="https://example.org/book/two"' in html
    assert 'href="#notes"' in html


def test_styles_and_preformatted_text_are_preserved():
    html = rewrite_page(
        "<!DOCTYPE html><style>a > b { background: url(/a) }</style><pre>\n\nx</pre>"
    )
    assert html.startswith("<!DOCTYPE html>")
    assert 'a > b { background: url("kept:/a") }' in html
    assert "<pre>\n\nx</pre>" in html
