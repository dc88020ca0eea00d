"""Measure the phone view's transfer size, layout width and latency under load.

    python tests/benchmarks/phone.py DIR [--clients 20] [--seconds 30]

DIR contains pages/NAME.html. The pages are saved from a loopback server without assets, and `pws
serve` runs as a subprocess. Sizes include headers and body. A page that fails to save is excluded
from both totals.
"""

import argparse
import gzip
import http.client
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode, urlsplit

import shiboken6
from PySide6.QtCore import QEventLoop, QUrl
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.webengine.chromium import configure_chromium

VIEWPORT_WIDTH = 360
STATIC_PATHS = ["/static/reading.css", "/static/base.css", "/static/phone.js", "/static/logo.svg"]


class SilentRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_arguments):
        pass


class KeepAliveClient:
    def __init__(self, url):
        parts = urlsplit(url)
        self.connection = http.client.HTTPConnection(parts.netloc, timeout=30)
        self.headers = {"Origin": f"http://{parts.netloc}"}
        self.root = ""
        response, _size = self.send_request(f"/static/logo.svg?{parts.query}")
        self.headers["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]
        self.root = re.search("Path=([^;]+)", response.headers["Set-Cookie"])[1]

    def send_request(self, path, fields=None, encoding="gzip"):
        headers = {**self.headers, "Accept-Encoding": encoding}
        if fields:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        self.connection.request(
            "POST" if fields else "GET",
            self.root + path.removeprefix(self.root),
            fields and urlencode(fields),
            headers,
        )
        response = self.connection.getresponse()
        return response, len(response.read()) + len(response.headers.as_bytes())

    def get_response_size(self, path, encoding):
        response, size = self.send_request(path, encoding=encoding)
        assert response.status == 200, path
        return size

    def close(self):
        self.connection.close()


def save_pages(pws, directory, files):
    """Save `files` into one domain, and return the saved pages keyed by file."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SilentRequestHandler, directory=files[0].parent)
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        urls = {file: f"http://127.0.0.1:{site.server_port}/{file.name}" for file in files}
        subprocess.run([*pws, "domain", "add", "News"], capture_output=True, check=True)
        command = [*pws, "add", "--no-assets", "--domain", "News", *urls.values()]
        subprocess.run(command, capture_output=True, check=False)
        site.shutdown()
    with Space(directory) as space:
        space.settings.update(offline=True)
        pages = {file: space.pages.require_by_url(Url.parse(url)) for file, url in urls.items()}
    return {file: page for file, page in pages.items() if page.version}


def report_transfer_sizes(url, pages):
    originals = [file.read_bytes() for file in pages]
    sizes = {"identity": list(map(len, originals))}
    sizes["gzip"] = [len(gzip.compress(body, 6)) for body in originals]
    with closing(KeepAliveClient(url)) as client:
        for encoding, original_sizes in sizes.items():
            served_sizes = [
                client.get_response_size(f"/pages/{page.id}", encoding) for page in pages.values()
            ]
            static_size = sum(client.get_response_size(path, encoding) for path in STATIC_PATHS)
            ratios = [
                served_size / original_size
                for served_size, original_size in zip(served_sizes, original_sizes, strict=True)
            ]
            cached_total, uncached_total = (
                sum(served_sizes) + static_size,
                sum(served_sizes) + static_size * len(served_sizes),
            )
            print(
                f"{encoding}: {cached_total} of {sum(original_sizes)} bytes, "
                f"{cached_total / sum(original_sizes):.1%}; "
                f"with no cache {uncached_total / sum(original_sizes):.1%}; "
                f"median page {median(ratios):.1%}; "
                f"{sum(ratio > 0.2 for ratio in ratios)} pages over a fifth"
            )


def measure_widths(url, pages):
    """Return each page's scroll width in a phone-sized viewport without scroll bars."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    configure_chromium(safe_graphics=True)
    application, view, loop, widths = QApplication([]), QWebEngineView(), QEventLoop(), []

    def record_width(width):
        widths.append(width)
        loop.quit()

    script = "document.querySelector('main[data-visit]') && document.documentElement.scrollWidth"
    view.loadFinished.connect(lambda: view.page().runJavaScript(script, 0, record_width))
    view.settings().setAttribute(view.settings().WebAttribute.ShowScrollBars, False)
    view.setFixedSize(VIEWPORT_WIDTH, 720)
    view.show()
    for page in pages.values():
        view.load(QUrl(url.replace("/?", f"/pages/{page.id}?")))
        loop.exec()
    shiboken6.delete(view)
    application.shutdown()
    return widths


def generate_load(url, pages, seconds, seed):
    """Send random requests for `seconds`, and return each one's status and duration."""
    rng, outcomes = random.Random(seed), []
    with closing(KeepAliveClient(url)) as client:
        deadline = time.monotonic() + seconds
        while (start := time.monotonic()) < deadline:
            page = rng.choice(pages)
            word = rng.choice(re.findall(r"\w{4,}", page.title) or ["news"])
            requests = [
                *((path, None) for path in ("/", "/boards", "/domains", "/domains/1")),
                (f"/pages/{page.id}", None),
                (f"/search?{urlencode({'q': word})}", None),
                (f"/completions?{urlencode({'q': word[:3]})}", None),
                (f"/pages/{page.id}/rating", {"value": rng.randrange(11)}),
            ]
            try:
                outcome = client.send_request(*rng.choice(requests))[0].status
            except (OSError, http.client.HTTPException) as error:
                outcome = type(error).__name__
                client.close()
            outcomes.append((outcome, time.monotonic() - start))
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    files = sorted((arguments.directory / "pages").glob("*.html"))
    with tempfile.TemporaryDirectory() as directory:
        pws = [sys.executable, "-m", "pws_desktop", "--space", directory]
        pages = save_pages(pws, Path(directory), files)
        print(f"{len(pages)} of {len(files)} pages kept")
        command = [*pws, "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                report_transfer_sizes(url, pages)
                print(f"pages by width in pixels: {dict(Counter(measure_widths(url, pages)))}")
                run_client = partial(generate_load, url, list(pages.values()), arguments.seconds)
                with ThreadPoolExecutor(arguments.clients) as pool:
                    runs = list(pool.map(run_client, range(arguments.clients)))
            finally:
                server.terminate()
    outcomes, times = zip(*(sample for run in runs for sample in run), strict=True)
    print(f"{len(outcomes)} requests, by outcome: {dict(Counter(outcomes))}")
    percentiles = quantiles([1000 * seconds for seconds in times], n=20)
    print(
        f"ms: median {percentiles[9]:.0f}, 95th percentile {percentiles[18]:.0f},"
        f" max {1000 * max(times):.0f}"
    )


if __name__ == "__main__":
    main()
