"""The breadth-first frontier queue."""

import heapq
from collections import deque
from collections.abc import Callable, Mapping
from itertools import count

from pws_desktop.core.url import Url
from pws_desktop.crawler.page_features import LinkFeatures
from pws_desktop.models.crawls import FrontierEntry

# About 50 MB. A link that is dropped when full can be queued when it is seen again.
MAX_QUEUED_URLS = 200_000


def get_host(url: str) -> str:
    return Url(url, url).host


class BreadthFirstQueue:
    """A FIFO queue per host, and a heap of hosts ordered by their oldest URL."""

    def __init__(self, capacity: int = MAX_QUEUED_URLS) -> None:
        self._capacity = capacity
        self._referrers: dict[str, tuple[str, str]] = {}
        self._queues: dict[str, deque[tuple[int, str]]] = {}
        self._host_heap: list[tuple[int, str]] = []
        self._sequence = count()

    def __len__(self) -> int:
        return len(self._referrers)

    def add(self, entry: FrontierEntry) -> None:
        if entry.url in self._referrers or len(self) >= self._capacity:
            return
        self._referrers[entry.url] = entry.source_url, entry.anchor_text
        host, sequence_number = get_host(entry.url), next(self._sequence)
        if host not in self._queues:
            self._queues[host] = deque()
            heapq.heappush(self._host_heap, (sequence_number, host))
        self._queues[host].append((sequence_number, entry.url))

    def add_links(self, referrer_url: str, links: Mapping[str, LinkFeatures | None]) -> None:
        for url in links:
            if url not in self._referrers:
                self.add(FrontierEntry(url, referrer_url))

    def remove(self, url: str) -> None:
        self._referrers.pop(url, None)

    def pop(self, is_host_available: Callable[[str], bool]) -> FrontierEntry | None:
        busy, frontier_entry = [], None
        while self._host_heap and frontier_entry is None:
            _sequence_number, host = heap_item = heapq.heappop(self._host_heap)
            if not is_host_available(host):
                busy.append(heap_item)
                continue
            queue = self._queues[host]
            url = queue.popleft()[1]
            if url in self._referrers:
                frontier_entry = FrontierEntry(url, *self._referrers.pop(url))
            if queue:
                heapq.heappush(self._host_heap, (queue[0][0], host))
            else:
                del self._queues[host]
        for heap_item in busy:
            heapq.heappush(self._host_heap, heap_item)
        return frontier_entry
