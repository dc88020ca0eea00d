"""Import, search, versions, duplicates and backups in the GUI."""

import threading

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox

from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.gui.common import formatting
from tests.gui.driver import LEFT_BUTTON, NO_MODIFIERS
from tests.sample_pages import build_article, build_pdf


def test_dropped_bookmarks_are_listed_immediately_and_fetch_can_pause(site, space, tmp_path, app):
    release_event = threading.Event()
    site.add_route(
        "/page",
        lambda request: release_event.wait(20) and request.send_reply(build_article(request.path)),
    )
    space.settings.allow_origins([Url.parse(site.origin)])
    links = "".join(f'<DT><A HREF="{site.origin}/page?n={n}">Mark {n}</A>' for n in range(600))
    file = tmp_path / "bookmarks.html"
    file.write_text(f'<DL><DT><H3>Saved</H3><DL>{links}<DT><A HREF="ftp://old/">Old</A></DL></DL>')
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(file)])
    app.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIERS)
    )

    report = app.wait_for_dialog(QMessageBox)
    assert "Added 600 pages" in report.text()
    assert report.detailedText().startswith("ftp://old/")
    report.close()
    app.wait_until(
        lambda: len(app.table.page_model.lines) == 600 and "Saved" in app.get_domain_tree()
    )
    status_bar = app.workspace.status
    app.wait_until(lambda: status_bar.job.text().endswith("0 of 600"))
    app.click_widget(status_bar.pause_button)
    app.wait_until(lambda: "Paused" in status_bar.job.text())
    release_event.set()
    app.click_widget(status_bar.pause_button)
    app.wait_until(lambda: app.space.jobs.list_jobs()[0].done_count > 3)
    assert all(title.startswith("Mark") for title in app.get_titles())


def test_import_rejects_empty_file(tmp_path, app):
    (tmp_path / "empty.html").write_text("<DL></DL>")
    app.workspace.file_actions.import_file(tmp_path / "empty.html")
    assert "Nothing was imported" in app.wait_for_dialog(QMessageBox).text()


def test_search_corrects_completes_and_groups_results(solar_domain, open_app):
    app = open_app()
    app.type_text(app.window.omnibox, "perovs")
    app.wait_until(lambda: app.workspace.omnibox.completions.stringList() == ["perovskite"])
    app.type_text(app.window.omnibox, "pervoskite", press_enter=True)
    app.click_widget(app.workspace.page_list.suggestion_button)
    app.wait_until(lambda: app.get_titles() == ["Solar cell"])
    app.workspace.page_list.grouping.activated.emit(2)
    app.wait_until(lambda: app.get_titles() == ["encyclopedia.localhost", "Solar cell"])


def test_search_or_pick_replaces_current_view(solar_domain, open_app):
    app = open_app()
    app.trigger_action("show_feeds")
    app.type_text(app.window.omnibox, "perovskite")
    app.wait_until(lambda: app.table.isVisible() and app.get_titles() == ["Solar cell"])
    assert app.window.omnibox.text() == "perovskite"
    app.open_page("Solar cell")
    app.wait_for_text("perovskite")
    app.trigger_action("show_feeds")
    app.trigger_action("pick")
    app.wait_until(app.workspace.features.scraping_controller.editor.picker.isVisible)


def test_timeline_shows_diff_and_page_stays_readable_on_http_410(site, save_page, open_app):
    save_page(site.put("/fares", build_article("Fares", "A ticket costs three pounds.")))
    app = open_app()
    app.open_page("Fares")
    site.put("/fares", build_article("Fares", "A ticket costs four pounds."))
    app.trigger_action("refresh_page")
    app.trigger_action("show_versions")
    timeline = app.workspace.dock.panels["show_versions"].timeline
    app.wait_until(lambda: timeline.count() == 2)
    app.click_widget(timeline.viewport(), timeline.visualItemRect(timeline.item(0)).center())
    app.wait_for_text("Changes since")
    elements_script = "[...document.querySelectorAll('.changes > :not(a)')]"
    edits_script = f"{elements_script}.map(e => e.tagName + e.textContent) + ''"
    assert app.evaluate_js(edits_script) == "DELthree ,INSfour "

    site.put("/fares", status=410)
    app.trigger_action("refresh_page")
    app.wait_until(lambda: "gone" in app.browser.banner.warning_text.text())
    app.trigger_action("reading_view")
    app.wait_for_text("A ticket costs four pounds.")


def test_older_version_links_to_latest(site, save_page, open_app):
    save_page(site.put("/fares", build_article("Fares", "A ticket costs three pounds.")))
    app = open_app()
    app.open_page("Fares")
    site.put("/fares", build_article("Fares", "A ticket costs four pounds."))
    app.trigger_action("refresh_page")
    app.click_widget(app.browser.banner.latest_button)
    app.wait_for_text("A ticket costs four pounds.")
    assert app.browser.banner.warning.isHidden()


def test_version_date_is_not_truncated_in_narrow_pane(site, save_page, open_app):
    page = save_page(site.put("/fares", build_article("Fares")))
    app = open_app()
    app.open_page("Fares")
    banner, date = app.browser.banner, formatting.format_datetime(page.version.saved_at)
    banner.setFixedWidth(400)
    app.wait_until(lambda: banner.detail_below.isVisible() and date in banner.detail_below.text())
    banner.setFixedWidth(900)
    app.wait_until(lambda: banner.detail_below.isHidden() and date in banner.detail.text())


def test_duplicate_page_is_hidden_and_can_be_shown(site, save_page, open_app):
    for path in ("/story", "/print"):
        save_page(site.put(path, build_article("Story", menu=path)))
    app = open_app()
    app.wait_until(lambda: app.get_titles() == ["Story"])
    assert app.workspace.page_list.subheading.text() == "1 page · 1 duplicate"
    app.trigger_action("show_duplicates")
    app.wait_until(lambda: app.get_titles() == ["Story", "Story"])
    app.open_page("Story")
    app.trigger_action("more_like")
    app.wait_until(lambda: app.get_titles() == [])


def test_saved_pdf_is_displayed_and_searchable(site, save_page, open_app):
    save_page(
        site.put("/tides.pdf", build_pdf("The harbour dries at low water"), "application/pdf")
    )
    app = open_app()
    app.open_page("tides.pdf")
    app.wait_until(
        lambda: app.browser.current_tab.currentWidget() is not app.browser.current_tab.message
    )
    app.trigger_action("find")
    app.type_text(app.browser.find_bar.text, "harbour")
    app.wait_until(lambda: app.browser.find_bar.match_count.text() == "1 of 1")


def test_pdf_search_result_opens_at_matching_phrase(site, save_page, open_app):
    save_page(
        site.put("/tides.pdf", build_pdf("The harbour dries at low water"), "application/pdf")
    )
    app = open_app()
    app.type_text(app.window.omnibox, '"low water"', press_enter=True)
    app.wait_until(
        lambda: (
            (row := app.table.page_model.lines and app.table.page_model.get_row(0))
            and row.snippet.match_spans
        )
    )
    app.open_page("tides.pdf")
    app.wait_until(lambda: app.browser.find_bar.match_count.text() == "1 of 1")
    assert app.browser.find_bar.text.text() == "low water"
    app.type_text(app.browser.find_bar.text, "flood")
    app.wait_until(lambda: app.browser.find_bar.match_count.text() == "Not found")


def test_backup_from_menu_restores_in_new_window(site, pws, tmp_path, open_app, create_driver):
    pws.run_json("add", site.put("/before", build_article("Before")))
    app, backup = open_app(), tmp_path / "backup.zip"
    app.trigger_action("back_up")
    file_dialog = app.wait_for_dialog(QFileDialog)
    file_dialog.fileSelected.emit(str(backup))
    file_dialog.close()
    app.wait_until(lambda: f"Saved {backup}." in app.notices)
    app.space.pages.remove(app.space.pages.get_ids([Url.parse(f"{site.origin}/before")]))
    app.wait_until(lambda: app.get_titles() == [])

    app.window.restore_action.restore_backup(backup)
    app.wait_until(lambda: app.window.successor)
    restored = create_driver(app.window.successor)
    restored.wait_until(lambda: restored.get_titles() == ["Before"])
    assert restored.space.backups.check_integrity(Progress()) == []
