"""Fetches, caches and applies each origin's robots.txt, following RFC 9309."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from cachetools import LRUCache
from protego import Protego

from pws_desktop import APP_NAME
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.url import Url
from pws_desktop.models.http import Response
from pws_desktop.network.request_context import POLL_INTERVAL, RequestContext

PRODUCT_TOKEN = APP_NAME.replace(" ", "")

# Bounds the memory of a wide crawl. The least recently used origin is evicted.
_MAX_CACHED_ORIGINS = 2048
# Errors that are slow to occur or that load the server. Others are retried each time.
_CACHED_ERROR_CODES = (ErrorCode.TIMEOUT, ErrorCode.HTTP_ERROR, ErrorCode.THROTTLED)
_NO_RULES = Protego.parse("")


@dataclass(slots=True)
class _RobotsCacheEntry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    result: Protego | ErrorInfo = _NO_RULES
    fetched_at: float = -math.inf
    expires_at: float = -math.inf


class RobotsCache:
    """Caches the parsed robots.txt, or the error in fetching it, for each origin."""

    def __init__(self, fetch: Callable[[Url, RequestContext], Response]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._entries: LRUCache[str, _RobotsCacheEntry] = LRUCache(_MAX_CACHED_ORIGINS)

    def check_allowed(self, url: Url, context: RequestContext) -> float:
        """Raise unless robots.txt allows `url`, and return the site's Crawl-delay."""
        result = self._get_rules(url.origin, context)
        if isinstance(result, ErrorInfo):
            raise ItemError(result.code, result.detail)
        if not result.can_fetch(url.without_fragment, PRODUCT_TOKEN):
            raise ItemError(ErrorCode.ROBOTS)
        return result.crawl_delay(PRODUCT_TOKEN) or 0.0

    def _get_rules(self, origin: str, context: RequestContext) -> Protego | ErrorInfo:
        requested_at = monotonic()
        with self._lock:
            entry = self._entries.setdefault(origin, _RobotsCacheEntry())
        while not entry.lock.acquire(timeout=POLL_INTERVAL):
            context.check_active()
        try:
            # Threads that waited for another thread's fetch share its result, even an error.
            if requested_at >= entry.expires_at and requested_at >= entry.fetched_at:
                entry.result, ttl = self._fetch_rules(origin, context)
                entry.fetched_at = monotonic()
                entry.expires_at = entry.fetched_at + ttl if ttl else -math.inf
            return entry.result
        finally:
            entry.lock.release()

    def _fetch_rules(
        self, origin: str, context: RequestContext
    ) -> tuple[Protego | ErrorInfo, float]:
        limits = context.limits
        try:
            response = self._fetch(Url.parse(origin + "/robots.txt"), context)
            return _parse_rules(response, limits.max_robots_bytes), limits.robots_ttl
        except ItemError as error:
            code = error.info.code
            if code in (ErrorCode.TOO_MANY_REDIRECTS, ErrorCode.BAD_REDIRECT):
                return _NO_RULES, limits.robots_ttl
            return error.info, limits.robots_error_ttl if code in _CACHED_ERROR_CODES else 0


def _parse_rules(response: Response, limit: int) -> Protego:
    # A missing file allows everything. A failing or overloaded server allows nothing.
    if response.status == 429 or response.status >= 500:
        code = ErrorCode.THROTTLED if response.status == 429 else ErrorCode.HTTP_ERROR
        raise ItemError(code, f"robots.txt: HTTP {response.status}")
    if not 200 <= response.status < 300:
        return _NO_RULES
    body = response.body
    if len(body) >= limit:
        # A truncated rule would match more paths than the complete one.
        body = body[: max(body.rfind(b"\n"), body.rfind(b"\r"), 0)]
    return Protego.parse(body.decode("utf-8-sig", "replace"))
