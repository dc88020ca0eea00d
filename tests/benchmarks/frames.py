"""Measure GUI frame latency while a crawl runs and the page list scrolls.

python tests/benchmarks/frames.py DIR [--pages N]

DIR contains HTML pages and an index.html, which another process serves on loopback. The window is
offscreen, with the crawl panel open. Each tick of a 60 Hz timer scrolls and repaints the list. A
frame's delay is its interval minus 1/60 s.
"""

import argparse
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from importing import serve_in_subprocess
from PySide6.QtCore import QEventLoop, Qt, QTimer
from slider import start_application

from pws_desktop.core.url import Url
from pws_desktop.gui.common.navigator import PanelId
from pws_desktop.gui.shell.main_window import MainWindow
from pws_desktop.models.crawls import CrawlPlan, CrawlStrategy

FRAME_SECONDS = 1 / 60
MIN_ON_TIME_RATIO = 0.99


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("directory", type=Path)
    parser.add_argument("--pages", type=int, default=2000)
    arguments = parser.parse_args()
    application, loop, ticks = start_application(), QEventLoop(), []
    with (
        serve_in_subprocess(arguments.directory) as urls,
        tempfile.TemporaryDirectory() as directory,
    ):
        window = MainWindow(Path(directory))
        window.show()
        while window.workspace is None:
            application.processEvents()
        session, table = window.session, window.workspace.page_list.table
        window.workspace.dock.show_panel(PanelId.CRAWLS)
        start_urls, crawls = (Url.try_parse("/index.html", Url.parse(urls[0])),), []
        plan = CrawlPlan(
            start_urls,
            None,
            arguments.pages,
            None,
            CrawlStrategy.BREADTH,
            True,
            include_assets=False,
        )
        session.write_tasks.run(lambda: session.space.crawler.start(plan), crawls.append)

        def render_frame():
            scroll_bar = table.verticalScrollBar()
            scroll_bar.setValue((scroll_bar.value() + 40) % (scroll_bar.maximum() + 1))
            table.viewport().repaint()
            ticks.append(time.perf_counter())

        def quit_if_done():
            session.read_tasks.run(
                session.space.crawler.list_unfinished,
                lambda unfinished: crawls and not unfinished and loop.quit(),
            )

        for callback, milliseconds in (
            (render_frame, round(FRAME_SECONDS * 1000)),
            (quit_if_done, 500),
        ):
            timer = QTimer(loop, interval=milliseconds, timerType=Qt.TimerType.PreciseTimer)
            timer.timeout.connect(callback)
            timer.start()
        loop.exec()
        report = session.space.crawler.get(crawls[0].id).report
        window.close()
    delays = sorted(after - before - FRAME_SECONDS for before, after in pairwise(ticks))
    on_time_ratio = sum(seconds < 2 * FRAME_SECONDS for seconds in delays) / len(delays)
    print(
        f"{report.fetched_count} pages in {report.elapsed_seconds:.1f} s, and {len(delays)} frames"
    )
    print(
        f"{on_time_ratio:.2%} late by less than two frames; the worst by {delays[-1] * 1000:.0f} ms"
    )
    return int(on_time_ratio < MIN_ON_TIME_RATIO)


if __name__ == "__main__":
    sys.exit(main())
