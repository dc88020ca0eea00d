"""How the window shows a copy that lacks assets."""

from pws_desktop.gui.browser.banner import PageBanner
from pws_desktop.gui.common.formatting import format_page_details
from tests.sample_pages import build_article


def test_list_and_banner_count_missing_assets(space, save_page, site, open_app, save_screenshot):
    site.put("/a.png", status=500)
    html = build_article("Tides", '<img src="/a.png?1"><img src="/a.png?2">')
    page = save_page(site.put("/story", html))
    [entry] = space.pages.list_entries([page.id])
    assert "incomplete: 2 assets are missing" in format_page_details(entry)
    app = open_app()
    app.open_page("Tides")
    app.wait_for_text("Home")
    warning_text = app.window.findChild(PageBanner).warning_text
    app.wait_until(lambda: warning_text.text() == "The copy is incomplete (2 assets are missing).")
    save_screenshot(app.window, "incomplete-copy")
