"""Check intervals and scheduling of watches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import replace
from datetime import datetime, timedelta
from functools import cache

from pws_desktop.core.backoff import compute_backoff
from pws_desktop.core.clock import Clock
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import JobKind, JobOptions, Task, TaskType
from pws_desktop.models.settings import UNDO_RETENTION
from pws_desktop.models.watches import Watch, WatchSourceKind, WatchStatus
from pws_desktop.storage.store import Store

MIN_INTERVAL = timedelta(minutes=1)
_DEFAULT_INTERVAL = timedelta(hours=1)
# A smart bookmark has no fields, and is checked only for availability.
_BOOKMARK_INTERVAL = timedelta(days=1)
# Pages declare lifetimes from a second to a year, so clamp them to this range.
_REFRESH_HINT_RANGE = timedelta(minutes=15), timedelta(days=1)
# Doubles with each failure. After a system resume the network is often not up yet.
_INITIAL_RETRY_DELAY = timedelta(minutes=5)
# Five years of a value that changes every hour.
_MAX_POINTS_PER_FIELD = 50_000


def compute_interval(
    watch: Watch, status: WatchStatus, input_intervals: Iterable[timedelta]
) -> timedelta:
    """Return the explicit interval, or the minimum of the page's and `input_intervals`."""
    if watch.interval:
        return watch.interval
    default = (
        _BOOKMARK_INTERVAL if status.succeeded_at and not status.field_states else _DEFAULT_INTERVAL
    )
    return min(
        [
            min(max(status.page_interval, _REFRESH_HINT_RANGE[0]), _REFRESH_HINT_RANGE[1])
            if status.page_interval
            else default,
            *input_intervals,
        ]
    )


def get_interval(store: Store, watch: Watch, status: WatchStatus) -> timedelta:
    input_watches = (
        store.watches.get_many(watch.input_watch_ids).values() if watch.input_watch_ids else ()
    )
    return compute_interval(
        watch,
        status,
        (get_interval(store, stored.watch, stored.status) for stored in input_watches),
    )


def get_next_check_delay(status: WatchStatus, interval: timedelta) -> timedelta:
    """Return `interval`, or after a failure an exponential backoff capped at `interval`.

    The delay starts at the check, not at its due time, so missed checks do not accumulate.
    """
    if not status.error_message:
        return interval
    return compute_backoff(status.failure_count, _INITIAL_RETRY_DELAY, interval)


def compute_depths(watches: Mapping[int, Watch]) -> dict[int, int]:
    """Return each watch's depth in the input dependency graph, which orders the checks."""

    @cache
    def get_depth(watch_id: int) -> int:
        return 1 + max(
            map(get_depth, watches[watch_id].input_watch_ids & watches.keys()), default=-1
        )

    return {watch_id: get_depth(watch_id) for watch_id in watches}


def schedule_checks(store: Store, jobs: JobQueue, now: datetime) -> None:
    if not store.watches.list_due(now) or jobs.is_open(JobKind.CHECK):
        return
    with store.write():
        if jobs.is_open(JobKind.CHECK):
            return
        watches, tasks = store.watches.list_for_user(None), defaultdict(list)
        depths_by_id = compute_depths(watches)
        for watch_id, user_id in store.watches.list_due(now).items():
            watch = watches[watch_id]
            tasks[user_id].append(
                Task(
                    TaskType.CHECK,
                    watch_id,
                    watch.name,
                    depths_by_id[watch_id],
                    concurrency_key=watch.sources[0].name,
                )
            )
        # Check jobs run all day and would crowd other jobs out of the job list.
        store.jobs.delete_finished(now, JobKind.CHECK)
        for user_id, user_tasks in tasks.items():
            jobs.submit(JobKind.CHECK, "", JobOptions(user_id), user_tasks)


def update_site_watches(store: Store, clock: Clock, old_name: str, new_name: str) -> None:
    """Point the watches of an edited or renamed site at `new_name`, and make them due."""
    for watch_id, watch in store.watches.list_for_user(None).items():
        matches = [
            source.kind is WatchSourceKind.SITE and source.name == old_name
            for source in watch.sources
        ]
        if any(matches):
            sources = tuple(
                replace(source, name=new_name) if uses_site else source
                for source, uses_site in zip(watch.sources, matches, strict=True)
            )
            with store.write(Change.WATCHES):
                status = store.watches.get_many([watch_id])[watch_id].status
                store.watches.update(replace(watch, sources=sources), status, clock())


def purge_watches(store: Store, now: datetime) -> None:
    with store.write():
        store.watches.purge_removed(now - UNDO_RETENTION)
        store.watch_history.trim_points(_MAX_POINTS_PER_FIELD)
