"""Repository of jobs and their steps."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

import msgspec
from peewee import JOIN, fn

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.models.jobs import (
    Job,
    JobKind,
    JobOptions,
    JobState,
    JobStep,
    StepState,
    Task,
    TaskType,
)
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import JobRow, StepRow
from pws_desktop.storage.statements import build_update, prepare_query, to_sql_list

_USER_ID = fn.JSON_EXTRACT(JobRow.options, "$.reader_id")
_IS_OPEN = JobRow.state.in_([JobState.ACTIVE, JobState.PAUSED])


class JobRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, kind: JobKind, name: str, options: JobOptions, owner: str, now: datetime) -> int:
        query = JobRow.insert(
            kind=kind,
            name=name,
            options=msgspec.json.encode(options).decode(),
            state=JobState.ACTIVE,
            owner=owner,
            created_at=now,
        )
        return int(self._db.execute(query))

    def is_pending(self, job_id: int, task: Task) -> bool:
        query = StepRow.select(StepRow.id).where(
            StepRow.job == job_id,
            StepRow.state.in_([StepState.WAITING, StepState.DEFERRED]),
            StepRow.task_type == task.task_type,
            StepRow.target_id == task.target_id,
        )
        return self._db.fetch_value(query) is not None

    def add_tasks(self, job_id: int, tasks: Iterable[Task]) -> None:
        rows = ({**asdict(task), "job": job_id, "state": StepState.WAITING} for task in tasks)
        self._db.insert_rows(StepRow, rows)

    def list_jobs(self, job_id: int | None = None, *, open_only: bool = False) -> list[Job]:
        """Return jobs with their progress, newest first."""

        def count_steps(condition: Any) -> Any:
            return fn.COUNT(StepRow.id).filter(condition)

        is_done = StepRow.state == StepState.DONE
        query = JobRow.select(
            *(JobRow.id, JobRow.kind, JobRow.name, JobRow.state, JobRow.created_at),
            fn.COALESCE(JobRow.done, count_steps(is_done)),
            count_steps(is_done & StepRow.error.is_null(False)),
            count_steps(StepRow.state == StepState.DEFERRED),
            fn.COALESCE(JobRow.total, fn.COUNT(StepRow.id)),
            count_steps(StepRow.state == StepState.WAITING),
        ).join(StepRow, JOIN.LEFT_OUTER)
        if job_id is not None:
            query = query.where(JobRow.id == job_id)
        if open_only:
            query = query.where(_IS_OPEN)
        return [
            Job(row_id, JobKind(kind), name, JobState(state), *other_columns)
            for row_id, kind, name, state, *other_columns in self._db.fetch_rows(
                query.group_by(JobRow.id).order_by(JobRow.id.desc())
            )
        ]

    def get_active_owners(self) -> dict[int, str | None]:
        """Map each active job's ID to its owner's lease token, newest job first."""
        return dict(
            self._db.execute_sql(
                "SELECT id, owner FROM job WHERE state = ? ORDER BY id DESC", [JobState.ACTIVE]
            )
        )

    def replace_owner(self, job_id: int, old_owner: str | None, new_owner: str) -> bool:
        query = JobRow.update(owner=new_owner).where(JobRow.id == job_id, JobRow.owner == old_owner)
        return bool(self._db.execute(query))

    def set_state(self, job_id: int, state: JobState) -> None:
        self._db.execute(JobRow.update(state=state).where(JobRow.id == job_id, _IS_OPEN))

    def set_progress(self, job_id: int, done: int, total: int) -> None:
        self._db.execute(build_update(JobRow, [job_id], done=done, total=total))

    def is_open(self, kind: JobKind, user_id: int | None = None) -> bool:
        query = JobRow.select(JobRow.id).where(JobRow.kind == kind, _IS_OPEN)
        return bool(self._db.fetch_value(query.where(user_id == _USER_ID) if user_id else query))

    def cancel_for_user(self, user_id: int) -> None:
        self._db.execute(
            JobRow.update(state=JobState.CANCELLED).where(_IS_OPEN, user_id == _USER_ID)
        )

    def delete_finished(self, before: datetime, kind: JobKind | None = None) -> None:
        query = JobRow.delete().where(~_IS_OPEN, JobRow.created_at <= before)
        self._db.execute(query.where(JobRow.kind == kind) if kind else query)

    def list_steps(
        self, job_id: int, *, failed_only: bool = False, limit: int | None = None
    ) -> list[JobStep]:
        conditions = [StepRow.error.is_null(False)] if failed_only else []
        return list(
            map(_build_step, self._db.fetch_rows(_select_steps(job_id, *conditions).limit(limit)))
        )

    def list_next_steps(
        self,
        job_id: int,
        running_step_ids: Collection[int],
        saturated_keys: Collection[str],
        limit: int,
    ) -> list[JobStep]:
        """Return the WAITING steps of the earliest stage that has any.

        A running step also has the state WAITING, so it holds back later stages.
        """
        rows = self._db.fetch_rows(
            prepare_query(
                _select_next_steps, job_id, list(running_step_ids), list(saturated_keys), limit
            )
        )
        return list(map(_build_step, rows))

    def has_steps(self, job_id: int, *states: StepState) -> bool:
        return bool(self._db.fetch_rows(prepare_query(_select_any_step, job_id, list(states))))

    def finish_step(self, step_id: int, state: StepState, error: ErrorInfo | None) -> None:
        self._db.execute(build_update(StepRow, [step_id], state=state, error=error))

    def retry_deferred(self, job_id: int, limit: int | None = None) -> None:
        """Set up to `limit` random deferred steps of `job_id` to WAITING."""
        deferred = StepRow.select(StepRow.id).where(
            StepRow.job == job_id, StepRow.state == StepState.DEFERRED
        )
        step_ids = deferred.order_by(fn.RANDOM()).limit(limit)
        self._db.execute(StepRow.update(state=StepState.WAITING).where(StepRow.id.in_(step_ids)))


def _select_steps(job_id: int, *conditions: Any) -> Any:
    query = StepRow.select(
        *(StepRow.id, StepRow.job, JobRow.options, StepRow.state, StepRow.error),
        *(
            StepRow.task_type,
            StepRow.target_id,
            StepRow.name,
            StepRow.stage,
            StepRow.concurrency_key,
        ),
    ).join(JobRow)
    return query.where(StepRow.job == job_id, *conditions).order_by(StepRow.id)


def _select_next_steps(
    job_id: int, running_step_ids: Iterable[int], saturated_keys: Iterable[str], limit: int
) -> Any:
    is_waiting = StepRow.state == StepState.WAITING
    earliest_stage = StepRow.select(fn.MIN(StepRow.stage)).where(StepRow.job == job_id, is_waiting)
    is_runnable = StepRow.id.not_in(to_sql_list(running_step_ids)) & StepRow.concurrency_key.not_in(
        to_sql_list(saturated_keys)
    )
    return _select_steps(job_id, is_waiting, StepRow.stage == earliest_stage, is_runnable).limit(
        limit
    )


def _select_any_step(job_id: int, states: Iterable[StepState]) -> Any:
    query = StepRow.select(StepRow.id)
    return query.where(StepRow.job == job_id, StepRow.state.in_(to_sql_list(states))).limit(1)


def _build_step(row: Sequence[Any]) -> JobStep:
    step_id, job_id, options, state, error, task_type, *task_columns = row
    task = Task(TaskType(task_type), *task_columns)
    return JobStep(
        step_id,
        job_id,
        task,
        msgspec.json.decode(options, type=JobOptions),
        StepState(state),
        error,
    )
