"""A transparent overlay on the web view that selects elements without activating them."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.webengine.scripting import call_page_function

_SCROLLING_KEYS = (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, Qt.Key.Key_Home, Qt.Key.Key_End)


def get_keyboard_hint() -> str:
    return _("With keys: ← and → move, and Enter picks.")


class ElementPicker(QWidget):
    """Receives input from Qt, so a page cannot forge it, and it works without page scripts."""

    # A DOM snapshot that marks the clicked element, and whether the click is a correction.
    element_picked = Signal(object, bool)
    # True to widen the selection, False to narrow it.
    resize_requested = Signal(bool)
    exit_requested = Signal()

    def __init__(self, view: QWebEngineView) -> None:
        super().__init__(view)
        self._view = view
        self._is_hovering = False
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(get_keyboard_hint())
        view.installEventFilter(self)
        self.hide()

    def show_overlay(self) -> None:
        self.setGeometry(self._view.rect())
        self.show()
        self.raise_()

    def highlight_nodes(self, items: list[int], cells: list[int]) -> None:
        if self._view.isVisible():
            call_page_function(self._view.page(), "highlight", items, cells)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize and self.isVisible():
            self.show_overlay()
        return False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        def on_hover_finished(_result: object) -> None:
            self._is_hovering = False

        if not self._is_hovering:
            self._is_hovering = True
            call_page_function(
                self._view.page(),
                "hover",
                *self._to_page_coordinates(event.position()),
                on_result=on_hover_finished,
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_correction = event.modifiers() != Qt.KeyboardModifier.NoModifier
        if event.button() is Qt.MouseButton.LeftButton:
            self._pick_element(
                "pickAtPoint",
                *self._to_page_coordinates(event.position()),
                is_correction=is_correction,
            )

    def wheelEvent(self, event: QWheelEvent) -> None:
        if page := self._view.focusProxy():
            QApplication.sendEvent(page, event)
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.resize_requested.emit(event.key() == Qt.Key.Key_Up)
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            call_page_function(
                self._view.page(), "moveOutline", 1 if event.key() == Qt.Key.Key_Right else -1
            )
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            is_correction = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._pick_element("pickOutlined", is_correction=is_correction)
        elif event.key() == Qt.Key.Key_Escape:
            self.exit_requested.emit()
        elif event.key() in _SCROLLING_KEYS and (page := self._view.focusProxy()):
            QApplication.sendEvent(page, event)

    def _pick_element(self, function: str, *coordinates: float, is_correction: bool) -> None:
        call_page_function(
            self._view.page(),
            function,
            *coordinates,
            on_result=lambda snapshot: self.element_picked.emit(snapshot or {}, is_correction),
        )

    def _to_page_coordinates(self, position: QPointF) -> tuple[float, float]:
        return position.x() / self._view.zoomFactor(), position.y() / self._view.zoomFactor()
