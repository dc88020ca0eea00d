"""Lay out stories in rows of varied column widths. Each row spans twelve columns."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from pws_desktop.models.editions import Story

# The stories of a row, each with the CSS class that sets its size.
GridRow = list[tuple[Story, str]]

_FRONT_ROW_CLASSES = {
    1: ("top whole",),
    2: ("top major", "minor"),
    3: ("top half", "wing left", "wing"),
}
_ROW_CLASSES = {
    1: ("whole",),
    2: ("half", "half"),
    3: ("third",) * 3,
    4: ("quarter",) * 4,
}
_FEATURE_ROW_CLASSES = ("major", "minor")
_BRIEF_ROW_CLASSES = ("quarter brief",) * 4
_SECTION_ROW_SIZES = (2, 3, 4, 3)
# A section with at least this many stories gets a featured story.
_MIN_STORIES_FOR_FEATURE = 5


def build_front_rows(leads: Sequence[Story]) -> list[GridRow]:
    count = min(len(leads), 2 if len(leads) == 4 else 3)
    if not count:
        return []
    return [
        list(zip(leads, _FRONT_ROW_CLASSES[count], strict=False)),
        *_iter_rows(leads[count:], (3,)),
    ]


def build_section_rows(stories: Sequence[Story]) -> list[GridRow]:
    return list(_iter_rows(stories, _SECTION_ROW_SIZES))


def _iter_rows(stories: Sequence[Story], row_sizes: Sequence[int]) -> Iterator[GridRow]:
    start = 0
    for row_size in cycle(row_sizes):
        if not (remaining := len(stories) - start):
            return
        count = remaining if remaining in _ROW_CLASSES else row_size
        css_classes: Sequence[str] = _ROW_CLASSES[count]
        if count == len(_FEATURE_ROW_CLASSES) and remaining >= _MIN_STORIES_FOR_FEATURE:
            css_classes = _FEATURE_ROW_CLASSES
        elif count == len(_BRIEF_ROW_CLASSES) and start:
            css_classes = _BRIEF_ROW_CLASSES
        yield list(zip(stories[start : start + count], css_classes, strict=True))
        start += count
