"""An HTTP server on loopback whose responses a test configures."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class RecordedRequest:
    path: str
    headers: dict
    received_at: float


class LoopbackSite:
    """`routes` maps a path, with or without its query, to a request handler function."""

    def __init__(self):
        self.routes = {}
        self.requests = []
        self._server = _LoopbackServer(("127.0.0.1", 0), _RouteHandler)
        self._server.site = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.is_stopped = False
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, path, body="", content_type="text/html", status=200, headers=None):
        """Serve a fixed response at `path`, and return its URL."""
        return self.add_route(
            path, lambda request: request.send_reply(body, content_type, status, headers)
        )

    def add_route(self, path, handler):
        self.routes[path] = handler
        return self.origin + path

    def add_redirect(self, path, target, status=302):
        return self.put(path, status=status, headers={"Location": target})

    @property
    def requested_paths(self):
        return [request.path for request in self.requests]

    def stop(self):
        self.is_stopped = True
        self._server.shutdown()
        self._server.server_close()


class _LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 128


class _RouteHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        site = self.server.site
        if site.is_stopped:
            self.close_connection = True
            return
        site.requests.append(RecordedRequest(self.path, dict(self.headers), time.monotonic()))
        handler = site.routes.get(self.path) or site.routes.get(self.path.partition("?")[0])
        if handler:
            handler(self)
        else:
            self.send_reply("Not found", status=404)

    def send_reply(self, body="", content_type="text/html", status=200, headers=None):
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        response_headers = {
            "Content-Type": content_type,
            "Content-Length": len(data),
            **(headers or {}),
        }
        for name, value in response_headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_arguments):
        pass
