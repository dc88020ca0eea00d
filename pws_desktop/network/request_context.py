"""Per-request state: cancellation, offline mode and the total timeout."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic

from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled
from pws_desktop.core.i18n import _
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.network.limits import RequestLimits

# The longest that any call blocks, in seconds, so that cancellation is immediate.
POLL_INTERVAL = 0.05


class ConnectionDroppedError(ItemError):
    """The connection closed before the response was complete. It can be retried."""

    def __init__(self, code: ErrorCode = ErrorCode.CONNECTION, detail: str = "") -> None:
        super().__init__(code, detail or _("it closed before the reply was complete"))


@dataclass(slots=True)
class RequestContext:
    """The deadline, cancellation events and network policy of one request."""

    get_policy: Callable[[], NetworkPolicy]
    limits: RequestLimits
    cancel_event: threading.Event
    closed_event: threading.Event
    delay: float | None = None
    # Called once a request has been written to its connection.
    on_sent: Callable[[], None] = field(default=lambda: None, init=False)
    _elapsed: float = field(default=0.0, init=False)
    _timer_start: float | None = field(default=None, init=False)

    def check_active(self) -> NetworkPolicy:
        """Raise if the request is cancelled, offline or timed out; else return the policy."""
        if self.cancel_event.is_set() or self.closed_event.is_set():
            raise OperationCancelled
        policy = self.get_policy()
        if policy.offline:
            raise ItemError(ErrorCode.OFFLINE)
        timer_start, total_timeout = self._timer_start, self.limits.total_timeout
        if timer_start is not None and self._elapsed + monotonic() - timer_start > total_timeout:
            raise ItemError(
                ErrorCode.TIMEOUT, _("not done in {seconds:g} s").format(seconds=total_timeout)
            )
        return policy

    def wait(self, seconds: float) -> None:
        deadline = monotonic() + seconds
        while (remaining := deadline - monotonic()) > 0:
            self.cancel_event.wait(min(remaining, POLL_INTERVAL))
            self.check_active()

    @contextmanager
    def measure_time(self) -> Iterator[None]:
        """Count the time spent in the block towards the request's total timeout."""
        self._timer_start = start = monotonic()
        try:
            yield
        finally:
            self._elapsed += monotonic() - start
            self._timer_start = None
