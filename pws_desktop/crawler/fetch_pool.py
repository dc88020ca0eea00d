"""Fetch frontier entries concurrently, returning each host's results in request order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from pws_desktop.models.crawls import FrontierEntry

# While a slow page is processed, later requests continue so that the workers stay busy. They start
# before its result is known, so a crawler trap can cost this fraction of the fetches so far.
_LOOKAHEAD_RATIO = 0.1
# Queue key for slow tasks, which belong to no host.
_DEFERRED_QUEUE_KEY = ""


class FetchPool[T]:
    """`get_host_concurrency` returns the maximum number of requests in flight for a host."""

    def __init__(
        self,
        pool: ThreadPoolExecutor,
        fetch: Callable[[FrontierEntry], T],
        get_host_concurrency: Callable[[str], int],
        *,
        allow_lookahead: bool,
    ) -> None:
        self._pool, self._fetch, self._get_host_concurrency = pool, fetch, get_host_concurrency
        self._allow_lookahead = allow_lookahead
        self._in_flight: dict[str, deque[tuple[FrontierEntry, Future[T]]]] = {}
        self._in_flight_count = self._completed_count = 0
        self._wake_event = threading.Event()

    def __len__(self) -> int:
        return self._in_flight_count

    def is_host_available(self, host: str) -> bool:
        if (queue := self._in_flight.get(host)) is None or len(queue) < (
            concurrency := self._get_host_concurrency(host)
        ):
            return True
        if not self._allow_lookahead or len(queue) >= self._completed_count * _LOOKAHEAD_RATIO:
            return False
        return sum(not future.done() for _entry, future in queue) < concurrency

    def submit(self, entry: FrontierEntry, host: str) -> None:
        self._track_future(entry, host, self._pool.submit(self._fetch, entry))

    def add_deferred(self, entry: FrontierEntry, future: Future[T]) -> None:
        """Yield `entry` again when `future` completes, without blocking its host."""
        self._track_future(entry, _DEFERRED_QUEUE_KEY, future)

    def wake_consumer(self) -> None:
        self._wake_event.set()

    def iter_completed(self, timeout: float) -> Iterator[tuple[FrontierEntry, Future[T]]]:
        self._wake_event.wait(timeout)
        self._wake_event.clear()
        for host, queue in list(self._in_flight.items()):
            while queue and queue[0][1].done():
                self._in_flight_count -= 1
                self._completed_count += 1
                yield queue.popleft()
            if not queue:
                del self._in_flight[host]

    def _track_future(self, entry: FrontierEntry, queue_key: str, future: Future[T]) -> None:
        self._in_flight.setdefault(queue_key, deque()).append((entry, future))
        self._in_flight_count += 1
        future.add_done_callback(lambda _future: self.wake_consumer())
