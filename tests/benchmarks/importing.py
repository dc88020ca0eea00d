"""Time a large bookmark import in the GUI, and measure event loop stalls.

python tests/benchmarks/importing.py DIR [--bookmarks N] [--folders N] [--seconds N]

DIR contains HTML pages, which another process serves on loopback. The bookmarks point to them, each
with a unique query string. The window is offscreen, and imports the file through Space > Import. A
5 ms timer on the GUI thread measures the longest stall until all bookmarks are listed, and during
the first seconds of fetching. The queue is then paused from the status bar.
"""

import argparse
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice, pairwise
from multiprocessing import get_context
from pathlib import Path

from corpora import serve_directory
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from slider import MAX_GAP_SECONDS, TIMEOUT_SECONDS, start_application

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.gui.shell.main_window import MainWindow


def run_server(directory, pipe):
    with serve_directory(directory) as server:
        pipe.send([server.get_url(path).href for path in sorted(directory.rglob("*.html"))])
        pipe.recv()


@contextmanager
def serve_in_subprocess(directory):
    """Yield the page URLs. An in-process server would compete with the GUI for the GIL."""
    context = get_context("spawn")
    parent_pipe, child_pipe = context.Pipe()
    server = context.Process(target=run_server, args=(directory, child_pipe), daemon=True)
    server.start()
    try:
        yield parent_pipe.recv()
    finally:
        parent_pipe.send(None)
        server.join()


def build_bookmarks_html(urls, count, folder_count):
    links = [
        f'<DT><A HREF="{url}?n={number}">Bookmark {number}</A>'
        for number, url in enumerate(islice(cycle(urls), count))
    ]
    lines = ["<!DOCTYPE NETSCAPE-Bookmark-file-1>", "<DL>"]
    for number in range(folder_count):
        lines += [f"<DT><H3>Folder {number}</H3>", "<DL>", *links[number::folder_count], "</DL>"]
    return "\n".join([*lines, "</DL>"])


def wait_until(condition):
    deadline = time.perf_counter() + TIMEOUT_SECONDS
    while not condition():
        if time.perf_counter() > deadline:
            sys.exit("Timed out waiting for the window.")
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def run_event_loop(seconds):
    end = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() > end)


def time_import(window, file, count, seconds):
    """Time each phase of the import, and return whether the target is met."""
    ticks, max_gaps = [], []
    timer = QTimer(window, interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()

    def time_phase(name, action):
        ticks[:] = [started := time.perf_counter()]
        action()
        ticks.append(ended := time.perf_counter())
        max_gaps.append(max(after - before for before, after in pairwise(ticks)))
        print(f"{name:9} {ended - started:5.2f} s, longest gap {1000 * max_gaps[-1]:3.0f} ms")

    def choose_file():
        file_dialog.accept()
        wait_until(lambda: len(window.workspace.page_list.table.page_model.lines) == count)

    def pause_queue():
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        wait_until(lambda: button.text() == "Resume")

    wait_until(lambda: window.workspace)
    button = window.workspace.status.pause_button
    window.action_registry.get_action("import_file").trigger()
    file_dialog = window.findChild(QFileDialog)
    file_dialog.setDirectory(str(file.parent))
    run_event_loop(1)
    file_dialog.focusWidget().setText(file.name)
    time_phase("Listed", choose_file)
    time_phase("Fetching", lambda: run_event_loop(seconds))
    time_phase("Paused", pause_queue)
    print(f"{window.workspace.status.job.text()} (target: gaps under {MAX_GAP_SECONDS} s)")
    return max(max_gaps) < MAX_GAP_SECONDS


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.add_argument("--bookmarks", type=int, default=5000)
    parser.add_argument("--folders", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=8)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as temp_directory,
        serve_in_subprocess(arguments.directory) as urls,
    ):
        file, directory = Path(temp_directory, "bookmarks.html"), Path(temp_directory, "space")
        file.write_text(build_bookmarks_html(urls, arguments.bookmarks, arguments.folders))
        with Space(directory) as space:
            space.settings.allow_origins([Url.parse(urls[0])])
        _application = start_application()
        window = MainWindow(directory)
        window.show()
        try:
            return int(not time_import(window, file, arguments.bookmarks, arguments.seconds))
        finally:
            window.close()


if __name__ == "__main__":
    sys.exit(main())
