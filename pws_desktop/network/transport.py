"""Sends one request over a pooled connection, without redirects, retries or rate limits."""

import http.client
import re
import socket
import threading
from collections.abc import Mapping
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict
from urllib3.connection import HTTPConnection, HTTPSConnection

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.http import Response
from pws_desktop.network.errors import convert_transport_error
from pws_desktop.network.limits import MB
from pws_desktop.network.proxies import ProxySelector, reject_private_target
from pws_desktop.network.redirects import is_redirect
from pws_desktop.network.request_context import (
    POLL_INTERVAL,
    ConnectionDroppedError,
    RequestContext,
)
from pws_desktop.network.response_body import ACCEPT_ENCODING, discard_body, read_body
from pws_desktop.network.sockets import (
    HttpExchange,
    current_exchange,
    open_socket,
)
from pws_desktop.network.tls import get_tls_context

# Idle connections hold file descriptors, and macOS allows 256 per process.
_MAX_POOLS = 32
_MAX_CONNECTIONS_PER_POOL = 16
# An allowance for headers and chunk sizes, in addition to the body.
_FRAMING_BYTES = 2 * MB
# If a URL has one of these, urllib3 double-escapes its valid escapes.
_UNESCAPED_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
# These describe the transfer encoding, or must not be stored.
_REMOVED_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "set-cookie")


class HttpTransport:
    def __init__(self) -> None:
        self._proxies = ProxySelector()
        # Pools are per origin. Separate adapters stop a connection from outliving its grant.
        self._granted_adapter = _GuardedAdapter()
        self._public_adapter = _GuardedAdapter()

    def send(
        self,
        url: Url,
        headers: Mapping[str, str],
        body: bytes | None,
        context: RequestContext,
        limit: int,
        *,
        truncate: bool,
    ) -> tuple[Response, list[str]]:
        """Return the response and its Set-Cookie values."""
        is_granted = url.origin in context.check_active().allowed_origins
        proxy = self._proxies.select_proxy(url)
        if proxy and not is_granted:
            reject_private_target(url, context)

        request = requests.PreparedRequest()
        request.method, request.url = "GET", _UNESCAPED_PERCENT.sub("%25", url.without_fragment)
        request.headers = CaseInsensitiveDict({**headers, "accept-encoding": ACCEPT_ENCODING})
        adapter = self._granted_adapter if is_granted else self._public_adapter
        if body is not None:
            request.method, request.body = "POST", body
            request.headers["content-length"] = str(len(body))
            # A pooled connection may be stale, and a POST is never retried.
            adapter = _GuardedAdapter()
        allow_private = is_granted or proxy is not None
        exchange = HttpExchange(context, url.origin, allow_private, limit + _FRAMING_BYTES)
        token = current_exchange.set(exchange)
        try:
            proxies = {"all": proxy} if proxy else None
            with adapter.send(
                request, stream=True, timeout=POLL_INTERVAL, proxies=proxies
            ).raw as raw_response:
                # http.client accepts truncated headers as complete.
                if exchange.is_closed_by_peer:
                    raise ConnectionDroppedError
                return _read_response(
                    raw_response, url, context, limit, truncate
                ), raw_response.headers.getlist("set-cookie")
        except (OSError, urllib3.exceptions.HTTPError, UnicodeError) as error:
            raise (
                ConnectionDroppedError()
                if exchange.is_closed_by_peer
                else convert_transport_error(error)
            ) from error
        finally:
            for reader in exchange.readers:
                reader.close()
            if body is not None:
                adapter.close()
            current_exchange.reset(token)

    def close(self) -> None:
        self._granted_adapter.close()
        self._public_adapter.close()


def _read_response(
    raw_response: urllib3.HTTPResponse,
    url: Url,
    context: RequestContext,
    limit: int,
    truncate: bool,
) -> Response:
    headers = {name.lower(): value for name, value in raw_response.headers.itermerged()}
    for name in _REMOVED_HEADERS:
        headers.pop(name, None)
    if is_redirect(raw_response.status, headers):
        headers["location"] = raw_response.headers.getlist("location")[0]
        discard_body(raw_response)
        return Response(url, raw_response.status, headers, b"")
    return Response(
        url,
        raw_response.status,
        headers,
        read_body(raw_response, limit, context, truncate=truncate),
    )


class _TrackedResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        # When urllib3 rejects the headers, it leaves this object holding the socket open.
        exchange = current_exchange.get()
        exchange.readers.append(self)
        exchange.context.on_sent()
        super().begin()


class _GuardedConnection(HTTPConnection):
    response_class = _TrackedResponse

    def _new_conn(self) -> socket.socket:
        try:
            return open_socket(self._dns_host.strip("[]"), self.port)
        except ItemError as error:
            if self.proxy is None or error.info.is_offline_error:
                raise
            detail = _("the proxy {host} cannot be reached").format(host=self.host)
            raise ItemError(ErrorCode.CONNECTION, detail) from error


class _GuardedTlsConnection(_GuardedConnection, HTTPSConnection):
    def connect(self) -> None:
        self.ssl_context = get_tls_context("http")
        super().connect()


class _GuardedPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _GuardedConnection


class _GuardedTlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _GuardedTlsConnection


_POOL_CLASSES: Any = {"http": _GuardedPool, "https": _GuardedTlsPool}


class _GuardedAdapter(HTTPAdapter):
    def __init__(self) -> None:
        super().__init__(_MAX_POOLS, _MAX_CONNECTIONS_PER_POOL)
        self.poolmanager.pool_classes_by_scheme = _POOL_CLASSES
        self._proxy_lock = threading.Lock()

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.lower().startswith("https:"):
            options["proxy_ssl_context"] = get_tls_context("http")
        with self._proxy_lock:
            pools = super().proxy_manager_for(proxy, **options)
            pools.pool_classes_by_scheme = _POOL_CLASSES
        return pools

    def cert_verify(self, *_arguments: Any, **_options: Any) -> None:
        """The connection's context verifies. requests would reload the CA bundle per connection."""

    def build_response(self, req: Any, resp: Any) -> requests.Response:
        # Only the raw response is used, so skip cookie and charset processing.
        response = requests.Response()
        response.raw = resp
        return response

    def close(self) -> None:
        # urllib3 would leave the sockets to the garbage collector.
        for owner in (self.poolmanager, *self.proxy_manager.values()):
            for key in owner.pools.keys():  # noqa: SIM118 (the container cannot be iterated)
                if pool := owner.pools.get(key):
                    pool.close()
        super().close()
