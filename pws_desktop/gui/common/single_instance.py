"""Allow one window per space. A second launch activates the existing window."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QLockFile, QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

_TIMEOUT_SECONDS = 20
_POLL_INTERVAL_SECONDS = 0.05


def activate_window(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()


class SingleInstanceLock(QObject):
    """A lock file, and a signal file that other processes write to. No socket is opened.

    The lock holder acknowledges an activation request by truncating the signal file.
    """

    activation_requested = Signal()

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._signal_path = directory / "window.bell"
        self._lock = QLockFile(str(directory / "window.lock"))
        # The OS protects a live process's lock at any age. Without a stale time, a lock file copied
        # from another computer would never expire.
        self._lock.setStaleLockTime(1)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._on_signal_file_changed)

    def try_acquire(self) -> bool:
        """Return False if another process holds the lock.

        Other errors are ignored here, and reported when the space is opened.
        """
        with suppress(OSError):
            self._signal_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.tryLock(0):
            return self._lock.error() is not QLockFile.LockError.LockFailedError
        with suppress(OSError):
            self._signal_path.write_bytes(b"")
            self._watcher.addPath(str(self._signal_path))
        return True

    def acquire_or_activate(self) -> bool:
        """Acquire the lock, or activate its holder and return False. Waits for a closing window."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not self.try_acquire():
            if time.monotonic() > deadline:
                raise PwsError(_("This space is open in a window that does not answer."))
            with suppress(OSError):
                self._signal_path.write_bytes(b"!")
            time.sleep(_POLL_INTERVAL_SECONDS)
            with suppress(OSError):
                if not self._signal_path.read_bytes():
                    return False
        return True

    def release(self) -> None:
        if self._lock.isLocked():
            self._watcher.removePath(str(self._signal_path))
            with suppress(OSError):
                self._signal_path.unlink()
            self._lock.unlock()

    def _on_signal_file_changed(self) -> None:
        with suppress(OSError):
            if self._signal_path.read_bytes():
                self._signal_path.write_bytes(b"")
                self.activation_requested.emit()
