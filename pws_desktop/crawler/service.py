"""Start, repeat and inspect a user's crawls."""

import math
import threading
from collections.abc import Callable, Iterable
from copy import replace
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.page_ranking import PageRankingService
from pws_desktop.archive.pages import PageService
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.interests.embedding_service import EmbeddingService
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.crawls import (
    MAX_CRAWL_PAGES,
    Crawl,
    CrawlPlan,
    CrawlRecord,
    CrawlReport,
    FrontierEntry,
)
from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.models.pages import PageOrder
from pws_desktop.models.settings import MAX_DELAY
from pws_desktop.storage.store import Store
from pws_desktop.users.settings import SettingsService

if TYPE_CHECKING:
    from pws_desktop.crawler.engine import CrawlDependencies

_DEFAULT_SEED_COUNT, _MAX_SEED_COUNT = 10, 10_000
_MIN_REPEAT_INTERVAL = timedelta(hours=1)
_MAX_STORED_CRAWLS = 30
_MAX_PATH_LENGTH = 100


class CrawlService:
    """Manages one user's crawls."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        pages: PageService,
        ordering: PageRankingService,
        embeddings: EmbeddingService,
        preferences: SettingsService,
        queue: JobQueue,
        get_dependencies: Callable[[], CrawlDependencies],
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store, self._domains, self._pages, self._ordering = store, domains, pages, ordering
        self._embeddings, self._preferences, self._queue = embeddings, preferences, queue
        self._get_dependencies, self._user_id, self._clock = get_dependencies, user_id, clock

    def start(self, plan: CrawlPlan) -> Crawl:
        """Start a crawl. Its seed URLs come from the user, so their origins are granted."""
        _validate_plan(plan)
        self._preferences.allow_origins(plan.start_urls)
        return self._submit_crawl(plan)

    def list_crawls(self) -> list[Crawl]:
        """Return the crawls, newest first."""
        return self._store.crawls.list_for_user(self._user_id)

    def get(self, crawl_id: int) -> Crawl:
        if (crawl := self._store.crawls.get(crawl_id)) and crawl.user_id == self._user_id:
            return crawl
        raise PwsError(_("There is no crawl {number}.").format(number=crawl_id))

    def list_unfinished(self) -> list[Crawl]:
        open_job_ids = {job.id for job in self._queue.list_jobs(open_only=True)}
        return [crawl for crawl in self.list_crawls() if crawl.job_id in open_job_ids]

    def list_records(self, crawl_id: int, *, last: int = -1) -> list[CrawlRecord]:
        return self._store.crawls.list_records(crawl_id, limit=last)

    def list_on_topic_flags(self, crawl_id: int) -> list[bool]:
        """Return whether each fetched page was on topic."""
        return self._store.crawls.list_on_topic_flags(crawl_id)

    def get_referrer_path(self, crawl_id: int, record: CrawlRecord) -> list[CrawlRecord]:
        """Return the chain of records from the seed to `record`."""
        path = [record]
        while (referrer_url := path[-1].frontier_entry.source_url) and len(path) < _MAX_PATH_LENGTH:
            if (referrer := self._store.crawls.find_record(crawl_id, referrer_url)) is None:
                page = self._pages.find_by_url(Url.parse(referrer_url))
                referrer = CrawlRecord(FrontierEntry(referrer_url), page.title if page else "")
            path.append(referrer)
        return path[::-1]

    def cancel_schedule(self, crawl_id: int) -> None:
        with self._store.write(Change.CRAWLS):
            self._store.crawls.update(self.get(crawl_id).id, next_run_at=None)

    def repeat_crawl(self, crawl: Crawl) -> None:
        """Repeat a due crawl. The new one inherits the schedule, so missed runs do not add up."""
        with self._store.write(Change.CRAWLS):
            if self.get(crawl.id).next_run_at is None or crawl.id in [
                running.id for running in self.list_unfinished()
            ]:
                return
            self.cancel_schedule(crawl.id)
            plan = crawl.plan
            if plan.domain_id is None or plan.domain_id in self._domains.get_all():
                seed_urls = (
                    self._select_seed_urls(plan.domain_id) if plan.starts_from_best_pages else ()
                )
                self._submit_crawl(
                    replace(
                        plan,
                        start_urls=seed_urls or plan.start_urls,
                        new_pages_only=bool(plan.domain_id),
                    )
                )

    def run_crawl_step(self, step: JobStep, cancel_event: threading.Event) -> Iterable[Task]:
        from pws_desktop.crawler.crawl_context import CrawlContext
        from pws_desktop.crawler.engine import CrawlEngine

        crawl = self._store.crawls.get(step.task.target_id)
        if crawl and not crawl.report.stop_reason:
            context = CrawlContext(self._store, self._domains, self._pages, self._embeddings, crawl)
            CrawlEngine(self._get_dependencies(), crawl, context, cancel_event).run()
            with self._store.write():
                self._store.crawls.clear_checkpoints(crawl.id)
        return ()

    def _submit_crawl(self, plan: CrawlPlan) -> Crawl:
        if not plan.start_urls:
            seed_urls = self._select_seed_urls(plan.domain_id)
            plan = replace(
                plan, start_urls=seed_urls, starts_from_best_pages=True, new_pages_only=True
            )
        domain = None if plan.domain_id is None else self._domains.get(plan.domain_id)
        if not plan.start_urls:
            raise PwsError(
                _(
                    "“{name}” has no pages to start from. Find some first, or give an address."
                ).format(name=domain.label)
                if domain
                else _("Give an address or a domain to start from.")
            )
        name, crawls = domain.label if domain else plan.start_urls[0].site, self._store.crawls
        with self._store.write(Change.CRAWLS):
            running_ids = {crawl.id for crawl in self.list_unfinished()}
            for old_crawl in self.list_crawls()[_MAX_STORED_CRAWLS:]:
                if old_crawl.id not in running_ids and old_crawl.next_run_at is None:
                    crawls.delete(old_crawl.id)
            crawl_id = crawls.add(self._user_id, name, plan, self._clock())
            task = Task(TaskType.CRAWL, crawl_id, name, concurrency_key=TaskType.CRAWL)
            job_id = self._queue.submit(JobKind.CRAWL, name, JobOptions(self._user_id), [task])
            crawls.update(crawl_id, job_id=job_id)
            self._store.jobs.set_progress(job_id, *plan.estimate_progress(CrawlReport()))
        return self.get(crawl_id)

    def _select_seed_urls(self, domain_id: int | None) -> tuple[Url, ...]:
        if domain_id is None:
            return ()
        ranked_ids = islice(
            self._ordering.rank_pages(domain_id, PageOrder.INTEREST), 3 * _DEFAULT_SEED_COUNT
        )
        eligible_urls = (
            entry.page.url
            for entry in self._pages.list_entries(ranked_ids)
            if not (entry.page.gone or entry.page.duplicate_of)
            and (entry.rating is None or entry.rating >= NEUTRAL_RATING)
        )
        return tuple(islice(eligible_urls, _DEFAULT_SEED_COUNT))


def _validate_plan(plan: CrawlPlan) -> None:
    if not 1 <= plan.max_pages <= MAX_CRAWL_PAGES:
        raise PwsError(_("A crawl fetches 1 to {most} pages.").format(most=MAX_CRAWL_PAGES))
    if len(plan.start_urls) > _MAX_SEED_COUNT:
        raise PwsError(
            _("A crawl starts from {most} addresses at most.").format(most=_MAX_SEED_COUNT)
        )
    if plan.delay is not None and not (math.isfinite(plan.delay) and 0 <= plan.delay <= MAX_DELAY):
        raise PwsError(_("The delay must be from 0 to {most} seconds.").format(most=MAX_DELAY))
    if plan.interval and plan.interval < _MIN_REPEAT_INTERVAL:
        raise PwsError(_("A crawl can be repeated once an hour at most."))
