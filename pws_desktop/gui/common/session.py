"""The GUI's handle on an open space: thread pools, undo stack and change signals."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QThreadPool, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from pws_desktop.core.errors import PwsError
from pws_desktop.core.progress import Progress
from pws_desktop.gui.common.task_pool import ErrorCallback, TaskPool
from pws_desktop.models.changes import Change
from pws_desktop.models.domains import Domain
from pws_desktop.models.jobs import WORKER_COUNT
from pws_desktop.models.settings import Settings

if TYPE_CHECKING:
    from pws_desktop.app import Space


_READ_THREAD_COUNT = 4
_LONG_TASK_THREAD_COUNT = 4
# The delay before a background loop restarts after an error such as a full disk.
_RETRY_SECONDS = 30


class Session(QObject):
    """An open space and its thread pools.

    `read_tasks` loads data for views, `write_tasks` applies the user's changes in order, and
    `long_tasks` runs slow operations.
    """

    opened = Signal()
    changed = Signal(object)
    # A message for the user, and whether to show an Undo button with it.
    notice_posted = Signal(str, bool)

    long_tasks_changed = Signal()

    space: Space

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.read_tasks = TaskPool(_READ_THREAD_COUNT, self)
        self.write_tasks = TaskPool(1, self)
        self.long_tasks = TaskPool(_LONG_TASK_THREAD_COUNT, self)
        self._loop_tasks = TaskPool(2, self)
        self._pools = [self.long_tasks, self._loop_tasks, self.write_tasks, self.read_tasks]
        for pool in self._pools:
            pool.failed.connect(self.show_notice)
        self._job_threads = QThreadPool(self, maxThreadCount=WORKER_COUNT)
        self.undo_stack = QUndoStack(self)
        self.cancel_event = threading.Event()
        self.domains: dict[int, Domain] = {}
        self.settings = Settings()
        # Whether the user had feeds or editions when the space was opened.
        self.has_news = False
        # The title and progress of each running long task, oldest first.
        self.running_tasks: list[tuple[str, Progress]] = []
        self._resources = ExitStack()

    def open(
        self,
        directory: Path,
        user_name: str | None,
        last_user_name: str,
        after_open: Callable[[Space], None] | None,
        on_error: ErrorCallback,
    ) -> None:
        def open_space() -> None:
            # Imported lazily, so that the window is painted first.
            from pws_desktop.app import Space
            from pws_desktop.interests.ranker import WARM_SECONDS
            from pws_desktop.jobs.process_pool import ProcessPool
            from pws_desktop.jobs.system_load import measure_load
            from pws_desktop.webengine.headless_client import open_headless_browser

            # A worker process takes 40 MB, or 120 MB with the model, so idle ones exit.
            parser_pool = self._resources.enter_context(closing(ProcessPool(2, idle_seconds=5)))
            model_pool = self._resources.enter_context(closing(ProcessPool(1, WARM_SECONDS + 5)))
            space = Space(
                directory,
                user_name,
                preferred_user_name=last_user_name,
                parser_executor=parser_pool,
                model_executor=model_pool,
                browser_factory=open_headless_browser,
                load_probe=measure_load,
            )
            self._resources.enter_context(space)
            space.lock_waiter.notify = lambda text: self._loop_tasks.post_callback(
                partial(self.show_notice, text)
            )
            space.lock_waiter.stop = self.cancel_event
            self.space = space
            # Update the corpus before the first page list, which would otherwise wait for it in a
            # large space.
            space.corpus_cache.run_maintenance()
            if after_open:
                after_open(space)
            self.domains, self.settings = space.domains.get_all(), space.settings.get()
            self.has_news = (
                space.feeds.has_subscriptions()
                or space.edition_settings.get_latest_edition() is not None
            )

        self.write_tasks.run(open_space, lambda _result: self._on_opened(), on_error)

    def create_serial_pool(self) -> TaskPool:
        """Return a single-thread pool for ordered tasks that must not block `write_tasks`."""
        pool = TaskPool(1, self)
        pool.failed.connect(self.show_notice)
        self._pools.insert(0, pool)
        return pool

    def show_notice(self, message: str) -> None:
        self.notice_posted.emit(message, False)

    def apply_change[T](
        self,
        text: str,
        apply: Callable[[], T],
        undo: Callable[[T], object],
        *,
        notice: str = "",
        on_success: Callable[[T], object] | None = None,
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Run `apply` as an undoable change. `undo` is called with the result of `apply`."""

        def on_applied(result: T) -> None:
            self.record_change(text, apply, undo, result, notice)
            if on_success:
                on_success(result)

        self.write_tasks.run(apply, on_applied, on_error)

    def record_change[T](
        self, text: str, apply: Callable[[], T], undo: Callable[[T], object], result: T, notice: str
    ) -> None:
        """Push a change onto the undo stack, after `apply` has returned `result`."""
        self.undo_stack.push(_UndoCommand(text, self.write_tasks, apply, undo, result))
        if notice:
            self.notice_posted.emit(notice, True)

    def run_long_task[T](
        self,
        title: str,
        task: Callable[[Progress], T],
        on_success: Callable[[T], object],
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Run `task`, with its progress and a Stop button in the status bar."""
        entry = title, Progress()

        def unregister_task() -> None:
            self.running_tasks = [other for other in self.running_tasks if other is not entry]
            self.long_tasks_changed.emit()

        def run_task() -> T:
            try:
                return task(entry[1])
            finally:
                self.long_tasks.post_callback(unregister_task)

        self.running_tasks.append(entry)
        self.long_tasks_changed.emit()
        self.long_tasks.run(run_task, on_success, on_error)

    def close(self) -> None:
        self.cancel_event.set()
        # QUndoStack emits signals from its destructor, after its receivers have been deleted.
        self.undo_stack.blockSignals(True)
        for _title, progress in self.running_tasks:
            progress.cancel_event.set()
        for pool in self._pools:
            pool.close()
        self._job_threads.waitForDone()
        self._resources.close()

    def _on_opened(self) -> None:
        self.opened.emit()
        self._loop_tasks.run(partial(self._run_with_retry, self._poll_changes))
        self._loop_tasks.run(partial(self._run_with_retry, self._run_jobs))

    def _poll_changes(self) -> None:
        for change in self.space.iter_changes(self.cancel_event):
            domains = self.space.domains.get_all() if Change.DOMAINS in change else None
            settings = self.space.settings.get() if Change.SETTINGS in change else None
            self._loop_tasks.post_callback(partial(self._emit_change, change, domains, settings))

    def _emit_change(
        self, change: Change, domains: dict[int, Domain] | None, settings: Settings | None
    ) -> None:
        self.domains = self.domains if domains is None else domains
        self.settings = settings or self.settings
        self.changed.emit(change)

    def _run_jobs(self) -> None:
        self.space.job_runner.run(self._job_threads.start, self.cancel_event)

    def _run_with_retry(self, loop: Callable[[], None]) -> None:
        while not self.cancel_event.is_set():
            try:
                loop()
            except PwsError as error:
                self._loop_tasks.post_callback(partial(self.show_notice, str(error)))
                self.cancel_event.wait(_RETRY_SECONDS)


class _UndoCommand(QUndoCommand):
    """An undo stack entry for a change that has already been applied."""

    def __init__[T](
        self,
        text: str,
        write_tasks: TaskPool,
        apply: Callable[[], T],
        undo: Callable[[T], object],
        result: T,
    ) -> None:
        super().__init__(text)
        self._write_tasks = write_tasks
        self._is_new = True

        def apply_again() -> None:
            nonlocal result
            result = apply()

        self._apply, self._undo = apply_again, lambda: undo(result)

    def redo(self) -> None:
        if not self._is_new:
            self._write_tasks.run(self._apply)
        self._is_new = False

    def undo(self) -> None:
        self._write_tasks.run(self._undo)
