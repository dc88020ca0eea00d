"""Editions: one user's daily newspaper, with all data that its renderers need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.models.alerts import Alert
from pws_desktop.models.articles import Article

MAX_STORIES = 500
DEFAULT_DELIVERY_TIME = time(6)


class EditionFormat(StrEnum):
    HTML = "html"
    EPUB = "epub"
    MAIL = "mail"
    TEXT = "text"
    XML = "xml"
    PDF = "pdf"

    @property
    def suffix(self) -> str:
        return {EditionFormat.MAIL: "eml", EditionFormat.TEXT: "txt"}.get(self, self.value)


class Story(Struct, frozen=True):
    """An article in an edition.

    `section` is its section path. `other_sources` has the name and URL of each duplicate report.
    """

    article_id: int = field(name="article_id")
    page_id: int = field(name="page_id")
    section: tuple[str, ...] = field(name="section")
    is_lead: bool = field(name="is_lead", default=False)
    other_sources: tuple[tuple[str, str], ...] = field(name="also", default=())


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    stories: tuple[Story, ...]
    sections: tuple[Section, ...] = ()


class TileSnapshot(Struct, frozen=True):
    """A tile at build time. `html` is rendered by the board template.

    The first row of each of `tables` holds the headings.
    """

    title: str = field(name="title")
    source: str = field(name="source")
    link: str = field(name="link")
    html: str = field(name="html")
    facts: tuple[tuple[str, str], ...] = field(name="facts", default=())
    tables: tuple[tuple[tuple[str, ...], ...], ...] = field(name="tables", default=())


class Edition(Struct, frozen=True):
    """One user's edition for one day.

    `stories` are in display order: leads, best first, then each section. `built_at` is in the
    user's time zone. `notes` are warnings, such as a broken feed.
    """

    user_name: str = field(name="reader")
    number: int = field(name="number")
    built_at: datetime = field(name="printed_at")
    stories: tuple[Story, ...] = field(name="stories", default=())
    alerts: tuple[Alert, ...] = field(name="alerts", default=())
    weather: TileSnapshot | None = field(name="weather", default=None)
    tiles: tuple[TileSnapshot, ...] = field(name="tiles", default=())
    notes: tuple[str, ...] = field(name="notes", default=())
    location_name: str = field(name="place", default="")
    # Globally unique, and stable across renderings.
    key: str = field(name="key", default="")
    id: int = field(name="id", default=0)

    @property
    def leads(self) -> tuple[Story, ...]:
        return tuple(story for story in self.stories if story.is_lead)

    @property
    def sections(self) -> tuple[Section, ...]:
        """The stories other than the leads, as a tree of sections."""
        return tuple(_build_sections([story for story in self.stories if not story.is_lead], 0))


def _build_sections(stories: list[Story], depth: int) -> Iterator[Section]:
    for title in dict.fromkeys(story.section[depth] for story in stories):
        section_stories = [story for story in stories if story.section[depth] == title]
        direct_stories = tuple(
            story for story in section_stories if len(story.section) == depth + 1
        )
        nested_stories = [story for story in section_stories if len(story.section) > depth + 1]
        yield Section(title, direct_stories, tuple(_build_sections(nested_stories, depth + 1)))


# The articles of one or more editions, by ID.
ArticlesById = Mapping[int, Article]


class EditionSettings(Struct, frozen=True):
    """A user's edition settings. Without `delivery_time`, editions are built on demand."""

    story_count: int = field(name="length", default=25)
    delivery_time: time | None = field(name="hour", default=None)
    send_by_mail: bool = field(name="by_mail", default=False)
    output_directory: str = field(name="folder", default="")
    output_format: EditionFormat = field(name="folder_format", default=EditionFormat.EPUB)
    watch_ids: tuple[int, ...] = field(name="watch_ids", default=())


class DeliveryState(Struct, frozen=True):
    """The state of the latest daily delivery of an edition."""

    day: date | None = field(name="day", default=None)
    edition_id: int = field(name="edition_id", default=0)
    completed_channels: tuple[str, ...] = field(name="done", default=())
    attempts: int = field(name="attempts", default=0)
    retry_at: datetime | None = field(name="retry_at", default=None)
    error_message: str = field(name="problem", default="")
