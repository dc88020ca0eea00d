"""The thread-safe HTTP client, with redirects, retries, robots.txt and rate limiting."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pws_desktop import __version__
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import LANGUAGE, _
from pws_desktop.core.url import Url
from pws_desktop.models.http import NetworkPolicy, Request, RequestPurpose, Response
from pws_desktop.network.limits import RequestLimits
from pws_desktop.network.rate_limiter import RateLimiter, parse_retry_after
from pws_desktop.network.redirects import RedirectChain, is_redirect
from pws_desktop.network.request_context import ConnectionDroppedError, RequestContext
from pws_desktop.network.robots import PRODUCT_TOKEN, RobotsCache

if TYPE_CHECKING:
    from pws_desktop.network.transport import HttpTransport

USER_AGENT = f"{PRODUCT_TOKEN}/{__version__} (personal offline reader)"

_RETRYABLE_STATUSES = frozenset({429, 502, 503, 504})
_ACCEPT_PAGE = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# Bot filters, SearXNG's among them, reject a request that has no Accept-Language.
_ACCEPT_LANGUAGE = "en,*;q=0.5" if LANGUAGE == "en" else f"{LANGUAGE},en;q=0.8,*;q=0.5"


class HttpClient:
    """Sends requests under the current network policy. Threads may share it.

    It reuses connections until `close`. Delays, Retry-After blocks and robots.txt rules are held
    in memory, so processes do not share them. `RequestLimits` holds all sizes and timeouts.
    """

    def __init__(
        self, get_policy: Callable[[], NetworkPolicy], limits: RequestLimits | None = None
    ) -> None:
        self._get_policy = get_policy
        self._limits = limits or RequestLimits()
        self._rate_limiter = RateLimiter(self._limits)
        self._robots = RobotsCache(self._fetch_robots)
        self._closed_event = threading.Event()
        self._lock = threading.Lock()
        self._transport: HttpTransport | None = None

    def get(self, request: Request, cancel_event: threading.Event) -> Response:
        """Return the final response of any status, or raise ItemError or OperationCancelled.

        The body is decompressed, and the headers omit Set-Cookie and those of the transfer
        encoding. A `request.body` makes it a POST, which uses a new connection and is never
        retried. `request.cookie_jar` (see `cookies.create_cookie_jar`) is read and updated at each
        redirect. Setting `cancel_event` or calling `close` interrupts any wait within 50 ms.
        """
        context = RequestContext(
            self._get_policy, self._limits, cancel_event, self._closed_event, request.delay
        )
        context.check_active()
        return self._follow_redirects(
            request, context, self._limits.get_max_bytes(request.purpose), truncate=False
        )

    @contextmanager
    def acquire_slot(self, request: Request, cancel_event: threading.Event) -> Iterator[None]:
        """Apply robots.txt and the per-host delay to a request that a browser makes."""
        context = RequestContext(
            self._get_policy, self._limits, cancel_event, self._closed_event, request.delay
        )
        crawl_delay = (
            0.0 if request.ignores_robots else self._robots.check_allowed(request.url, context)
        )
        with self._rate_limiter.acquire_slot(request.url, request.purpose, crawl_delay, context):
            try:
                yield
            finally:
                context.on_sent()

    def close(self) -> None:
        """Close the connections. Pending and later requests raise OperationCancelled."""
        self._closed_event.set()
        with self._lock:
            if self._transport:
                self._transport.close()

    def _fetch_robots(self, url: Url, context: RequestContext) -> Response:
        # As an asset request, it skips the robots.txt check, and delays a page only if that has a
        # custom delay. It has its own timeout.
        request = Request(url, RequestPurpose.ASSET)
        return self._follow_redirects(
            request, replace(context), self._limits.max_robots_bytes, truncate=True
        )

    def _follow_redirects(
        self, request: Request, context: RequestContext, limit: int, *, truncate: bool
    ) -> Response:
        redirect_chain = RedirectChain(request)
        for _hop in range(self._limits.max_redirects + 1):
            response = self._send_with_retries(
                redirect_chain, request.purpose, context, limit, truncate
            )
            if not is_redirect(response.status, response.headers):
                return (
                    replace(response, permanent_url=redirect_chain.moved_to)
                    if redirect_chain.moved_to
                    else response
                )
            redirect_chain.follow_redirect(response.status, response.headers["location"])
        detail = _("more than {count}").format(count=self._limits.max_redirects)
        raise ItemError(ErrorCode.TOO_MANY_REDIRECTS, detail)

    def _send_with_retries(
        self,
        redirect_chain: RedirectChain,
        purpose: RequestPurpose,
        context: RequestContext,
        limit: int,
        truncate: bool,
    ) -> Response:
        """Send one request of a redirect chain, retrying after transient errors."""
        url, body = redirect_chain.url, redirect_chain.body
        checks_robots = purpose is RequestPurpose.PAGE and not redirect_chain.ignores_robots
        crawl_delay = self._robots.check_allowed(url, context) if checks_robots else 0.0
        accept = _ACCEPT_PAGE if purpose in (RequestPurpose.PAGE, RequestPurpose.REPLAY) else "*/*"
        transport = self._get_transport()
        # Never retry a POST: the server may have processed it even if the response was lost.
        retry_delays = list(self._limits.retry_delays) if body is None else []
        while True:
            self._rate_limiter.wait_for_slot(url, purpose, crawl_delay, context)
            headers = {
                "user-agent": USER_AGENT,
                "accept": accept,
                "accept-language": _ACCEPT_LANGUAGE,
                **redirect_chain.referrer_headers,
                **redirect_chain.headers,
            }
            try:
                with context.measure_time():
                    response, cookies = transport.send(
                        url, headers, body, context, limit, truncate=truncate
                    )
            except ConnectionDroppedError:
                context.check_active()
                if not retry_delays:
                    raise
            else:
                is_final = response.status not in _RETRYABLE_STATUSES and not is_redirect(
                    response.status, response.headers
                )
                if redirect_chain.has_persistent_jar or not is_final:
                    redirect_chain.save_cookies(cookies)
                if response.status not in _RETRYABLE_STATUSES:
                    return response
                retry_after_seconds = parse_retry_after(
                    response.headers.get("retry-after", ""), datetime.now(UTC)
                )
                self._rate_limiter.apply_retry_after(url.origin, retry_after_seconds)
                if not retry_delays or retry_after_seconds > self._limits.max_retry_wait:
                    return response
            context.wait(retry_delays.pop(0))

    def _get_transport(self) -> HttpTransport:
        with self._lock:
            if self._transport is None:
                # requests is slow to import, and most commands fetch nothing.
                from pws_desktop.network.transport import HttpTransport

                self._transport = HttpTransport()
            return self._transport
