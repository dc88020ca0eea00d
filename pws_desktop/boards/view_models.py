"""View models of a tile: primary value, other values, lists, tables and regions."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from pws_desktop.boards.charts import Chart
from pws_desktop.boards.joins import apply_table_options
from pws_desktop.models.boards import DisplayMode, TableOptions, Tile
from pws_desktop.models.fields import Cell, FieldShape, Row, ValueType
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.watches import FieldValues, Watch, WatchStatus
from pws_desktop.text.time_formatting import format_short_date
from pws_desktop.watches.rules.conditions import NUMERIC_TYPES

# Limits rendering time only. Filters and sorting apply to all rows.
MAX_DISPLAYED_ROWS = 200
_MAX_PRIMARY_VALUE_LENGTH = 24
_LONG_TEXT_LENGTH = 30
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


class WatchHealth(StrEnum):
    WAITING = "waiting"
    GOOD = "good"
    STALE = "stale"
    PAUSED = "paused"


@dataclass(frozen=True, slots=True)
class ValueViewModel:
    name: str
    cell: Cell | None
    type: ValueType


@dataclass(frozen=True, slots=True)
class TableViewModel:
    """`title_index` is the column that heads each list item, or None for a table."""

    field_values: FieldValues
    options: TableOptions
    title_index: int | None
    omitted_count: int


@dataclass(frozen=True, slots=True)
class TileViewModel:
    """The content that a tile displays."""

    tile: Tile
    watch: Watch
    status: WatchStatus
    health: WatchHealth
    primary_value: ValueViewModel | None
    secondary_values: tuple[ValueViewModel, ...]
    tables: tuple[TableViewModel, ...]
    regions: tuple[ValueViewModel, ...]
    chart: Chart | None = None

    @property
    def is_bookmark(self) -> bool:
        return bool(self.status.url) and not self.status.field_states


def get_watch_health(
    watch: Watch, status: WatchStatus, interval: timedelta, now: datetime
) -> WatchHealth:
    if watch.is_paused:
        return WatchHealth.PAUSED
    if status.checked_at is None:
        return WatchHealth.WAITING
    is_overdue = now - status.checked_at > 2 * interval
    return WatchHealth.STALE if status.error_message or is_overdue else WatchHealth.GOOD


def build_tile_fields(
    tile: Tile,
    status: WatchStatus,
    resolve_field: Callable[[FieldReference], FieldValues | None],
    today: date,
) -> list[FieldValues]:
    """Return the fields of `tile`, joined, filtered and sorted."""
    fields = [
        field_values
        for field_values in status.field_values
        if tile.field in ("", field_values.name)
    ]
    return [
        apply_table_options(
            field_values, tile.get_table_options(field_values.name), resolve_field, today
        )
        if _has_rows(field_values)
        else field_values
        for field_values in _merge_multi_input_fields(fields)
    ]


def build_tile_view_model(
    tile: Tile,
    watch: Watch,
    status: WatchStatus,
    health: WatchHealth,
    fields: Sequence[FieldValues],
) -> TileViewModel:
    scalar_fields = [item for item in fields if not _has_rows(item)]
    values = [
        _build_value_view_model(item) for item in scalar_fields if item.shape is not FieldShape.CLIP
    ]
    short_values = [
        item
        for item in values
        if item.cell and 0 < len(item.cell.text) <= _MAX_PRIMARY_VALUE_LENGTH
    ]
    primary_value = next(
        (item for item in short_values if item.type in NUMERIC_TYPES or len(values) == 1), None
    )
    return TileViewModel(
        tile,
        watch,
        status,
        health,
        primary_value,
        tuple(item for item in values if item is not primary_value),
        tuple(_build_table_view_model(item, tile) for item in fields if _has_rows(item)),
        tuple(
            _build_value_view_model(item) for item in scalar_fields if item.shape is FieldShape.CLIP
        ),
    )


def _has_rows(field_values: FieldValues) -> bool:
    return field_values.has_items or len(field_values.headings) > 1


def _merge_multi_input_fields(fields: Sequence[FieldValues]) -> list[FieldValues]:
    """Merge the values scraped for several inputs into one table, with a row per input."""
    multi_input_fields = [
        field_values
        for field_values in fields
        if not field_values.has_items and len(field_values.headings) > 1
    ]
    if not multi_input_fields:
        return list(fields)
    first, *others = multi_input_fields
    values = [{row[:-1]: row[-1] for row in field_values.rows} for field_values in others]
    headings = {
        name: value_type
        for field_values in multi_input_fields
        for name, value_type in field_values.headings.items()
    }
    rows: tuple[Row, ...] = tuple(
        (*row, *(values_by_input.get(row[:-1]) for values_by_input in values)) for row in first.rows
    )
    table = replace(first, shape=FieldShape.TABLE, headings=headings, rows=rows)
    return [
        table if field_values is first else field_values
        for field_values in fields
        if field_values not in others
    ]


def _localize_date(cell: Cell | None) -> Cell | None:
    """Reformat an ISO date in `cell` for display."""
    if cell and _ISO_DATE.fullmatch(cell.text):
        with suppress(ValueError):
            return replace(cell, text=format_short_date(date.fromisoformat(cell.text)))
    return cell


def _build_value_view_model(field_values: FieldValues) -> ValueViewModel:
    return ValueViewModel(
        field_values.name,
        field_values.rows[0][0] if field_values.rows else None,
        *field_values.headings.values(),
    )


def _build_table_view_model(field_values: FieldValues, tile: Tile) -> TableViewModel:
    """In automatic mode, display rows that are mostly one long text as a list."""
    rows, value_types = field_values.rows[:MAX_DISPLAYED_ROWS], list(field_values.headings.values())
    lengths = [
        sum(len(cell.text) for row in rows if (cell := row[index]))
        for index in range(len(value_types))
    ]
    is_linked = [
        any(cell.link for row in rows if (cell := row[index])) for index in range(len(value_types))
    ]
    title_index = max(
        range(len(value_types)), key=lambda index: lengths[index] * (1 + 2 * is_linked[index])
    )
    is_long = lengths[title_index] > _LONG_TEXT_LENGTH * len(rows)
    is_prose = (
        len(value_types) == 1
        or is_long
        or (is_linked[title_index] and not set(value_types) & set(NUMERIC_TYPES))
    )
    is_list = tile.display_mode is DisplayMode.LIST or (
        tile.display_mode is DisplayMode.AUTOMATIC and is_prose
    )
    return TableViewModel(
        replace(field_values, rows=tuple(tuple(map(_localize_date, row)) for row in rows)),
        tile.get_table_options(field_values.name),
        title_index if is_list else None,
        len(field_values.rows) - len(rows),
    )
