"""Field definitions of site descriptions, and their extraction results."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from msgspec import Struct, field

from pws_desktop.core.url import Url

# The stored features that locate an element. Plain JSON, read only by the locator code.
Locator = Mapping[str, Any]


class FieldState(StrEnum):
    FOUND = "found"
    HEALED = "healed"  # found by fallback features after a page redesign
    EMPTY = "empty"  # the element exists but has no content
    LOST = "lost"
    FAILED = "failed"  # the page could not be fetched


class ValueType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    PRICE = "price"
    DATE = "date"
    LINK = "link"
    IMAGE = "picture"


class Cell(Struct, frozen=True):
    """One extracted value, as displayed on the page."""

    text: str = field(name="text")
    link: Url | None = field(name="link", default=None)
    image_url: Url | None = field(name="picture", default=None)
    # Whether the cell belongs to an advertisement among the items of a list.
    is_ad: bool = field(name="is_advert", default=False)
    # For a region with advertisements or rows: its text without advertisements, one row per line.
    text_without_ads: str | None = field(name="editorial", default=None)
    # Set for a cell joined from another page, which may use another number format.
    number: float | None = field(name="number", default=None)


class FieldShape(StrEnum):
    VALUE = "value"
    LIST = "list"
    TABLE = "table"
    CLIP = "clip"  # a page region with its styling


class Column(Struct, frozen=True):
    name: str = field(name="name")
    locator: Locator = field(name="locator")
    type: ValueType = field(name="type", default=ValueType.TEXT)


class Field(Struct, frozen=True):
    """A value to extract. With `detail_of`, it is read from each link of that list."""

    name: str = field(name="name")
    shape: FieldShape = field(name="shape")
    locator: Locator = field(name="locator")
    type: ValueType = field(name="type", default=ValueType.TEXT)
    columns: tuple[Column, ...] = field(name="columns", default=())
    detail_of: str = field(name="detail_of", default="")

    @property
    def has_items(self) -> bool:
        return self.shape in (FieldShape.LIST, FieldShape.TABLE)


Row = tuple[Cell | None, ...]


@dataclass(frozen=True, slots=True)
class FieldResult:
    """A field's rows of cells under `headings`. A single value is one row of one cell."""

    field: Field
    state: FieldState
    headings: Mapping[str, ValueType]
    rows: tuple[Row, ...] = ()
    html: str = ""
    # The column or detail field that caused the LOST state.
    lost_part: str = ""

    @property
    def is_healthy(self) -> bool:
        return self.state not in (FieldState.LOST, FieldState.FAILED)
