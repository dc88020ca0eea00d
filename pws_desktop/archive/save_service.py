"""Handles user requests to save pages."""

import threading
from collections.abc import Iterable, Sequence
from copy import replace

from pws_desktop.archive.pages import PageService
from pws_desktop.archive.updater import PageUpdater
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.url import Url
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.models.pages import NewPage, Page
from pws_desktop.storage.store import Store
from pws_desktop.users.settings import SettingsService


def create_save_task(page: Page, stage: int = 0) -> Task:
    return Task(TaskType.SAVE_PAGE, page.id, str(page.url), stage, page.url.host)


class SavePageService:
    """Pins pages and submits the jobs that download them."""

    def __init__(
        self,
        store: Store,
        page_service: PageService,
        updater: PageUpdater,
        settings: SettingsService,
        queue: JobQueue,
        user_id: int,
    ) -> None:
        self._store = store
        self._page_service = page_service
        self._updater = updater
        self._settings = settings
        self._queue = queue
        self._user_id = user_id

    def save_urls(
        self, urls: Sequence[Url], domain_id: int | None = None, *, include_assets: bool = True
    ) -> int:
        """Allow the origins of `urls`, pin them and submit a download job. Return its ID."""
        self._settings.allow_origins(urls)
        return self.save_untrusted_urls(urls, domain_id, include_assets=include_assets)

    def save_untrusted_urls(
        self, urls: Sequence[Url], domain_id: int | None = None, *, include_assets: bool = True
    ) -> int:
        """Like `save_urls`, for URLs that the user did not enter; their origins are not allowed."""
        with self._store.write():
            pages = self._register_and_pin(urls, domain_id)
            options = JobOptions(
                self._user_id, include_assets=include_assets, is_user_initiated=True
            )
            name = pages[0].display_title if len(pages) == 1 else ""
            return self._queue.submit(
                JobKind.SAVE_PAGES, name, options, map(create_save_task, pages)
            )

    def save_capture(
        self, url: Url, mhtml: bytes, domain_id: int | None, cancel_event: threading.Event
    ) -> int:
        """Pin and save the page captured from the browser as `mhtml`, and return its ID."""
        self._settings.allow_origins([url])
        [page] = self._register_and_pin([url], domain_id)
        self._updater.save_capture(page, mhtml, cancel_event)
        return page.id

    def submit_downloads(
        self, kind: JobKind, name: str, pages: Iterable[Page], *, is_user_initiated: bool = False
    ) -> int:
        """Submit a job that downloads or refreshes `pages`, and return its ID."""
        options = JobOptions(self._user_id, is_user_initiated=is_user_initiated)
        return self._queue.submit(kind, name, options, map(create_save_task, pages))

    def submit_retries(self, pages: Iterable[Page]) -> int:
        """Submit a job that completes the versions of `pages`, and return its ID."""
        tasks = [
            replace(create_save_task(page), task_type=TaskType.COMPLETE_PAGE) for page in pages
        ]
        return self._queue.submit(JobKind.REFRESH, "", JobOptions(self._user_id), tasks)

    def run_save_step(self, step: JobStep, cancel_event: threading.Event) -> Iterable[Task]:
        """Save or complete one page. An incomplete version is stored, but its step is not done."""
        if page := self._store.pages.get_by_id(step.task.target_id):
            is_retry = step.task.task_type is TaskType.COMPLETE_PAGE
            update_page = self._updater.complete_page if is_retry else self._updater.save_page
            update_page(page, step.options, cancel_event)
            page = self._store.pages.get_by_id(page.id)
        if page and not page.completeness.is_complete:
            raise ItemError(ErrorCode.INCOMPLETE, str(page.completeness))
        return ()

    def _register_and_pin(self, urls: Sequence[Url], domain_id: int | None) -> list[Page]:
        with self._store.write():
            page_ids = self._page_service.register_pages([NewPage(url) for url in urls], domain_id)
            self._page_service.restore_pages(page_ids)
            self._page_service.set_pinned(page_ids, True)
            return self._store.pages.get_many(dict.fromkeys(page_ids))
