"""Report uncaught exceptions to the user."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QMessageBox

from pws_desktop.core.error_log import (
    format_log_location,
    format_unexpected_error,
    install_exception_hooks,
    iter_traceback_lines,
)
from pws_desktop.core.i18n import _
from pws_desktop.gui.common.messages import show_message_box


class ErrorDialog(QObject):
    dismissed = Signal()
    _error_raised = Signal(str, str)

    def __init__(self, directory: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._directory = directory
        self._reported_details: set[str] = set()
        self._message_box: QMessageBox | None = None
        self._error_raised.connect(self._show_error, Qt.ConnectionType.QueuedConnection)
        install_exception_hooks(
            lambda error: self._error_raised.emit(
                format_unexpected_error(error), "\n".join(iter_traceback_lines(error))
            )
        )

    def _show_error(self, headline: str, details: str) -> None:
        # An exception in a timer or paint handler repeats, so report each one once.
        if self._message_box or details in self._reported_details:
            return
        self._reported_details.add(details)
        hint = _("If anything looks wrong, quit and start the app again.")
        text = f"{hint}\n\n{format_log_location(self._directory)}"
        self._message_box = show_message_box(QApplication.activeWindow(), headline, text, details)
        # The box can also be destroyed with its parent, without being dismissed.
        self._message_box.destroyed.connect(self._on_box_destroyed)

    def _on_box_destroyed(self) -> None:
        self._message_box = None
        self.dismissed.emit()
