"""Frontier entries as NumPy rows, so that they can be rescored in bulk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pws_desktop.crawler.page_features import (
    MAX_AFFIX_TERMS,
    MAX_CONTEXT_TERMS,
    MAX_NAME_TERMS,
    LinkFeatures,
)
from pws_desktop.crawler.scoring.breadth_first import get_host
from pws_desktop.crawler.scoring.feature_hashing import HashedTexts, LinkTexts
from pws_desktop.models.crawls import FrontierEntry
from pws_desktop.text.vectors import IndexArray, select_top_indexes

# About 30 MB in all.
MAX_ENTRIES = 12_000
# Only this many of the latest referring pages are stored per entry.
MAX_REFERRERS = 8
_EVICTION_RATIO = 0.1


@dataclass(frozen=True, slots=True)
class LinkContext:
    """The best link to a page, and the page numbers of its referrers."""

    link_texts: LinkTexts
    referrers: IndexArray


def build_link_texts(link_features: Sequence[LinkFeatures]) -> LinkTexts:
    no_embeddings = [None] * len(link_features)
    return LinkTexts(
        HashedTexts.from_serialized(
            [features.name for features in link_features],
            [features.embedding for features in link_features],
            MAX_NAME_TERMS,
        ),
        HashedTexts.from_serialized(
            [features.context for features in link_features], no_embeddings, MAX_CONTEXT_TERMS
        ).drop_embeddings(),
        HashedTexts.from_serialized(
            [features.affixes for features in link_features], no_embeddings, MAX_AFFIX_TERMS
        ).drop_embeddings(),
    )


class LinkTable:
    """One row per frontier entry. Free rows have priority -inf; page number 0 is none."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.row_by_url: dict[str, int] = {}
        self.entries: dict[int, FrontierEntry] = {}
        self._free_rows = list(reversed(range(capacity)))
        self._host_ids: dict[str, int] = {}
        self._row_host_ids = np.zeros(capacity, np.int32)
        self.link_texts = LinkTexts(
            HashedTexts.create_zeros(capacity, MAX_NAME_TERMS),
            HashedTexts.create_zeros(capacity, MAX_CONTEXT_TERMS, dimensions=0),
            HashedTexts.create_zeros(capacity, MAX_AFFIX_TERMS, dimensions=0),
        )
        self.url_hashes = np.zeros(capacity, np.int64)
        self.referrers = np.zeros((capacity, MAX_REFERRERS), np.int32)
        self.link_counts = np.zeros(capacity, np.int32)
        self.boilerplate_counts = np.zeros(capacity, np.float32)
        self.priorities = np.full(capacity, -np.inf)

    @property
    def used_rows(self) -> IndexArray:
        return np.flatnonzero(self.priorities > -np.inf)

    def reserve_rows(self, count: int) -> None:
        """Ensure `count` free rows by evicting low priorities, plus extra to amortize the cost."""
        if len(self._free_rows) >= count:
            return
        used_rows = self.used_rows
        evict_count = count - len(self._free_rows) + int(_EVICTION_RATIO * self.capacity)
        for row in used_rows[select_top_indexes(-self.priorities[used_rows], evict_count)].tolist():
            self.remove(self.entries[row].url)
        host_names, used_rows = list(self._host_ids), self.used_rows
        used_host_ids, self._row_host_ids[used_rows] = np.unique(
            self._row_host_ids[used_rows], return_inverse=True
        )
        self._host_ids = {host_names[old]: new for new, old in enumerate(used_host_ids.tolist())}

    def allocate_row(self, entry: FrontierEntry) -> int:
        row = self.row_by_url[entry.url] = self._free_rows.pop()
        self.entries[row] = entry
        self._row_host_ids[row] = self._host_ids.setdefault(
            get_host(entry.url), len(self._host_ids)
        )
        self.url_hashes[row] = hash(entry.url)
        self.referrers[row] = self.link_counts[row] = self.boilerplate_counts[
            row
        ] = self.priorities[row] = 0
        return row

    def get_link_context(self, row: int) -> LinkContext:
        return LinkContext(self.link_texts[np.array([row])], self.referrers[row].copy())

    def remove(self, url: str) -> None:
        if (row := self.row_by_url.pop(url, None)) is not None:
            del self.entries[row]
            self.priorities[row] = -np.inf
            self._row_host_ids[row] = 0
            self._free_rows.append(row)

    def count_links(
        self, rows: IndexArray, page_number: int, link_features: Sequence[LinkFeatures]
    ) -> None:
        self.referrers[rows, self.link_counts[rows] % MAX_REFERRERS] = page_number
        self.link_counts[rows] += 1
        self.boilerplate_counts[rows] += [features.is_boilerplate for features in link_features]

    def find_best_row(
        self, is_host_available: Callable[[str], bool], min_ratio: float
    ) -> int | None:
        """Return the best row of an available host with at least `min_ratio` of the top
        priority.
        """
        if not self.row_by_url:
            return None
        rows = np.flatnonzero(self.priorities >= min_ratio * self.priorities.max())
        hosts, priorities = self._row_host_ids[rows], self.priorities[rows]
        host_maxima = np.full(len(self._host_ids), -np.inf)
        np.maximum.at(host_maxima, hosts, priorities)
        host_names = list(self._host_ids)
        for host in select_top_indexes(host_maxima, int((host_maxima > -np.inf).sum())).tolist():
            if is_host_available(host_names[host]):
                return int(rows[np.where(hosts == host, priorities, -np.inf).argmax()])
        return None
