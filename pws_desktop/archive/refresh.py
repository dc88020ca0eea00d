"""Refreshes page versions: on request, at user-set intervals, and within a daily limit."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from statistics import fmean

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.freshness import estimate_age, estimate_freshness, estimate_refresh_gain
from pws_desktop.archive.page_ranking import PageRankingService
from pws_desktop.archive.retry_schedule import get_retry_time
from pws_desktop.archive.save_service import SavePageService
from pws_desktop.archive.staleness import (
    Staleness,
    get_configured_interval,
    get_domain_interval,
    get_staleness,
)
from pws_desktop.core.clock import Clock, compute_days_between
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.domains import Domain
from pws_desktop.models.jobs import JobKind
from pws_desktop.models.pages import FreshnessEstimate, Page
from pws_desktop.storage.store import Store

# The allowance is one fetch per page per week, spent in hourly increments.
_DAYS_PER_FETCH = 7
_MIN_REFRESH_INTERVAL = timedelta(hours=1)
# A page that failed last time will probably fail again.
_FAILED_PAGE_WEIGHT = 0.2
# The mean of a sample of this size is within about three percentage points of the true mean.
_SAMPLE_SIZE = 300
_MAX_RETRIES_PER_JOB = 50
_SPENT_UNTIL_KEY = "refresh_budget_spent_until"


class RefreshService:
    """Selects outdated pages and submits refresh jobs."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        page_ranking: PageRankingService,
        save_service: SavePageService,
        queue: JobQueue,
        clock: Clock,
    ) -> None:
        self._store = store
        self._domains = domains
        self._page_ranking = page_ranking
        self._save_service = save_service
        self._queue = queue
        self._clock = clock

    def list_due(self, domain_id: int | None, *, include_fresh: bool = False) -> list[int]:
        """Return stale, incomplete or failed page IDs, or all if `include_fresh`."""
        pages = self._iter_fetchable(
            self._store.pages.list_refreshable(self._domains.get_scope(domain_id))
        )
        domains, now = self._domains.get_all(), self._clock()
        return [
            page.id
            for page in pages
            if include_fresh
            or page.error
            or not page.completeness.is_complete
            or get_staleness(page, get_configured_interval(page, domains), now).is_stale
        ]

    def list_unfetched(self, domain_id: int | None) -> list[int]:
        return self._store.pages.list_unfetched(self._domains.get_scope(domain_id))

    def refresh_pages(self, page_ids: Iterable[int]) -> int:
        pages = list(self._iter_fetchable(page_ids))
        return self._save_service.submit_downloads(
            JobKind.REFRESH, pages[0].display_title if len(pages) == 1 else "", pages
        )

    def estimate_domain_freshness(self, domain_id: int | None) -> FreshnessEstimate | None:
        """Estimate freshness from the fetch histories of a sample of pages, without fetching."""
        page_ids, now = (
            self._store.pages.list_refreshable(self._domains.get_scope(domain_id)),
            self._clock(),
        )
        samples = [
            (page, compute_days_between(page.checked_at, now))
            for page in self._store.pages.get_many(page_ids[:: len(page_ids) // _SAMPLE_SIZE + 1])
            if page.version and page.checked_at and not page.gone
        ]
        if not samples:
            return None
        return FreshnessEstimate(
            fmean(
                estimate_freshness(page.history, days) if page.completeness.is_complete else 0
                for page, days in samples
            ),
            fmean(estimate_age(page.history, days) for page, days in samples),
        )

    def schedule_refreshes(self) -> None:
        """Submit a job for the due pages. Missed intervals are made up only once."""
        if self._queue.is_open(JobKind.REFRESH):
            return
        now = self._clock()
        domains = {domain.id: domain for _user_id, domain in self._store.list_all_domains()}
        if pages := self._list_past_interval(domains, now) + self._select_highest_gain(
            domains, now
        ):
            self._save_service.submit_downloads(JobKind.REFRESH, "", pages)

    def schedule_retries(self) -> None:
        """Submit a job for the incomplete versions whose retry is due."""
        versions, now = self._store.page_versions, self._clock()
        if not versions.list_retry_page_ids(now, 1) or self._queue.is_open(JobKind.REFRESH):
            return
        with self._store.write():
            page_ids = versions.list_retry_page_ids(now, _MAX_RETRIES_PER_JOB)
            pages = self._store.pages.get_many(page_ids)
            # Postponed beforehand, so that the backoff holds however the retry ends.
            for version in filter(None, (page.version for page in pages)):
                retry_count = version.retry_count + 1
                retry_at = get_retry_time(version.completeness, retry_count, now)
                versions.set_completeness(version.id, version.completeness, retry_count, retry_at)
            if pages:
                self._save_service.submit_retries(pages)

    def _iter_fetchable(self, page_ids: Iterable[int]) -> Iterator[Page]:
        return (page for page in self._store.pages.iter_pages(page_ids) if page.is_fetchable)

    def _list_past_interval(self, domains: Mapping[int, Domain], now: datetime) -> list[Page]:
        timed_domain_ids = [
            domain_id for domain_id in domains if get_domain_interval([domain_id], domains)
        ]
        return [
            page
            for page in self._iter_fetchable(
                self._store.pages.list_with_refresh_interval(timed_domain_ids)
            )
            if (interval := get_configured_interval(page, domains))
            and _get_time_since_attempt(page, now) >= interval
        ]

    def _select_highest_gain(self, domains: Mapping[int, Domain], now: datetime) -> list[Page]:
        page_ids = self._store.pages.list_refreshable(None)
        count = self._consume_allowance(len(page_ids), now)
        if not count:
            return []
        access_probabilities = self._page_ranking.compute_access_probabilities()

        def compute_page_gain(page: Page) -> float:
            interest = access_probabilities.get(page.id, 0)
            weight = _FAILED_PAGE_WEIGHT if page.error else 1
            return estimate_refresh_gain(
                page.history,
                _get_time_since_attempt(page, now) / timedelta(days=1),
                interest * weight,
            )

        candidates = (
            page
            for page in self._iter_fetchable(page_ids)
            if get_configured_interval(page, domains) is None
            and _get_time_since_attempt(page, now) >= _MIN_REFRESH_INTERVAL
            and get_staleness(page, None, now) is not Staleness.UNDER_MIN_AGE
        )
        return heapq.nlargest(count, candidates, key=compute_page_gain)

    def _consume_allowance(self, page_count: int, now: datetime) -> int:
        """Consume and return the accrued whole fetches, capped at one day's rate or 1."""
        fetches_per_day = min(
            page_count / _DAYS_PER_FETCH, self._store.settings.get().max_daily_refreshes
        )
        spent_until = self._store.settings.get_value(_SPENT_UNTIL_KEY)
        days = (
            -1
            if spent_until is None
            else (now.timestamp() - spent_until) / timedelta(days=1).total_seconds()
        )
        count = (
            int(min(days * fetches_per_day, max(fetches_per_day, 1)))
            if timedelta(days=days) >= _MIN_REFRESH_INTERVAL
            else 0
        )
        if count or days < 0:
            remainder = timedelta(days=days * fetches_per_day % 1 / fetches_per_day if count else 0)
            with self._store.write():
                self._store.settings.set_values(**{_SPENT_UNTIL_KEY: (now - remainder).timestamp()})
        return count


def _get_time_since_attempt(page: Page, now: datetime) -> timedelta:
    # An attempt in the future means that the clock was set back, and must not delay the next.
    return abs(now - (page.attempted_at or page.added_at))
