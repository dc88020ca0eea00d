"""Wait for another program's lock on the database, and tell the user about the wait."""

import logging
import threading
import time
from collections.abc import Callable

from pws_desktop.core.i18n import _

# Ordinary transactions of the window and of commands end well before this.
_NOTICE_SECONDS = 2

_log = logging.getLogger(__name__)


class LockWaiter:
    """`notify` is given a message for the user. Setting `stop` ends waits that have had one."""

    def __init__(self) -> None:
        # Commands print logged errors to stderr.
        self.notify: Callable[[str], object] = _log.error
        self.stop = threading.Event()
        self.is_waiting = False

    def retry_while_locked(
        self, attempt: Callable[[], object], locked_error: type[Exception], timeout: float
    ) -> None:
        """Call `attempt`, which itself waits briefly, until it does not raise `locked_error`."""
        started_at, has_notified = time.monotonic(), False
        try:
            while True:
                try:
                    attempt()
                    return
                except locked_error:
                    elapsed = time.monotonic() - started_at
                    if elapsed >= timeout or (has_notified and self.stop.is_set()):
                        raise
                self.is_waiting = True
                if elapsed >= _NOTICE_SECONDS and not has_notified:
                    message = _("Another program has locked the space. Waiting up to {seconds} s…")
                    self.notify(message.format(seconds=round(timeout)))
                    has_notified = True
        finally:
            self.is_waiting = False
