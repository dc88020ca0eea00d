"""The phone view in Chromium at 360 px. PWS_PICTURES is a directory for screenshots."""

import json
import os
from pathlib import Path

import pytest
import shiboken6
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineProfile
from PySide6.QtWebEngineWidgets import QWebEngineView

from tests.sample_pages import build_article

VIEWPORT_WIDTH = 360


class ConsoleRecordingPage(QWebEnginePage):
    def __init__(self, profile):
        super().__init__(profile)
        self.console_messages = []

    def javaScriptConsoleMessage(self, _level, message, *_location):
        self.console_messages.append(message)


class PhoneBrowserDriver:
    def __init__(self, qtbot, view, origin):
        self.qtbot, self.view, self.origin = qtbot, view, origin

    def wait_for_load(self):
        return self.qtbot.waitSignal(self.view.loadFinished, timeout=30_000)

    def open_url(self, url):
        if url[0] == "/":
            url = self.origin + self.evaluate_js("document.body.dataset.root ?? ''") + url
        with self.wait_for_load():
            self.view.load(QUrl(url))

    def evaluate_js(self, script):
        results = []
        self.view.page().runJavaScript(f"JSON.stringify([{script}])", 0, results.append)
        self.qtbot.waitUntil(lambda: bool(results), timeout=20_000)
        return json.loads(results[0] or "[null]")[0]

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=20_000)

    def click_element(self, selector, x_fraction=0.5):
        point = self.locate_point(selector, x_fraction)
        QTest.mouseClick(self.view.focusProxy(), Qt.MouseButton.LeftButton, pos=point)

    def swipe(self, selector, across, dx, dy):
        """Swipe by (`dx`, `dy`), starting at the fraction `across` of the width of `selector`."""
        start, device = self.locate_point(selector, across), QTest.createTouchDevice()
        target = self.view.focusProxy()
        QTest.touchEvent(target, device).press(0, start, target).commit()
        for step in range(1, 11):
            self.qtbot.wait(16)
            point = start + QPoint(dx * step // 10, dy * step // 10)
            if point != start:
                QTest.touchEvent(target, device).move(0, point, target).commit()
        self.qtbot.wait(200)  # A finger that stops before it lifts starts no fling.
        QTest.touchEvent(target, device).release(0, point, target).commit()
        self.wait_for_frame()

    def wait_for_frame(self):
        self.evaluate_js("window.drawn = false")
        self.evaluate_js(
            "requestAnimationFrame(() => requestAnimationFrame(() => window.drawn = true))"
        )
        self.wait_until(lambda: self.evaluate_js("window.drawn"))

    def locate_point(self, selector, across):
        element = f"document.querySelector({selector!r})"
        self.wait_until(lambda: self.evaluate_js(f"!!{element}"))
        self.evaluate_js(f"{element}.scrollIntoView({{block: 'center'}})")
        self.wait_for_frame()
        box = self.evaluate_js(f"{element}.getBoundingClientRect()")
        return QPoint(int(box["x"] + across * box["width"]), int(box["y"] + box["height"] / 2))

    def save_screenshot(self, name):
        if output_directory := os.environ.get("PWS_PICTURES"):
            for scheme in ("dark", "light"):
                self.evaluate_js(f"document.documentElement.style.colorScheme = '{scheme}'")
                self.qtbot.wait(400)
                self.view.grab().save(str(Path(output_directory, f"phone-{name}-{scheme}.png")))


@pytest.fixture
def browser(qtbot, phone_server):
    profile, view = QWebEngineProfile(), QWebEngineView()
    page = ConsoleRecordingPage(profile)
    page.settings().setAttribute(page.settings().WebAttribute.ShowScrollBars, False)
    view.setPage(page)
    view.setFixedSize(VIEWPORT_WIDTH, 720)
    view.show()
    yield PhoneBrowserDriver(qtbot, view, phone_server.origin)
    for qt_object in (view, page, profile):
        shiboken6.delete(qt_object)


def test_views_have_no_horizontal_overflow_or_csp_violations(
    browser, phone_server, illustrated_page, pws, fare_site, create_news_site, subscribe_to_feed
):
    news_site = create_news_site("Gazette")
    for title in ("Panels on the pier", "A battery for the school", "Overlong" * 12):
        news_site.publish_article(title)
    subscribe_to_feed(news_site)
    pws.run_json("watch", "check", "W")
    browser.open_url(phone_server.url)
    assert "token" not in browser.evaluate_js("location.href + document.cookie")
    paths_by_view = {
        "today": "/",
        "editions": "/editions",
        "boards": "/boards",
        "search": "/search?q=tides+battery+panels",
        "domains": "/domains",
        "pages": "/pages",
        "reading": f"/pages/{illustrated_page.page.id}",
        "keep": "/keep",
        "confirm": f"/keep?url={illustrated_page.page.url}/{'long' * 60}",
    }
    for name, path in paths_by_view.items():
        browser.open_url(path)
        browser.save_screenshot(name)
        assert (
            browser.evaluate_js("[innerWidth, document.documentElement.scrollWidth]")
            == [VIEWPORT_WIDTH] * 2
        ), name
        assert (
            browser.evaluate_js("document.querySelector('.tabs').getBoundingClientRect().bottom")
            == 720
        )
    assert browser.view.page().console_messages == []


def test_saved_page_blocks_scripts_and_external_requests_and_can_be_rated(
    browser, phone_server, space, illustrated_page
):
    browser.open_url(phone_server.url)
    browser.open_url(f"/pages/{illustrated_page.page.id}")
    browser.wait_until(lambda: browser.evaluate_js("document.images[0].naturalWidth") == 720)
    browser.click_element("input[data-page]", x_fraction=0.99)
    browser.wait_until(lambda: space.pages.list_entries([illustrated_page.page.id])[0].rating == 10)
    browser.wait_until(lambda: browser.evaluate_js("document.querySelector('.toast').textContent"))
    browser.save_screenshot("slider")
    # The CSP must block markup even if the sanitizer misses it.
    unsanitized_html = f"<img src='{illustrated_page.outside.origin}/x' onerror='document.title=1'>"
    browser.evaluate_js(f"document.body.insertAdjacentHTML('beforeend', {unsanitized_html!r})")
    browser.wait_until(lambda: len(browser.view.page().console_messages) >= 2)
    assert browser.evaluate_js("document.title") == "Tides <b> and turbines"
    assert illustrated_page.outside.requested_paths == []


def test_clicking_completion_shows_results(browser, phone_server, illustrated_page):
    browser.open_url(phone_server.url)
    browser.open_url("/search")
    browser.click_element("[name=q]")
    QTest.keyClicks(browser.view.focusProxy(), "turbi")
    browser.wait_until(
        lambda: browser.evaluate_js("document.querySelector('.completions').textContent")
    )
    browser.save_screenshot("suggestions")
    with browser.wait_for_load():
        browser.click_element(".completions button")
    assert (
        browser.evaluate_js("document.querySelector('.row b').textContent")
        == "Tides <b> and turbines"
    )


def test_bookmarklet_has_no_token_and_requires_confirmation(browser, phone_server, space, site):
    browser.open_url(phone_server.url)
    browser.open_url("/keep")
    bookmarklet = browser.evaluate_js("document.querySelector('.bookmarklet').href")
    assert phone_server.token.get() not in bookmarklet
    assert browser.evaluate_js("location.pathname").removesuffix("/keep") not in bookmarklet
    # With the host name "localhost" the page is cross-site, as a real visited page is.
    url = site.put("/a?b=1&c=2", build_article("Albedo")).replace("127.0.0.1", "localhost")
    browser.open_url(url)
    page = browser.view.page()
    browser.evaluate_js(f"document.links[0].href = {bookmarklet!r}")
    tab = ConsoleRecordingPage(page.profile())
    tab.setParent(page)
    page.newWindowRequested.connect(lambda request: request.openIn(tab))
    with browser.qtbot.waitSignal(tab.loadFinished, timeout=20_000):
        browser.click_element("a")
    browser.view.setPage(tab)
    browser.wait_until(lambda: tab.title() == "Keep this page?" and not tab.isLoading())
    assert browser.evaluate_js("[document.title, window.opener]") == ["Keep this page?", None]
    assert space.pages.count_by_domain()[None] == 0
    browser.click_element("[name=private]")
    with browser.wait_for_load():
        browser.click_element("button")
    assert [entry.page.url.href for entry in space.pages.list_entries([1])] == [url]
    assert not any("pws-" in str(recorded_request.headers) for recorded_request in site.requests)


def test_tile_renders_clipped_region(browser, phone_server, pws, site):
    url = site.put("/", "<h1>Port</h1><div id=tides><h2>Tides</h2><p>High water at noon</div>")
    pws.run_json("site", "learn", "Port", url, "--clip", "tides=#tides")
    pws.run_json("watch", "add", "Tides", "--site", "Port")
    pws.run_json("watch", "check", "Tides")
    browser.open_url(phone_server.url.replace("/?", "/boards?"))
    [frame], texts = browser.view.page().mainFrame().children(), []
    frame.runJavaScript("document.body.innerText", 1, texts.append)
    browser.wait_until(lambda: texts)
    assert "High water at noon" in texts[0]


def test_server_on_another_port_receives_no_cookie(browser, phone_server, site):
    browser.open_url(phone_server.url)
    browser.evaluate_js(f"location.href = {site.put('/', build_article('Albedo'))!r}")
    browser.wait_until(lambda: browser.view.title() == "Albedo")
    assert site.requests
    assert not any(
        "pws" in str(seen.headers).lower().partition("cookie")[2] for seen in site.requests
    )
    assert browser.evaluate_js("[document.cookie, document.referrer, localStorage.length]") == [
        "",
        "",
        0,
    ]


@pytest.mark.parametrize("screen", ["reading", "today"])
def test_vertical_swipe_on_slider_scrolls_and_keeps_rating(
    browser, phone_server, space, illustrated_page, screen
):
    page_id, slider = illustrated_page.page.id, "input[data-page]"
    browser.open_url(phone_server.url)
    browser.open_url(f"/pages/{page_id}" if screen == "reading" else "/")
    browser.evaluate_js("document.querySelectorAll('img').forEach(image => image.remove())")
    browser.evaluate_js("document.body.style.paddingBlock = '2000px'")
    for across, dx, dy in [(0.9, 0, 150), (0.1, 30, -150), (0.5, -40, 150)]:
        browser.locate_point(slider, across)
        scroll_y = browser.evaluate_js("scrollY")
        browser.swipe(slider, across, dx, dy)
        assert (browser.evaluate_js("scrollY") - scroll_y) * dy < 0
        assert browser.evaluate_js(f"document.querySelector({slider!r}).value") == "5"
    # Requests are sent in order, so a rating by a swipe would be stored before this one.
    browser.swipe(slider, 0.5, 175, 5)
    browser.wait_until(lambda: space.pages.get_ratings([page_id]) == {page_id: 10})
    space.ratings.delete_last_rating(page_id)
    assert space.pages.get_ratings([page_id]) == {}


@pytest.mark.parametrize("previous_rating", [None, 3])
def test_undo_restores_previous_rating(
    browser, phone_server, space, illustrated_page, previous_rating
):
    page_id = illustrated_page.page.id
    if previous_rating:
        space.ratings.rate_pages([page_id], previous_rating)
    browser.open_url(phone_server.url.replace("/?", f"/pages/{page_id}?"))
    browser.wait_until(lambda: browser.evaluate_js("document.images[0].naturalWidth") == 720)
    browser.swipe("input[data-page]", 0.99, 0, 0)
    browser.wait_until(lambda: space.pages.get_ratings([page_id]) == {page_id: 10})
    browser.save_screenshot("undo")
    browser.click_element(".toast button")
    browser.wait_until(
        lambda: (
            browser.evaluate_js("document.querySelector('.toast').textContent") == "Rating undone"
        )
    )
    assert space.pages.get_ratings([page_id]).get(page_id) == previous_rating
    assert browser.evaluate_js("+document.querySelector('input').value") == (previous_rating or 5)
