"""Keyword filtering and pagination of rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode


@dataclass(frozen=True, slots=True)
class ResultsPage:
    rows: Sequence[object]
    total: int
    number: int
    count: int
    # URLs, which are empty on the first and the last page.
    previous: str
    next: str


def contains_all_words(text: str, query: str) -> bool:
    return all(word in text.casefold() for word in query.casefold().split())


def get_results_page(
    rows: Sequence[object], page_size: int, path: str, query: Mapping[str, str]
) -> ResultsPage:
    """Return the page that `query` names, or the first page if there is no such page."""
    page_count = math.ceil(len(rows) / page_size)
    page_number = next((n for n in range(1, page_count + 1) if str(n) == query.get("page")), 1)

    def build_page_url(target_page: int) -> str:
        return (
            f"{path}?{urlencode({**query, 'page': target_page})}"
            if 1 <= target_page <= page_count
            else ""
        )

    page_rows = rows[(page_number - 1) * page_size : page_number * page_size]
    return ResultsPage(
        page_rows,
        len(rows),
        page_number,
        page_count,
        build_page_url(page_number - 1),
        build_page_url(page_number + 1),
    )
