import pytest

from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import rewrite_html


def rewrite_page(html):
    return rewrite_html(html, Url.parse("https://example.test/"), lambda url, _role: url.href)


@pytest.mark.parametrize(
    "banner",
    [
        '<div id="onetrust-consent-sdk"><div id="onetrust-banner-sdk">BANNER cookies</div></div>',
        '<div class="cookie-bar">BANNER cookies <a class="cookie-ok">Got it</a></div>',
        "<dialog open><h1>BANNER</h1>Wir nutzen Cookies <button>Alle akzeptieren</button></dialog>",
        '<div class="BANNER"><p role="dialog">Traceurs <button>Tout refuser</button></p></div>',
        '<x-a><template shadowrootmode="open"><div id="cc-main">BANNER</div></template></x-a>',
    ],
)
def test_banner_is_removed_and_page_is_unlocked(banner):
    html = rewrite_page(f"<main inert>Tides</main>{banner}")
    assert "BANNER" not in html
    assert "Tides" in html
    assert "inert" not in html


@pytest.mark.parametrize(
    "content",
    [
        '<div class="cookie-recipe">Bake the cookies. <button>Print</button></div>',
        '<div id="cookie-policy"><h1>Cookies</h1><button>Accept</button></div>',
        '<div class="has-cookie-bar"><main>Cookies</main><button>Accept</button></div>',
        '<article><div class="cookie-example">Cookies <button>Accept</button></div></article>',
        '<div role="dialog">Delete this file? <button>OK</button></div>',
    ],
)
def test_content_about_cookies_is_kept(content):
    assert f"<body>{content}</body>" in rewrite_page(content)
