"""Compute a watch's history points, and export them as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from datetime import datetime
from itertools import filterfalse

from pws_desktop.models.fields import Cell
from pws_desktop.models.watches import FieldValues, HistoryPoint, WatchStatus
from pws_desktop.scraping.output import format_csv
from pws_desktop.watches.rules.conditions import NUMERIC_TYPES, is_advert, parse_cell_number
from pws_desktop.watches.rules.rows import get_row_label

_MAX_TEXT_LENGTH = 500
_HEADINGS = ("time", "field", "row", "column", "text", "number")


def iter_new_points(
    old_status: WatchStatus, fields: Iterable[FieldValues], now: datetime
) -> Iterator[HistoryPoint]:
    """Yield a point for each value that differs from `old_status`."""
    for field_values in fields:
        previous = old_status.get_field_values(field_values.name)
        if previous == field_values:
            continue
        previous_values = (
            {(row, column, cell.text) for row, column, cell in _iter_tracked_cells(previous)}
            if previous
            else set()
        )
        for row, column, cell in _iter_tracked_cells(field_values):
            if (row, column, cell.text) not in previous_values:
                number = (
                    parse_cell_number(cell, field_values)
                    if field_values.headings[column] in NUMERIC_TYPES
                    else None
                )
                yield HistoryPoint(
                    now, field_values.name, row, column, cell.text[:_MAX_TEXT_LENGTH], number
                )


def serialize_point(point: HistoryPoint) -> dict[str, object]:
    values = point.recorded_at.isoformat(timespec="seconds"), *astuple(point)[1:]
    return dict(zip(_HEADINGS, values, strict=True))


def format_history_csv(points: Sequence[HistoryPoint]) -> str:
    def format_value(value: object) -> str:
        return f"{value:.15g}" if isinstance(value, float) else str(value or "")

    return format_csv(
        [_HEADINGS, *(map(format_value, serialize_point(point).values()) for point in points)]
    )


def _iter_tracked_cells(field_values: FieldValues) -> Iterator[tuple[str, str, Cell]]:
    """Yield the value, a table's numeric cells, or else the first cell of each item."""
    names = list(field_values.headings)
    numeric_indexes = [
        index for index, name in enumerate(names) if field_values.headings[name] in NUMERIC_TYPES
    ]
    indexes = (numeric_indexes or [0]) if field_values.has_items else [len(names) - 1]
    for row in filterfalse(is_advert, field_values.rows):
        label = get_row_label(field_values, row) if len(names) > 1 else ""
        yield from ((label, names[index], cell) for index in indexes if (cell := row[index]))
