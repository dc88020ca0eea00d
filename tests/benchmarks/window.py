"""Compare startup time with an empty PySide6 window, and measure idle memory.

    python tests/benchmarks/window.py [--rounds N] [--idle SECONDS] [--screenshot FILE]

Requires Linux, Xvfb and xdotool. Both programs are observed through the frame buffer of a dedicated
display, from just before the process is spawned. They alternate, after one warm-up round. The space
contains the demo sites' pages, and the demo server is stopped. PSS divides shared libraries among
processes, so close other programs that use the same Qt.
"""

import argparse
import compileall
import mmap
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from PIL import Image

import pws_desktop
from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoServer

MAX_TIME_RATIO = 3
MAX_MEGABYTES = 400
# The default window size, so that the window fills the screen.
WIDTH, HEIGHT = 1280, 800
# Pixel ranges in the page list and the browser that are blank until content loads.
LIST_X_RANGE, BROWSER_X_RANGE, CONTENT_Y_RANGE = (
    range(250, 450),
    range(650, 1200),
    range(170, 270, 3),
)
# Antialiased text has more colors than this, and an empty pane fewer.
TEXT_COLOR_THRESHOLD = 16
TIMEOUT_SECONDS = 30
# Two cycles of the scheduler's frequent tasks.
CPU_SAMPLE_SECONDS = 6

PWS_EXECUTABLE = Path(sys.executable).with_name("pws")
EMPTY_WINDOW_SCRIPT = f"""
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
window.resize({WIDTH}, {HEIGHT})
window.show()
application.exec()
"""


class FrameBuffer:
    """Xvfb's frame buffer. It is black until a window has painted on it."""

    def __init__(self, display, memory):
        self.environment = {**os.environ, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
        self._memory = memory
        self._pixel_offset = len(memory) - 4 * WIDTH * HEIGHT

    def _get_colors(self, columns, rows):
        colors = set()
        for y in rows:
            start = self._pixel_offset + 4 * (WIDTH * y + columns.start)
            colors.update(memoryview(self._memory[start : start + 4 * len(columns)]).cast("I"))
        return {color & 0xFFFFFF for color in colors}

    def is_painted(self):
        return any(self._get_colors(LIST_X_RANGE, [HEIGHT // 2]))

    def has_rows(self):
        return len(self._get_colors(LIST_X_RANGE, CONTENT_Y_RANGE)) > TEXT_COLOR_THRESHOLD

    def has_page(self):
        return len(self._get_colors(BROWSER_X_RANGE, CONTENT_Y_RANGE)) > TEXT_COLOR_THRESHOLD

    def click_row(self):
        command = f"xdotool mousemove {LIST_X_RANGE.stop} {CONTENT_Y_RANGE.start} click 1"
        subprocess.run(command.split(), env=self.environment, check=True)

    def save(self, path):
        pixels = self._memory[self._pixel_offset :]
        Image.frombytes("RGB", (WIDTH, HEIGHT), pixels, "raw", "BGRX").save(path)


@contextmanager
def run_process(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def start_xvfb(directory):
    command = f"Xvfb -displayfd 1 -noreset -nocursor -br -screen 0 {WIDTH}x{HEIGHT}x24 -fbdir"
    with run_process([*command.split(), directory], stdout=subprocess.PIPE, text=True) as server:
        display = f":{server.stdout.readline().strip()}"
        with (directory / "Xvfb_screen0").open("rb") as file:
            yield FrameBuffer(display, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))


def wait_until(condition):
    deadline = time.perf_counter() + TIMEOUT_SECONDS
    while not condition():
        if time.perf_counter() > deadline:
            sys.exit(f"Timed out waiting for {condition.__name__}. Has the layout changed?")
        time.sleep(0.005)
    return time.perf_counter()


def populate_space(directory):
    """Seed the space without importing the tour: Qt loaded here would reduce the app's PSS."""
    with DemoServer() as web:
        with Space(directory) as space:
            space.settings.allow_origins(map(Url.parse, web.origins))
            for engine in space.engines.list_engines():
                space.engines.remove(engine.id)
            for engine in web.engines:
                space.engines.save(engine.name, engine.kind, engine.url)
            space.settings.update(delay=0)
            space.domains.add("Solar power", ("solar", "panels", "battery"), ())
        subprocess.run(
            [PWS_EXECUTABLE, "--space", directory, "start", "Solar power"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
    # A rating makes the window load its ranking data, as in normal use.
    with Space(directory) as space:
        space.ratings.rate_pages([1], 8)


def time_startup(screen, command, *conditions):
    wait_until(lambda: not screen.is_painted())
    started = time.perf_counter()
    with run_process(command, env=screen.environment):
        return [wait_until(condition) - started for condition in conditions]


def measure_idle_usage(screen, command, seconds, screenshot):
    """Return each process's name and PSS in MB with a page open, and the total CPU usage."""
    wait_until(lambda: not screen.is_painted())
    with run_process(command, env=screen.environment) as app_process:
        wait_until(screen.has_rows)
        assert not screen.has_page(), "BROWSER_X_RANGE must be blank before the click"
        screen.click_row()
        wait_until(screen.has_page)
        time.sleep(seconds)
        if screenshot:
            screen.save(screenshot)
        app = psutil.Process(app_process.pid)
        processes = [app, *app.children(recursive=True)]
        sizes = [(process.name(), process.memory_full_info().pss / 1e6) for process in processes]
        for process in processes:
            process.cpu_percent()
        time.sleep(CPU_SAMPLE_SECONDS)
        return sizes, sum(process.cpu_percent() for process in processes) / 100


def report_times(name, times):
    median = statistics.median(times)
    print(f"{name:28}{median:6.3f} s   ({min(times):.3f} to {max(times):.3f})")
    return median


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--idle", type=float, default=15, help="longer than workers linger")
    parser.add_argument("--screenshot", type=Path, help="save the screen that was weighed")
    arguments = parser.parse_args()
    # Precompile bytecode as an installation does, even if PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(Path(pws_desktop.__file__).parent, quiet=1)

    with tempfile.TemporaryDirectory() as name, start_xvfb(Path(name)) as screen:
        populate_space(Path(name) / "space")
        pws = [PWS_EXECUTABLE, "--space", Path(name) / "space"]
        rounds = [
            time_startup(screen, [sys.executable, "-c", EMPTY_WINDOW_SCRIPT], screen.is_painted)
            + time_startup(screen, pws, screen.is_painted, screen.has_rows)
            for _round in range(arguments.rounds + 1)
        ]
        sizes, cpu_usage = measure_idle_usage(screen, pws, arguments.idle, arguments.screenshot)

    empty, painted, listed = zip(*rounds[1:], strict=True)
    baseline = report_times("Empty window painted", empty)
    ratio = report_times("pws painted", painted) / baseline
    report_times("pws lists its pages", listed)
    print(f"Painted in {ratio:.2f} times the empty window's time (target: {MAX_TIME_RATIO})\n")
    for process, megabytes in sizes:
        print(f"{process:28}{megabytes:6.0f} MB")
    total = sum(megabytes for _process, megabytes in sizes)
    print(f"Idle with a page open: {total:.0f} MB of PSS (target: {MAX_MEGABYTES})")
    print(f"It uses {cpu_usage:.1%} of a core")
    return int(ratio > MAX_TIME_RATIO or total >= MAX_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
