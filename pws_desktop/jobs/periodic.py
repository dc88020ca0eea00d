"""Runs callbacks at fixed intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, cached_property
from math import inf

# Work that failed with an unexpected exception is still due, and would otherwise restart at once.
_ERROR_BACKOFF = timedelta(minutes=1)


@dataclass(frozen=True, slots=True, eq=False)
class PeriodicTask:
    """A `callback` to run every `interval`. It is skipped offline if it `requires_network`."""

    name: str
    interval: timedelta
    callback: Callable[[], object]
    requires_network: bool = False

    @property
    def is_frequent(self) -> bool:
        """Whether the task also runs after each job, and pauses after an unexpected exception."""
        return self.interval < _ERROR_BACKOFF


class PeriodicTaskTimer:
    """Tracks when each task is due. Every `now` is a `time.monotonic()` value."""

    def __init__(
        self, list_tasks: Callable[[], Sequence[PeriodicTask]], is_offline: Callable[[], bool]
    ) -> None:
        self._list_tasks, self._is_offline = list_tasks, is_offline
        self._last_run_times: dict[PeriodicTask, float] = {}
        self._backoff_end = -inf

    @cached_property
    def _tasks(self) -> Sequence[PeriodicTask]:
        return self._list_tasks()

    def run_due_tasks(self, now: float) -> None:
        is_offline = cache(self._is_offline)
        for task in self._tasks:
            if now - self._last_run_times.get(task, -inf) <= task.interval.total_seconds():
                continue
            if task.is_frequent and now <= self._backoff_end:
                continue
            if not (task.requires_network and is_offline()):
                try:
                    task.callback()
                except Exception as error:
                    error.add_note(f"In the periodic task {task.name!r}")
                    raise
            self._last_run_times[task] = now

    def reset(self, *, frequent_only: bool = False) -> None:
        """Make all tasks due, or only the frequent ones."""
        self._last_run_times = {
            task: last_run_time
            for task, last_run_time in self._last_run_times.items()
            if frequent_only and not task.is_frequent
        }

    def start_backoff(self, now: float) -> None:
        """Pause the frequent tasks after a step raised an unexpected exception."""
        self._backoff_end = now + _ERROR_BACKOFF.total_seconds()
