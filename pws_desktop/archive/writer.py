"""Stores downloads in one transaction: the version, its index entry and any eviction."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from copy import replace
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from pws_desktop.archive.analysis import PageAnalysis
from pws_desktop.archive.assets import DownloadedAssets
from pws_desktop.archive.duplicates import DuplicateService
from pws_desktop.archive.freshness import add_check
from pws_desktop.archive.pages import add_annotations
from pws_desktop.archive.quota import StorageQuota
from pws_desktop.archive.retry_schedule import get_retry_time
from pws_desktop.core.clock import Clock, compute_days_between
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.url import Url
from pws_desktop.markup.content import Difference, compare_pages
from pws_desktop.markup.rewriter import AssetRole
from pws_desktop.models.changes import Change
from pws_desktop.models.completeness import Completeness, MissingContent
from pws_desktop.models.documents import IndexEntry
from pws_desktop.models.page_versions import PageSnapshot, PageVersion, Resource, VersionSource
from pws_desktop.models.pages import CacheHeaders, NewPage, Page
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store

_COMPRESSION_OVERHEAD_BYTES = 64


@dataclass(frozen=True, slots=True)
class PageDownload:
    """A page with its assets, analysis and cache headers, ready to be stored."""

    snapshot: PageSnapshot
    analysis: PageAnalysis
    has_assets: bool = True
    # The fetch time of each asset that came over HTTP.
    fetched_at: dict[str, datetime] = field(default_factory=dict)
    cache_headers: CacheHeaders = field(default_factory=CacheHeaders)
    # The stored version with the same content, which this download replaces in place.
    equivalent_version_id: int | None = None
    # The page needs its scripts, and no browser has run them yet.
    needs_rendering: bool = False
    # The error status of a script challenge, which stands unless a browser passes it.
    challenge_error: ErrorInfo | None = None
    missing_content: MissingContent | None = None
    # The cause of `missing_content`, if a request or the browser failed.
    content_error: ErrorInfo | None = None
    missing_asset_count: int = 0
    # A frame's text has changed, so this is a new version even if the page's own body is the same.
    has_changed_frames: bool = False
    # The result of `PageRequest.extra_analyzer`.
    extra_analysis: object = None

    @property
    def url(self) -> Url:
        """The final URL after redirects."""
        return self.snapshot.page.url

    @property
    def frame_urls(self) -> list[Url]:
        return [url for url, role in self.analysis.references.items() if role is AssetRole.FRAME]

    @property
    def has_same_origin_frames(self) -> bool:
        """Whether frames may hold the page's content. Foreign ones are mostly adverts."""
        return any(url.origin == self.url.origin for url in self.frame_urls)

    @property
    def size(self) -> int:
        return sum(len(part.body) for part in (self.snapshot.page, *self.snapshot.assets.values()))

    @property
    def max_stored_bytes(self) -> int:
        """The worst-case stored size, when compression slightly enlarges each part."""
        overhead = _COMPRESSION_OVERHEAD_BYTES * (1 + len(self.snapshot.assets))
        return 2 * self.size + overhead + len(self.analysis.compressed_version.text.compressed)


@dataclass(frozen=True, slots=True)
class _VersionWrite:
    page_id: int
    download: PageDownload
    saved_at: datetime
    is_user_initiated: bool = False


class PageWriter:
    """Stores page versions with their assets and index entries, in group commits."""

    def __init__(
        self,
        store: Store,
        quota: StorageQuota,
        duplicates: DuplicateService,
        parser_executor: Executor,
        clock: Clock,
    ) -> None:
        self._parser_executor = parser_executor
        self._duplicates = duplicates
        self._store = store
        self._quota = quota
        self._clock = clock
        # Each future yields the IDs of the page's duplicate candidates.
        self._pending_writes: deque[tuple[_VersionWrite, Future[list[int]]]] = deque()

    def get_current_text(self, page: Page) -> str | None:
        """Return the main text of the page's version, or None if it is missing or corrupt."""
        with suppress(CorruptBlobError):
            return self._store.page_versions.get_text(page.version.id) if page.version else None
        return None

    def compare_with_version(self, version: PageVersion | None, resource: Resource) -> Difference:
        """Classify the change from `version` to `resource`. Both are parsed again."""
        stored = self._load_body(version)
        if stored is None:
            return Difference.CONTENT
        if stored == resource:
            return Difference.NONE
        return self._parser_executor(partial(compare_pages, stored, resource))

    def _load_body(self, version: PageVersion | None) -> Resource | None:
        with suppress(CorruptBlobError):
            return self._store.page_versions.get_body(version.id) if version else None
        return None

    def _mark_equivalent_version(self, page: Page | None, download: PageDownload) -> PageDownload:
        """Set `equivalent_version_id`. This parses, so it runs before the write transaction."""
        version = page.version if page else None
        if version is None or version.id == download.equivalent_version_id:
            return download
        if self.compare_with_version(version, download.snapshot.page) is not Difference.CONTENT:
            return replace(download, equivalent_version_id=version.id)
        return download

    def save_version(
        self,
        page_id: int,
        download: PageDownload,
        saved_at: datetime | None,
        *,
        is_user_initiated: bool,
    ) -> None:
        """Store `download` as a new version if its content is new, or else in the latest one.

        The thread that holds the write lock commits all pending writes.
        """
        download = self._mark_equivalent_version(self._store.pages.get_by_id(page_id), download)
        write = _VersionWrite(page_id, download, saved_at or self._clock(), is_user_initiated)
        future = Future[list[int]]()
        self._pending_writes.append((write, future))
        with self._store.lock_writes():
            if not future.done():
                self._flush_pending()
        self._duplicates.detect_duplicates(page_id, future.result())

    def save_batch(
        self, downloads: Sequence[tuple[Url, PageDownload]], domain_id: int | None
    ) -> list[int | ErrorInfo]:
        """Register, store and add automatic `downloads` to `domain_id`. Deduplication is
        deferred.
        """
        page_ids = self._store.pages.get_ids_by_key(url for url, _download in downloads)
        known = {page.url.key: page for page in self._store.pages.get_many(page_ids.values())}
        downloads = [
            (url, self._mark_equivalent_version(known.get(url.key), download))
            for url, download in downloads
        ]
        with self._store.write(Change.PAGES):
            return self._store_within_quota(
                downloads,
                [download for _url, download in downloads],
                partial(self._upsert_pages, domain_id),
            )

    def _flush_pending(self) -> None:
        batch = [self._pending_writes.popleft() for _ in range(len(self._pending_writes))]
        writes, futures = zip(*batch, strict=True)
        try:
            with self._store.write(Change.PAGES):
                outcomes = self._store_within_quota(
                    writes, [write.download for write in writes], self._store_existing_pages
                )
        except BaseException as error:
            for future in futures:
                future.set_exception(error)
            raise
        for future, outcome in zip(futures, outcomes, strict=True):
            if isinstance(outcome, ErrorInfo):
                future.set_exception(ItemError(outcome.code, outcome.detail))
            else:
                future.set_result(outcome)

    def _store_within_quota[Item, Outcome](
        self,
        items: Sequence[Item],
        downloads: Sequence[PageDownload],
        store_items: Callable[[Sequence[Item], bool], list[Outcome | ErrorInfo]],
    ) -> list[Outcome | ErrorInfo]:
        """Store `items` in one batch, or near the quota in one savepoint each."""
        if self._quota.has_free_space(sum(download.max_stored_bytes for download in downloads)):
            return store_items(items, False)
        outcomes: list[Outcome | ErrorInfo] = []
        for item in items:
            try:
                with self._store.write():
                    outcomes += store_items([item], True)
            except ItemError as error:
                outcomes.append(error.info)
        return outcomes

    def _store_existing_pages(
        self, writes: Sequence[_VersionWrite], evict: bool
    ) -> list[list[int] | ErrorInfo]:
        pages = self._store.pages.get_many(write.page_id for write in writes)
        candidate_ids = self._write_versions(writes, {page.id: page for page in pages}, evict)
        return [candidate_ids.get(write.page_id, []) for write in writes]

    def _upsert_pages(
        self, domain_id: int | None, downloads: Sequence[tuple[Url, PageDownload]], evict: bool
    ) -> list[int | ErrorInfo]:
        pages, now = self._store.pages, self._clock()
        keys = [url.key for url, _download in downloads]
        ids_by_key = pages.get_ids_by_key(url for url, _download in downloads)
        for key, (url, _download) in zip(keys, downloads, strict=True):
            if key not in ids_by_key:
                [ids_by_key[key]] = pages.insert_pages([NewPage(url)], now)
        pages_by_id = {page.id: page for page in pages.get_many(ids_by_key.values())}
        if domain_id is not None:
            pages.add_to_domain(domain_id, pages_by_id)
        # A browser capture is never replaced by a fetch.
        writes = [
            _VersionWrite(page.id, download, now)
            for key, (_url, download) in zip(keys, downloads, strict=True)
            if (page := pages_by_id.get(ids_by_key[key]))
            and not (page.version and page.version.source is VersionSource.CAPTURED)
        ]
        self._write_versions(writes, pages_by_id, evict)
        return [
            ids_by_key[key] if ids_by_key[key] in pages_by_id else ErrorInfo(ErrorCode.DELETED)
            for key in keys
        ]

    def _write_versions(
        self, writes: Sequence[_VersionWrite], pages_by_id: Mapping[int, Page], evict: bool
    ) -> dict[int, list[int]]:
        """Store versions, then their index entries. Return each page's duplicate candidates."""
        entries: dict[int, IndexEntry] = {}
        compressed_entries: dict[int, bytes] = {}
        candidate_ids: dict[int, list[int]] = {}
        for write in writes:
            page, analysis = pages_by_id.get(write.page_id), write.download.analysis
            if page is None:
                continue
            if page.id in entries:
                page = self._store.pages.get_by_id(page.id) or page
            if not self._add_version(page, write.download, write.saved_at):
                continue
            if page.has_custom_title or page.note or page.tags:
                entries[page.id] = add_annotations(analysis.entry, page, analysis.document.title)
            else:
                entries[page.id], compressed_entries[page.id] = (
                    analysis.entry,
                    analysis.compressed_entry,
                )
            candidate_ids[page.id] = self._duplicates.record_candidates(page.id, analysis.sketch)
        self._store.search_index.put_all(entries, compressed_entries)
        for write in writes:
            if evict and write.page_id in entries:
                self._quota.evict_for_page(
                    pages_by_id[write.page_id], is_user_initiated=write.is_user_initiated
                )
        return candidate_ids

    def _add_version(self, page: Page, download: PageDownload, saved_at: datetime) -> bool:
        """Store `download`, and return whether it became the page's current version."""
        analysis, snapshot, versions = (
            download.analysis,
            download.snapshot,
            self._store.page_versions,
        )
        document = analysis.document
        previous_text = self.get_current_text(page)
        is_equivalent = (
            page.version is not None
            and not download.has_changed_frames
            and (
                page.version.id == download.equivalent_version_id
                or self._load_body(page.version) == snapshot.page
            )
        )
        replaced_version = page.version if is_equivalent else None
        version_id = versions.add(
            page.id,
            snapshot,
            document,
            saved_at,
            has_assets=download.has_assets,
            fetched_at=download.fetched_at,
            compressed=analysis.compressed_version,
        )
        if (
            snapshot.source is VersionSource.IMPORTED
            and page.version
            and saved_at < page.version.saved_at
        ):
            return False  # An older archived capture is only added to the history.
        self._record_completeness(page, version_id, download)
        if replaced_version:
            versions.delete([replaced_version.id])
        if page.version and not (replaced_version and is_same_text(previous_text, document.text)):
            self._store.duplicates.set_sketch(page.id, analysis.sketch)
        elif page.version is None:
            self._store.duplicates.add_sketch(page.id, analysis.sketch)
        final_url = download.url
        is_redirected = final_url != page.url and final_url.key != page.url.key
        self._store.pages.update(
            [page.id],
            version_id=version_id,
            landing_key=final_url.key if is_redirected else None,
            title=page.title if page.has_custom_title else document.title or page.title,
            summary=document.summary or page.summary,
            kilobytes=download.size / 1024,
            **_build_check_updates(
                page, download.cache_headers, saved_at, changed=replaced_version is None
            ),
        )
        self._store.links.put(page.id, analysis.serialized_links)
        return True

    def _record_completeness(self, page: Page, version_id: int, download: PageDownload) -> None:
        completeness = Completeness(download.missing_asset_count, download.missing_content)
        if completeness.is_complete:
            return
        # A version that lacks the same content as the last continues its backoff.
        previous = page.version if page.completeness.missing_content else None
        retry_count = previous.retry_count if previous and download.missing_content else 0
        # A retry asks the live site, which is not where an archived capture's assets came from.
        is_archived = download.snapshot.source is VersionSource.WAYBACK
        retry_at = None if is_archived else get_retry_time(completeness, retry_count, self._clock())
        self._store.page_versions.set_completeness(version_id, completeness, retry_count, retry_at)

    def add_assets(self, page: Page, version_id: int, downloaded: DownloadedAssets) -> None:
        """Add the assets that `version_id` lacks, if it still exists, and update its count."""
        versions = self._store.page_versions
        with self._store.write(Change.PAGES):
            if (version := versions.get(version_id)) is None:
                return
            stored = set(versions.list_asset_references(version_id))
            assets = {key: asset for key, asset in downloaded.assets.items() if key not in stored}
            versions.add_assets(version_id, assets, downloaded.fetched_at)
            completeness = replace(
                version.completeness, missing_asset_count=downloaded.missing_count
            )
            retry_count = 0 if assets else version.retry_count
            retry_at = get_retry_time(completeness, retry_count, self._clock())
            versions.set_completeness(version_id, completeness, retry_count, retry_at)
            if assets:
                self._quota.evict_for_page(page, is_user_initiated=page.pinned)

    def mark_unchanged(self, page: Page, cache_headers: CacheHeaders) -> None:
        """Record that the current version of `page` is still up to date."""
        with self._store.write(Change.PAGES):
            self._store.pages.update(
                [page.id], **_build_check_updates(page, cache_headers, self._clock(), changed=False)
            )

    def record_failure(self, page: Page, error: ErrorInfo) -> None:
        """Record `error` on `page`, leaving its versions unchanged."""
        is_site_error = not error.is_offline_error and error.code is not ErrorCode.QUOTA_EXCEEDED
        with self._store.write(Change.PAGES):
            self._store.pages.update(
                [page.id],
                error=error,
                attempted_at=self._clock(),
                gone=page.gone or error.code is ErrorCode.GONE,
                history=replace(
                    page.history, failure_count=page.history.failure_count + is_site_error
                ),
            )


def is_same_text(previous_text: str | None, text: str) -> bool:
    """Compare two texts, ignoring white space."""
    return previous_text is not None and previous_text.split() == text.split()


def _build_check_updates(
    page: Page, cache_headers: CacheHeaders, now: datetime, *, changed: bool
) -> dict[str, object]:
    # Without a previous version, a fetch gives no information about the change rate.
    days = compute_days_between(page.checked_at, now) if page.version and page.checked_at else 0
    return {
        "checked_at": now,
        "attempted_at": now,
        "cache_headers": cache_headers,
        "history": add_check(page.history, days, changed and page.version is not None),
        "error": None,
        "gone": False,
    }
