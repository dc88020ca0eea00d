"""Start the Qt application and its first window."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from pws_desktop import APP_NAME
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.gui.common.single_instance import SingleInstanceLock, activate_window
from pws_desktop.gui.settings.language_menu import translate_qt
from pws_desktop.gui.shell.error_dialog import ErrorDialog
from pws_desktop.gui.shell.main_window import MainWindow
from pws_desktop.webengine.chromium import configure_chromium

# Python's default switch interval of 5 ms, paid many times per frame, makes the GUI stutter.
_SWITCH_INTERVAL_SECONDS = 0.0005
# Garbage collection pauses all threads. At the default threshold of 700, listing 5,000 pages
# triggers a full collection.
_GC_THRESHOLD = 20_000


def configure_interpreter() -> None:
    """Tune thread switching and garbage collection for GUI thread latency."""
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    gc.set_threshold(_GC_THRESHOLD)


def run_application(
    directory: Path, user_name: str | None, *, safe_graphics: bool, start_in_tray: bool = False
) -> int:
    """Run the GUI on the space in `directory` and return the exit status."""
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, display_variables)):
        raise PwsError(_("There is no screen to open the window on. See “pws --help”."))
    configure_interpreter()
    # Every change is a transaction, so termination by SIGINT loses no data.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    configure_chromium(safe_graphics=safe_graphics)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
    application = QApplication(["pws"])
    application.setApplicationName(APP_NAME)
    # Linux desktops find the application's .desktop file, and its icon, by this name.
    application.setDesktopFileName("pws-desktop")
    application.setWindowIcon(QIcon(str(RESOURCES_DIRECTORY / "logo.svg")))
    translate_qt(application)
    # The application keeps running while its window is hidden in the tray.
    application.setQuitOnLastWindowClosed(False)
    instance_lock = SingleInstanceLock(directory)
    if not (instance_lock.try_acquire() if start_in_tray else instance_lock.acquire_or_activate()):
        if user_name and not start_in_tray:
            raise PwsError(_("This space is open already. Choose the reader in its window."))
        return 0
    try:
        window_manager = _WindowManager(instance_lock, ErrorDialog(directory, application))
        QTimer.singleShot(
            0,
            window_manager,
            lambda: window_manager.open(MainWindow(directory, user_name), start_in_tray),
        )
        return application.exec()
    finally:
        instance_lock.release()


class _WindowManager(QObject):
    """Tracks the main window and its successors, and exits after the last one closes."""

    def __init__(self, instance_lock: SingleInstanceLock, error_dialog: ErrorDialog) -> None:
        super().__init__()
        self._window: MainWindow | None = None
        instance_lock.activation_requested.connect(self._restore_window)
        error_dialog.dismissed.connect(self._exit_if_no_window)

    def open(self, window: MainWindow, start_in_tray: bool) -> None:
        self._track_window(window)
        (window.start_hidden if start_in_tray else window.show)()

    def _track_window(self, window: MainWindow) -> None:
        self._window = window
        window.closed.connect(
            lambda: (
                self._track_window(window.successor) if window.successor else QApplication.exit()
            )
        )

    def _restore_window(self) -> None:
        if (window := self._window) and window.tray:
            window.tray.restore_window()
        elif window:
            activate_window(window)
            # A window that was started for the tray hides when its space has opened, so restore it
            # again then.
            window.session.opened.connect(self._restore_window)

    def _exit_if_no_window(self) -> None:
        """Exit if an error left no window or tray icon from which the user could quit."""
        window = self._window
        if window and (window.isVisible() or (window.tray and window.tray.is_window_hidden)):
            return
        QApplication.exit(1)
        if window:
            window.session.close()
