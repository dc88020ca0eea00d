from PySide6.QtCore import QUrl

from tests.webengine.asset_pages import PARAGRAPH


def build_requesting_page(origin):
    """Return HTML that requests `origin` on a "call" event, then sets its title to "ended"."""
    return f"""<script>addEventListener("call", () => Promise.allSettled([
        fetch("{origin}/fetch", {{mode: "no-cors"}}),
        Object.assign(new Image(), {{src: "{origin}/picture"}}).decode(),
        new Promise(end => new WebSocket("{origin.replace("http", "ws")}/socket").onclose = end),
    ]).then(() => document.title = "ended"))</script>"""


def trigger_requests(tab):
    tab.evaluate_js("dispatchEvent(new Event('call'))")
    tab.wait_until(lambda: tab.title() == "ended")


def test_live_page_can_send_requests(site, live_tab):
    assert live_tab.open_url(QUrl(site.put("/", build_requesting_page(site.origin))))
    trigger_requests(live_tab)
    assert {"/fetch", "/picture", "/socket"} <= set(site.requested_paths)


def test_offline_mode_blocks_requests_from_open_page(site, connection_probe, space, live_tab):
    assert live_tab.open_url(QUrl(site.put("/", build_requesting_page(connection_probe.origin))))
    space.settings.update(offline=True)
    trigger_requests(live_tab)
    assert not connection_probe.has_connection()


def test_navigation_fails_until_offline_mode_is_disabled(site, space, live_tab):
    url = QUrl(site.put("/", PARAGRAPH))
    space.settings.update(offline=True)
    assert not live_tab.open_url(url)
    assert site.requested_paths == []
    space.settings.update(offline=False)
    assert live_tab.open_url(url)


def test_offline_mode_opens_no_connection(connection_probe, space, live_tab):
    space.settings.update(offline=True)
    assert not live_tab.open_url(QUrl(connection_probe.origin))
    assert not connection_probe.has_connection()
