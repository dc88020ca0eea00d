"""Match list rows to previous rows, in passes from the strongest key to the weakest."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from rapidfuzz.fuzz import ratio, token_sort_ratio

from pws_desktop.watches.rules.rows import RowSnapshot

# On a scale of 100. A headline with a word or two edited scores above it; two different headlines
# rarely do.
_MIN_SIMILARITY = 70
# Maximum length of a status text such as "Delayed by 10 minutes".
_MAX_STATUS_LENGTH = 30
_DECIMAL = re.compile(r"[-+]?\d+(?:[.,]\d+)+")
_DIGITS = re.compile(r"\d+")

_KeyFunction = Callable[[RowSnapshot], Hashable | None]


class RowMatcher:
    """`matches[n]` is the previous snapshot of row n, or None if the row is new."""

    def __init__(self, rows: Sequence[RowSnapshot], current: Sequence[RowSnapshot]) -> None:
        self._rows, self._current = rows, current
        self._matched_ids: set[int] = set()
        self.matches: list[RowSnapshot | None] = [None] * len(rows)
        self.have_links_rotated = False

    def match_by_inputs(self, load_removed: Callable[[], list[RowSnapshot]]) -> None:
        self._match_in_order(lambda row: tuple(row.words), self._current)
        if None in self.matches:
            self._match_in_order(lambda row: tuple(row.words), load_removed())

    def match_by_content(self, load_removed: Callable[[], list[RowSnapshot]]) -> None:
        """`load_removed` returns the previously removed rows, and is called only if needed."""
        current = self._current
        self._match_in_order(lambda row: (row.link, _get_content_key(row)), current)
        if None not in self.matches:
            return
        all_previous = [*current, *load_removed()]
        self._match_in_order(lambda row: (row.link, _get_content_key(row)), all_previous)
        self._match_in_order(lambda row: (row.link, *row.words) if row.link else None, all_previous)
        self._match_unique(lambda row: row.link or None, all_previous, _is_edit)
        self.have_links_rotated = self._detect_link_rotation()
        self._match_by_text(all_previous)

    def _match_by_text(self, all_previous: Sequence[RowSnapshot]) -> None:
        def with_link(get_key: _KeyFunction) -> _KeyFunction:
            def get_link_key(row: RowSnapshot) -> Hashable | None:
                link = "" if self.have_links_rotated else row.link
                return (link, key) if (key := get_key(row)) else None

            return get_link_key

        current = self._current
        self._match_in_order(with_link(_get_content_key), all_previous)
        for candidates in (current, all_previous):
            self._match_unique(with_link(lambda row: tuple(row.words)), candidates)
        self._match_in_order(with_link(_get_key_without_prices), current)
        self._match_unique(with_link(_get_first_cell_key), current)
        for candidates in (current, all_previous):
            self._match_unique(
                with_link(lambda row: tuple(row.words[:1])), candidates, _is_minor_change
            )
        self._match_unique(with_link(lambda row: tuple(row.words[:2])), current, _is_minor_change)
        if len(current) > 1:
            self._match_unique(with_link(_get_key_without_decimals), current)
        # A row may gain or lose its link, for example when it sells out.
        self._match_unique(lambda row: tuple(row.words) or None, current, _is_link_missing)

    def _detect_link_rotation(self) -> bool:
        """Return whether most rows with unchanged text have a different link."""

        def get_words(row: RowSnapshot) -> Hashable | None:
            return tuple(row.words) or None

        old_indexes, new_indexes = (
            _index_unique_keys(get_words, self._current),
            _index_unique_keys(get_words, self._rows),
        )
        link_changes = Counter(
            self._current[old_indexes[words_key]].link != self._rows[index].link
            for words_key, index in new_indexes.items()
            if words_key in old_indexes
        )
        return link_changes[True] > max(link_changes[False], 1)

    def _match_in_order(self, get_key: _KeyFunction, candidates: Sequence[RowSnapshot]) -> None:
        """Match rows with equal keys in order of appearance."""
        if None not in self.matches:
            return
        unmatched: defaultdict[Hashable, deque[RowSnapshot]] = defaultdict(deque)
        for old in candidates:
            if old.id not in self._matched_ids and (key := get_key(old)) is not None:
                unmatched[key].append(old)
        for index, row in enumerate(self._rows):
            if self.matches[index] is None and (queue := unmatched.get(get_key(row))):
                self._record_match(index, queue.popleft())

    def _match_unique(
        self,
        get_key: _KeyFunction,
        candidates: Sequence[RowSnapshot],
        predicate: Callable[[RowSnapshot, RowSnapshot], bool] | None = None,
    ) -> None:
        """Match rows by key, ignoring keys that several rows share."""
        if None not in self.matches or all(old.id in self._matched_ids for old in candidates):
            return
        old_indexes = _index_unique_keys(get_key, candidates)
        for key, index in _index_unique_keys(get_key, self._rows).items():
            if self.matches[index] is None and key in old_indexes:
                old = candidates[old_indexes[key]]
                if old.id not in self._matched_ids and (
                    predicate is None or predicate(old, self._rows[index])
                ):
                    self._record_match(index, old)

    def _record_match(self, index: int, old: RowSnapshot) -> None:
        self.matches[index] = old
        self._matched_ids.add(old.id)


def _index_unique_keys(get_key: _KeyFunction, rows: Sequence[RowSnapshot]) -> dict[Hashable, int]:
    keys = list(map(get_key, rows))
    counts = Counter(keys)
    return {
        row_key: index
        for index, row_key in enumerate(keys)
        if row_key is not None and counts[row_key] == 1
    }


def _get_content_key(row: RowSnapshot) -> tuple[int | str, ...]:
    """Image and link cells are part of the key only if the row has no other content."""
    text_keys = tuple(cell.key for cell in row.cells if not cell.is_volatile and not cell.is_url)
    if any(cell.is_url for cell in row.cells):
        return (*text_keys, *row.words) or tuple(any_cell.key for any_cell in row.cells)
    return text_keys


def _get_key_without_prices(row: RowSnapshot) -> Hashable | None:
    if not row.words or not any(any_cell.currency for any_cell in row.cells):
        return None
    return tuple(
        cell.key for cell in row.cells if not (cell.currency or cell.is_volatile or cell.is_url)
    )


def _get_first_cell_key(row: RowSnapshot) -> Hashable | None:
    return (row.cells[0].key, *row.words) if len(row.cells) > 1 else None


def _get_key_without_decimals(row: RowSnapshot) -> Hashable | None:
    return tuple(_DECIMAL.sub("#", text) for text in row.words)


def _is_link_missing(old: RowSnapshot, new: RowSnapshot) -> bool:
    return not (old.link and new.link)


def _is_edit(old: RowSnapshot, new: RowSnapshot) -> bool:
    """Return whether two rows with the same link are versions of the same item."""
    if not old.words or not new.words:
        return True
    old_label, new_label = old.label.casefold(), new.label.casefold()
    if (
        old_label != new_label
        and len(new_label.split()) <= 2
        and _DIGITS.sub("", old_label) == _DIGITS.sub("", new_label)
    ):
        return old.words[0] == new.words[0]  # "Issue 12" and "Issue 13" may both be at /latest.
    return _is_similar(old_label, new_label) or _is_similar(
        max(old.words, key=len), max(new.words, key=len)
    )


def _is_minor_change(old: RowSnapshot, new: RowSnapshot) -> bool:
    """Return whether two rows with the same name differ only by a status or an edit."""
    return all(
        max(len(old_text), len(new_text)) <= _MAX_STATUS_LENGTH or _is_similar(old_text, new_text)
        for old_text, new_text in zip(old.words, new.words, strict=False)
    )


def _is_similar(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    is_extended = f" {shorter} " in f" {longer} " and 3 * len(shorter) >= len(longer)
    return (
        is_extended or max(ratio(first, second), token_sort_ratio(first, second)) >= _MIN_SIMILARITY
    )
