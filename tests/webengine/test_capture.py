import threading
from functools import partial

import pytest
from PySide6.QtCore import QUrl

from pws_desktop.archive.downloader import render_to_mhtml
from pws_desktop.core.url import Url
from pws_desktop.markup.mhtml import parse_mhtml
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.webengine.capture import capture_page
from pws_desktop.webengine.headless_client import open_headless_browser
from tests.webengine.asset_pages import PARAGRAPH, SQUARE_STYLE, build_png
from tests.webengine.tab_driver import TIMEOUT_MS

ASSET_COLORS = {
    "protected picture": "#010010",
    "style element": "#020020",
    "inserted rule": "#030030",
    "adopted sheet": "#040040",
    "shadow tree": "#050050",
    "frame": "#060060",
    "written frame": "#070070",
    "stylesheet": "#080080",
    "background": "#090090",
    "srcset": "#0a00a0",
    "custom element": "#0b00b0",
}
NON_ASCII_TEXT = "Zażółć gęślą jaźń, 電池の回収"
ACCOUNT_PAGE = f"""<!doctype html><title>Konto żółwia</title>
<link rel="stylesheet" href="/css/s.css">
<style>i {{ {SQUARE_STYLE} }} #element {{ background: {ASSET_COLORS["style element"]} }}</style>
<style>x-card {{ {SQUARE_STYLE}; background: {ASSET_COLORS["custom element"]} }}
x-card:not(:defined) {{ display: none }}</style><x-card></x-card>
<style id="empty"></style>
<p id="text"></p>{PARAGRAPH}<img src="/private.png"><img srcset="/dense.png 1x">
<i id="element"></i><i id="rule"></i><i id="adopted"></i><i id="sheet"></i><i id="back"></i>
<span id="host"></span><iframe src="/frame" height="60"></iframe><iframe height="60"></iframe>
<script>
customElements.define("x-card", class extends HTMLElement {{}});
text.textContent = "{NON_ASCII_TEXT}";
empty.sheet.insertRule("#rule {{ background: {ASSET_COLORS["inserted rule"]} }}");
const made = new CSSStyleSheet();
made.replaceSync("#adopted {{ background: {ASSET_COLORS["adopted sheet"]} }}");
document.adoptedStyleSheets = [made];
host.attachShadow({{mode: "open"}}).innerHTML =
    "<style>b {{ {SQUARE_STYLE}; background: {ASSET_COLORS["shadow tree"]} }}</style><b></b>";
frames[1].document.body.style.background = "{ASSET_COLORS["written frame"]}";
</script>"""


@pytest.fixture
def save_capture(qtbot, space, live_tab, tmp_path):
    def capture_url(href):
        assert live_tab.open_url(QUrl(href))
        directory = tmp_path / "captures"
        directory.mkdir()
        with qtbot.waitCallback(timeout=TIMEOUT_MS) as callback:
            capture_page(live_tab.page(), callback, directory)
        url = Url.parse(live_tab.url().toString())
        space.save_service.save_capture(url, callback.args[0](), None, threading.Event())
        assert list(directory.iterdir()) == []
        return space.pages.require_by_url(url)

    return capture_url


def serve_behind_login(site, path, body, content_type="text/html;charset=utf-8"):
    def handle_request(request):
        if "login=yes" in request.headers.get("Cookie", ""):
            request.send_reply(body, content_type)
        else:
            request.send_reply("<title>Sign in</title><p>Please sign in.<input type=password>")

    site.add_route(path, handle_request)


def serve_login_redirect(site, target):
    return site.put("/login", status=302, headers={"Location": target, "Set-Cookie": "login=yes"})


def test_page_behind_login_is_saved_as_rendered(
    site, space, save_capture, open_saved_page, open_exported_page
):
    serve_behind_login(site, "/account", ACCOUNT_PAGE)
    serve_behind_login(site, "/frame", f'<body style="background: {ASSET_COLORS["frame"]}">Łódź')
    serve_behind_login(
        site, "/private.png", build_png(ASSET_COLORS["protected picture"]), "image/png"
    )
    serve_behind_login(site, "/dense.png", build_png(ASSET_COLORS["srcset"]), "image/png")
    serve_behind_login(site, "/css/back.png", build_png(ASSET_COLORS["background"]), "image/png")
    styles = f"""#sheet {{ background: {ASSET_COLORS["stylesheet"]} }}
        #sheet::after {{ content: "→" }}
        #back {{ background: url(back.png) }}"""
    serve_behind_login(site, "/css/s.css", styles, "text/css;charset=utf-8")
    page = save_capture(serve_login_redirect(site, "/account"))
    assert (page.version.source, page.title) == (VersionSource.CAPTURED, "Konto żółwia")
    assert list(space.search.search_pages("gęślą").ranked_pages) == [page.id]
    paths_before = site.requested_paths
    for tab in (open_saved_page(page.version), open_exported_page(page.version)):
        tab.wait_for_colors(ASSET_COLORS)
        assert NON_ASCII_TEXT in tab.get_text()
        assert tab.evaluate_js("getComputedStyle(sheet, '::after').content") == '"→"'
    assert site.requested_paths == paths_before


@pytest.mark.parametrize("charset", ["shift_jis", "utf-16"])
@pytest.mark.parametrize("is_in_header", [True, False])
def test_captured_page_is_decoded_in_any_charset(site, space, save_capture, charset, is_in_header):
    meta = "" if is_in_header else f'<meta charset="{charset}">'
    html = f"{meta}<title>電池</title><p>電池の回収 &#322;&oacute;d&#378;</p>"
    content_type = f"text/html;charset={charset}" if is_in_header else "text/html"
    serve_behind_login(site, "/account", html.encode(charset), content_type)
    page = save_capture(serve_login_redirect(site, "/account"))
    assert (page.title, space.pages.get_text(page)) == ("電池", "電池の回収 łódź")


def test_public_page_is_saved_as_plain_fetch(site, save_capture, open_saved_page):
    serve_behind_login(site, "/private.png", build_png("#123456"), "image/png")
    site.put("/article", f'<title>Tides</title>{PARAGRAPH}<img src="private.png">')
    page = save_capture(serve_login_redirect(site, "/article"))
    assert page.version.source is VersionSource.FETCHED
    open_saved_page(page.version).wait_for_colors({"picture": "#123456"})


def test_headless_browser_saves_script_generated_content(site):
    url = Url.parse(
        site.put("/", f"<body><script>document.body.innerHTML = '{PARAGRAPH}'</script>")
    )
    archive = render_to_mhtml(
        partial(
            open_headless_browser, lambda: NetworkPolicy(allowed_origins=frozenset({site.origin}))
        ),
        url,
        threading.Event(),
    )
    assert (
        f"<body>{PARAGRAPH}".encode() in parse_mhtml(archive, url, VersionSource.RENDERED).page.body
    )
