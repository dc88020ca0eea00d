"""Logs unexpected errors to a small file that is safe to share.

An exception message can contain a password or URL in any form, so no filter is reliable. The log
holds only exception types and code locations.
"""

import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pws_desktop import __version__
from pws_desktop.core.i18n import _

LOG_NAME = "errors.log"
# A log above this size is rotated, replacing the previous rotated log.
MAX_BYTES = 200_000
_MAX_CAUSES = 5
_MAX_FRAMES = 40
# A worker process attaches its traceback as an exception note.
_NOTE_FRAME_PATTERN = re.compile(r'^  File "(.+\.py)", line (\d+), in ([\w<>]+)$', re.MULTILINE)


def format_unexpected_error(error: BaseException) -> str:
    message = _("The app met an unexpected error ({name}). Nothing that was saved is lost.")
    return message.format(name=type(error).__name__)


def format_log_location(directory: Path) -> str:
    return _("The details are in {file}.").format(file=directory / LOG_NAME)


def install_error_log(directory: Path) -> None:
    """Send errors to the log in `directory`, with a one-line summary on stderr."""
    logging.basicConfig(level=logging.ERROR, handlers=[_ErrorLogHandler(directory)], force=True)
    install_exception_hooks(lambda _error: None)


def install_exception_hooks(callback: Callable[[BaseException], object]) -> None:
    """Log each uncaught exception and pass it to `callback` on the raising thread."""

    def report_error(error: BaseException | None) -> None:
        if isinstance(error, Exception):
            logging.getLogger(__name__).error("Nothing caught this", exc_info=error)
            callback(error)

    sys.excepthook = lambda _type, error, _traceback: report_error(error)
    threading.excepthook = lambda hook_args: report_error(hook_args.exc_value)


def iter_traceback_lines(error: BaseException) -> Iterator[str]:
    """Yield the type and stack frames of `error` and of each of its causes."""
    for _depth in range(_MAX_CAUSES):
        yield _format_error_type(error)
        frames = [
            (frame.f_code.co_filename, line_number, frame.f_code.co_name)
            for frame, line_number in traceback.walk_tb(error.__traceback__)
        ]
        frames += _NOTE_FRAME_PATTERN.findall("\n".join(getattr(error, "__notes__", ())))
        for file, line_number, function in frames[-_MAX_FRAMES:]:
            # The full path can contain the user name.
            yield f"  {'/'.join(Path(file).parts[-2:])}:{line_number} {function}"
        if (cause := error.__cause__ or error.__context__) is None:
            return
        error = cause


def _format_error_type(error: BaseException) -> str:
    type_name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{type_name} {error.errno}"
    return f"{type_name} {error.name}" if isinstance(error, ImportError) else type_name


class _ErrorLogHandler(logging.Handler):
    """Opens the file only for each write, because the GUI and CLI processes share it."""

    def __init__(self, directory: Path) -> None:
        super().__init__(logging.ERROR)
        self._directory = directory

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        line = format_unexpected_error(error) if error else record.getMessage()
        # A full disk must not raise a second error.
        with suppress(OSError):
            if error:
                timestamp = logging.Formatter().formatTime(record, "%Y-%m-%d %H:%M:%S")
                self._append_lines(
                    [
                        f"{timestamp} {__version__} {sys.platform} {record.name}",
                        *iter_traceback_lines(error),
                    ]
                )
                line += f" {format_log_location(self._directory)}"
        with suppress(OSError):
            print(f"pws: {line}", file=sys.stderr)

    def _append_lines(self, lines: list[str]) -> None:
        path = self._directory / LOG_NAME
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > MAX_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write("\n".join(lines) + "\n\n")
