"""The GUI with a concurrent command, a locked database, or a killed child process."""

import multiprocessing
import os
import subprocess
import threading

import psutil
import pytest
from PySide6.QtWidgets import QMessageBox
from shiboken6 import isValid

from pws_desktop.core.url import Url
from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.shell.main_window import MainWindow
from tests.fault_injection.lock_holder import hold_connection
from tests.gui.conftest import create_driver  # noqa: F401
from tests.sample_pages import build_article


@pytest.fixture
def pws(create_sample_cli):
    return create_sample_cli()


@pytest.fixture
def open_app(create_driver, pws):  # noqa: F811
    def open_window():
        app = create_driver(MainWindow(pws.directory))
        # The window opens on today's edition.
        wait_for_edition_text(app, "Dam opens")
        return app

    return open_window


def wait_for_edition_text(app, text):
    def has_text():
        web_view = app.workspace.views.get_view(ViewId.TODAY).web_view
        return web_view and text in (app.evaluate_js("document.body.textContent", web_view) or "")

    app.wait_until(has_text)


def kill_renderer(app, web_view):
    page = web_view.page()
    renderer = psutil.Process(page.renderProcessPid())
    assert os.getpid() in [parent.pid for parent in renderer.parents()]
    renderer.kill()
    app.wait_until(lambda: not isValid(page) or page.renderProcessPid() not in (0, renderer.pid))
    app.wait_until(lambda: not isValid(page) or not page.isLoading())


def test_renderer_crash_shows_error_and_allows_reload(sample_space, pws, open_app):
    app = open_app()
    app.type_text(app.window.omnibox, "moon", press_enter=True)
    app.open_page("Tides")
    app.wait_for_text("The moon pulls")
    kill_renderer(app, app.browser.web_view)
    app.wait_until(lambda: app.browser.current_tab.message_title.text() == "The page crashed.")
    app.click_widget(app.browser.current_tab.message_button)
    app.wait_for_text("The moon pulls")
    assert pws("check").exit_code == 0


def test_edition_reloads_after_first_crash_and_shows_error_after_second(open_app, monkeypatch):
    monkeypatch.setattr("pws_desktop.webengine.internal_page._CRASH_LOOP_SECONDS", 3600)
    app = open_app()
    for text in ("Dam opens", "The page crashed."):
        kill_renderer(app, app.workspace.views.get_view(ViewId.TODAY).web_view)
        wait_for_edition_text(app, text)
    app.workspace.views.get_view(ViewId.TODAY).web_view.call_function(
        "showEdition", "<p>Better news"
    )
    wait_for_edition_text(app, "Better news")


def test_page_is_saved_after_worker_processes_are_killed(pws, open_app, site):
    existing_children = set(multiprocessing.active_children())
    app, request_event, kill_event = open_app(), threading.Event(), threading.Event()

    def handle_request(request):
        request_event.set()
        kill_event.wait(20)
        request.send_reply(build_article("Late"))

    urls = [
        Url.parse(site.put("/early", build_article("Early"))),
        Url.parse(site.add_route("/late", handle_request)),
    ]
    app.space.save_service.save_urls(urls, None)
    app.wait_until(
        lambda: request_event.is_set() and app.space.pages.require_by_url(urls[0]).version
    )
    workers = set(multiprocessing.active_children()) - existing_children
    assert workers
    for worker in workers:
        worker.kill()
    kill_event.set()
    app.wait_until(lambda: not app.space.jobs.list_jobs(open_only=True))
    assert app.space.pages.require_by_url(urls[1]).version
    assert pws("check").exit_code == 0


def test_gui_and_cli_observe_concurrent_changes(sample_space, pws, open_app, site):
    app = open_app()
    app.type_text(app.window.omnibox, "moon", press_enter=True)
    urls = [site.put(f"/{n}", build_article(f"Moon {n}", "The moon again.")) for n in range(6)]
    with subprocess.Popen(pws.build_command("add", *urls[:4])) as process:
        app.wait_until(lambda: site.requests)
        app.space.save_service.save_urls(list(map(Url.parse, urls[2:])), None)
        app.rate_page("Tides", 10)
        app.wait_until(lambda: process.poll() is not None)
    assert process.returncode == 0
    pws.run_json("domain", "add", "Sea")
    app.wait_until(lambda: "Sea" in str(app.get_domain_tree()))
    app.wait_until(lambda: not app.space.jobs.list_jobs(open_only=True))
    pages = pws.get_pages()
    assert [pages[url]["versions"] for url in urls] == [1] * 6
    assert pages[sample_space.page_url]["rating"] == 10
    assert "Close the window" in pws("restore", sample_space.backup_path).stderr
    assert pws("check").exit_code == 0


def test_write_to_locked_space_shows_notice_and_succeeds_after_unlock(
    sample_space, pws, lock_database, open_app
):
    app = open_app()
    app.type_text(app.window.omnibox, "moon", press_enter=True)
    app.get_row_rect("Tides")
    with lock_database(pws.directory):
        app.rate_page("Tides", 10)
        app.wait_until(lambda: any("Another program has locked" in text for text in app.notices))
    app.rate_page("Tides", 0)
    app.wait_until(lambda: pws.get_pages()[sample_space.page_url]["rating"] == 0)
    assert pws("check").exit_code == 0


def test_window_reads_and_closes_while_space_is_locked(pws, open_app):
    pws.run_json(
        "edition", "build", "--format", "text", "--out", pws.directory.parent / "today.txt"
    )
    with hold_connection(pws.directory, "DELETE FROM vector; BEGIN IMMEDIATE"):
        app = open_app()
        app.type_text(app.window.omnibox, "moon", press_enter=True)
        app.open_page("Tides")
        app.wait_for_text("The moon pulls")
        app.wait_until(lambda: any("Waiting" in text for text in app.notices))
        app.window.close()


def test_corrupt_space_offers_restore(pws, qtbot):
    path = pws.directory / "space.db"
    path.write_bytes(path.read_bytes()[:50_000])
    qtbot.addWidget(window := MainWindow(pws.directory))
    window.show()
    qtbot.waitUntil(lambda: bool(window.findChild(QMessageBox)), timeout=20_000)
    text = window.findChild(QMessageBox).informativeText()
    assert "is damaged" in text
    assert text.count("Restore from Backup") == 1
    assert window.action_registry.get_action("restore").isEnabled()
