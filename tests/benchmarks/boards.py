"""Compare the time to open a 30-tile board with the time to open a saved page.

python tests/benchmarks/boards.py [--rounds N]

The window is offscreen, and the demo server is stopped. The board has ten tables, ten lists and ten
values with 300-point charts. The page is a short article with one image. Each is timed from the
click until its text is laid out. The first board creates its web view and is reported separately.
Each round first displays a different page and board.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from pws_desktop.demo.server import DemoServer
from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.shell.application import configure_interpreter
from pws_desktop.gui.shell.main_window import MainWindow
from pws_desktop.models.boards import Board
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.watches import WatchSource, WatchSourceKind
from pws_desktop.scraping.authoring.css_import import SelectorSpec
from pws_desktop.webengine.chromium import configure_chromium

MAX_TIME_RATIO = 2
SITES = {
    "table": (
        "/quote?symbol=SUNP,TIDL,LOAF,WREN,MOSS,KILN",
        SelectorSpec(FieldShape.TABLE, "rows", "td"),
    ),
    "list": ("/news", SelectorSpec(FieldShape.LIST, "headlines", "#headlines a")),
    "value": ("/quote?symbol=SUNP", SelectorSpec(FieldShape.VALUE, "last", "td+td")),
}


def populate_space(directory):
    with DemoServer() as web, Space(directory) as space, ThreadPoolExecutor(2) as pool:
        for name, (path, click) in SITES.items():
            url = web.get_url("quotes", path)
            space.sites.create_from_selectors(
                name, url, [click], Progress(), max_pages=1, decimal_mark=""
            )
        large_board_id, small_board_id = (
            space.boards.save(Board(name)).id for name in ("Big", "Small")
        )
        for name in [*SITES] * 10:
            space.boards.add_source(large_board_id, WatchSource(WatchSourceKind.SITE, name))
        space.boards.add_source(small_board_id, WatchSource(WatchSourceKind.SITE, "list"))
        watches = list(space.watches.get_all().values())
        space.watch_checker.check_watches(watches, Progress())
        for step in range(300):
            web.set_quote("SUNP", 40 + step % 17)
            space.watch_checker.check_watches(watches[2::3], Progress())
        urls = [web.get_url("energy", f"/features/{name}") for name in ("shade", "winter")]
        space.save_service.save_urls(urls)
        space.job_runner.run(pool.submit, threading.Event(), until_idle=True)
        return (large_board_id, small_board_id), [space.pages.require_by_url(url) for url in urls]


def wait_until(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
        time.sleep(0.0005)


def time_until_rendered(action, get_web_view, script):
    def is_rendered():
        results = []
        if get_web_view() and get_web_view().isVisible():
            get_web_view().page().runJavaScript(
                f"{script} && document.body.offsetHeight", 1, results.append
            )
            deadline = time.perf_counter() + 0.05
            wait_until(lambda: results or time.perf_counter() > deadline)
        return results and results[0]

    started = time.perf_counter()
    action()
    wait_until(is_rendered)
    elapsed = time.perf_counter() - started
    wait_until(lambda: time.perf_counter() > started + elapsed + 0.3)
    return elapsed


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    configure_chromium(safe_graphics=True)
    configure_interpreter()
    application = QApplication([])
    with tempfile.TemporaryDirectory() as directory:
        (large_board_id, small_board_id), (page, other_page) = populate_space(Path(directory))
        window = MainWindow(Path(directory))
        window.show()
        wait_until(lambda: window.workspace)
        workspace = window.workspace

        def open_page(page):
            ready_script = (
                "document.readyState == 'complete'"
                f" && location.href.includes('/{page.version.id}/')"
            )
            return time_until_rendered(
                lambda: workspace.browser.open_page(page.id),
                lambda: workspace.browser.web_view,
                ready_script,
            )

        def open_board(board_id, tile_count):
            def select_board():
                workspace.features.board_controller.view.select_board(board_id)
                workspace.sidebar.select_view(ViewId.BOARDS)

            ready_script = f"document.querySelectorAll('.tile').length == {tile_count}"
            return time_until_rendered(
                select_board,
                lambda: workspace.features.board_controller.view.web_view,
                ready_script,
            )

        # Exclude web engine startup from both measurements.
        workspace.browser.open_url(other_page.url)
        wait_until(lambda: workspace.browser.web_view and not workspace.browser.web_view.is_loading)
        times = []
        for _round in range(rounds + 1):
            open_page(other_page)
            times.append((open_page(page), open_board(large_board_id, 30)))
            open_board(small_board_id, 1)
        window.close()
    application.processEvents()
    page_time, board_time = map(median, zip(*times[1:], strict=True))
    print(f"The first board: {times[0][1] * 1000:.0f} ms")
    print(f"Page {page_time * 1000:.0f} ms, board {board_time * 1000:.0f} ms")
    print(f"{board_time / page_time:.2f}x (at most {MAX_TIME_RATIO}x)")
    return int(board_time > MAX_TIME_RATIO * page_time)


if __name__ == "__main__":
    sys.exit(main())
