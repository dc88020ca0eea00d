"""The job runner's tables: a handler for each task type, and the periodic tasks."""

import threading
from collections.abc import Callable
from datetime import timedelta

from pws_desktop.app.user_services import UserServices
from pws_desktop.core.progress import Progress
from pws_desktop.jobs.memory import release_free_memory
from pws_desktop.jobs.periodic import PeriodicTask, PeriodicTaskTimer
from pws_desktop.jobs.runner import JobRunner, StepHandler
from pws_desktop.models.jobs import JobStep, Task, TaskType
from pws_desktop.models.settings import UNDO_RETENTION

_JOB_RETENTION = timedelta(days=3)
_MAINTENANCE_INTERVAL = timedelta(minutes=5)
_FREQUENT_INTERVAL = timedelta(seconds=3)

type UserServicesGetter = Callable[[int], UserServices]


def create_job_runner(services: UserServices, get_user_services: UserServicesGetter) -> JobRunner:
    """Return a runner that uses `services`, except for work that belongs to a specific user."""
    shared = services.shared
    timer = PeriodicTaskTimer(
        lambda: _list_periodic_tasks(services, get_user_services),
        is_offline=lambda: shared.settings.get().offline,
    )
    handlers = _create_step_handlers(services, get_user_services)
    return JobRunner(shared.store, shared.lease, handlers, timer, lambda: _run_idle_task(services))


def _create_step_handlers(
    services: UserServices, get_user_services: UserServicesGetter
) -> dict[TaskType, StepHandler]:
    def get_owner(step: JobStep) -> UserServices:
        return get_user_services(step.options.user_id)

    def check_watch(step: JobStep, cancel_event: threading.Event) -> list[Task]:
        get_owner(step).watch_checker.check_watch(step.task.target_id, Progress(cancel_event))
        return []

    def deliver_edition(step: JobStep, cancel_event: threading.Event) -> list[Task]:
        get_owner(step).edition_delivery.run_delivery(cancel_event)
        return []

    def sync_shares(step: JobStep, _cancel_event: threading.Event) -> list[Task]:
        get_owner(step).sharing.sync_files()
        return []

    # The lambdas defer each service's import until a step needs it.
    return {
        TaskType.QUERY_ENGINE: lambda *args: services.domain_seeder.run_query_step(*args),
        TaskType.SELECT_PAGES: lambda *args: services.domain_seeder.run_select_step(*args),
        TaskType.SAVE_PAGE: lambda *args: services.save_service.run_save_step(*args),
        TaskType.RESCUE_PAGE: lambda *args: services.rescue.run_rescue_step(*args),
        TaskType.COMPLETE_PAGE: lambda *args: services.save_service.run_save_step(*args),
        TaskType.POLL: lambda *args: services.feed_poller.run_poll_step(*args),
        TaskType.EMBED: lambda *args: services.embeddings.run_embed_step(*args),
        TaskType.SEND: lambda *args: services.alert_dispatcher.run_send_step(*args),
        TaskType.BACK_UP: lambda *args: services.backups.run_backup_step(*args),
        TaskType.CRAWL: lambda step, event: get_owner(step).crawler.run_crawl_step(step, event),
        TaskType.CHECK: check_watch,
        TaskType.BUILD_EDITION: deliver_edition,
        TaskType.SHARE: sync_shares,
    }


def _list_periodic_tasks(
    services: UserServices, get_user_services: UserServicesGetter
) -> list[PeriodicTask]:
    """Return the periodic tasks in the order in which they run."""
    # Imported lazily, because a command that runs only its own job has no periodic tasks.
    from pws_desktop.crawler.throttle import select_startable
    from pws_desktop.editions.settings import purge_editions, schedule_editions
    from pws_desktop.watches.scheduler import purge_watches, schedule_checks

    shared = services.shared
    store, jobs, clock = shared.store, shared.jobs, shared.clock

    def purge_trash() -> None:
        with store.write():
            store.trash.purge(clock() - UNDO_RETENTION)

    def repeat_crawls() -> None:
        now = clock()
        for crawl in select_startable(store.crawls.list_due(now), shared.load_probe, now):
            get_user_services(crawl.user_id).crawler.repeat_crawl(crawl)

    slow, fast = _MAINTENANCE_INTERVAL, _FREQUENT_INTERVAL
    return [
        PeriodicTask("purge watches", slow, lambda: purge_watches(store, clock())),
        PeriodicTask("purge editions", slow, lambda: purge_editions(store, clock())),
        PeriodicTask("purge shares", slow, shared.sync_scheduler.delete_removed_user_files),
        PeriodicTask("purge users", slow, shared.users.purge_removed),
        PeriodicTask("purge trash", slow, purge_trash),
        PeriodicTask("apply quota", slow, services.quota.apply_quota),
        PeriodicTask("purge jobs", slow, lambda: jobs.clear_finished(older_than=_JOB_RETENTION)),
        PeriodicTask("back up", slow, services.backups.schedule_backup),
        PeriodicTask(
            "poll feeds", slow, services.feed_poller.schedule_polls, requires_network=True
        ),
        PeriodicTask(
            "refresh pages", slow, services.refresher.schedule_refreshes, requires_network=True
        ),
        PeriodicTask(
            "reseed domains", slow, services.domain_seeder.reseed_domains, requires_network=True
        ),
        PeriodicTask("repeat crawls", slow, repeat_crawls, requires_network=True),
        PeriodicTask(
            "save articles", fast, services.feed_poller.schedule_articles, requires_network=True
        ),
        PeriodicTask(
            "check watches",
            fast,
            lambda: schedule_checks(store, jobs, clock()),
            requires_network=True,
        ),
        PeriodicTask(
            "send alerts",
            fast,
            services.alert_dispatcher.schedule_deliveries,
            requires_network=True,
        ),
        PeriodicTask(
            "complete pages", fast, services.refresher.schedule_retries, requires_network=True
        ),
        PeriodicTask("maintain corpus", fast, shared.corpus_cache.run_maintenance),
        PeriodicTask("release memory", fast, release_free_memory),
        PeriodicTask("sync shares", fast, shared.sync_scheduler.schedule_sync),
        PeriodicTask(
            "build editions", fast, lambda: schedule_editions(store, jobs, services.mailer, clock)
        ),
    ]


def _run_idle_task(services: UserServices) -> bool:
    """Run the first indexing task that has pending work, and return whether one had."""
    # PageRank attributes a duplicate's links to its original, so it runs after deduplication.
    indexers = (
        services.shared.text_reextractor,
        services.embeddings,
        services.duplicates,
        services.pagerank.vectors,
    )
    return any(indexer.process_pending() for indexer in indexers)
