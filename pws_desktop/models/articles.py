"""The article model, from which every edition format is rendered."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

DEFAULT_WEIGHT = 50
# Minimum weight that puts a candidate story on the front page of every edition.
FRONT_PAGE_WEIGHT = 80
# Origin of imported articles without a URL. No host under .invalid exists (RFC 2606).
PLACEHOLDER_ORIGIN = "https://articles.invalid"


class Location(Struct, frozen=True):
    town: str = field(name="town", default="")
    region: str = field(name="region", default="")
    country: str = field(name="country", default="")


class BlockKind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    QUOTE = "quote"
    ITEM = "item"
    CODE = "code"
    TABLE = "table"
    FIGURE = "figure"


class ArticleImage(Struct, frozen=True):
    """A JPEG or PNG image that the application has scaled and encoded, or a sanitized SVG."""

    data: bytes = field(name="data")
    mime_type: str = field(name="mime")
    width: int = field(name="width")
    height: int = field(name="height")
    caption: str = field(name="caption", default="")


class TextBlock(Struct, frozen=True):
    """A unit of an article's body. `text` is a figure's caption, and a table's rows as lines."""

    text: str = field(name="text")
    kind: BlockKind = field(name="kind", default=BlockKind.PARAGRAPH)
    # A table's cells. All rows have the same length: spans are expanded, and empty cells kept.
    rows: tuple[tuple[str, ...], ...] = field(name="rows", default=())
    has_header_row: bool = field(name="has_header_row", default=False)
    # A figure's absolute URL, or a data:image/svg+xml URL for an inline SVG element.
    image_url: str = field(name="image_url", default="")
    # Replaces `image_url` once the figure is loaded.
    image: ArticleImage | None = field(name="image", default=None)


class Article(Struct, frozen=True):
    """A plain-text article. `lead` follows the title; `summary` can replace `body`."""

    url: str = field(name="url")
    title: str = field(name="title")
    kicker: str = field(name="kicker", default="")
    lead: str = field(name="lead", default="")
    summary: str = field(name="summary", default="")
    body: tuple[TextBlock, ...] = field(name="body", default=())
    image: ArticleImage | None = field(name="picture", default=None)
    author: str = field(name="author", default="")
    date: datetime | None = field(name="date", default=None)
    keywords: tuple[str, ...] = field(name="keywords", default=())
    locations: tuple[Location, ...] = field(name="places", default=())
    weight: int = field(name="weight", default=DEFAULT_WEIGHT)
    publisher: str = field(name="publisher", default="")
    language: str = field(name="language", default="")
