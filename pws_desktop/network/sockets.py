"""Cancellable sockets that connect only to permitted addresses.

The libraries' timeouts restart at each byte and cannot be interrupted. These sockets instead block
for POLL_INTERVAL at a time and check the request context in between, so the handshake, headers and
body share one deadline without a watchdog thread.
"""

import errno
import os
import selectors
import socket
import ssl
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from io import IOBase
from time import monotonic
from typing import Any

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.hosts import IpAddress
from pws_desktop.core.i18n import _
from pws_desktop.network.errors import convert_connect_error
from pws_desktop.network.ip_addresses import (
    select_public_addresses,
)
from pws_desktop.network.request_context import POLL_INTERVAL, RequestContext
from pws_desktop.network.resolver import resolve_or_diagnose


@dataclass(slots=True)
class HttpExchange:
    """The socket-level state of one request and its response."""

    context: RequestContext
    origin: str
    allow_private: bool
    # Bytes that may still be received. It bounds what the libraries buffer, such as a chunk header.
    remaining_bytes: int
    is_closed_by_peer: bool = False
    readers: list[IOBase] = field(default_factory=list)


# Pooled sockets outlive requests, and the libraries in between pass no context to them.
current_exchange: ContextVar[HttpExchange] = ContextVar("current_exchange")


class _CancellableSocket(socket.socket):
    def recv_into(self, *args: Any, **kwargs: Any) -> int:
        return _receive_data(super().recv_into, *args, **kwargs)

    def sendall(self, data: Any, flags: int = 0) -> None:
        # The built-in `sendall` does not report how much it sent before a timeout.
        remaining = memoryview(data)
        while remaining:
            remaining = remaining[_send_data(self.send, remaining, flags) :]


class CancellableTlsSocket(ssl.SSLSocket):
    def read(self, *args: Any, **kwargs: Any) -> bytes:
        return _receive_data(super().read, *args, **kwargs)

    def send(self, *args: Any, **kwargs: Any) -> int:
        return _send_data(super().send, *args, **kwargs)

    def do_handshake(self, block: bool = False) -> None:
        context = current_exchange.get().context
        try:
            _retry_until_timeout(context, context.limits.connect_timeout, super().do_handshake)
        except BaseException:
            # No caller has this socket yet, and `ssl` closes it only for its own errors.
            self.close()
            raise


def open_socket(host: str, port: int) -> socket.socket:
    """Resolve once and connect to the checked addresses, to prevent DNS rebinding."""
    exchange = current_exchange.get()
    addresses = resolve_or_diagnose(host, exchange.context)
    if not exchange.allow_private:
        addresses = select_public_addresses(host, addresses)
    if not addresses:
        raise ItemError(ErrorCode.PRIVATE_ORIGIN, exchange.origin)

    deadline = monotonic() + exchange.context.limits.connect_timeout
    failures = []
    for address in addresses:
        # An unresponsive address leaves part of the timeout for the remaining ones.
        attempt_timeout = (deadline - monotonic()) / (1 if address is addresses[-1] else 2)
        try:
            return _connect_address(address, port, monotonic() + attempt_timeout, exchange.context)
        except OSError as error:
            failures.append((address.version, error))
    # Prefer the IPv4 error, since IPv6 fails on many working networks.
    version, failure = min(failures, key=lambda pair: pair[0])
    raise convert_connect_error(failure, is_ipv6=version == 6) from failure


def _connect_address(
    address: IpAddress, port: int, deadline: float, context: RequestContext
) -> socket.socket:
    sock = _CancellableSocket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setblocking(False)
        code = sock.connect_ex((str(address), port))
        if code in (errno.EINPROGRESS, errno.EWOULDBLOCK):
            with selectors.DefaultSelector() as selector:
                selector.register(sock, selectors.EVENT_WRITE)
                while not selector.select(POLL_INTERVAL):
                    context.check_active()
                    if monotonic() > deadline:
                        raise TimeoutError
            code = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if code:
            raise OSError(code, os.strerror(code))
        sock.settimeout(POLL_INTERVAL)
    except BaseException:
        sock.close()
        raise
    return sock


def _receive_data[Received: (int, bytes)](
    read: Callable[..., Received], *args: Any, **kwargs: Any
) -> Received:
    exchange = current_exchange.get()
    context = exchange.context
    received = _retry_until_timeout(
        context, context.limits.read_timeout, lambda: read(*args, **kwargs)
    )
    exchange.is_closed_by_peer = not received
    exchange.remaining_bytes -= received if isinstance(received, int) else len(received)
    if exchange.remaining_bytes < 0:
        raise ItemError(ErrorCode.TOO_LARGE)
    return received


def _send_data(send: Callable[..., int], *args: Any, **kwargs: Any) -> int:
    context = current_exchange.get().context
    return _retry_until_timeout(context, context.limits.read_timeout, lambda: send(*args, **kwargs))


def _retry_until_timeout[T](
    context: RequestContext, timeout: float, operation: Callable[[], T]
) -> T:
    deadline = monotonic() + timeout
    while True:
        context.check_active()
        try:
            return operation()
        except TimeoutError:
            if monotonic() > deadline:
                detail = _("silent for {seconds:g} s").format(seconds=timeout)
                raise ItemError(ErrorCode.TIMEOUT, detail) from None
