"""Quitting the real process, after each kind of document was viewed."""

import subprocess
import sys

import pytest

from tests.sample_pages import build_pdf

# Opens the first page, optionally searches in it, and quits once the PDF is on screen.
PDF_VIEWER_APP = """
import sys
from PySide6.QtCore import QTimer
from pws_desktop.cli.main import main
from pws_desktop.gui.shell.workspace import Workspace

search_text = sys.argv.pop()
create_workspace = Workspace.__init__

def run_next_step(workspace, window, timer):
    view = workspace.browser.current_tab.currentWidget()
    if type(view).__name__ == "PdfView":
        timer.stop()
        if search_text:
            workspace.browser.find_bar.search_for(search_text)
        print("viewed", flush=True)
        QTimer.singleShot(200, window.action_registry.get_action("quit").trigger)
    elif not workspace.page_list.table.get_selected_ids():
        workspace.page_list.table.select_first()

def start_timer(workspace, window):
    create_workspace(workspace, window)
    timer = QTimer(window, interval=20)
    timer.timeout.connect(lambda: run_next_step(workspace, window, timer))
    timer.start()

Workspace.__init__ = start_timer
sys.exit(main())
"""


@pytest.mark.parametrize("search_text", ["", "harbour"])
def test_quit_after_viewing_pdf_logs_no_error(site, save_page, space_directory, search_text):
    save_page(
        site.put("/tides.pdf", build_pdf("The harbour dries at low water"), "application/pdf")
    )
    command = [sys.executable, "-c", PDF_VIEWER_APP, "--space", space_directory, search_text]
    process = subprocess.run(command, capture_output=True, text=True, timeout=90, check=False)
    error_log = space_directory / "errors.log"
    assert (error_log.read_text() if error_log.exists() else "") == ""
    assert (process.stdout, process.returncode) == ("viewed\n", 0)
    assert "Error" not in process.stderr
