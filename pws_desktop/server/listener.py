"""Runs the phone view's HTTP server on background threads until it is closed."""

import logging
import socket
import threading
from ipaddress import ip_address
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware

from pws_desktop.app import Space
from pws_desktop.core.clock import get_current_time
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.server import interfaces
from pws_desktop.server.application import create_app
from pws_desktop.server.auth import MAX_HEADER_BYTES
from pws_desktop.server.certificate import ensure_certificate
from pws_desktop.server.connection import IDLE_TIMEOUT_SECONDS, Connection
from pws_desktop.server.interfaces import format_authority, list_host_names
from pws_desktop.server.token import AccessToken

# A browser opens six. More get status 503.
_MAX_CONNECTIONS = 200
_THREAD_COUNT = 6


class PhoneServer:
    """`fingerprint` is that of the TLS certificate, or None on loopback, which is plain HTTP."""

    def __init__(self, space: Space, host: str, port: int) -> None:
        self.token = AccessToken(space.directory)
        self.token.get()
        server_socket = _bind_socket(host, port)
        address, port = server_socket.getsockname()[:2]
        self.is_loopback = ip_address(address).is_loopback
        names, scheme = list_host_names(host, address), interfaces.get_scheme(address)
        certificate = None
        hosts = [format_authority(name, port, scheme) for name in names]
        self.origin = f"{scheme}://{hosts[0]}"
        self._cancel_event = threading.Event()
        wsgi_app: Any = create_app(space, self.token, hosts, self._cancel_event)
        self._app: Any = WSGIMiddleware(wsgi_app, workers=_THREAD_COUNT)
        # It would warn of each malformed request.
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
        try:
            if scheme == "https":
                certificate = ensure_certificate(space.directory, names, get_current_time())
            config = uvicorn.Config(
                self._app,
                interface="asgi3",
                http=Connection,
                loop="asyncio",
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,  # A request line can hold the token.
                proxy_headers=False,
                server_header=False,
                workers=1,
                limit_concurrency=_MAX_CONNECTIONS,
                timeout_keep_alive=IDLE_TIMEOUT_SECONDS,
                h11_max_incomplete_event_size=MAX_HEADER_BYTES,
                ssl_certfile=certificate.path if certificate else None,
            )
            config.load()
        except BaseException:
            server_socket.close()
            raise
        self.fingerprint = certificate.fingerprint if certificate else None
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([server_socket],), name="phone", daemon=True
        )
        self._thread.start()

    @property
    def url(self) -> str:
        return f"{self.origin}/?token={self.token.get()}"

    def close(self) -> None:
        """Disconnect all clients, and wait for running requests, since they use the space."""
        self._cancel_event.set()
        self._server.should_exit = True
        self._thread.join()
        self._app.executor.shutdown()


def _bind_socket(host: str, port: int) -> socket.socket:
    try:
        address_infos = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_kind, address = min(address_infos, key=lambda info: info[0] != socket.AF_INET)
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        message = _("The phone view cannot listen on {address}: {reason}.")
        raise PwsError(
            message.format(address=format_authority(host, port), reason=reason)
        ) from None
