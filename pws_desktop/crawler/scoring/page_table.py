"""A NumPy table of the scores of the pages that a crawl has classified."""

from collections.abc import Iterable

import numpy as np

from pws_desktop.text.vectors import FloatArray, IndexArray

# `tried` counts a page's links that have been fetched, and `reward` sums their interest.
_ROW_DTYPE = np.dtype(
    [("interest", "f4"), ("parent", "i4"), ("links", "f4"), ("tried", "f4"), ("reward", "f4")]
)


class PageScoreTable:
    """Pages are numbered from 1. Row 0 means no page, and is all zeros."""

    def __init__(self) -> None:
        self.last_number = 0
        self.entries = np.zeros(1024, _ROW_DTYPE)
        self._number_by_url_hash: dict[int, int] = {}

    @property
    def interests(self) -> FloatArray:
        return self.entries["interest"]

    def get_page_numbers(self, urls: Iterable[str]) -> IndexArray:
        return np.array([self._number_by_url_hash.get(hash(url), 0) for url in urls], np.int64)

    def add_page(
        self, urls: Iterable[str], referrer_url: str, interest: float, linked_numbers: IndexArray
    ) -> None:
        """`linked_numbers` has the page number of each link target, or 0 if not fetched."""
        self.last_number += 1
        if self.last_number == len(self.entries):
            self.entries = np.concatenate([self.entries, np.zeros_like(self.entries)])
        parent, tried = self.get_page_numbers([referrer_url])[0], np.count_nonzero(linked_numbers)
        self.entries[self.last_number] = (
            interest,
            parent,
            len(linked_numbers),
            tried,
            self.interests[linked_numbers].sum(),
        )
        self._number_by_url_hash.update(dict.fromkeys(map(hash, urls), self.last_number))

    def add_reward(self, referrers: IndexArray, interest: float) -> None:
        """Record that a link from each of `referrers` led to a page with `interest`."""
        referrers = referrers[referrers > 0]
        self.entries["tried"][referrers] += 1
        self.entries["reward"][referrers] += interest
