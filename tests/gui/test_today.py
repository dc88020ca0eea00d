"""Reading, rating and exporting the edition in the GUI, and switching users."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog

from pws_desktop.core.progress import Progress
from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.common.text_input_dialog import TextInputDialog
from pws_desktop.gui.news.edition_dialog import EditionDialog
from pws_desktop.models.locations import UserLocation


def wait_for_edition_text(app, text):
    def has_text():
        web_view = app.workspace.views.get_view(ViewId.TODAY).web_view
        return web_view and text in (app.evaluate_js("document.body.textContent", web_view) or "")

    app.wait_until(has_text)


def test_window_opens_on_edition_that_can_be_rated_and_exported(
    solar_domain,
    demo_web,
    space,
    create_news_site,
    subscribe_to_feed,
    open_app,
    save_screenshot,
    pws,
    tmp_path,
):
    news_site = create_news_site("The Post")
    news_site.publish_article(
        "Herons return to the estuary", "birds", opening="They were seen near Bristol."
    )
    subscribe_to_feed(news_site)
    space.location.save(UserLocation("Bristol"))
    space.watch_checker.check_watch(
        space.boards.add_source(None, space.create_weather_source())[1].watch_id, Progress()
    )
    url = str(demo_web.get_url("quotes", "/quote?symbol=SUNP,TIDL,LOAF"))
    pws.run_json("site", "learn", "Quotes", url, "--table", "rows=td")
    pws.run_json("watch", "add", "Quotes", "--site", "Quotes", "--when", "Last < 30")
    pws.run_json("watch", "check")
    pws.run_json("edition", "settings", "--tiles", "Quotes")
    app = open_app()
    today_view = app.workspace.views.get_view(ViewId.TODAY)
    wait_for_edition_text(app, "Herons return")
    wait_for_edition_text(app, "°C")
    wait_for_edition_text(app, "below 30")
    save_screenshot(app.window, "today")
    app.locate_element("document.querySelector('.tile')", today_view.web_view)
    save_screenshot(app.window, "today-tiles")
    lead = today_view.edition.leads[0]
    slider = f"document.querySelector('[data-page=\"{lead.page_id}\"]')"
    app.click_widget(
        today_view.web_view.focusProxy(),
        app.locate_element(slider, today_view.web_view) + QPoint(25, 0),
    )
    app.wait_until(lambda: (space.pages.list_entries([lead.page_id])[0].rating or 0) > 5)
    app.trigger_action("undo")
    app.wait_until(lambda: app.evaluate_js(f"{slider}.value", today_view.web_view) == "5")

    today_view.save_button.menu().actions()[1].trigger()
    file_dialog = app.wait_for_dialog(QFileDialog)
    file_dialog.selectFile(str(tmp_path / "today.epub"))
    file_dialog.accept()
    app.wait_until((tmp_path / "today.epub").exists)
    app.click_widget(today_view.new_button)
    app.wait_until(lambda: any("Nothing new" in notice for notice in app.notices))

    app.click_widget(today_view.settings_button)
    dialog = app.wait_for_dialog(EditionDialog)
    app.wait_until(dialog.ok_button.isEnabled)
    dialog.by_mail.click()
    app.click_widget(dialog.ok_button)
    app.wait_until(lambda: "mail account" in dialog.error_label.text())
    dialog.by_mail.click()
    save_screenshot(dialog, "edition-settings")
    app.submit_dialog(dialog)
    assert space.edition_settings.get().delivery_time.hour == 6


def test_new_user_opens_new_window_and_is_restored_on_restart(
    solar_domain, open_app, create_driver
):
    app = open_app()
    menu = app.window.action_registry.get_menu("reader_menu")
    app.wait_until(menu.actions)
    next(action for action in menu.actions() if action.text().startswith("Add")).trigger()
    dialog = app.wait_for_dialog(TextInputDialog)
    app.type_text(dialog.line_edit, "Guest", press_enter=True)
    app.wait_until(lambda: app.window.successor)
    guest = create_driver(app.window.successor)
    guest.wait_until(lambda: guest.window.windowTitle().startswith("Guest"))
    assert list(guest.get_domain_tree()) == ["All pages"]
    guest.window.close()
    assert open_app().window.session.domains == {}
