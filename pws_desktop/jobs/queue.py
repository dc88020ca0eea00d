"""Submits, lists, pauses and cancels the jobs of a space."""

from collections.abc import Iterable
from datetime import timedelta

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.jobs.lease import Lease
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import Job, JobKind, JobOptions, JobState, JobStep, Task
from pws_desktop.storage.store import Store


class JobQueue:
    """The persistent job queue of a space."""

    def __init__(self, store: Store, lease: Lease, clock: Clock) -> None:
        self._store = store
        self._lease = lease
        self._clock = clock

    def submit(self, kind: JobKind, name: str, options: JobOptions, tasks: Iterable[Task]) -> int:
        """Store a job, owned by this process until it exits, and return the job's ID."""
        with self._store.write(Change.JOBS):
            job_id = self._store.jobs.add(kind, name, options, self._lease.token, self._clock())
            self._store.jobs.add_tasks(job_id, tasks)
        return job_id

    def list_jobs(self, *, open_only: bool = False) -> list[Job]:
        return self._store.jobs.list_jobs(open_only=open_only)

    def get(self, job_id: int) -> Job:
        for job in self._store.jobs.list_jobs(job_id):
            return job
        raise PwsError(_("There is no job {number}.").format(number=job_id))

    def list_steps(self, job_id: int) -> list[JobStep]:
        return self._store.jobs.list_steps(job_id)

    def list_failed_steps(self, job_id: int, limit: int | None = None) -> list[JobStep]:
        return self._store.jobs.list_steps(job_id, failed_only=True, limit=limit)

    def pause(self, job_id: int) -> None:
        self._set_state(job_id, JobState.PAUSED)

    def resume(self, job_id: int) -> None:
        with self._store.write():
            self._set_state(job_id, JobState.ACTIVE)
            self._store.jobs.retry_deferred(job_id)

    def cancel(self, job_id: int) -> None:
        self._set_state(job_id, JobState.CANCELLED)

    def is_open(self, kind: JobKind) -> bool:
        return self._store.jobs.is_open(kind)

    def clear_finished(self, older_than: timedelta = timedelta()) -> None:
        with self._store.write(Change.JOBS):
            self._store.jobs.delete_finished(self._clock() - older_than)

    def _set_state(self, job_id: int, state: JobState) -> None:
        with self._store.write(Change.JOBS):
            self._store.jobs.set_state(self.get(job_id).id, state)
