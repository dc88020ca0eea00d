"""Dispatches job steps to a thread pool and records their results."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError, OperationCancelled, PwsError
from pws_desktop.jobs.lease import Lease
from pws_desktop.jobs.periodic import PeriodicTaskTimer
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import WORKER_COUNT, JobState, JobStep, StepState, Task, TaskType
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store

# Runs a step and returns its follow-up tasks. Raises OperationCancelled once the event is set.
StepHandler = Callable[[JobStep, threading.Event], Iterable[Task]]
# Runs a function on another thread.
ThreadSpawner = Callable[[Callable[[], None]], object]

# The per-host delay admits one request at a time; extra steps overlap fetching with parsing.
_MAX_STEPS_PER_KEY = 3
# Maximum latency for detecting a pause or a new job from another process.
_POLL_SECONDS = 0.25
_NETWORK_RETRY_SECONDS = 20

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _RunningStep:
    step: JobStep
    cancel_event: threading.Event = field(default_factory=threading.Event)
    is_finished: bool = False
    error: PwsError | None = None


class JobRunner:
    """Runs the steps of the jobs that this process owns or can claim."""

    def __init__(
        self,
        store: Store,
        lease: Lease,
        handlers: Mapping[TaskType, StepHandler],
        periodic_tasks: PeriodicTaskTimer,
        on_idle: Callable[[], bool],
    ) -> None:
        """`on_idle` is called when no step is running, and returns whether it found work."""
        self._on_idle = on_idle
        self._store = store
        self._jobs = store.jobs
        self._lease = lease
        self._handlers = handlers
        self._periodic_tasks = periodic_tasks

    def run(
        self,
        spawn: ThreadSpawner,
        cancel_event: threading.Event,
        *,
        only_job_id: int | None = None,
        until_idle: bool = False,
    ) -> list[int]:
        """Run `only_job_id`, or all scheduled jobs and those that no other live process owns.

        Returns the IDs of the processed jobs. A storage error, such as a full disk, is raised and
        leaves its step WAITING.
        """
        running: dict[int, _RunningStep] = {}
        step_finished_event, processed_job_ids = threading.Event(), set[int]()
        last_retry_at = -float("inf")
        if only_job_id is None:
            self._periodic_tasks.reset()
        try:
            while not cancel_event.is_set():
                step_finished_event.clear()
                self._remove_finished_steps(running)
                now = time.monotonic()
                if only_job_id is None:
                    self._periodic_tasks.run_due_tasks(now)
                job_ids = self._claim_jobs(only_job_id)
                if now - last_retry_at > _NETWORK_RETRY_SECONDS:
                    # After startup, only one deferred step per job probes the network.
                    self._retry_deferred(job_ids, limit=1 if last_retry_at > 0 else None)
                    last_retry_at = now
                for running_step in running.values():
                    if running_step.step.job_id not in job_ids:
                        running_step.cancel_event.set()
                for running_step in self._select_steps(job_ids, running):
                    spawn(partial(self._run_step, running_step, step_finished_event))
                    running[running_step.step.id] = running_step
                    processed_job_ids.add(running_step.step.job_id)
                if self._complete_finished_jobs(job_ids, running) and only_job_id is None:
                    # A job can make another due, as a check's alert does for its mail delivery.
                    self._periodic_tasks.reset(frequent_only=True)
                    continue
                if only_job_id is None and not running and self._on_idle():
                    continue
                if until_idle and not running:
                    break
                step_finished_event.wait(_POLL_SECONDS)
            return sorted(processed_job_ids)
        finally:
            for running_step in running.values():
                running_step.cancel_event.set()
            while not all(running_step.is_finished for running_step in running.values()):
                time.sleep(0.01)

    def _remove_finished_steps(self, running: dict[int, _RunningStep]) -> None:
        for running_step in [
            running_step for running_step in running.values() if running_step.is_finished
        ]:
            del running[running_step.step.id]
            if running_step.error:
                raise running_step.error

    def _claim_jobs(self, only_job_id: int | None) -> list[int]:
        owned_job_ids = []
        for job_id, owner in self._jobs.get_active_owners().items():
            if only_job_id not in (None, job_id):
                continue
            if owner == self._lease.token:
                owned_job_ids.append(job_id)
            elif not self._lease.is_alive(owner):
                with self._store.write():
                    if self._jobs.replace_owner(job_id, owner, self._lease.token):
                        owned_job_ids.append(job_id)
        return owned_job_ids

    def _retry_deferred(self, job_ids: list[int], limit: int | None) -> None:
        for job_id in job_ids:
            if self._jobs.has_steps(job_id, StepState.DEFERRED):
                with self._store.write():
                    self._jobs.retry_deferred(job_id, limit)

    def _select_steps(
        self, job_ids: list[int], running: Mapping[int, _RunningStep]
    ) -> list[_RunningStep]:
        """Select steps for the free workers, newest job first, since a user may be waiting."""
        assigned_steps = {step_id: running_step.step for step_id, running_step in running.items()}
        for job_id in job_ids:
            while len(assigned_steps) < WORKER_COUNT:
                counts_by_key = Counter(
                    step.task.concurrency_key for step in assigned_steps.values()
                )
                saturated_keys = [
                    key for key, count in counts_by_key.items() if count >= _MAX_STEPS_PER_KEY
                ]
                steps = self._jobs.list_next_steps(job_id, assigned_steps, saturated_keys, limit=1)
                if not steps:
                    break
                assigned_steps[steps[0].id] = steps[0]
        return [
            _RunningStep(step) for step_id, step in assigned_steps.items() if step_id not in running
        ]

    def _complete_finished_jobs(
        self, job_ids: list[int], running: Mapping[int, _RunningStep]
    ) -> bool:
        finished = [
            job_id
            for job_id in set(job_ids)
            - {running_step.step.job_id for running_step in running.values()}
            if not self._jobs.has_steps(job_id, StepState.WAITING, StepState.DEFERRED)
        ]
        for job_id in finished:
            with self._store.write(Change.JOBS):
                self._jobs.set_state(job_id, JobState.DONE)
        return bool(finished)

    def _run_step(self, running_step: _RunningStep, step_finished_event: threading.Event) -> None:
        try:
            self._record_result(running_step.step, *self._call_handler(running_step))
        except OperationCancelled:
            pass
        except PwsError as error:
            running_step.error = error
        finally:
            running_step.is_finished = True
            step_finished_event.set()

    def _call_handler(self, running_step: _RunningStep) -> tuple[list[Task], ErrorInfo | None]:
        try:
            return list(
                self._handlers[running_step.step.task.task_type](
                    running_step.step, running_step.cancel_event
                )
            ), None
        except ItemError as error:
            return [], error.info
        except CorruptBlobError as error:
            return [], ErrorInfo(ErrorCode.INTERNAL, str(error))
        except OperationCancelled, PwsError:
            raise
        except Exception as error:
            # An unexpected exception on one page must not stop all jobs on every launch.
            _log.exception("Step %s failed", running_step.step.task.task_type)
            self._periodic_tasks.start_backoff(time.monotonic())
            return [], ErrorInfo(ErrorCode.INTERNAL, type(error).__name__)

    def _record_result(
        self, step: JobStep, follow_up_tasks: list[Task], error: ErrorInfo | None
    ) -> None:
        is_offline = error is not None and error.is_offline_error
        with self._store.write(Change.JOBS):
            self._jobs.finish_step(
                step.id, StepState.DEFERRED if is_offline else StepState.DONE, error
            )
            new_tasks = [
                task for task in follow_up_tasks if not self._jobs.is_pending(step.job_id, task)
            ]
            self._jobs.add_tasks(step.job_id, new_tasks)
            if step.error and not is_offline:
                self._jobs.retry_deferred(step.job_id)
