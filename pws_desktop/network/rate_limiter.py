"""Rate-limits requests per host, and honours Retry-After per origin."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from copy import replace
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic

from cachetools import LRUCache

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.http import NetworkPolicy, RequestPurpose
from pws_desktop.network.ip_addresses import is_loopback
from pws_desktop.network.limits import RequestLimits
from pws_desktop.network.request_context import POLL_INTERVAL, RequestContext

# More hosts than a crawl can visit within one delay.
_MAX_HOST_SLOTS = 4096
# The polling interval of a request that is due but not yet first in the queue.
_QUEUE_POLL_INTERVAL = 0.002
# Latency varies between requests, and the server must still observe the full delay.
_DELAY_MARGIN = 1.035
# These are sent in a burst, as a browser does.
_BURST_PURPOSES = (RequestPurpose.ASSET, RequestPurpose.REPLAY)


def compute_delay(
    host: str,
    purpose: RequestPurpose,
    crawl_delay: float,
    policy: NetworkPolicy,
    limits: RequestLimits,
) -> float:
    if is_loopback(host):
        delay = policy.loopback_delay
    else:
        delay = max(policy.delay, min(crawl_delay, limits.max_crawl_delay))
    return min(delay, limits.asset_delay) if purpose in _BURST_PURPOSES else delay


def parse_retry_after(value: str, now: datetime) -> float:
    """Return the seconds in a Retry-After header `value`, or 0 if it is invalid."""
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        retry_at = parsedate_to_datetime(value)
    except ValueError, OverflowError:
        return 0.0
    return max(0.0, (retry_at.replace(tzinfo=retry_at.tzinfo or UTC) - now).total_seconds())


@dataclass(slots=True)
class _HostSlot:
    last_start: float = -math.inf
    queue: deque[object] = field(default_factory=deque)

    def restart_delay(self) -> None:
        self.last_start = monotonic()


class RateLimiter:
    """Enforces a minimum delay between requests to the same host."""

    def __init__(self, limits: RequestLimits) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._slots: LRUCache[tuple[str, bool], _HostSlot] = LRUCache(_MAX_HOST_SLOTS)
        self._blocked_until: dict[str, float] = {}

    def wait_for_slot(
        self, url: Url, purpose: RequestPurpose, crawl_delay: float, context: RequestContext
    ) -> None:
        with self.acquire_slot(url, purpose, crawl_delay, context):
            pass

    @contextmanager
    def acquire_slot(
        self, url: Url, purpose: RequestPurpose, crawl_delay: float, context: RequestContext
    ) -> Iterator[None]:
        """Wait in FIFO order. No time is reserved, so a cancelled waiter delays no other.

        If the host has a delay, no other request acquires the slot until this one releases it.
        """
        ticket, host = object(), url.host
        if context.delay is not None:
            purpose = RequestPurpose.PAGE
        slot = self._enqueue_ticket((host, purpose in _BURST_PURPOSES), ticket)
        try:
            while True:
                policy = context.check_active()
                if context.delay is not None:
                    custom_delay = context.delay * _DELAY_MARGIN
                    policy = replace(policy, delay=custom_delay, loopback_delay=custom_delay)
                delay = compute_delay(host, purpose, crawl_delay, policy, self._limits)
                remaining = max(self._get_remaining_block_time(url.origin), 0.0)
                if remaining > self._limits.max_retry_wait:
                    detail = _("in {minutes} min").format(minutes=math.ceil(remaining / 60))
                    raise ItemError(ErrorCode.THROTTLED, detail)
                with self._lock:
                    if remaining:
                        # Other origins of this host need not queue behind a blocked origin.
                        slot.queue.remove(ticket)
                        slot.queue.append(ticket)
                    remaining = max(remaining, slot.last_start + delay - monotonic())
                    if remaining <= 0 and (not delay or slot.queue[0] is ticket):
                        slot.restart_delay()
                        # Connecting takes time, so the delay restarts when the request has been
                        # sent.
                        context.on_sent = slot.restart_delay
                        break
                context.cancel_event.wait(min(max(remaining, _QUEUE_POLL_INTERVAL), POLL_INTERVAL))
            yield
        finally:
            with self._lock:
                slot.queue.remove(ticket)

    def apply_retry_after(self, origin: str, seconds: float) -> None:
        now = monotonic()
        end = now + min(seconds, self._limits.max_retry_after)
        with self._lock:
            active_blocks = {
                other: until for other, until in self._blocked_until.items() if until > now
            }
            self._blocked_until = {
                **active_blocks,
                origin: max(end, active_blocks.get(origin, end)),
            }

    def _get_remaining_block_time(self, origin: str) -> float:
        return self._blocked_until.get(origin, -math.inf) - monotonic()

    def _enqueue_ticket(self, key: tuple[str, bool], ticket: object) -> _HostSlot:
        with self._lock:
            slot = self._slots.setdefault(key, _HostSlot())
            slot.queue.append(ticket)
            return slot
