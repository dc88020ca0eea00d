"""Compare screenshots of saved pages with those of the live pages, with scripts disabled.

    python tests/benchmarks/fidelity.py DIR...

Each DIR is a complete static site, such as the HTML of postgresql-doc-15, served on loopback. The
same number of pages is sampled from each. A pixel differs if any channel differs. Assets on other
hosts are blocked for both screenshots.
"""

import argparse
import os
import socket
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

import numpy as np
import shiboken6
from corpora import sample_files, serve_directory
from PIL import Image
from PySide6.QtCore import QEventLoop, Qt, QTimer, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWebEngineCore import QWebEngineProfile, QWebEngineScript, QWebEngineSettings
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication

from pws_desktop.app import Space
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.webengine.archived_page import (
    ArchivedWebPage,
    build_version_url,
    create_archive_profile,
)
from pws_desktop.webengine.chromium import configure_chromium
from pws_desktop.webengine.interceptor import RequestInterceptor
from pws_desktop.webengine.live_page import SilentPage

WIDTH, HEIGHT = 1280, 4000
MAX_DIFF_RATIO = 0.01
STABLE_FRAME_COUNT = 3
LOOPBACK = "127.0.0.1"


def run_event_loop(milliseconds, signal=None):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop, loop.quit)
    if signal:
        signal.connect(loop.quit)
    loop.exec()


def capture_pixels(view):
    image = view.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).view(np.uint32).reshape(image.height(), image.width())


def has_loaded_fonts(view):
    results, world = [], QWebEngineScript.ScriptWorldId.ApplicationWorld
    view.page().runJavaScript("document.fonts.status", world, lambda status: results.append(status))
    while not results:
        run_event_loop(5)
    return results == ["loaded"]


def take_screenshot(page_type, profile, url):
    """Load `url` in a new view, and return its pixels once they stop changing."""
    view = QWebEngineView()
    view.setPage(page_type(profile, view))
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(WIDTH, HEIGHT)
    view.show()
    view.load(url)
    run_event_loop(30_000, view.loadFinished)
    previous_pixels, stable_count = None, 0
    for _attempt in range(100):
        run_event_loop(100)
        has_fonts = has_loaded_fonts(view)
        pixels = capture_pixels(view)
        is_stable = (
            has_fonts and compute_edge_ratio(pixels) and np.array_equal(pixels, previous_pixels)
        )
        previous_pixels, stable_count = pixels, stable_count + 1 if is_stable else 0
        if stable_count == STABLE_FRAME_COUNT:
            break
    shiboken6.delete(view)
    return pixels


def compute_edge_ratio(pixels):
    """Return the fraction of pixels that differ from their left neighbor: 0 if blank."""
    return float((pixels[:, 1:] != pixels[:, :-1]).mean())


def create_scriptless_profile(origins):
    profile = QWebEngineProfile(QApplication.instance())
    profile.setUrlRequestInterceptor(
        RequestInterceptor(lambda url, _initiator: url.origin in origins, profile)
    )
    profile.settings().setAttribute(QWebEngineSettings.WebAttribute.JavascriptEnabled, False)
    return profile


def reject_non_loopback_hosts(event, arguments):
    """Restrict the HTTP client to loopback, like the live view. This is an audit hook."""
    if event == "socket.getaddrinfo" and arguments[0] not in (LOOPBACK, LOOPBACK.encode()):
        raise socket.gaierror(socket.EAI_NONAME, "Only loopback is in reach")
    if event == "socket.connect" and arguments[1][0] != LOOPBACK:
        raise ConnectionRefusedError


def save_pages(space, urls):
    with ThreadPoolExecutor() as pool:
        job_id = space.save_service.save_urls(urls)
        space.job_runner.run(pool.submit, threading.Event(), only_job_id=job_id, until_idle=True)
    return [space.pages.require_by_url(url).version for url in urls]


def compare_screenshots(space, servers, urls, screenshot_directory):
    def count_traffic():
        return sum(len(server.paths) + server.connection_count for server in servers)

    versions = save_pages(space, urls)
    saved = create_archive_profile(space.viewer, lambda task, callback: callback(task()))
    before = count_traffic()
    # Render all saved pages before any live page, so that no cache can supply their assets.
    saved_screenshots = [
        take_screenshot(ArchivedWebPage, saved, build_version_url(version.id, ViewMode.PAGE))
        for version in versions
    ]
    request_count = count_traffic() - before
    live = create_scriptless_profile({server.origin for server in servers})
    diff_ratios = []
    for number, (url, saved_pixels) in enumerate(zip(urls, saved_screenshots, strict=True)):
        live_pixels = take_screenshot(SilentPage, live, QUrl(url.href))
        diff_ratios.append(
            float((saved_pixels != live_pixels).mean()) if compute_edge_ratio(live_pixels) else 1.0
        )
        print(
            f"{number:3} {diff_ratios[-1]:8.3%} differ,"
            f" {compute_edge_ratio(live_pixels):5.1%} ink  {url.path}"
        )
        if screenshot_directory:
            side_by_side = (
                np.hstack([live_pixels, saved_pixels]).view(np.uint8).reshape(HEIGHT, -1, 4)
            )
            Image.fromarray(side_by_side[..., :3]).save(screenshot_directory / f"{number}.png")
    print(f"{len(diff_ratios)} pages: worst {max(diff_ratios):.3%}, mean {mean(diff_ratios):.3%}")
    print(f"Requests and connections while the copies were open: {request_count}")
    return max(diff_ratios) < MAX_DIFF_RATIO and not request_count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--pages", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--shots", type=Path, help="screenshot directory; the live page is on the left"
    )
    arguments = parser.parse_args()
    os.environ.update(QT_QPA_PLATFORM="offscreen", no_proxy="*")
    sys.addaudithook(reject_non_loopback_hosts)
    configure_chromium(safe_graphics=True)
    _application = QApplication([])
    with ExitStack() as stack:
        space = stack.enter_context(Space(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        servers = [
            stack.enter_context(serve_directory(directory)) for directory in arguments.directories
        ]
        urls = [
            server.get_url(path)
            for server in servers
            for _, path in sample_files(
                [server.directory], arguments.pages // len(servers), arguments.seed
            )
        ]
        return 0 if compare_screenshots(space, servers, urls, arguments.shots) else 1


if __name__ == "__main__":
    sys.exit(main())
