"""The best-first frontier queue, ordered by a pluggable link scorer."""

from collections.abc import Callable, Mapping
from copy import replace
from itertools import islice

import numpy as np

from pws_desktop.crawler.page_features import LinkFeatures, extract_link_features
from pws_desktop.crawler.scoring.base import LinkScorer
from pws_desktop.crawler.scoring.classifier import PageClassifier
from pws_desktop.crawler.scoring.combined import CombinedScorer
from pws_desktop.crawler.scoring.link_graph import HitsScorer, PageRankScorer
from pws_desktop.crawler.scoring.link_table import (
    MAX_ENTRIES,
    LinkContext,
    LinkTable,
    build_link_texts,
)
from pws_desktop.crawler.scoring.link_text import AncestorScorer, LinkTextScorer
from pws_desktop.crawler.scoring.weights import INTERCEPT
from pws_desktop.markup.anchors import Anchor
from pws_desktop.models.crawls import CrawlStrategy, FrontierEntry
from pws_desktop.text.vectors import IndexArray, select_top_indexes

SCORER_CLASSES: dict[CrawlStrategy, type[LinkScorer]] = {
    CrawlStrategy.BEST: CombinedScorer,
    CrawlStrategy.LINK_TEXT: LinkTextScorer,
    CrawlStrategy.ANCESTORS: AncestorScorer,
    CrawlStrategy.HITS: HitsScorer,
    CrawlStrategy.PAGERANK: PageRankScorer,
}
# An entry below this fraction of the highest priority waits, even if its host is available.
_MIN_PRIORITY_RATIO = 0.4
# Entries are rescored in batches, best first, to bound the time of each call.
_RESCORE_BATCH_SIZE = 2000
# Bounds the popped entries, since one may never be fetched. More than are ever in flight.
_MAX_IN_FLIGHT = 1000


class BestFirstQueue:
    """Pops the frontier entry with the highest priority."""

    def __init__(
        self, strategy: CrawlStrategy, classifier: PageClassifier, capacity: int = MAX_ENTRIES
    ) -> None:
        self._classifier = classifier
        self._links_table = LinkTable(capacity)
        self._scorer = SCORER_CLASSES[strategy](self._links_table, classifier)
        self._revision = 0
        self._stale_rows: IndexArray = np.zeros(0, np.int64)
        self._in_flight: dict[str, LinkContext] = {}

    def __len__(self) -> int:
        return len(self._links_table.row_by_url)

    def add(self, entry: FrontierEntry) -> None:
        if entry.url not in self._links_table.row_by_url:
            self._links_table.reserve_rows(1)
            rows = np.array([self._links_table.allocate_row(entry)])
            self._links_table.link_texts[rows] = build_link_texts(
                [extract_link_features(entry.url, Anchor(entry.anchor_text))]
            )
            self._rescore_rows(rows)

    def record_page(self, page_url: str, links: Mapping[str, LinkFeatures | None]) -> None:
        self._scorer.on_page_classified(page_url, links)

    def add_links(self, referrer_url: str, links: Mapping[str, LinkFeatures | None]) -> None:
        """Queue the unvisited `links` of the most recently classified page."""
        links_table, page_number = self._links_table, self._classifier.page_table.last_number
        # Cap the links of one page, so that they cannot evict those of all other pages.
        links = dict(islice(links.items(), links_table.capacity // 4))
        if not links:
            return
        links_table.reserve_rows(len(links))
        rows = np.zeros(len(links), np.int64)
        link_features = [
            features or extract_link_features(url, Anchor()) for url, features in links.items()
        ]
        is_best = np.zeros(len(links), bool)
        for index, (url, features) in enumerate(zip(links, link_features, strict=True)):
            entry, row = (
                FrontierEntry(url, referrer_url, features.anchor),
                links_table.row_by_url.get(url),
            )
            if row is None:
                row, is_best[index] = links_table.allocate_row(entry), True
            elif self._is_better_link(features, row, page_number):
                links_table.entries[row], is_best[index] = entry, True
            rows[index] = row
        link_texts = build_link_texts(link_features)
        links_table.link_texts[rows[is_best]] = link_texts[np.flatnonzero(is_best)]
        self._scorer.on_links_added(rows, link_texts)
        links_table.count_links(rows, page_number, link_features)
        self._rescore_rows(rows)

    def pop_link_context(self, url: str) -> LinkContext | None:
        """Return the link context of the fetched `url`. It is returned only once."""
        row = self._links_table.row_by_url.get(url)
        return (
            self._in_flight.pop(url, None)
            if row is None
            else self._links_table.get_link_context(row)
        )

    def remove(self, url: str) -> None:
        self._links_table.remove(url)

    def pop(self, is_host_available: Callable[[str], bool]) -> FrontierEntry | None:
        links_table = self._links_table
        self._rescore_stale_rows()
        if (row := links_table.find_best_row(is_host_available, _MIN_PRIORITY_RATIO)) is None:
            return None
        components = self._scorer.compute_components(np.array([row]))
        reasons = {name: round(float(values[0]), 3) for name, values in components.items()}
        reasons = {name: value for name, value in reasons.items() if value and name != INTERCEPT}
        entry = replace(
            links_table.entries[row],
            priority=float(links_table.priorities[row]),
            priority_components=reasons,
        )
        self._in_flight[entry.url] = links_table.get_link_context(row)
        if len(self._in_flight) > _MAX_IN_FLIGHT:
            del self._in_flight[next(iter(self._in_flight))]
        links_table.remove(entry.url)
        return entry

    def _is_better_link(self, features: LinkFeatures, row: int, page_number: int) -> bool:
        """Return whether `features` describes the entry in `row` better than its current link."""
        links_table, interests = self._links_table, self._classifier.page_table.interests
        if features.is_boilerplate:
            return False
        if links_table.boilerplate_counts[row] == links_table.link_counts[row]:
            return True
        if links_table.link_texts.names.has_embedding[row] != (features.embedding is not None):
            return features.embedding is not None
        return bool(interests[page_number] > interests[links_table.referrers[row]].max())

    def _rescore_stale_rows(self) -> None:
        priorities = self._links_table.priorities
        if self._revision != self._classifier.revision:
            self._revision = self._classifier.revision
            self._scorer.refresh_model()
            self._stale_rows = select_top_indexes(priorities, len(self))
        if len(self._stale_rows):
            rows, self._stale_rows = (
                self._stale_rows[:_RESCORE_BATCH_SIZE],
                self._stale_rows[_RESCORE_BATCH_SIZE:],
            )
            self._rescore_rows(rows[priorities[rows] > -np.inf])

    def _rescore_rows(self, rows: IndexArray) -> None:
        self._links_table.priorities[rows] = self._scorer.compute_priority(
            self._scorer.compute_components(rows)
        )
