"""Seed a domain: query the search engines, merge their results and save the best pages."""

import threading
from collections.abc import Iterable, Sequence
from datetime import timedelta

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.page_ranking import PageRankingService
from pws_desktop.archive.pages import PageService
from pws_desktop.archive.save_service import create_save_task
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.discovery.engines import EngineService
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.markup.search_results import extract_search_results
from pws_desktop.models.changes import Change
from pws_desktop.models.domains import Domain
from pws_desktop.models.engines import Engine, EngineResult
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, StepState, Task, TaskType
from pws_desktop.models.pages import NewPage, RankedPages
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import tokenize_words

_RESEED_INTERVAL = timedelta(days=7)


class DomainSeeder:
    """Runs the jobs that fill a domain from search engines."""

    def __init__(
        self,
        store: Store,
        engines: EngineService,
        domains: DomainService,
        page_service: PageService,
        ordering: PageRankingService,
        queue: JobQueue,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store = store
        self._engines = engines
        self._domains = domains
        self._page_service = page_service
        self._ordering = ordering
        self._queue = queue
        self._user_id = user_id
        self._clock = clock

    def seed_domain(
        self, domain_id: int, engines: Sequence[Engine] = (), save_count: int | None = None
    ) -> int:
        """Submit a job that queries `engines` (default: all enabled) and saves
        `save_count` pages.
        """
        domain = self._domains.get(domain_id)
        selected_engines = list(dict.fromkeys(engines)) or [
            candidate for candidate in self._engines.list_engines() if candidate.enabled
        ]
        if not selected_engines:
            raise PwsError(_("No search engine is turned on."))
        if not tokenize_words(" ".join(domain.query)):
            raise PwsError(_("“{name}” has no keyword to search for.").format(name=domain.label))
        return self._submit_queries(
            JobOptions(self._user_id, domain_id, save_count), domain, selected_engines
        )

    def reseed_domains(self) -> None:
        """Query again for domains seeded over _RESEED_INTERVAL ago, without saving pages."""
        for user_id, domain in self._store.list_all_domains():
            if domain.seeded_at and abs(self._clock() - domain.seeded_at) > _RESEED_INTERVAL:
                engines = [
                    candidate
                    for candidate in self._engines.list_engines()
                    if candidate.enabled and candidate.name in domain.engines
                ]
                if engines and tokenize_words(" ".join(domain.query)):
                    self._submit_queries(
                        JobOptions(user_id, domain.id, save_count=0), domain, engines
                    )

    def _submit_queries(
        self, options: JobOptions, domain: Domain, engines: Sequence[Engine]
    ) -> int:
        tasks = [
            Task(TaskType.QUERY_ENGINE, engine.id, engine.name, concurrency_key=engine.name)
            for engine in engines
        ]
        with self._store.write(Change.DOMAINS):
            names = tuple(engine.name for engine in engines)
            self._store.domains.update([domain.id], seeded_at=self._clock(), engines=names)
            return self._queue.submit(JobKind.SEED_DOMAIN, domain.label, options, tasks)

    def add_results(self, domain_id: int, url: Url, html: str) -> int:
        """Add the search results in `html` to the domain, as if `url` were an engine."""
        results = extract_search_results(html, url)
        if not results:
            raise PwsError(_("No list of results was found on this page."))
        domain = self._domains.get(domain_id)
        with self._store.write():
            self._store_results(domain_id, url.without_fragment, results)
            options = JobOptions(self._user_id, domain_id)
            page_ids = self._page_service.get_ids([result.url for result in results])
            pages = [page for page in self._store.pages.get_many(page_ids) if not page.version]
            self._queue.submit(
                JobKind.SEED_DOMAIN, domain.label, options, map(create_save_task, pages)
            )
        return len(results)

    def list_results(self, job_id: int, domain_id: int) -> RankedPages:
        """Return the pages that the engines returned for `job_id`, best first."""
        result_ids = self._get_result_ids(self._queue.list_steps(job_id), domain_id)
        return self._ordering.rank_engine_results(self._user_id, domain_id, result_ids)

    def run_query_step(self, step: JobStep, cancel_event: threading.Event) -> Iterable[Task]:
        options = step.options
        domains = self._store.domains.list_for_user(options.user_id)
        domain = next((domain for domain in domains if domain.id == options.domain_id), None)
        engine = next(
            (
                candidate
                for candidate in self._engines.list_engines()
                if candidate.id == step.task.target_id
            ),
            None,
        )
        if domain is None or engine is None:
            return ()
        self._store_results(
            domain.id, engine.name, self._engines.query_engine(engine, domain.query, cancel_event)
        )
        return [Task(TaskType.SELECT_PAGES, domain.id, stage=1)]

    def run_select_step(self, step: JobStep, _cancel_event: threading.Event) -> Iterable[Task]:
        """Select the pages to save, and schedule another pass to replace failed ones."""
        domain_id, steps = step.task.target_id, self._queue.list_steps(step.job_id)
        if all(
            domain.id != domain_id
            for domain in self._store.domains.list_for_user(step.options.user_id)
        ):
            return ()
        result_ids = self._get_result_ids(steps, domain_id)
        attempted = {
            save_step.task.target_id: save_step
            for save_step in steps
            if save_step.task.task_type is TaskType.SAVE_PAGE
        }
        failed_ids = {
            attempted_id
            for attempted_id, save_step in attempted.items()
            if save_step.error
            and save_step.error.code is not ErrorCode.INCOMPLETE
            and save_step.state is StepState.DONE
        }
        # Rank without page sizes, which are known only for pages already fetched.
        ranked_ids = self._ordering.rank_engine_results(step.options.user_id, domain_id, result_ids)
        best_ids = [page_id for page_id in ranked_ids if page_id not in failed_ids][
            : step.options.save_count
        ]
        stage = step.task.stage
        tasks = [
            create_save_task(page, stage)
            for page in self._store.pages.get_many(best_ids)
            if page.version is None and page.id not in attempted
        ]
        is_limited = step.options.save_count is not None
        follow_up = (
            [Task(TaskType.SELECT_PAGES, domain_id, stage=stage + 1)]
            if tasks and is_limited
            else []
        )
        return tasks + follow_up

    def _store_results(
        self, domain_id: int, engine_name: str, results: Sequence[EngineResult]
    ) -> None:
        pages = [NewPage(result.url, result.title, result.summary) for result in results]
        with self._store.write(Change.PAGES):
            page_ids = self._page_service.register_pages(pages, domain_id)
            self._store.pages.set_engine_results(domain_id, engine_name.casefold(), page_ids)
            contents = zip(page_ids, (result.content for result in results), strict=True)
            self._store.page_versions.put_engine_contents(
                {page_id: html for page_id, html in contents if html}
            )

    def _get_result_ids(self, steps: Iterable[JobStep], domain_id: int) -> set[int]:
        engine_names = [
            step.task.name.casefold()
            for step in steps
            if step.task.task_type is TaskType.QUERY_ENGINE
            and step.state is StepState.DONE
            and not step.error
        ]
        return self._store.pages.list_engine_results(domain_id, engine_names)
