"""Run jobs in the foreground with a progress bar, and report their errors."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import ErrorCode
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.progress import Progress
from pws_desktop.models.jobs import WORKER_COUNT, JobState

if TYPE_CHECKING:
    from pws_desktop.app import Space

_REDRAW_SECONDS = 0.2

# The title, the completed count and the total count.
_ProgressState = tuple[str, int, int]


def run_jobs(space: Space, *, only_job_id: int | None = None, until_idle: bool = True) -> list[int]:
    def get_state() -> _ProgressState | None:
        jobs = (
            job for job in space.jobs.list_jobs(open_only=True) if only_job_id in (None, job.id)
        )
        return next(((job.title, job.done_count, job.total_count) for job in jobs), None)

    with _show_progress_bar(get_state), ThreadPoolExecutor(WORKER_COUNT) as pool:
        return space.job_runner.run(
            pool.submit, threading.Event(), only_job_id=only_job_id, until_idle=until_idle
        )


def run_job(space: Space, terminal: Terminal, job_id: int) -> None:
    run_jobs(space, only_job_id=job_id)
    report_job_errors(space, terminal, job_id)


def report_job_errors(space: Space, terminal: Terminal, job_id: int) -> None:
    """Print each error of `job_id`. Network and quota errors are summarized once each."""
    errors = [(step, step.error) for step in space.jobs.list_failed_steps(job_id) if step.error]
    network_errors = [error for _step, error in errors if error.is_offline_error]
    quota_steps = [step for step, error in errors if error.code is ErrorCode.QUOTA_EXCEEDED]
    for step, error in errors:
        if error.code is ErrorCode.INCOMPLETE:
            # The page is stored and will be retried, so the command has not failed.
            terminal.print_message(f"{step.task.name}: {error}")
        elif not error.is_offline_error and error.code is not ErrorCode.QUOTA_EXCEEDED:
            terminal.report_error(f"{step.task.name}: {error}")
    if network_errors:
        message = ngettext(
            "{cause}. {count} request waits for “pws run” or the window.",
            "{cause}. {count} requests wait for “pws run” or the window.",
            len(network_errors),
        )
        terminal.report_error(message.format(cause=network_errors[0], count=len(network_errors)))
    if quota_steps:
        message = ngettext(
            "The disk budget is full, so {count} page got no new copy.",
            "The disk budget is full, so {count} pages got no new copy.",
            len(quota_steps),
        )
        # Seeding a domain is expected to save only what fits in the quota.
        is_expected = quota_steps[0].options.domain_id is not None
        (terminal.print_message if is_expected else terminal.report_error)(
            message.format(count=len(quota_steps))
        )
    if space.jobs.get(job_id).state in (JobState.PAUSED, JobState.CANCELLED):
        terminal.report_error(_("The work was paused or cancelled from elsewhere."))


@contextmanager
def show_progress(title: str) -> Iterator[Progress]:
    progress = Progress()
    with _show_progress_bar(lambda: (title, progress.done, progress.total)):
        yield progress


@contextmanager
def _show_progress_bar(get_state: Callable[[], _ProgressState | None]) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import console
    from rich import progress as bars

    finished_event = threading.Event()
    title = bars.TextColumn("{task.description}", markup=False)
    columns = title, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    progress = bars.Progress(*columns, console=console.Console(stderr=True), transient=True)
    task_id = progress.add_task("", total=None, visible=False)

    def redraw_loop() -> None:
        while not finished_event.wait(_REDRAW_SECONDS):
            progress.update(task_id, visible=bool(state := get_state()))
            if state:
                progress.update(
                    task_id, description=state[0], completed=state[1], total=state[2] or None
                )

    with progress, ThreadPoolExecutor(1) as redraw_pool:
        redraw_pool.submit(redraw_loop)
        try:
            yield
        finally:
            finished_event.set()
