"""Stored PageRank vectors, readable without numpy, which is slow to import."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from msgspec import Struct, field

# Topic ID of the unpersonalized vector. Every other topic ID is a domain ID.
GLOBAL_TOPIC_ID = 0


@dataclass(frozen=True, slots=True)
class RankVector:
    """PageRank by ascending page ID. Authority, from 0 to 1, is the part due to links."""

    page_ids: Sequence[int] = ()
    ranks: Sequence[float] = ()
    authorities: Sequence[float] = ()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Parse `data` as three equal-length arrays: int64, float64 and float64."""
        view, array_size = memoryview(data), len(data) // 3
        return cls(
            view[:array_size].cast("q"),
            view[array_size : 2 * array_size].cast("d"),
            view[2 * array_size :].cast("d"),
        )

    def get_authority(self, page_id: int) -> float:
        index = bisect_left(self.page_ids, page_id)
        is_present = index < len(self.page_ids) and self.page_ids[index] == page_id
        return self.authorities[index] if is_present else 0.0


class RankBoost(Struct, frozen=True):
    """A page's link authority, and the probability that its version is up to date."""

    authority: float = field(name="authority")
    freshness: float = field(name="freshness")
    # The fraction by which `authority` and `freshness` raise the page's search score.
    boost: float = field(name="lift")
