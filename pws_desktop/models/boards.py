"""Boards and their tiles. Each tile displays one watch."""

from enum import StrEnum

import msgspec
from msgspec import Struct

from pws_desktop.models.rules import Condition, FieldReference

GRID_COLUMNS = 12
# ID of the virtual board that displays every watch and has no database row.
ALL_WATCHES_BOARD_ID = 0


class GridArea(Struct, frozen=True):
    """A rectangle in a board's grid, which has `GRID_COLUMNS` columns and unlimited rows."""

    left: int = msgspec.field(name="left", default=0)
    top: int = msgspec.field(name="top", default=0)
    width: int = msgspec.field(name="width", default=4)
    height: int = msgspec.field(name="height", default=4)

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def has_overlap(self, other: GridArea) -> bool:
        overlaps_horizontally = (
            self.left < other.left + other.width and other.left < self.left + self.width
        )
        return overlaps_horizontally and self.top < other.bottom and other.top < self.bottom


class Join(Struct, frozen=True):
    """Joins each row to the row of another watch whose `other` column equals `column`."""

    column: str = msgspec.field(name="column")
    other: FieldReference = msgspec.field(name="other")


class TableOptions(Struct, frozen=True):
    """A tile's joins, filters and sort order for one list or table.

    Columns, including joined ones, are identified by their headings.
    """

    field: str = msgspec.field(name="field")
    joins: tuple[Join, ...] = msgspec.field(name="matches", default=())
    filters: tuple[Condition, ...] = msgspec.field(name="filters", default=())
    sort_column: str = msgspec.field(name="sort", default="")
    is_descending: bool = msgspec.field(name="descends", default=False)
    hidden_columns: tuple[str, ...] = msgspec.field(name="hidden", default=())


class DisplayMode(StrEnum):
    AUTOMATIC = "automatic"
    LIST = "list"
    TABLE = "table"


class Tile(Struct, frozen=True):
    """Displays one field of a watch, or all its fields if `field` is empty."""

    watch_id: int = msgspec.field(name="watch_id")
    area: GridArea = msgspec.field(name="area", default=GridArea())
    field: str = msgspec.field(name="field", default="")
    display_mode: DisplayMode = msgspec.field(name="look", default=DisplayMode.AUTOMATIC)
    table_options: tuple[TableOptions, ...] = msgspec.field(name="cuts", default=())
    id: int = msgspec.field(name="id", default=0)

    @property
    def watch_ids(self) -> set[int]:
        """The IDs of the tile's watch and of the watches joined to it."""
        joined_ids = (
            join.other.watch_id for options in self.table_options for join in options.joins
        )
        return {self.watch_id, *filter(None, joined_ids)}

    def get_table_options(self, field: str) -> TableOptions:
        return next(
            (options for options in self.table_options if options.field == field),
            TableOptions(field),
        )


class Board(Struct, frozen=True):
    name: str = msgspec.field(name="name")
    tiles: tuple[Tile, ...] = msgspec.field(name="tiles", default=())
    id: int = msgspec.field(name="id", default=0)
