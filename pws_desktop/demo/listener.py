"""A loopback HTTP server that delegates requests to a router."""

import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from pws_desktop.demo.http_messages import DemoResponse
from pws_desktop.demo.router import DemoRouter

# Far more than any of the forms can submit.
_MAX_BODY_BYTES = 64_000


# Not HTTPServer, which resolves its own name and can block for seconds without a network.
class DemoHttpServer(ThreadingTCPServer):
    daemon_threads = True
    # The default of 5 drops connections when a browser and the HTTP client connect together.
    request_queue_size = 128

    def __init__(self, router: DemoRouter) -> None:
        super().__init__(("127.0.0.1", 0), _DemoRequestHandler)
        self.router = router
        self._connections: set[socket.socket] = set()
        self._lock = threading.Lock()

    def process_request(self, request: Any, client_address: Any) -> None:
        with self._lock:
            self._connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        with self._lock:
            self._connections.discard(request)
        super().shutdown_request(request)

    def server_close(self) -> None:
        """Stop listening, and close keep-alive connections, which would still be served."""
        super().server_close()
        with self._lock:
            for connection in self._connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


class _DemoRequestHandler(BaseHTTPRequestHandler):
    server: DemoHttpServer
    protocol_version = "HTTP/1.1"
    # Headers and body are two writes, and the second would wait 40 ms for a delayed ACK.
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Either side may disconnect at any time.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MAX_BODY_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        body = self.rfile.read(int(length))
        self._write_response(
            self.server.router.route_request(self.command, self.path, self.headers, body)
        )

    do_HEAD = do_POST = do_GET

    def _write_response(self, response: DemoResponse) -> None:
        is_cacheable = response.status is HTTPStatus.OK and self.command != "POST"
        is_not_modified = is_cacheable and response.etag in self.headers.get("If-None-Match", "")
        self.send_response(HTTPStatus.NOT_MODIFIED if is_not_modified else response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if is_cacheable:
            self.send_header("ETag", response.etag)
        if not is_not_modified:
            self.send_header("Content-Type", response.content_type)
            self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        if not is_not_modified and self.command != "HEAD":
            self.wfile.write(response.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Suppress request logging, which would go to the user's terminal."""
