import pytest

from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.news.feed_dialog import FeedDialog
from tests.feed_fixtures import build_rss_item, serve_feed


def test_feed_is_added_shows_error_and_removal_is_undoable(app, create_site, save_screenshot):
    site = create_site()
    site.put("/a", "<title>Ferry</title><p>The catamaran sails at noon.")
    feed_url = serve_feed(
        site, build_rss_item("Ferry", "/a"), build_rss_item("Spring tides are due")
    )
    app.trigger_action("show_feeds")
    view = app.workspace.views.get_view(ViewId.FEEDS)
    app.wait_until(lambda: view.empty_add_button.x() > 100)
    app.click_widget(view.empty_add_button)
    dialog = app.wait_for_dialog(FeedDialog)
    app.type_text(dialog.url.lineEdit(), feed_url)
    save_screenshot(dialog, "feed-dialog")
    app.submit_dialog(dialog)
    app.wait_until(lambda: view.entries.topLevelItemCount() == 2)
    site.put("/feed", status=500)
    app.click_widget(view.refresh_button)
    app.wait_until(lambda: "HTTP 500" in view.error_label.text())
    save_screenshot(app.window, "feeds")
    app.click_widget(view.remove_button)
    app.wait_until(view.empty_state.isVisible)
    app.window.session.undo_stack.undo()
    app.wait_until(view.content.isVisible)
    app.wait_for_jobs()
    app.click_widget(
        view.entries.viewport(), view.entries.visualItemRect(view.entries.topLevelItem(0)).center()
    )
    app.wait_for_text("catamaran")


@pytest.mark.parametrize("path", ["/", "/news", "/typed.rss"])
def test_subscribe_button_appears_for_feed_or_feed_link(app, create_site, save_screenshot, path):
    site = create_site()
    serve_feed(site, build_rss_item("Tides"), path="/news")
    site.put("/typed.rss", "<rss><channel></channel></rss>", "application/rss+xml")
    site.put("/", '<link rel="alternate" type="application/rss+xml" href="/news"><p>Harbour')
    button = app.browser.banner.subscribe_button
    app.navigate_to(site.origin + path)
    app.wait_until(button.isVisible)
    if path == "/":
        save_screenshot(app.window, "subscribe")
    app.click_widget(button)
    app.submit_dialog(app.wait_for_dialog(FeedDialog))
    app.wait_until(button.isHidden)
    assert app.space.feeds.has_subscriptions()
