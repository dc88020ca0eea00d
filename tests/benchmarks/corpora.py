"""Samples, parses and serves directories of real pages for the benchmarks."""

import random
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from pws_desktop.core.url import Url
from pws_desktop.markup.text_extraction import extract_document
from pws_desktop.models.page_versions import Resource


def sample_files(directories, count, seed):
    """Return up to `count` uniformly sampled HTML files, as (directory, path) pairs."""
    files = [
        (directory, path) for directory in directories for path in sorted(directory.rglob("*.html"))
    ]
    return random.Random(seed).sample(files, min(count, len(files)))


def read_documents(files):
    """Return each file's title and text, as the app extracts them."""
    url = Url.parse("https://example.test/")
    return [extract_document(Resource(url, "text/html", path.read_bytes())) for _, path in files]


class DirectoryServer(ThreadingHTTPServer):
    """A static file server that records requested `paths` and counts connections."""

    request_queue_size = 128

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), partial(_StaticFileHandler, directory=directory))
        self.directory = directory
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.paths = []
        self.connection_count = 0

    def get_url(self, path):
        return Url.parse(f"{self.origin}/{quote(path.relative_to(self.directory).as_posix())}")

    def verify_request(self, *_request):
        self.connection_count += 1
        return True


class _StaticFileHandler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_request(self, *_status):
        self.server.paths.append(self.path)

    def log_message(self, *_arguments):
        pass


@contextmanager
def serve_directory(directory):
    with DirectoryServer(directory) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
