"""One worker process and the pipe to it.

Callers use the pipe directly. The standard pool passes each call through two more threads, which
costs a tenth of a page's parse time.
"""

import gc
import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, cast

from pws_desktop.core.errors import OperationCancelled
from pws_desktop.jobs.exit_status import describe_exit_status

# Parsing allocates many objects and few reference cycles.
_GC_THRESHOLD = 20_000
_EXIT_TIMEOUT_SECONDS = 2
_POLL_SECONDS = 0.2


class WorkerCrashError(Exception):
    """The process ended before it had answered. The message says how."""


class WorkerTimeoutError(Exception):
    """The process did not answer within the timeout, and was killed."""


class WorkerProcess:
    """A thread-safe worker process that responds to calls in FIFO order."""

    def __init__(self, niceness: int, is_interrupted: Callable[[], bool]) -> None:
        self._is_interrupted = is_interrupted
        context = multiprocessing.get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(
            target=_serve_requests, args=(child_pipe, niceness), daemon=True
        )
        with child_pipe:
            self._process.start()
        self._send_lock = threading.Lock()
        # Held until the most recent caller has received its response.
        self._last_call_lock = threading.Lock()
        self.is_broken = False

    def __call__[T](self, function: Callable[[], T], /, timeout: float = math.inf) -> T:
        """Run `function`. `timeout` counts from when the process starts on it."""
        request, call_lock = pickle.dumps(function, pickle.HIGHEST_PROTOCOL), threading.Lock()
        with call_lock:
            try:
                with self._send_lock:
                    previous_call_lock, self._last_call_lock = self._last_call_lock, call_lock
                    self._pipe.send_bytes(request)
                with previous_call_lock:
                    if self.is_broken:
                        raise EOFError
                    response = self._receive_answer(timeout)
            except BaseException as error:
                # After an incomplete exchange, the next caller would receive this call's response.
                self.is_broken = True
                if isinstance(error, EOFError | OSError):
                    self._process.join(_EXIT_TIMEOUT_SECONDS)
                    status = self._process.exitcode
                    self._process.kill()
                    raise WorkerCrashError(describe_exit_status(status)) from None
                self._process.kill()
                raise
        result, failure = pickle.loads(response)
        if failure is not None:
            raise failure
        return cast("T", result)

    def _receive_answer(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        while not self._pipe.poll(_POLL_SECONDS):
            if self._is_interrupted():
                raise OperationCancelled
            if time.monotonic() > deadline:
                raise WorkerTimeoutError
        return self._pipe.recv_bytes()

    def close(self) -> None:
        """Terminate the process. No call may be in progress."""
        self._pipe.close()
        self._process.join(_EXIT_TIMEOUT_SECONDS)
        self._process.kill()


def _serve_requests(pipe: Connection[Any, Any], niceness: int) -> None:
    """Serve `pipe` at `niceness`, ignoring SIGINT, until the parent closes it or exits."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.set_threshold(_GC_THRESHOLD)
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(_handle_request(pipe.recv_bytes()))
    # Skips interpreter cleanup, which is unnecessary and would delay the parent.
    os._exit(0)


def _handle_request(request: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(request)(), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        traceback_text = traceback.format_exc()
        error.add_note(traceback_text)
        with suppress(Exception):
            # Not every exception can be unpickled.
            pickle.loads(response := pickle.dumps((None, error)))
            return response
        return pickle.dumps((None, RuntimeError(traceback_text)))
