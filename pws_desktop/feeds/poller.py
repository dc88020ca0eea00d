"""Polls due feeds, once for all subscribers, and downloads their entries' pages."""

import threading
from collections.abc import Callable, Iterable, Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256

from pws_desktop.archive.pages import PageService
from pws_desktop.archive.save_service import create_save_task
from pws_desktop.archive.staleness import parse_cache_headers
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.feeds.entry_matching import index_by_digests
from pws_desktop.feeds.entry_writer import store_entries
from pws_desktop.feeds.poll_interval import (
    MAX_RECENT_ENTRY_AGE,
    compute_poll_delay,
    estimate_poll_interval,
)
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.feeds import Feed, ParsedFeed
from pws_desktop.models.http import Request, RequestPurpose, Response
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.models.page_versions import Resource
from pws_desktop.models.pages import CacheHeaders
from pws_desktop.models.settings import UNDO_RETENTION
from pws_desktop.network.http_client import HttpClient
from pws_desktop.storage.store import Store

# Runs the named site description, and returns its list of links as a feed.
SiteFeedReader = Callable[[str, Progress], ParsedFeed]

_ACCEPT_HEADER = "application/atom+xml,application/rss+xml,application/feed+json,*/*;q=0.8"
# Limits a download job, so that due feeds are polled between two such jobs.
_MAX_ARTICLES_PER_JOB = 300


@dataclass(frozen=True, slots=True)
class PollResult:
    """The result of polling a feed. `parsed_feed` is None if the feed is unchanged."""

    parsed_feed: ParsedFeed | None
    cache_headers: CacheHeaders = field(default_factory=CacheHeaders)
    digest: bytes = b""
    permanent_url: Url | None = None


class FeedPoller:
    """Schedules, fetches, parses and records feed polls."""

    def __init__(
        self,
        store: Store,
        http_client: HttpClient,
        page_service: PageService,
        queue: JobQueue,
        read_site: SiteFeedReader,
        parser_executor: Executor,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store = store
        self._http_client = http_client
        self._page_service = page_service
        self._queue = queue
        self._parser_executor = parser_executor
        self._user_id = user_id
        self._clock = clock
        self.read_site = read_site

    def schedule_polls(self) -> None:
        now = self._clock()
        with self._store.write():
            self._store.subscriptions.purge_removed(now - UNDO_RETENTION)
            self._store.feeds.purge_expired(now - UNDO_RETENTION)
            if not self._queue.is_open(JobKind.FEEDS) and (
                due_feeds := self._store.feeds.list_due(now)
            ):
                self.submit(due_feeds)
        self.schedule_articles()

    def schedule_articles(self) -> None:
        """Submit jobs that download the newest pending entries; old ones without assets."""
        if not self._store.feeds.list_pending_downloads(1) or self._queue.is_open(JobKind.FEEDS):
            return
        recent_cutoff = (self._clock() - MAX_RECENT_ENTRY_AGE).timestamp()
        with self._store.write():
            pending = self._store.feeds.list_pending_downloads(_MAX_ARTICLES_PER_JOB)
            self._store.feeds.clear_pending_downloads(
                entry_id for entry_id, _page_id, _date in pending
            )
            is_recent = {
                page_id: date >= recent_cutoff for _id, page_id, date in pending if page_id
            }
            pages = [page for page in self._store.pages.get_many(is_recent) if page.version is None]
            for include_assets in (False, True):
                if tasks := [
                    create_save_task(page) for page in pages if is_recent[page.id] == include_assets
                ]:
                    self._queue.submit(
                        JobKind.FEEDS,
                        "",
                        JobOptions(self._user_id, include_assets=include_assets),
                        tasks,
                    )

    def submit(self, feeds: Sequence[Feed]) -> int:
        tasks = (
            Task(TaskType.POLL, feed.id, feed.site or str(feed.url), concurrency_key=feed.url.host)
            for feed in feeds
        )
        return self._queue.submit(JobKind.FEEDS, "", JobOptions(self._user_id), tasks)

    def run_poll_step(self, step: JobStep, cancel_event: threading.Event) -> Iterable[Task]:
        if feed := self._store.feeds.get(step.task.target_id):
            self.poll_feed(feed, cancel_event)
        return ()

    def poll_feed(self, feed: Feed, cancel_event: threading.Event) -> None:
        """Poll `feed`. An error is recorded on the feed and raised."""
        try:
            if feed.site:
                result = PollResult(self.read_site(feed.site, Progress(cancel_event)))
            else:
                result = self.parse_response(self.fetch_feed(feed.url, feed, cancel_event), feed)
        except ItemError as error:
            self._record_failure(feed, error.info)
            raise
        self.record_result(feed, result)
        if result.parsed_feed and (parse_error := result.parsed_feed.error):
            raise ItemError(parse_error.code, parse_error.detail)

    def fetch_feed(
        self, url: Url, known_feed: Feed | None, cancel_event: threading.Event
    ) -> Response:
        headers = {"Accept": _ACCEPT_HEADER}
        if known_feed:
            validators = {
                "If-None-Match": known_feed.etag,
                "If-Modified-Since": known_feed.last_modified,
            }
            headers |= {name: value for name, value in validators.items() if value}
        return self._http_client.get(Request(url, RequestPurpose.FEED, headers), cancel_event)

    def parse_response(self, response: Response, known_feed: Feed | None) -> PollResult:
        if known_feed and known_feed.digest and response.status == 304:
            cache_headers = CacheHeaders(known_feed.etag, known_feed.last_modified)
            cache_headers = parse_cache_headers(response.headers, self._clock(), cache_headers)
            return PollResult(None, cache_headers, known_feed.digest, response.permanent_url)
        response.raise_for_status()
        cache_headers = parse_cache_headers(response.headers, self._clock(), CacheHeaders())
        result = PollResult(
            None, cache_headers, sha256(response.body).digest(), response.permanent_url
        )
        if known_feed and known_feed.digest == result.digest:
            return result
        from pws_desktop.formats.feeds.parser import parse_feed

        resource = Resource(response.url, response.content_type, response.body)
        parsed_feed = self._parser_executor(partial(parse_feed, resource))
        # A malformed feed stores no validators, so that the next request is unconditional.
        return (
            PollResult(parsed_feed)
            if parsed_feed.error
            else replace(result, parsed_feed=parsed_feed)
        )

    def record_result(self, feed: Feed, result: PollResult) -> None:
        now, parsed_feed, feeds = self._clock(), result.parsed_feed, self._store.feeds
        entries = index_by_digests(parsed_feed.entries) if parsed_feed else {}
        with self._store.write(Change.FEEDS):
            stored_feed = feeds.get(feed.id)
            if stored_feed is None:
                return
            feed, interval, error = (
                self._apply_redirect(stored_feed, result.permanent_url),
                stored_feed.interval,
                None,
            )
            if parsed_feed:
                new_count = store_entries(self._store, self._page_service, feed.id, entries, now)
                dates = [date for entry in entries.values() if (date := entry.item.published_at)]
                interval, error = estimate_poll_interval(dates, now), parsed_feed.error
                latest = min(max(dates, default=now), now)
                feeds.update(
                    feed.id,
                    title=parsed_feed.title or feed.title,
                    home_url=parsed_feed.home_url or feed.home_url,
                    entry_count=len(entries),
                    interval=interval,
                    last_entry_at=latest if new_count else feed.last_entry_at,
                )
            failure_count = feed.failure_count + 1 if error else 0
            feeds.update(
                feed.id,
                etag=result.cache_headers.etag,
                last_modified=result.cache_headers.last_modified,
                digest=result.digest,
                checked_at=now,
                due_at=now
                + compute_poll_delay(interval, failure_count, result.cache_headers.max_age),
                error=error,
                failure_count=failure_count,
            )

    def _apply_redirect(self, feed: Feed, url: Url | None) -> Feed:
        if url is None or url == feed.url:
            return feed
        target_feed = self._store.feeds.find_by_url(url)
        if target_feed is None or target_feed.id == feed.id:
            self._store.feeds.set_url(feed.id, url)
            return feed
        self._store.subscriptions.merge_feeds(
            feed.id, target_feed.id, self._store.feeds.get_first_current_entry_id(target_feed)
        )
        for domain_id in self._store.subscriptions.list_domain_ids(target_feed.id):
            self._store.pages.add_to_domain(
                domain_id,
                self._store.feeds.list_page_ids([target_feed.id])[: target_feed.entry_count],
            )
        return target_feed

    def _record_failure(self, feed: Feed, error: ErrorInfo) -> None:
        if error.is_offline_error:
            return
        now, failure_count = self._clock(), feed.failure_count + 1
        # No backoff for a private origin: it can be allowed at any time, and a retry sends no
        # request.
        delay = compute_poll_delay(
            feed.interval, 1 if error.code is ErrorCode.PRIVATE_ORIGIN else failure_count, None
        )
        with self._store.write(Change.FEEDS):
            self._store.feeds.update(
                feed.id,
                checked_at=now,
                due_at=now + delay,
                error=error,
                failure_count=failure_count,
            )
