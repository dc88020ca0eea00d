"""Tests for what a rendered, captured or static copy contains."""

import threading
import time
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
from tests.webengine.asset_pages import PARAGRAPH, build_png
from tests.webengine.tab_driver import TIMEOUT_MS

CANVAS_COLORS = {"document": "#110011", "open root": "#220022", "closed root": "#330033"}
CANVAS_PAGE = f"""<!doctype html><title>Charts</title>{PARAGRAPH}
<style>canvas {{ width: 90px }}</style>
<canvas id="chart"></canvas><span id="first"></span><span id="second"></span><script>
function draw(canvas, color) {{
  const context = canvas.getContext("2d");
  context.fillStyle = color;
  context.fillRect(0, 0, 300, 150);
}}
draw(chart, "#110011");
for (const [host, mode, color] of [[first, "open", "#220022"], [second, "closed", "#330033"]]) {{
  const root = host.attachShadow({{mode}});
  root.innerHTML = `<canvas style="width: 90px"></canvas>Inside the ${{mode}} root`;
  draw(root.firstChild, color);
}}
</script>"""
WALL_PAGE = f"""<!doctype html><title>Tides</title><style>
.a {{ overflow: hidden; position: fixed }} .b {{ filter: blur(4px) }}
.c {{ position: fixed; inset: 0; z-index: 8; background: #000 }}
.d {{ position: fixed; top: 20%; z-index: 9 }}</style>
<body><main style="height: 6000px">{PARAGRAPH}</main><script>
document.body.className = "a";
document.querySelector("main").className = "b";
document.body.insertAdjacentHTML("beforeend", `<div class="c"></div><div class="d">
  Read with advertising cookies, or pay. <button onclick="fetch('/consent')">Accept all</button>
  <button onclick="location = '/pay'">Reject and subscribe</button></div>`);
</script>"""
STATIC_BANNER_PAGE = f"""<!doctype html><title>Tides</title>
<style>.locked {{ overflow: hidden !important; position: fixed }}</style><body class="locked">
<main style="height: 6000px">{PARAGRAPH}</main><div class="c modal-backdrop"></div>
<div id="cookie-notice">We use cookies. <button>Accept all</button></div>"""


def render_archive(site, href):
    policy = NetworkPolicy(allowed_origins=frozenset({site.origin}))
    browser_factory = partial(open_headless_browser, lambda: policy)
    return render_to_mhtml(browser_factory, Url.parse(href), threading.Event())


def render_snapshot(site, html):
    href = site.put("/", html)
    return parse_mhtml(render_archive(site, href), Url.parse(href), VersionSource.RENDERED)


@pytest.fixture
def save_archive(site, space):
    def save_version(href, archive):
        # A fetch with the same text would be saved instead of the archive.
        site.put(Url.parse(href).path, status=404)
        space.save_service.save_capture(Url.parse(href), archive, None, threading.Event())
        return space.pages.require_by_url(Url.parse(href)).version

    return save_version


def assert_readable_without_banner(tab):
    assert "Accept all" not in tab.get_text()
    assert not tab.evaluate_js("Boolean(document.querySelector('.c'))")
    assert tab.evaluate_js("getComputedStyle(document.querySelector('main')).filter") == "none"
    assert tab.evaluate_js("getComputedStyle(document.documentElement).overflowY") == "auto"
    assert tab.evaluate_js("(scrollTo(0, 3000), scrollY)") == 3000


def test_rendered_copy_shows_canvases_and_shadow_roots(site, save_archive, open_saved_page):
    href = site.put("/", CANVAS_PAGE)
    archive = render_archive(site, href)
    body = parse_mhtml(archive, Url.parse(href), VersionSource.RENDERED).page.body
    assert b"Inside the open root" in body
    assert b"Inside the closed root" in body
    tab = open_saved_page(save_archive(href, archive))
    tab.wait_for_colors(CANVAS_COLORS)
    assert tab.evaluate_js("chart.offsetWidth") == 90


def test_rendering_waits_for_timers_and_slow_requests(site):
    def reply_slowly(request):
        time.sleep(1)
        request.send_reply("Dredging starts in May")

    site.add_route("/data", reply_slowly)
    script = """setTimeout(async () => {
        document.body.textContent = await (await fetch("/data")).text() }, 1500)"""
    snapshot = render_snapshot(site, f"{PARAGRAPH}<script>{script}</script>")
    assert b"Dredging starts in May" in snapshot.page.body


def test_rendering_scrolls_to_lazy_content_and_stops_on_infinite_list(site):
    image_href = site.put("/late.png", build_png("#123456"), "image/png")
    snapshot = render_snapshot(
        site,
        f"""<!doctype html>{PARAGRAPH}<div style="height: 9000px"></div><p id="middle"></p>
        <img loading="lazy" src="/late.png"><div style="height: 9000px"></div><script>
        new IntersectionObserver(([entry]) => {{
          if (entry.isIntersecting) middle.textContent = "Observed paragraph";
        }}).observe(middle);
        onscroll = () => document.body.insertAdjacentHTML(
          "beforeend", "<p style='height: 3000px'>Appended row</p>");
        </script>""",
    )
    assert b"Observed paragraph" in snapshot.page.body
    assert b"Appended row" in snapshot.page.body
    assert image_href in snapshot.assets


@pytest.mark.parametrize(
    "scroll_lock",
    [
        "document.body.style.cssText = 'position: fixed; height: 100%; overflow: hidden'",
        "setInterval(() => scrollTo(0, 0), 20)",
    ],
)
def test_rendering_scrolls_behind_banner_without_giving_consent(site, scroll_lock):
    snapshot = render_snapshot(
        site,
        f"""<!doctype html>{PARAGRAPH}<div style="height: 5000px"></div><p id="end"></p>
        <div style="position: fixed">Scrolling accepts our cookies. <button>OK</button></div>
        <script>onscroll = () => fetch("/consent");
        {scroll_lock};
        new IntersectionObserver(([entry]) => {{
          if (entry.isIntersecting) end.textContent = "Observed paragraph";
        }}).observe(end);</script>""",
    )
    assert b"Observed paragraph" in snapshot.page.body
    assert b"our cookies" not in snapshot.page.body
    assert "/consent" not in site.requested_paths


def test_rendered_copy_has_no_pay_or_agree_wall(site, save_archive, open_saved_page):
    href = site.put("/", WALL_PAGE)
    archive = render_archive(site, href)
    assert [path for path in site.requested_paths if path != "/favicon.ico"] == ["/"]
    assert_readable_without_banner(open_saved_page(save_archive(href, archive)))


def test_capture_removes_banner_from_copy_but_not_from_live_page(
    qtbot, site, live_tab, save_archive, open_saved_page
):
    href = site.put("/", WALL_PAGE)
    assert live_tab.open_url(QUrl(href))
    with qtbot.waitCallback(timeout=TIMEOUT_MS) as callback:
        capture_page(live_tab.page(), callback)
    assert_readable_without_banner(open_saved_page(save_archive(href, callback.args[0]())))
    assert "Accept all" in live_tab.get_text()
    assert "/consent" not in site.requested_paths


def test_static_copy_has_no_banner(site, save_page, open_saved_page):
    assert_readable_without_banner(open_saved_page(save_page(site.put("/", STATIC_BANNER_PAGE))))
