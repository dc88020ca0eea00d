"""Commit a crawl's page versions, records and report in batches, one transaction each."""

import time
from collections import deque
from concurrent.futures import Future
from copy import replace
from dataclasses import dataclass
from itertools import takewhile

from pws_desktop.archive.writer import PageDownload, PageWriter
from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.crawls import Crawl, CrawlRecord, CrawlReport
from pws_desktop.storage.store import Store

# Including requests in flight, a killed process loses fewer than 200 pages.
_BATCH_SIZE = 50
MAX_PENDING_WRITES = 2 * _BATCH_SIZE
_MAX_FLUSH_DELAY_SECONDS = 0.5
# A full quota rejects every page, whereas a nearly full one rejects only large pages.
_MAX_CONSECUTIVE_QUOTA_ERRORS = 10


@dataclass(frozen=True, slots=True)
class PendingWrite:
    """`download` is the page to save, or a future while its assets are downloading."""

    record: CrawlRecord
    checkpoint: bytes
    url: Url
    download: PageDownload | Future[PageDownload] | None = None

    @property
    def is_ready(self) -> bool:
        return not isinstance(self.download, Future) or self.download.done()


class CrawlBatchWriter:
    """Buffers crawl results and commits them in order."""

    def __init__(self, store: Store, page_writer: PageWriter, crawl: Crawl) -> None:
        self._store, self._page_writer, self._crawl = store, page_writer, crawl
        self._entries: deque[PendingWrite] = deque()
        self._written_at = time.monotonic()
        self._quota_error_count = 0
        self.report = crawl.report

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def is_quota_exceeded(self) -> bool:
        return self._quota_error_count >= _MAX_CONSECUTIVE_QUOTA_ERRORS

    @property
    def is_ready(self) -> bool:
        return bool(self._entries) and self._entries[0].is_ready

    @property
    def is_due(self) -> bool:
        is_late = time.monotonic() - self._written_at > _MAX_FLUSH_DELAY_SECONDS
        return self.is_ready and (is_late or len(self) >= _BATCH_SIZE)

    def add(self, entry: PendingWrite) -> None:
        self._entries.append(entry)

    def write(self, report: CrawlReport) -> None:
        """Commit the ready entries in order, and add their counts to `report`."""
        ready: list[tuple[PendingWrite, PageDownload | None]] = []
        # Another thread may append concurrently. Entries stay in the queue until they are
        # committed.
        for entry in takewhile(lambda entry: entry.is_ready, self._entries.copy()):
            if isinstance(entry.download, Future) and entry.download.exception():
                if not ready:
                    entry.download.result()
                break
            download = (
                entry.download.result() if isinstance(entry.download, Future) else entry.download
            )
            ready.append((entry, download))
        crawl, downloads = (
            self._crawl,
            [(entry.url, download) for entry, download in ready if download],
        )
        with self._store.write(Change.CRAWLS | Change.JOBS):
            save_results = iter(
                self._page_writer.save_batch(downloads, crawl.plan.domain_id) if downloads else ()
            )
            records = [
                self._apply_save_result(pending.record, next(save_results))
                if download
                else pending.record
                for pending, download in ready
            ]
            self._store.crawls.add_records(
                crawl.id,
                [
                    (record, entry.checkpoint)
                    for record, (entry, _) in zip(records, ready, strict=True)
                ],
            )
            self.report = replace(
                report,
                fetched_count=report.fetched_count + len(records),
                on_topic_count=report.on_topic_count
                + sum(record.is_on_topic for record in records),
                failed_count=report.failed_count
                + sum(record.error is not None for record in records),
            )
            self._store.crawls.update(crawl.id, report=self.report)
            self._store.jobs.set_progress(crawl.job_id, *crawl.plan.estimate_progress(self.report))
        for _written in ready:
            self._entries.popleft()
        self._written_at = time.monotonic()

    def _apply_save_result(self, record: CrawlRecord, save_result: int | ErrorInfo) -> CrawlRecord:
        if isinstance(save_result, int):
            self._quota_error_count = 0
            return replace(record, page_id=save_result)
        self._quota_error_count += save_result.code is ErrorCode.QUOTA_EXCEEDED
        return replace(record, error=save_result)
