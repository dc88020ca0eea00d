"""Stored versions of pages."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from pws_desktop.core.url import Url
from pws_desktop.models.completeness import COMPLETE, Completeness

WAYBACK_ORIGIN = "https://web.archive.org"
WAYBACK_TIMESTAMP_FORMAT = "%Y%m%d%H%M%S"


class VersionSource(StrEnum):
    """How a version was obtained, which determines how it can be refreshed."""

    FETCHED = "fetched"
    # by a headless browser without a login, because the page requires scripts
    RENDERED = "rendered"
    CAPTURED = "captured"  # from the embedded browser, as displayed to the user
    IMPORTED = "imported"
    SYNDICATED = "syndicated"  # the text that a feed or an engine supplied for the page
    WAYBACK = "wayback"  # from the Wayback Machine; `saved_at` is the time of its capture


class DocumentType(StrEnum):
    HTML = "html"
    PDF = "pdf"
    TEXT = "text"


@dataclass(frozen=True, slots=True)
class Resource:
    """The body of a page or asset. `url` is the final URL after redirects."""

    url: Url
    content_type: str
    body: bytes = field(repr=False)

    @property
    def mime_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()


@dataclass(frozen=True, slots=True)
class PageSnapshot:
    """A page and its downloaded assets, keyed by the URL that references each asset."""

    page: Resource
    source: VersionSource
    assets: dict[str, Resource] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PageVersion:
    """One stored version of a page."""

    id: int
    page_id: int
    url: Url
    title: str
    document_type: DocumentType
    source: VersionSource
    saved_at: datetime
    has_assets: bool
    completeness: Completeness = COMPLETE
    # Background retries since the version last gained a missing part.
    retry_count: int = 0

    @property
    def wayback_url(self) -> str | None:
        """The public URL of the Wayback Machine capture that this version is, if it is one."""
        if self.source is not VersionSource.WAYBACK:
            return None
        timestamp = self.saved_at.astimezone(UTC).strftime(WAYBACK_TIMESTAMP_FORMAT)
        return f"{WAYBACK_ORIGIN}/web/{timestamp}/{self.url.href}"


class ViewMode(StrEnum):
    """A way to display a page version."""

    PAGE = "page"
    READING = "reading"
    CHANGES = "changes"
