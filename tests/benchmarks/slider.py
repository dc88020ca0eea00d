"""Compare rating and search latency in the GUI, and time three commands, in a large space.

python tests/benchmarks/slider.py DIR... [--pages N] [--rounds N] [--keep DIR]

Each DIR contains HTML pages. The window is offscreen. Each round searches for two words of a title
and clicks a row's slider in the list of all pages. Each is timed from its input event until the
list has painted its final order. The first round loads the corpus and the model, and is reported
separately. A 5 ms timer measures event loop stalls. The model must be installed.
"""

import os
import random
import re
import sys
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import median
from unittest.mock import patch

from corpora import sample_files
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from ratings import create_argument_parser, prepare_spaces

from pws_desktop.gui.shell.application import configure_interpreter
from pws_desktop.gui.shell.main_window import MainWindow
from pws_desktop.webengine.chromium import configure_chromium

MAX_SLIDER_TO_SEARCH_RATIO = 3
MAX_GAP_SECONDS = 0.05
TIMEOUT_SECONDS = 60
# Long enough for a change notification and the reload that it triggers.
PAUSE_SECONDS = 0.6


class TimingDriver:
    """Sends input events to a window. `times` and `gaps` hold seconds, keyed by action."""

    def __init__(self, directory, pause=PAUSE_SECONDS):
        self._pause_seconds = pause
        self.times, self.gaps, self._ticks = defaultdict(list), defaultdict(list), []
        self.window = MainWindow(directory)
        self.window.show()
        self._timer = QTimer(self.window, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._ticks.append(time.perf_counter()))
        self._timer.start()
        self._wait_until(
            lambda: self.window.workspace and self.window.workspace.page_list.table.page_model.lines
        )
        self._table = self.window.workspace.page_list.table
        self._wait_for_idle()

    def time_search(self, text):
        omnibox, ranker = self.window.omnibox, self.window.session.space.ranker
        omnibox.setText(text)
        self._time_action(
            "search", lambda: QTest.keyClick(omnibox, Qt.Key.Key_Return), ranker.is_warm
        )
        result_rows = self._table.page_model.lines
        QTest.keyClick(omnibox, Qt.Key.Key_Escape)
        self._wait_until(lambda: self._table.page_model.lines != result_rows)
        self._wait_for_idle()

    def time_rating(self, row, fraction):
        table, index = self._table, self._table.page_model.index(row)
        table.scrollTo(index)
        self._wait_for_idle()
        area = table.delegate.get_slider_area(table.visualRect(index))
        point = QPoint(area.left() + round(fraction * area.width()), area.center().y())
        button = Qt.MouseButton.LeftButton
        self._time_action("slider", lambda: QTest.mouseClick(table.viewport(), button, pos=point))

    def time_domain_switch(self, domain_id):
        self._time_action("switch", lambda: self.window.workspace.sidebar.select_domain(domain_id))

    def _time_action(self, name, action, is_ready=lambda: True):
        """Time `action` until the last reorder. Results are provisional until `is_ready`."""
        lines, shown_at = self._table.page_model.lines, None

        def has_changed():
            nonlocal lines, shown_at
            before, lines = lines, self._table.page_model.lines
            if lines is not before and lines != before:
                self._table.viewport().repaint()
                shown_at = time.perf_counter()
            return shown_at is not None

        self._ticks = [started := time.perf_counter()]
        action()
        self._wait_until(lambda: has_changed() and is_ready())
        end = time.perf_counter() + self._pause_seconds
        self._wait_until(lambda: has_changed() and time.perf_counter() > end)
        self.times[name].append(shown_at - started)
        self.gaps[name].append(max(after - before for before, after in pairwise(self._ticks)))

    def _wait_for_idle(self):
        end = time.perf_counter() + self._pause_seconds
        self._wait_until(lambda: time.perf_counter() > end)

    def _wait_until(self, condition):
        deadline = time.perf_counter() + TIMEOUT_SECONDS
        while not condition():
            if time.perf_counter() > deadline:
                sys.exit("Timed out waiting for the page list to change.")
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def start_application():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    configure_interpreter()
    configure_chromium(safe_graphics=True)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
    return QApplication(["pws"])


def sample_queries(pages, count, rng):
    pairs = (re.search("[A-Za-z]{4,} [A-Za-z]{4,}", page["title"]) for page in pages)
    return rng.sample(sorted({pair[0].lower() for pair in pairs if pair}), count)


def time_window(pws, queries, rng):
    """Time ratings and searches, and return whether the targets are met."""
    with patch.dict(os.environ, pws.environment):
        driver = TimingDriver(pws.directory)
        try:
            # Rating cost grows with the rating count. Search cost changes only at the first rating.
            for number, query in enumerate(queries):
                driver.time_rating(rng.randrange(200, 1000), 0.15 if number % 3 == 2 else 0.85)
                driver.time_search(query)
        finally:
            driver.window.close()
    for name, (first, *remaining) in driver.times.items():
        first_gap, *gaps = driver.gaps[name]
        print(
            f"  {name:8} median {1000 * median(remaining):4.0f} ms,"
            f" worst {1000 * max(remaining):4.0f},"
            f" first {1000 * first:4.0f};  longest gap: median {1000 * median(gaps):3.0f} ms,"
            f" worst {1000 * max(gaps):3.0f}, first {1000 * first_gap:3.0f}"
        )
    ratio = median(driver.times["slider"][1:]) / median(driver.times["search"][1:])
    print(
        f"  A slider takes {ratio:.1f} searches (target: {MAX_SLIDER_TO_SEARCH_RATIO})", flush=True
    )
    return ratio <= MAX_SLIDER_TO_SEARCH_RATIO and max(driver.gaps["slider"]) < MAX_GAP_SECONDS


def time_commands(pws, text, url):
    for command in (["search", text], ["rate", url, 9], ["pages", "--order", "interest"]):
        times = []
        for _round in range(3):
            before = os.times()
            pws(*command)
            after = os.times()
            times.append((after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])))
        seconds, cpu = map(median, zip(*times, strict=True))
        print(f"  pws {command[0]:7} {seconds:.2f} s, with {cpu:.2f} s of CPU", flush=True)


def main():
    parser = create_argument_parser(__doc__)
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    files, targets_met = sample_files(arguments.directories, arguments.pages, arguments.seed), []
    with prepare_spaces(files, arguments.keep) as runners:
        _application = start_application()
        for pws in runners:
            pws("interests", "reset")
            pages, rng = pws("pages", "--order", "added"), random.Random(arguments.seed)
            texts = sample_queries(pages, arguments.rounds + 1, rng)
            print(f"{pws.name}, {len(pages)} pages", flush=True)
            targets_met.append(time_window(pws, texts, rng))
            time_commands(pws, texts[0], pages[0]["url"])
    return int(not all(targets_met))


if __name__ == "__main__":
    sys.exit(main())
