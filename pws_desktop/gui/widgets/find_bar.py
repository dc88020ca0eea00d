"""The find-in-page bar."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLabel, QLineEdit, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.ui_loader import load_form

_DEBOUNCE_MILLISECONDS = 120


class FindBar(QFrame):
    # The search text, and whether to search backward.
    search_requested = Signal(str, bool)

    text: QLineEdit
    match_count: QLabel
    previous_button: QToolButton
    next_button: QToolButton
    close_button: QToolButton

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "find_bar")
        self.hide()
        # Debounce, because QtWebEngine can drop a search that immediately follows another.
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MILLISECONDS)
        self._debounce_timer.timeout.connect(lambda: self._request_search(backward=False))
        self.text.textChanged.connect(lambda: self._debounce_timer.start())
        self.next_button.clicked.connect(lambda: self._request_search(backward=False))
        self.previous_button.clicked.connect(lambda: self._request_search(backward=True))
        self.close_button.clicked.connect(self._end_search)

    def start_search(self) -> None:
        self.show()
        self.text.setFocus()
        self.text.selectAll()

    def search_for(self, text: str) -> None:
        """Search for `text` without taking the keyboard focus."""
        self.show()
        self.text.setText(text)

    def restart_search(self) -> None:
        """Repeat the search, because the page content has changed."""
        if self.isVisible():
            self.search_requested.emit("", False)
            self._debounce_timer.start()

    def show_count(self, match_number: int, count: int) -> None:
        label = (
            _("{number} of {count}").format(number=match_number, count=count)
            if count
            else _("Not found")
        )
        self.match_count.setText(label if self.text.text() else "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._end_search()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._request_search(
                backward=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            )
        else:
            super().keyPressEvent(event)

    def _request_search(self, *, backward: bool) -> None:
        self._debounce_timer.stop()
        self.search_requested.emit(self.text.text(), backward)

    def _end_search(self) -> None:
        self.hide()
        self.search_requested.emit("", False)
