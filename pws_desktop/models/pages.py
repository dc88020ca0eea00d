"""Pages and page lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.core.url import Url
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN
from pws_desktop.models.completeness import COMPLETE, Completeness
from pws_desktop.models.page_versions import PageVersion, VersionSource


class PageState(StrEnum):
    FRESH = "fresh"
    STALE = "stale"
    INCOMPLETE = "incomplete"
    GONE = "gone"
    UNFETCHED = "unfetched"


class PageGrouping(StrEnum):
    DOMAIN = "domain"
    SITE = "site"


class PageOrder(StrEnum):
    INTEREST = "interest"
    RETENTION = "retention"
    ADDED = "added"
    PAGERANK = "pagerank"


@dataclass(frozen=True, slots=True)
class CacheHeaders:
    """The HTTP validators and expiry of a page's current version."""

    etag: str = ""
    last_modified: str = ""
    max_age: float | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class FetchHistory:
    """A page's fetch statistics. Each check covers the days since the previous one."""

    success_count: int = 0
    failure_count: int = 0
    change_count: int = 0
    changed_days: float = 0.0
    unchanged_days: float = 0.0


@dataclass(frozen=True, slots=True)
class NewPage:
    url: Url
    title: str = ""
    summary: str = ""
    added_at: datetime | None = None
    note: str = ""
    tags: tuple[str, ...] = ()
    has_custom_title: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    id: int
    url: Url
    title: str
    summary: str
    added_at: datetime
    note: str = ""
    tags: tuple[str, ...] = ()
    has_custom_title: bool = False
    pinned: bool = False
    imported: bool = False
    gone: bool = False
    error: ErrorInfo | None = None
    version: PageVersion | None = None
    version_count: int = 0
    checked_at: datetime | None = None
    attempted_at: datetime | None = None
    cache_headers: CacheHeaders = CacheHeaders()
    history: FetchHistory = FetchHistory()
    refresh_interval: timedelta | None = None
    domain_ids: tuple[int, ...] = ()
    duplicate_of: Url | None = None
    duplicate_count: int = 0
    is_never_duplicate: bool = False

    @property
    def is_fetchable(self) -> bool:
        """False for a capture, which may need a login, and for an article without a URL."""
        if self.version is None:
            return self.url.origin != PLACEHOLDER_ORIGIN
        return (
            self.version.source is not VersionSource.CAPTURED
            and self.version.url.origin != PLACEHOLDER_ORIGIN
        )

    @property
    def completeness(self) -> Completeness:
        """What the current version lacks."""
        return self.version.completeness if self.version else COMPLETE

    @property
    def display_title(self) -> str:
        """The title, or the URL if the page has none."""
        return self.title or str(self.url)


@dataclass(frozen=True, slots=True)
class PageListEntry:
    """A page with the data that a page list displays."""

    page: Page
    state: PageState
    domains: tuple[str, ...]
    rating: int | None = None


@dataclass(slots=True)
class RescuePlan:
    """The dead `pages` to look up in the Wayback Machine, and why each other one is not sent."""

    pages: list[Page] = field(default_factory=list)
    refusals: list[tuple[Page, ErrorInfo]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class RetentionFeatures:
    """The inputs of a page's retention score within one domain."""

    page_id: int
    # 1-based rank from each engine that returned the page
    positions: tuple[int, ...] = ()
    pinned: bool = False
    visit_count: int = 0
    rating: int | None = None
    kilobytes: float | None = None
    history: FetchHistory = FetchHistory()


@dataclass(frozen=True, slots=True)
class FreshnessEstimate:
    """The estimated up-to-date fraction and mean age in days of a set of versions."""

    fresh_fraction: float
    mean_age_days: float


# Page IDs, best first, each with its sort value.
RankedPages = dict[int, float | None]


@dataclass(frozen=True, slots=True)
class PagePriors:
    """A list's sorted page IDs, and prior interest scores from engines and pins."""

    page_ids: Sequence[int]
    scores: Mapping[int, float]


def sort_by_score(scores: dict[int, float]) -> RankedPages:
    """Sort `scores` in descending order. Ties keep their input order."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
