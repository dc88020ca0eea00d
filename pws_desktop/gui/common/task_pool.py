"""Run functions on worker threads and deliver their results to the GUI thread."""

import logging
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QThreadPool, Signal

from pws_desktop.core.error_log import format_unexpected_error
from pws_desktop.core.errors import OperationCancelled, PwsError

ErrorCallback = Callable[[str], object]

_log = logging.getLogger(__name__)


class TaskPool(QObject):
    """A thread pool. With one thread, tasks run in submission order."""

    failed = Signal(str)
    _finished = Signal(object)

    def __init__(self, thread_count: int, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = QThreadPool(self, maxThreadCount=thread_count)
        self._is_closed = False
        self._finished.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    def run[T](
        self,
        task: Callable[[], T],
        on_success: Callable[[T], object] | None = None,
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Run `task`, then call `on_success` or `on_error` on the GUI thread."""

        def run_task() -> None:
            try:
                result = task()
            except OperationCancelled:
                return
            except PwsError as error:
                self.post_callback(partial(on_error or self.failed.emit, str(error)))
            except Exception as error:
                _log.exception("Background work failed")
                self.post_callback(
                    partial(on_error or self.failed.emit, format_unexpected_error(error))
                )
            else:
                if on_success:
                    self.post_callback(partial(on_success, result))

        if not self._is_closed:
            self._pool.start(run_task)

    def post_callback(self, callback: Callable[[], object]) -> None:
        """Schedule `callback` on the GUI thread. May be called from any thread."""
        self._finished.emit(callback)

    def close(self) -> None:
        """Wait for the queued tasks and discard their results."""
        self._is_closed = True
        self._pool.waitForDone()

    def _invoke_callback(self, callback: Callable[[], object]) -> None:
        if not self._is_closed:
            callback()


class LatestTaskRunner:
    """Runs one task at a time and keeps only the newest pending one.

    For tasks that supersede each other, such as search-as-you-type.
    """

    def __init__(self, pool: TaskPool) -> None:
        self._pool = pool
        self._pending_task: Callable[[], None] | None = None
        self._is_busy = False

    def run[T](
        self,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_error: ErrorCallback | None = None,
    ) -> None:
        handle_result = partial(self._on_task_finished, on_success)
        handle_error = partial(self._on_task_finished, on_error or self._pool.failed.emit)
        self._pending_task = partial(self._pool.run, task, handle_result, handle_error)
        self._start_pending_task()

    def _on_task_finished[T](self, callback: Callable[[T], object], result: T) -> None:
        self._is_busy = False
        self._start_pending_task()
        callback(result)

    def _start_pending_task(self) -> None:
        if self._pending_task and not self._is_busy:
            start, self._pending_task, self._is_busy = self._pending_task, None, True
            start()
