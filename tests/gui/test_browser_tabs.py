"""Two browser tabs on one set of profiles."""

import gc

import pytest

from pws_desktop.core.url import Url
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common.action_ids import ActionId


@pytest.fixture
def tabs(app):
    return app.browser.current_tab, app.browser.add_tab()


def wait_for_tab_text(app, tab, text):
    app.wait_until(
        lambda: (
            tab.web_view
            and not tab.web_view.is_loading
            and text in (app.evaluate_js("document.body.innerText", tab.web_view) or "")
        )
    )


def test_tabs_load_concurrently_and_share_cookies(site, app, tabs):
    first, second = tabs
    # Both requests are made before the stored cookies have been loaded.
    first.open(
        HistoryEntry(Url.parse(site.put("/kelp", "<p>Kelp", headers={"Set-Cookie": "tide=low"})))
    )
    second.open(HistoryEntry(Url.parse(site.put("/dulse", "<p>Dulse"))))
    wait_for_tab_text(app, first, "Kelp")
    wait_for_tab_text(app, second, "Dulse")
    assert first.web_view.page().profile() is second.web_view.page().profile()
    app.wait_until(lambda: app.evaluate_js("document.cookie", second.web_view) == "tide=low")


def test_actions_and_banner_follow_current_tab(site, save_page, app, tabs):
    first, second = tabs
    back_action = app.window.action_registry.get_action(ActionId.BACK)
    saved_url = site.put("/laver", "<title>Laver</title><p>Laver grows on rocks.")
    save_page(saved_url)
    for name in ("Kelp", "Dulse"):
        app.navigate_to(site.put(f"/{name}", f"<p>{name}"))
        wait_for_tab_text(app, first, name)
    second.open_url(Url.parse(saved_url))
    wait_for_tab_text(app, second, "Laver")
    assert (app.browser.banner.badge.text(), back_action.isEnabled()) == ("Live page", True)

    app.browser.select_tab(second)
    assert (app.browser.banner.badge.text(), back_action.isEnabled()) == ("Saved copy", False)
    assert (first.web_view.isVisible(), second.web_view.isVisible()) == (False, True)
    assert app.browser.entry.page.display_title == "Laver"

    app.browser.select_tab(first)
    app.trigger_action(ActionId.BACK)
    wait_for_tab_text(app, first, "Kelp")
    assert second.history_entry.url == Url.parse(saved_url)


def test_download_prompt_appears_only_in_requesting_tab(site, app, tabs):
    first, second = tabs
    app.navigate_to(site.put("/kelp", "<p>Kelp"))
    second.open_url(Url.parse(site.put("/tides.zip", b"PK\x03\x04", "application/zip")))
    app.wait_until(lambda: second.message_title.text() == "This address is a file")
    # The download request refers to the page, and must not have taken its ownership.
    gc.collect()
    wait_for_tab_text(app, first, "Kelp")
    assert first.is_showing_live_page
