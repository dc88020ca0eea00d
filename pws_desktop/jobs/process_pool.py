"""A process pool for parsing, which in threads would block the GUI on the GIL."""

import itertools
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.jobs.worker import WorkerCrashError, WorkerProcess, WorkerTimeoutError
from pws_desktop.models.http import Response
from pws_desktop.models.page_versions import Resource
from pws_desktop.models.settings import MEGABYTE

# Parsing this many pages takes about as long as starting a process.
_CALLS_BEFORE_SPAWNING = 20
# Fetching and storing a page take a third of its parse time, so more processes would be idle.
_MAX_PROCESSES = 3
# Ordinary pages parse at several megabytes a second. The margin is for a busy machine.
_PARSE_TIMEOUT_SECONDS = 30
_PARSE_TIMEOUT_SECONDS_PER_MEGABYTE = 5
# A parser cannot be interrupted in this process. Below this size, quadratic parsing takes
# seconds.
_MAX_IN_PROCESS_BYTES = 256_000


class WorkerStartError(PwsError):
    """No worker process can run. Not an `ItemError`, since it is not item-specific."""

    def __str__(self) -> str:
        return _("A worker process could not start ({reason}).").format(reason=self.args[0])


class ProcessPool:
    """Runs picklable callables in processes that start on demand and exit when idle."""

    _niceness = 15
    # Concurrent calls per process. With 1, an interactive call never queues behind a long one.
    _calls_per_worker = 1

    def __init__(
        self, max_workers: int, idle_seconds: float, parse_timeout: float = _PARSE_TIMEOUT_SECONDS
    ) -> None:
        self._parse_timeout = parse_timeout
        self._is_interrupted = False
        self._max_workers, self._idle_seconds = max_workers, idle_seconds
        self._condition = threading.Condition()
        self._call_slots = threading.Semaphore(max_workers * self._calls_per_worker)
        # Maps each worker to its number of active calls.
        self._workers: dict[WorkerProcess, int] = {}
        self._idle_timer: threading.Timer | None = None
        self._is_closed = False

    def __call__[T](self, function: Callable[[], T], /) -> T:
        with self._call_slots:
            with suppress(WorkerCrashError):
                return self._call_worker(function, exclusive=False)
            # A crash also fails the calls queued behind it, so each is retried in its own process.
            try:
                return self._call_worker(function, exclusive=True)
            except WorkerCrashError as error:
                self._verify_worker_starts()
                detail = _("reading it crashed the parser: {reason}").format(reason=error)
                raise ItemError(ErrorCode.CHILD_PROCESS, detail) from None

    def interrupt(self) -> None:
        """Make running and later calls raise `OperationCancelled`. Safe in a signal handler."""
        self._is_interrupted = True

    def close(self) -> None:
        with self._condition:
            self._is_closed = True
            if self._idle_timer:
                self._idle_timer.cancel()
            self._condition.wait_for(self._is_idle)
        self._close_if_idle()

    def _verify_worker_starts(self) -> None:
        try:
            self._call_worker(int, exclusive=True)
        except WorkerCrashError as error:
            raise WorkerStartError(str(error)) from None

    def _call_worker[T](self, function: Callable[[], T], *, exclusive: bool) -> T:
        size = _measure_input(function)
        allowance = _PARSE_TIMEOUT_SECONDS_PER_MEGABYTE * size // MEGABYTE
        timeout = self._parse_timeout + allowance if size else math.inf
        worker = self._acquire_worker(exclusive)
        try:
            return worker(function, timeout)
        except WorkerTimeoutError:
            detail = _("parsing it took more than {seconds} seconds").format(seconds=timeout)
            raise ItemError(ErrorCode.TOO_LARGE, detail) from None
        finally:
            self._release_worker(worker, exclusive)

    def _acquire_worker(self, exclusive: bool) -> WorkerProcess:
        with self._condition:
            if self._is_closed or self._is_interrupted:
                raise OperationCancelled
            if self._idle_timer:
                self._idle_timer.cancel()
                self._idle_timer = None
            loads = self._workers
            available_workers = [
                candidate
                for candidate, load in loads.items()
                if not candidate.is_broken and load < self._calls_per_worker
            ]
            worker = min(available_workers, key=loads.__getitem__, default=None)
            running_count = sum(not candidate.is_broken for candidate in loads)
            # Whatever killed one process may also have killed the idle ones.
            if worker is None or exclusive or (loads[worker] and running_count < self._max_workers):
                try:
                    worker = WorkerProcess(self._niceness, lambda: self._is_interrupted)
                except OSError as error:
                    raise WorkerStartError(str(error)) from error
            loads[worker] = loads.get(worker, 0) + (self._calls_per_worker if exclusive else 1)
            return worker

    def _release_worker(self, worker: WorkerProcess, exclusive: bool) -> None:
        with self._condition:
            self._workers[worker] -= self._calls_per_worker if exclusive else 1
            is_surplus = worker.is_broken or len(self._workers) > self._max_workers
            if should_close := is_surplus and not self._workers[worker]:
                del self._workers[worker]
            if self._is_idle():
                self._condition.notify_all()
                if not self._is_closed:
                    self._idle_timer = threading.Timer(self._idle_seconds, self._close_if_idle)
                    self._idle_timer.daemon = True
                    self._idle_timer.start()
        if should_close:
            worker.close()

    def _is_idle(self) -> bool:
        return not any(self._workers.values())

    def _close_if_idle(self) -> None:
        with self._condition:
            if not self._is_idle():
                return
            workers, self._workers = self._workers, {}
        for worker in workers:
            worker.close()


class BatchProcessPool(ProcessPool):
    """A pool for the CLI that runs calls inline until starting processes pays off."""

    # Normal priority: there is no GUI to yield to, and the user is waiting.
    _niceness = 0
    # Calls are pipelined, so that a worker never waits for its parent.
    _calls_per_worker = 4

    def __init__(self, cores: int, *, isolate_parsing: bool = False) -> None:
        """With `isolate_parsing`, no page is parsed in this process, however small."""
        self._max_in_process_bytes = 0 if isolate_parsing else _MAX_IN_PROCESS_BYTES
        super().__init__(min(cores, _MAX_PROCESSES), idle_seconds=5)
        self._calls = itertools.count()

    def __call__[T](self, function: Callable[[], T], /) -> T:
        if _measure_input(function) > self._max_in_process_bytes:
            return super().__call__(function)
        # The main thread has no concurrent work, so offloading its call would gain nothing.
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread or self._max_workers == 1 or next(self._calls) < _CALLS_BEFORE_SPAWNING:
            return function()
        return super().__call__(function)


def _measure_input(function: Callable[[], object]) -> int:
    """Return the size in bytes of the fetched bodies among the arguments of `function`."""
    arguments = function.args if isinstance(function, partial) else ()
    return sum(len(value.body) for value in arguments if isinstance(value, Resource | Response))
