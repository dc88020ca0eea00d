"""The main workflow: seed a domain, save its pages, then read and search them offline."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pws_desktop.gui.domains.domain_dialog import DomainDialog
from pws_desktop.gui.settings.settings_dialog import SettingsDialog
from pws_desktop.models.site_descriptions import Credentials
from tests.sample_pages import build_article

WINTER_TITLE = "Solar power in the depths of winter"


def test_seeded_domain_is_readable_and_searchable_after_server_stops(demo_web, app):
    app.click_widget(app.workspace.welcome.start_button)
    dialog = app.wait_for_dialog(DomainDialog)
    app.type_text(dialog.name, "Solar power")
    app.type_text(dialog.keywords, "solar, panels, battery")
    app.wait_until(lambda: dialog.engines.count() == len(demo_web.engines))
    app.submit_dialog(dialog)
    app.wait_for_jobs()
    app.wait_until(lambda: len(app.get_titles()) == 20)
    demo_web.stop()

    app.type_text(app.window.omnibox, "albed")
    app.wait_until(lambda: app.get_titles() == [WINTER_TITLE])
    app.open_page(WINTER_TITLE)
    app.wait_for_text("albedo")
    assert app.browser.banner.badge.text() == "Saved copy"
    app.wait_until(
        lambda: app.evaluate_js("[...document.images].every(image => image.naturalWidth > 0)")
    )
    snippet = app.table.page_model.get_row(0).snippet
    assert [snippet.text[start:end] for start, end in snippet.match_spans] == ["albedo"]

    app.trigger_action("find")
    app.type_text(app.browser.find_bar.text, "albedo")
    app.wait_until(lambda: app.browser.find_bar.match_count.text() == "1 of 1")


def test_tour_uses_temporary_space(app, create_driver, system_keyring):
    app.click_widget(app.workspace.welcome.tour_button)
    tour = create_driver(app.window.tour_window)
    dialog = tour.wait_for_dialog(DomainDialog)
    tour.wait_until(dialog.engines.count)
    tour.submit_dialog(dialog)
    tour.wait_until(lambda: WINTER_TITLE in tour.get_titles())
    tour.space.credentials.put("http://club.localhost", Credentials("member", "practice"))
    tour.window.close()
    assert system_keyring == {}
    assert not tour.window.directory.exists()
    assert app.space.pages.count_by_domain() == {None: 0}


def test_links_open_saved_versions_and_history_includes_live_pages(site, save_page, open_app):
    links = "<a href='/second'>On</a> <a href='/third'>Out</a>"
    save_page(site.put("/first", build_article("First", f"Opening words {links}")))
    save_page(site.put("/second", build_article("Second", f"Middle words {links}")))
    site.put("/third", build_article("Third", "Closing words"))
    app, request_count = open_app(), len(site.requests)
    app.open_page("First")
    app.click_element("a", "On")
    app.wait_for_text("Middle words")
    assert len(site.requests) == request_count

    app.click_element("a", "Out")
    app.wait_for_text("Closing words")
    assert app.browser.banner.badge.text() == "Live page"
    app.trigger_action("back")
    app.wait_for_text("Middle words")
    app.trigger_action("back")
    app.wait_for_text("Opening words")
    app.trigger_action("forward")
    app.wait_for_text("Middle words")
    assert app.browser.banner.badge.text() == "Saved copy"


def test_save_action_saves_live_page(site, app):
    url = site.put("/notes", build_article("Tide notes", "Neap and spring"))
    app.type_text(app.window.omnibox, url, press_enter=True)
    app.trigger_action("keep")
    app.wait_until(lambda: "Kept." in app.notices)
    app.wait_until(lambda: app.get_titles() == ["Tide notes"])
    site.stop()
    app.click_widget(app.browser.banner.switch_button)
    app.wait_until(lambda: app.browser.history_entry.version)
    app.wait_for_text("Neap and spring")
    assert app.browser.entry.page.pinned


def test_results_on_live_page_can_be_added_to_domain(space, demo_web, open_app):
    domain = space.domains.add("Birds")
    app = open_app()
    app.navigate_to(demo_web.get_results_url("nest song"))
    menu = app.workspace.save_actions.domain_menu
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    app.wait_for_jobs()
    app.wait_until(lambda: "Common swift" in app.get_titles())
    assert app.workspace.sidebar.domain_id == domain.id


def test_offline_mode_sends_no_requests_and_jobs_resume_online(site, app):
    url = site.put("/later", build_article("Later"))
    app.trigger_action("offline")
    app.wait_until(lambda: app.workspace.status.network.text() == "Working offline")
    app.type_text(app.window.omnibox, url, press_enter=True)
    app.wait_until(lambda: app.browser.current_tab.message_title.text() == "Not available offline")
    app.trigger_action("keep")
    app.wait_until(lambda: any(job.is_waiting_for_network for job in app.space.jobs.list_jobs()))
    assert site.requests == []
    app.trigger_action("offline")
    app.wait_until(lambda: app.get_titles() == ["Later"])


def test_rate_limited_engine_shows_error_instead_of_no_results(space, create_engine, open_app):
    create_engine("Walled").put("/search", "No", status=429)
    space.domains.add("Tides")
    app = open_app()
    app.workspace.sidebar.select_domain(space.domains.get_by_name("Tides").id)
    app.trigger_action("start_domain")
    dialog = app.wait_for_dialog(DomainDialog)
    app.wait_until(dialog.engines.count)
    app.submit_dialog(dialog)
    app.wait_until(
        lambda: "Walled: The site is throttling" in app.workspace.page_list.empty_text.text()
    )


def test_unreachable_live_page_shows_error(site, app):
    site.stop()
    app.type_text(app.window.omnibox, site.origin, press_enter=True)
    app.wait_until(
        lambda: app.browser.current_tab.message_title.text() == "The live page did not load"
    )


def test_undo_restores_deleted_page(site, save_page, open_app):
    for title in ("Ebb", "Flood"):
        save_page(site.put(f"/{title}", build_article(title)))
    app = open_app()
    app.open_page("Ebb")
    app.trigger_action("remove_page")
    app.wait_until(lambda: app.get_titles() == ["Flood"])
    app.click_widget(app.window.notice_undo_button)
    app.wait_until(lambda: sorted(app.get_titles()) == ["Ebb", "Flood"])


def test_layout_and_settings_persist_across_restart(solar_domain, open_app):
    app = open_app()
    app.workspace.sidebar.select_domain(solar_domain.id)
    app.trigger_action("show_activity")
    app.trigger_action("zoom_in")
    app.trigger_action("settings")
    dialog = app.wait_for_dialog(SettingsDialog)
    app.type_text(dialog.quota, "750")
    QTest.keyClick(dialog.quota, Qt.Key.Key_Tab)
    app.submit_dialog(dialog)
    app.window.close()

    reopened_app = open_app()
    assert (
        reopened_app.workspace.sidebar.domain_id,
        reopened_app.workspace.dock.current_panel,
    ) == (
        solar_domain.id,
        "show_activity",
    )
    assert reopened_app.browser.zoom == 1.1
    reopened_app.wait_until(
        lambda: reopened_app.workspace.status.usage.text().endswith("of 750 MB")
    )
