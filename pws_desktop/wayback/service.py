"""Lists dead links, and runs the jobs that save their Wayback Machine captures."""

import threading
from collections.abc import Iterable, Sequence

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.parked_pages import has_parking_notice
from pws_desktop.archive.writer import PageWriter
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.models.page_versions import WAYBACK_ORIGIN, VersionSource
from pws_desktop.models.pages import Page, RescuePlan
from pws_desktop.network.ip_addresses import is_private_url
from pws_desktop.scraping.login_content import LoginContent
from pws_desktop.storage.store import Store
from pws_desktop.users.settings import SettingsService
from pws_desktop.wayback.downloader import CaptureDownloader
from pws_desktop.wayback.eligibility import (
    RescueUrlFilter,
    create_private_address_error,
    is_dead_link_error,
)


def get_service_url(store: Store) -> str:
    return store.settings.get_value("wayback") or WAYBACK_ORIGIN


class RescueService:
    """Nothing is sent before `submit_rescue`, which needs the user's consent."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        downloader: CaptureDownloader,
        page_writer: PageWriter,
        login_content: LoginContent,
        settings: SettingsService,
        queue: JobQueue,
        user_id: int,
    ) -> None:
        self._store = store
        self._domains = domains
        self._downloader = downloader
        self._page_writer = page_writer
        self._login_content = login_content
        self._settings = settings
        self._queue = queue
        self._user_id = user_id

    def get_service_url(self) -> str:
        return get_service_url(self._store)

    def set_service_url(self, url: Url | None) -> None:
        """Use the mirror or proxy at `url`. None restores the Internet Archive."""
        self._settings.allow_origins([url] if url else [])
        with self._store.write(Change.SETTINGS):
            self._store.settings.set_values(
                wayback=url.origin + url.path.rstrip("/") if url else ""
            )

    def list_dead_pages(self, domain_id: int | None = None) -> list[Page]:
        """Return the dead pages with no good copy in `domain_id`, or in the whole space."""
        page_ids = self._store.pages.list_failed(self._domains.get_scope(domain_id))
        return self._select_dead_pages(page_ids)

    def list_job_dead_pages(self, job_id: int) -> list[Page]:
        """Return the pages that `job_id`, such as an import, found dead."""
        return self._select_dead_pages(
            step.task.target_id
            for step in self._queue.list_failed_steps(job_id)
            if step.task.task_type is TaskType.SAVE_PAGE
        )

    def plan_rescue(self, pages: Sequence[Page]) -> RescuePlan:
        """Split `pages` by whether their addresses may be sent. This uses no network."""
        plan = RescuePlan()
        if not pages:
            return plan
        privacy_filter = RescueUrlFilter.load_from(self._store, self._login_content)
        for page in pages:
            if error := self._check_dead(page) or privacy_filter.check_page(page):
                plan.refusals.append((page, error))
            else:
                plan.pages.append(page)
        return plan

    def submit_rescue(self, pages: Sequence[Page]) -> int:
        """Submit a job that looks up `pages`, and return its ID."""
        tasks = (
            Task(TaskType.RESCUE_PAGE, page.id, str(page.url), concurrency_key=WAYBACK_ORIGIN)
            for page in pages
        )
        options = JobOptions(self._user_id, is_user_initiated=True)
        return self._queue.submit(JobKind.RESCUE, "", options, tasks)

    def run_rescue_step(self, step: JobStep, cancel_event: threading.Event) -> list[Task]:
        page = self._store.pages.get_by_id(step.task.target_id)
        if page is None or self._has_valid_version(page):
            return []
        # A step can run long after it was planned, and only now may the name be resolved.
        for _page, error in self.plan_rescue([page]).refusals:
            raise ItemError(error.code, error.detail)
        if self._settings.get().offline:
            raise ItemError(ErrorCode.OFFLINE)
        if is_private_url(page.url):
            error = create_private_address_error()
            raise ItemError(error.code, error.detail)
        download, captured_at = self._downloader.download_nearest(page, cancel_event)
        self._page_writer.save_version(page.id, download, captured_at, is_user_initiated=True)
        # The writer records a successful fetch, but the live page is still dead.
        with self._store.write(Change.PAGES):
            self._store.pages.update(
                [page.id],
                gone=True,
                error=page.error,
                attempted_at=page.attempted_at,
                history=page.history,
            )
        return []

    def _select_dead_pages(self, page_ids: Iterable[int]) -> list[Page]:
        pages = self._store.pages.iter_pages(page_ids)
        return [page for page in pages if self._check_dead(page) is None]

    def _check_dead(self, page: Page) -> ErrorInfo | None:
        if page.error and not is_dead_link_error(page.error):
            return ErrorInfo(ErrorCode.WITHHELD, str(page.error))
        if self._has_valid_version(page):
            return ErrorInfo(ErrorCode.WITHHELD, _("a copy is already kept"))
        if page.error is None:
            return ErrorInfo(ErrorCode.WITHHELD, _("it is not known to be dead: refresh it first"))
        return None

    def _has_valid_version(self, page: Page) -> bool:
        """A feed's text is not one, nor is a parking page that an earlier release saved."""
        if page.version is None or (text := self._page_writer.get_current_text(page)) is None:
            return False
        is_substitute = page.version.source is VersionSource.SYNDICATED
        return not (is_substitute or has_parking_notice(page.version.title, text))
