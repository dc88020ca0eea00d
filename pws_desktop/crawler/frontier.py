"""The crawl frontier: the queued URLs and their priority order."""

from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.core.executor import Executor
from pws_desktop.core.i18n import _
from pws_desktop.crawler.page_features import LinkFeatures, PageFeatures
from pws_desktop.crawler.scoring.breadth_first import BreadthFirstQueue
from pws_desktop.crawler.scoring.topic import CrawlTopic, RatedExample
from pws_desktop.models.crawls import CrawlStrategy, FrontierEntry

if TYPE_CHECKING:
    from pws_desktop.crawler.scoring.classifier import PageClassifier
    from pws_desktop.crawler.scoring.greedy import BestFirstQueue

__all__ = ["CrawlTopic", "Frontier", "PageRelevance", "RatedExample", "describe_reason"]

# Interest is a probability. The threshold is below 0.5 since missing a page costs more than saving
# a doubtful one.
ON_TOPIC_THRESHOLD = 0.4
# About 40 MB. A link that was evicted from the cache is passed to `admit` again.
_ADMIT_CACHE_SIZE = 150_000
_GRAPH_STRATEGIES = {CrawlStrategy.HITS, CrawlStrategy.PAGERANK}


@dataclass(frozen=True, slots=True)
class PageRelevance:
    interest: float | None
    is_on_topic: bool


class Frontier:
    """Not thread-safe. `admit` returns the normalized URL of a link, or None to drop it.

    Without a topic, the text-based strategies fall back to breadth-first order.
    """

    def __init__(
        self,
        strategy: CrawlStrategy,
        topic: CrawlTopic | None,
        admit: Callable[[str], str | None],
        model_path: Path | None,
        model_executor: Executor,
    ) -> None:
        self._admit = lru_cache(_ADMIT_CACHE_SIZE)(admit)
        self._has_topic = topic is not None
        # URL hashes, which use a third of the memory of strings.
        self._visited_hashes: set[int] = set()
        self._seeds, self._fifo_queue = BreadthFirstQueue(), BreadthFirstQueue()
        self._classifier: PageClassifier | None = None
        self._priority_queue: BestFirstQueue | None = None
        if topic is not None or strategy in _GRAPH_STRATEGIES:
            # Imported lazily, so that a whole-site crawl does not load numpy.
            from pws_desktop.crawler.scoring import classifier, greedy

            self._classifier = classifier.PageClassifier(
                topic or CrawlTopic(), model_path, model_executor
            )
            if strategy is not CrawlStrategy.BREADTH:
                self._priority_queue = greedy.BestFirstQueue(strategy, self._classifier)
        self._queue = self._fifo_queue if self._priority_queue is None else self._priority_queue

    def __len__(self) -> int:
        return len(self._seeds) + len(self._queue)

    def add(self, entry: FrontierEntry) -> None:
        """Queue a seed, which has no referrer and goes first, or a sitemap entry."""
        if hash(entry.url) in self._visited_hashes:
            return
        if entry.source_url:
            self._queue.add(entry)
        else:
            self._visited_hashes.add(hash(entry.url))
            self._queue.remove(entry.url)
            self._seeds.add(entry)

    def pop(self, is_host_available: Callable[[str], bool]) -> FrontierEntry | None:
        """Return the best entry of an available host, or None to wait for a busy host."""
        if seed := self._seeds.pop(is_host_available):
            return replace(seed, priority=1.0)
        if entry := self._queue.pop(is_host_available):
            self._visited_hashes.add(hash(entry.url))
        return entry

    def record_fetch(
        self, entry: FrontierEntry, features: PageFeatures | None, final_url: str
    ) -> PageRelevance:
        """Score a fetched page and queue its links. `entry` need not come from `pop`."""
        link_context = (
            None
            if self._priority_queue is None
            else self._priority_queue.pop_link_context(entry.url)
        )
        for url in (entry.url, final_url):
            self._visited_hashes.add(hash(url))
            self._seeds.remove(url)
            self._queue.remove(url)
        if features is None:
            return PageRelevance(None, is_on_topic=not self._has_topic)
        links: dict[str, LinkFeatures | None] = {}
        for href, link_features in zip_longest(features.links, features.link_features):
            if target := self._admit(href):
                links.setdefault(target, link_features)
        interest = (
            self._classifier.classify_page(entry, final_url, features, links, link_context)
            if self._classifier
            else None
        )
        if self._priority_queue is not None:
            self._priority_queue.record_page(entry.url, links)
        unvisited_links = {
            target: link_features
            for target, link_features in links.items()
            if hash(target) not in self._visited_hashes
        }
        self._queue.add_links(entry.url, unvisited_links)
        if interest is None or not self._has_topic:
            return PageRelevance(None, is_on_topic=True)
        return PageRelevance(interest, interest >= ON_TOPIC_THRESHOLD)

    def set_examples(self, examples: Sequence[RatedExample]) -> None:
        """Replace the rated examples that guide scoring."""
        if self._classifier and self._has_topic:
            self._classifier.set_examples(examples)


def describe_reason(name: str) -> str:
    """Return the translated label for a key of a frontier entry's `reasons`."""
    return {
        "words": _("The link’s words"),
        "meaning": _("The link’s meaning"),
        "context": _("The text around the link"),
        "sources": _("The pages that link to it"),
        "place": _("The link’s place on the page"),
        "rank": _("Its rank among the links so far"),
        "ratings": _("Your ratings"),
    }.get(name, name)
