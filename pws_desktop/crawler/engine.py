"""One crawl run: pop the best frontier entry, fetch it, score its links and store it."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from copy import replace
from dataclasses import dataclass
from functools import partial
from typing import cast

import msgspec

from pws_desktop.archive.analysis import analyze_page_with
from pws_desktop.archive.downloader import PageDownloader, PageRequest
from pws_desktop.archive.writer import PageDownload, PageWriter
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError, OperationCancelled
from pws_desktop.core.executor import Executor
from pws_desktop.core.url import Url
from pws_desktop.crawler.batch_writer import MAX_PENDING_WRITES, CrawlBatchWriter, PendingWrite
from pws_desktop.crawler.crawl_context import CrawlContext
from pws_desktop.crawler.fetch_pool import FetchPool
from pws_desktop.crawler.frontier import Frontier, PageRelevance
from pws_desktop.crawler.page_result import PageCheckpoint, build_checkpoint
from pws_desktop.crawler.sitemaps import fetch_sitemap_urls
from pws_desktop.crawler.traps import TrapDetector
from pws_desktop.models.crawls import (
    Crawl,
    CrawlRecord,
    CrawlStrategy,
    FrontierEntry,
    SkipReason,
    StopReason,
)
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.network.http_client import HttpClient
from pws_desktop.network.ip_addresses import is_loopback
from pws_desktop.storage.store import Store
from pws_desktop.text.model_files import find_installed_model

# Maximum concurrent requests. Most of them are waiting for their host's delay.
_MAX_CONCURRENCY = 64
# A focused crawl learns from each page, so limit its concurrency relative to its page budget.
_MIN_FOCUSED_CONCURRENCY, _LOOKAHEAD_RATIO = 8, 0.1
_HOST_CONCURRENCY, _FOCUSED_HOST_CONCURRENCY = 8, 2
_ASSET_THREAD_COUNT = 4
_POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class CrawlDependencies:
    """The services that a crawl uses."""

    store: Store
    http_client: HttpClient
    downloader: PageDownloader
    page_writer: PageWriter
    get_policy: Callable[[], NetworkPolicy]
    parser_executor: Executor
    model_executor: Executor
    # Submits a job that fetches the given page ids again.
    refresh_pages: Callable[[Iterable[int]], object]


# A page with the request that fetched it, or only the checkpoint of a fresh stored version.
_FetchResult = tuple[PageRequest, PageDownload] | PageCheckpoint


class CrawlEngine:
    """Runs one crawl until its page limit, time limit or frontier is exhausted."""

    def __init__(
        self,
        dependencies: CrawlDependencies,
        crawl: Crawl,
        context: CrawlContext,
        cancel_event: threading.Event,
    ) -> None:
        self._dependencies, self._crawl, self._context, self._cancel_event = (
            dependencies,
            crawl,
            context,
            cancel_event,
        )
        self._plan = plan = crawl.plan
        self._seed_urls, topic = (
            {url.without_fragment: url for url in plan.start_urls},
            context.get_topic(),
        )
        # Without a topic, links cannot be prioritized, so crawl breadth-first.
        strategy = (
            plan.strategy
            if topic or plan.strategy is not CrawlStrategy.BEST
            else CrawlStrategy.BREADTH
        )
        model = find_installed_model() if topic else None
        self._is_focused = strategy is not CrawlStrategy.BREADTH
        self._build_checkpoint = partial(
            build_checkpoint, strategy=strategy, model_path=model, has_topic=topic is not None
        )
        origins = {url.origin for url in self._seed_urls.values()} if plan.same_site else None
        self._traps = TrapDetector(dependencies.get_policy().allowed_origins, origins)
        self._frontier = Frontier(
            strategy, topic, self._traps.filter_link, model, dependencies.model_executor
        )
        self._batch_writer = CrawlBatchWriter(dependencies.store, dependencies.page_writer, crawl)
        self._final_url_hashes: set[int] = set()
        self._has_topic = topic is not None
        self._unrendered_urls: list[Url] = []
        self._remaining_pages = plan.max_pages - crawl.report.fetched_count
        # Aborts the requests in flight when the crawl ends for any reason.
        self._abort_event = threading.Event()
        self._write_executor = ThreadPoolExecutor(1)
        self._render_executor = ThreadPoolExecutor(1)
        self._pending_write: Future[None] | None = None
        self._started_at = time.monotonic() - crawl.report.elapsed_seconds

    def run(self) -> None:
        self._restore_state()
        # The write thread holds one connection; otherwise it would fill the page cache of every
        # pooled one.
        connection = ExitStack()
        self._write_executor.submit(
            connection.enter_context, self._dependencies.store.hold_connection()
        )
        with (
            self._write_executor,
            self._render_executor,
            ThreadPoolExecutor(_MAX_CONCURRENCY) as pool,
            ThreadPoolExecutor(_ASSET_THREAD_COUNT) as asset_pool,
        ):
            fetch_pool = FetchPool(
                pool,
                self._fetch_entry,
                self._get_host_concurrency,
                allow_lookahead=not self._is_focused,
            )
            try:
                stop_reason = self._run_loop(fetch_pool, asset_pool)
            except OperationCancelled, ItemError:
                with suppress(OperationCancelled, ItemError):
                    self._flush_batch()
                raise
            finally:
                self._abort_event.set()
                self._render_executor.shutdown(cancel_futures=True)
                self._write_executor.submit(connection.close)
        with self._dependencies.store.write():
            self._flush_batch(stop_reason)
            if page_ids := self._dependencies.store.pages.get_ids_by_key(
                self._unrendered_urls
            ).values():
                self._dependencies.refresh_pages(page_ids)

    def _restore_state(self) -> None:
        """Add the seed URLs, then replay the checkpoints stored before a restart."""
        for href in self._seed_urls:
            self._frontier.add(FrontierEntry(href))
        for record, checkpoint in self._dependencies.store.crawls.iter_checkpoints(self._crawl.id):
            if self._cancel_event.is_set():
                raise OperationCancelled
            if checkpoint:
                self._apply_checkpoint(
                    record.frontier_entry, msgspec.msgpack.decode(checkpoint, type=PageCheckpoint)
                )
            elif record.error:
                self._record_failure(record.frontier_entry, record.error)
        self._traps.detected = dict(self._crawl.report.skipped_links)

    def _run_loop(
        self, fetch_pool: FetchPool[_FetchResult], asset_pool: ThreadPoolExecutor
    ) -> StopReason:
        lookahead = max(_MIN_FOCUSED_CONCURRENCY, round(self._plan.max_pages * _LOOKAHEAD_RATIO))
        max_concurrency = (
            min(lookahead, _MAX_CONCURRENCY)
            if self._is_focused and self._plan.domain_id
            else _MAX_CONCURRENCY
        )
        should_read_sitemap = self._plan.same_site and self._plan.domain_id is None
        while not (stop_reason := self._get_stop_reason()):
            if self._cancel_event.is_set():
                raise OperationCancelled
            if (examples := self._context.poll_examples()) is not None:
                self._frontier.set_examples(examples)
            # Read this before dispatching, since the write thread can free capacity at any time.
            has_capacity = len(self._batch_writer) < MAX_PENDING_WRITES
            self._dispatch_requests(fetch_pool, max_concurrency)
            if not fetch_pool and has_capacity:
                if not (should_read_sitemap and self._remaining_pages):
                    break
                # Read sitemaps last, so that a small page budget goes to the pages nearest the
                # seeds.
                should_read_sitemap = False
                self._add_sitemap_urls()
                continue
            for frontier_entry, future in fetch_pool.iter_completed(_POLL_SECONDS):
                result = None if future.exception() else future.result()
                if isinstance(result, tuple) and self._should_render(frontier_entry, *result):
                    rendering = self._render_executor.submit(self._finish_page, *result)
                    fetch_pool.add_deferred(frontier_entry, rendering)
                else:
                    self._handle_result(frontier_entry, future, asset_pool)
            if self._pending_write and self._pending_write.done():
                self._wait_for_write()
            if not self._pending_write and self._batch_writer.is_due:
                # Write on a separate thread, so that the fetch workers stay busy.
                self._pending_write = self._write_executor.submit(self._create_write_task(None))
                self._pending_write.add_done_callback(lambda _future: fetch_pool.wake_consumer())
        self._wait_for_write()
        while self._batch_writer:
            if self._cancel_event.is_set():
                raise OperationCancelled
            if self._batch_writer.is_ready:
                self._flush_batch()
            else:
                self._cancel_event.wait(_POLL_SECONDS)
        return stop_reason or (
            StopReason.NO_LINKS if self._remaining_pages else StopReason.PAGE_LIMIT
        )

    def _get_stop_reason(self) -> StopReason | None:
        if (
            self._plan.time_limit
            and time.monotonic() - self._started_at > self._plan.time_limit.total_seconds()
        ):
            return StopReason.TIME_LIMIT
        return StopReason.QUOTA_EXCEEDED if self._batch_writer.is_quota_exceeded else None

    def _dispatch_requests(self, fetch_pool: FetchPool[_FetchResult], max_concurrency: int) -> None:
        while (
            self._remaining_pages
            and len(fetch_pool) < max_concurrency
            and len(self._batch_writer) < MAX_PENDING_WRITES
        ):
            if (frontier_entry := self._frontier.pop(fetch_pool.is_host_available)) is None:
                return
            url = Url(frontier_entry.url, frontier_entry.url)
            if not frontier_entry.source_url or (
                self._traps.is_allowed(url) and not self._context.is_excluded(url)
            ):
                self._remaining_pages -= 1
                fetch_pool.submit(frontier_entry, url.host)

    def _get_host_concurrency(self, host: str) -> int:
        policy, delay = self._dependencies.get_policy(), self._plan.delay
        if delay is None:
            delay = policy.loopback_delay if is_loopback(host) else policy.delay
        return 1 if delay else _FOCUSED_HOST_CONCURRENCY if self._is_focused else _HOST_CONCURRENCY

    def _add_sitemap_urls(self) -> None:
        plan = self._plan
        for seed_url in {url.origin: url for url in self._seed_urls.values()}.values():
            for url in fetch_sitemap_urls(
                self._dependencies.http_client,
                seed_url,
                plan.max_pages,
                plan.delay,
                self._cancel_event,
            ):
                if href := self._traps.filter_link(url.without_fragment):
                    self._frontier.add(FrontierEntry(href, seed_url.without_fragment))

    def _fetch_entry(self, frontier_entry: FrontierEntry) -> _FetchResult:
        """Fetch on a pool thread, or use a fresh stored version if there is one."""
        url, plan = Url(frontier_entry.url, frontier_entry.url), self._plan
        if frontier_entry.source_url and (stored_page := self._context.find_fresh_version(url)):
            analyze = partial(
                analyze_page_with, stored_page, self._build_checkpoint, with_assets=False
            )
            return self._dependencies.parser_executor(analyze)[1]
        page = self._dependencies.store.pages.find_by_url(url)
        # A version with assets is not replaced by one without them.
        has_assets = bool(page and page.version and page.version.has_assets)
        request = PageRequest(
            url,
            page,
            self._abort_event,
            include_assets=plan.include_assets or has_assets,
            delay=plan.delay,
            # Testing every rel=next link would fetch each page of a manual twice.
            check_next_links=bool(page and page.pinned),
            extra_analyzer=self._build_checkpoint,
        )
        download = self._dependencies.downloader.fetch_page(request)
        if not self._should_render(frontier_entry, request, download):
            self._dependencies.downloader.validate_page(request, download)
        return request, download

    def _should_render(
        self, frontier_entry: FrontierEntry, request: PageRequest, download: PageDownload
    ) -> bool:
        """Whether to render now. A new page with links may be stored first and rendered later."""
        if not (download.needs_rendering and self._dependencies.downloader.can_render):
            return False
        if download.challenge_error:
            # A site that challenges every request is not crawled through a browser.
            return not frontier_entry.source_url
        is_new = request.page is None or request.page.version is None
        return not (
            is_new and download.analysis.links and self._can_defer_rendering(frontier_entry)
        )

    def _can_defer_rendering(self, frontier_entry: FrontierEntry) -> bool:
        """A browser doubles memory use, so defer rendering unless scoring needs it."""
        return bool(frontier_entry.source_url) and not self._has_topic

    def _finish_page(self, request: PageRequest, download: PageDownload) -> _FetchResult:
        return request, self._dependencies.downloader.finish_page(request, download)

    def _handle_result(
        self,
        frontier_entry: FrontierEntry,
        future: Future[_FetchResult],
        asset_pool: ThreadPoolExecutor,
    ) -> None:
        url = self._seed_urls.get(frontier_entry.url) or Url(frontier_entry.url, frontier_entry.url)
        try:
            result = future.result()
        except ItemError as error:
            if error.info.is_offline_error:
                raise
            self._record_failure(frontier_entry, error.info)
            if error.info.code is ErrorCode.ROBOTS and frontier_entry.source_url:
                self._traps.record_trap(SkipReason.ROBOTS, frontier_entry.url)
                self._remaining_pages += 1
            else:
                self._batch_writer.add(
                    PendingWrite(CrawlRecord(frontier_entry, error=error.info), b"", url)
                )
            return
        if isinstance(result, PageCheckpoint):
            self._apply_checkpoint(frontier_entry, result)
            self._remaining_pages += 1
            return
        request, download = result
        checkpoint = cast(PageCheckpoint, download.extra_analysis)
        relevance, is_new = self._apply_checkpoint(frontier_entry, checkpoint)
        is_on_topic = is_new and (relevance.is_on_topic or self._plan.domain_id is None)
        entry = PendingWrite(
            CrawlRecord(
                frontier_entry, download.analysis.document.title, relevance.interest, is_on_topic
            ),
            msgspec.msgpack.encode(checkpoint),
            url,
        )
        if is_on_topic or not frontier_entry.source_url:
            download_assets = partial(
                self._dependencies.downloader.download_assets, request, download
            )
            entry = replace(
                entry,
                download=asset_pool.submit(download_assets)
                if download.analysis.references
                else download_assets(),
            )
        self._batch_writer.add(entry)

    def _apply_checkpoint(
        self, frontier_entry: FrontierEntry, checkpoint: PageCheckpoint
    ) -> tuple[PageRelevance, bool]:
        """Return the relevance, and False if the page redirected to a seen or off-site URL."""
        final_url, origins = Url(checkpoint.final_url, checkpoint.final_url), self._traps.origins
        if origins is not None and not frontier_entry.source_url:
            origins.add(final_url.origin)
        key = hash(final_url.key)
        is_new = key not in self._final_url_hashes and (
            origins is None or final_url.origin in origins
        )
        self._final_url_hashes.add(key)
        if (
            checkpoint.needs_scripts
            and checkpoint.features.links
            and self._can_defer_rendering(frontier_entry)
        ):
            self._unrendered_urls.append(Url(frontier_entry.url, frontier_entry.url))
        should_follow = is_new and self._traps.record_page(final_url, checkpoint.signature)
        features = checkpoint.features if should_follow else None
        return self._frontier.record_fetch(
            frontier_entry, features, final_url.without_fragment
        ), is_new

    def _record_failure(self, frontier_entry: FrontierEntry, error_info: ErrorInfo) -> None:
        self._traps.record_failure(Url(frontier_entry.url, frontier_entry.url), error_info)
        self._frontier.record_fetch(frontier_entry, None, frontier_entry.url)

    def _flush_batch(self, stop_reason: StopReason | None = None) -> None:
        self._wait_for_write()
        self._create_write_task(stop_reason)()

    def _wait_for_write(self) -> None:
        pending_write, self._pending_write = self._pending_write, None
        if pending_write:
            pending_write.result()

    def _create_write_task(self, stop_reason: StopReason | None) -> Callable[[], None]:
        seconds, traps = time.monotonic() - self._started_at, dict(self._traps.detected)
        report = replace(
            self._batch_writer.report,
            elapsed_seconds=seconds,
            skipped_links=traps,
            stop_reason=stop_reason,
        )
        return partial(self._batch_writer.write, report)
