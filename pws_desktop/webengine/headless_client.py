"""Control a headless browser in a child process. Needs no Qt, and survives its crash."""

import json
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import IO, Any

from pws_desktop.core.browser_protocol import BrowserCommandChannel
from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled
from pws_desktop.core.i18n import _
from pws_desktop.jobs.exit_status import describe_exit_status
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.text.sanitization import sanitize_line

# The timeout for each command.
COMMAND_TIMEOUT_SECONDS = 45
PRINT_TIMEOUT_SECONDS = 300
MAX_RESPONSE_BYTES = 200_000_000
# A browser process takes about 250 MB, so only one runs at a time.
_BROWSER_LOCK = threading.Lock()
_POLL_INTERVAL_SECONDS = 0.1
# For a process that has closed its output to exit, and for the rest of its stderr to arrive.
_EXIT_TIMEOUT_SECONDS = 2
_MAX_STDERR_LINES = 50
_MAX_DETAIL_LENGTH = 400


@contextmanager
def open_headless_browser(
    get_policy: Callable[[], NetworkPolicy], cancel_event: threading.Event
) -> Iterator[BrowserCommandChannel]:
    """Start a browser with no cookies, and yield a function that executes one command."""

    def raise_if_aborted(needs_network: bool = False) -> None:
        if cancel_event.is_set():
            raise OperationCancelled
        if needs_network and get_policy().offline:
            raise ItemError(ErrorCode.OFFLINE)

    with ExitStack() as resources:
        raise_if_aborted()
        while not _BROWSER_LOCK.acquire(timeout=_POLL_INTERVAL_SECONDS):
            raise_if_aborted()
        resources.callback(_BROWSER_LOCK.release)
        try:
            directory = resources.enter_context(
                TemporaryDirectory(prefix="pws-", ignore_cleanup_errors=True)
            )
            read_pool = resources.enter_context(ThreadPoolExecutor(1))
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "pws_desktop.webengine.headless_process", directory],
                env={**os.environ, "QT_QPA_PLATFORM": "offscreen"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise _build_error(str(error)) from error
        resources.callback(_kill_child, child)
        assert child.stderr is not None
        stderr = _StderrTail(child.stderr)

        def send_message(message: Mapping[str, Any]) -> None:
            assert child.stdin is not None
            # If the child has exited, reading its answer reports why. Windows raises EINVAL.
            with suppress(OSError):
                child.stdin.write(json.dumps(message).encode() + b"\n")
                child.stdin.flush()

        def send_command(command: Mapping[str, Any]) -> Mapping[str, Any]:
            assert child.stdout is not None
            is_printing = command["do"] == "print"
            raise_if_aborted(needs_network=not is_printing)
            send_message(command)
            pending_line = read_pool.submit(child.stdout.readline, MAX_RESPONSE_BYTES)
            deadline = time.monotonic() + (
                PRINT_TIMEOUT_SECONDS if is_printing else COMMAND_TIMEOUT_SECONDS
            )
            while wait([pending_line], _POLL_INTERVAL_SECONDS).not_done:
                raise_if_aborted(needs_network=not is_printing)
                if time.monotonic() > deadline:
                    child.kill()
                    raise ItemError(ErrorCode.TIMEOUT, _("its scripts never finished"))
            if not pending_line.result().endswith(b"\n"):
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_EXIT_TIMEOUT_SECONDS)
                raise _build_error(describe_exit_status(child.returncode), stderr.read_cause())
            response: Mapping[str, Any] = json.loads(pending_line.result())
            return response

        send_message({"granted": sorted(get_policy().allowed_origins)})
        yield send_command


class _StderrTail:
    """Drains a child's stderr, which would block the child once the pipe is full."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._lines: deque[str] = deque(maxlen=_MAX_STDERR_LINES)
        self._thread = threading.Thread(target=self._drain_stream, args=[stream], daemon=True)
        self._thread.start()

    def read_cause(self) -> str:
        """Return the exception of the last traceback, or else the last lines."""
        self._thread.join(_EXIT_TIMEOUT_SECONDS)
        lines = list(self._lines)
        frames = [index for index, line in enumerate(lines) if line.startswith('  File "')]
        if frames:
            lines = [line for line in lines[frames[-1] :] if not line.startswith(" ")]
        return sanitize_line(" ".join(lines[:3] if frames else lines[-3:]), _MAX_DETAIL_LENGTH)

    def _drain_stream(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                if text := line.decode(errors="replace").rstrip():
                    self._lines.append(text)


def _build_error(*reasons: str) -> ItemError:
    detail = _("the hidden browser failed: {reason}")
    return ItemError(
        ErrorCode.CHILD_PROCESS, detail.format(reason="; ".join(filter(None, reasons)))
    )


def _kill_child(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    for stream in filter(None, (child.stdin, child.stdout)):
        # Closing flushes a command that the child never read.
        with suppress(OSError):
            stream.close()
