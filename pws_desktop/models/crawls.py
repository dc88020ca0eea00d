"""Crawl plans, fetch records and reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url

DEFAULT_CRAWL_PAGES = 200
MAX_CRAWL_PAGES = 1_000_000


class CrawlStrategy(StrEnum):
    BEST = "best"
    BREADTH = "breadth"
    LINK_TEXT = "link-text"
    ANCESTORS = "ancestors"
    HITS = "hits"
    PAGERANK = "pagerank"


class CrawlPlan(Struct, frozen=True):
    """The parameters of a crawl.

    Empty `start_urls` means the domain's best pages; a `delay` of None means the space's setting.
    """

    start_urls: tuple[Url, ...] = field(name="starts", default=())
    domain_id: int | None = field(name="domain_id", default=None)
    max_pages: int = field(name="pages", default=DEFAULT_CRAWL_PAGES)
    time_limit: timedelta | None = field(name="time", default=None)
    strategy: CrawlStrategy = field(name="strategy", default=CrawlStrategy.BEST)
    same_site: bool = field(name="same_site", default=False)
    include_assets: bool = field(name="assets", default=True)
    delay: float | None = field(name="delay", default=None)
    interval: timedelta | None = field(name="every", default=None)
    starts_from_best_pages: bool = field(name="is_from_best", default=False)
    # Skip pages with a fresh version, and pages that an earlier crawl found off topic.
    new_pages_only: bool = field(name="seeks_news", default=False)

    def estimate_progress(self, report: CrawlReport) -> tuple[int, int]:
        """Return the fetched and expected page counts, extrapolated under a time limit."""
        total = self.max_pages
        if self.time_limit:
            pages_per_second = (
                report.fetched_count / report.elapsed_seconds if report.fetched_count else 1
            )
            total = min(total, round(pages_per_second * self.time_limit.total_seconds()))
        return report.fetched_count, report.fetched_count if report.stop_reason else max(
            total, report.fetched_count, 1
        )


class FrontierEntry(Struct, frozen=True):
    """A queued URL, linked from `source_url` with `anchor_text`.

    `priority_components` are the named parts of `priority`.
    """

    url: str = field(name="address")
    source_url: str = field(name="source", default="")
    anchor_text: str = field(name="anchor", default="")
    priority: float = field(name="promise", default=0.0)
    priority_components: Mapping[str, float] = field(name="reasons", default_factory=dict)


class CrawlRecord(Struct, frozen=True):
    """One fetch. `interest` is from 0 to 1, or None if the crawl has no topic."""

    frontier_entry: FrontierEntry = field(name="lead")
    title: str = field(name="title", default="")
    interest: float | None = field(name="interest", default=None)
    is_on_topic: bool = field(name="is_on_topic", default=False)
    page_id: int | None = field(name="page_id", default=None)
    error: ErrorInfo | None = field(name="fault", default=None)


class SkipReason(StrEnum):
    """The reason why a link was not followed."""

    ROBOTS = "robots"
    PRIVATE = "private"
    SAME_PAGE = "same_page"
    ENDLESS_PATH = "endless_path"
    CALENDAR = "calendar"
    SESSION_IDS = "session_ids"
    FAILING = "failing"


class StopReason(StrEnum):
    PAGE_LIMIT = "pages"
    TIME_LIMIT = "time"
    NO_LINKS = "no_links"
    QUOTA_EXCEEDED = "no_room"


class CrawlReport(Struct, frozen=True):
    """Crawl statistics. `skipped_links` maps each reason to a count and its first URL."""

    fetched_count: int = field(name="fetched", default=0)
    on_topic_count: int = field(name="on_topic", default=0)
    failed_count: int = field(name="failed", default=0)
    elapsed_seconds: float = field(name="seconds", default=0.0)
    skipped_links: Mapping[SkipReason, tuple[int, str]] = field(name="traps", default_factory=dict)
    stop_reason: StopReason | None = field(name="ending", default=None)

    @property
    def lines(self) -> list[str]:
        stop_messages = {
            None: "",
            StopReason.PAGE_LIMIT: _("Its budget of pages is spent."),
            StopReason.TIME_LIMIT: _("Its time is up."),
            StopReason.NO_LINKS: _("No link is left to follow."),
            StopReason.QUOTA_EXCEEDED: _("The disk budget is full."),
        }
        skip_messages = {
            SkipReason.ROBOTS: _("robots.txt forbids them"),
            SkipReason.PRIVATE: _("they lead to a private address that you have not named"),
            SkipReason.SAME_PAGE: _("a trap gives the same page under ever new addresses"),
            SkipReason.ENDLESS_PATH: _("their paths repeat without end"),
            SkipReason.CALENDAR: _("they lead into an endless calendar"),
            SkipReason.SESSION_IDS: _("they differ from known ones only by a session id"),
            SkipReason.FAILING: _("others like them kept failing"),
        }
        summary = _("Fetched {fetched}: {on_topic} on topic, {failed} failed.")
        skipped_template = _("Links passed over because {reason}: {count}, such as {address}")
        summary = summary.format(
            fetched=self.fetched_count, on_topic=self.on_topic_count, failed=self.failed_count
        )
        return [
            f"{summary} {stop_messages[self.stop_reason]}".strip(),
            *(
                skipped_template.format(reason=skip_messages[skip_reason], count=count, address=url)
                for skip_reason, (count, url) in self.skipped_links.items()
            ),
        ]


@dataclass(frozen=True, slots=True)
class Crawl:
    id: int
    user_id: int
    job_id: int
    name: str
    plan: CrawlPlan
    report: CrawlReport
    started_at: datetime
    next_run_at: datetime | None = None
