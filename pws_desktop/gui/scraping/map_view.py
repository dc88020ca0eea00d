"""Draw a site description's navigation map: pages as boxes, actions as arrows."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from pws_desktop.gui.common.drawing import DOWN, LEFT, draw_arrow, draw_box, draw_elided_text
from pws_desktop.gui.common.theme import get_theme_colors

_MARGIN = 16
_BOX_WIDTH = 300
_GAP = 44
_CURVE_WIDTH = 46

# Field names by page, and a (source page, target page, label) tuple for each action.
MapPages = dict[str, list[str]]
MapActions = list[tuple[str, str, str]]


class NavigationMapView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.pages: MapPages = {}
        self._actions: MapActions = []
        self._boxes: dict[str, QRectF] = {}

    def show_map(self, pages: MapPages, actions: MapActions) -> None:
        self.pages, self._actions, self._boxes = pages, actions, {}
        line_height, top = self.fontMetrics().height(), _MARGIN
        for page, fields in pages.items():
            self._boxes[page] = QRectF(
                _MARGIN, top, _BOX_WIDTH, line_height * (2 if fields else 1) + 18
            )
            top = round(self._boxes[page].bottom()) + _GAP
        self.setMinimumHeight(top)
        self.setAccessibleDescription(
            "; ".join(f"{source} → {target}: {label}" for source, target, label in actions)
        )
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            labels_by_edge: dict[tuple[str, str], list[str]] = {}
            for start, end, label in self._actions:
                labels_by_edge.setdefault((start, end), []).append(label)
            for (start, end), labels in labels_by_edge.items():
                self._draw_action(painter, self._boxes[start], self._boxes[end], ", ".join(labels))
            for page, box in self._boxes.items():
                fields = ", ".join(self.pages[page])
                draw_box(painter, box, page, fields, is_highlighted=bool(fields))

    def _draw_action(self, painter: QPainter, start: QRectF, end: QRectF, label: str) -> None:
        if 0 < end.top() - start.bottom() <= _GAP + 1:
            path = QPainterPath(QPointF(start.left() + 40, start.bottom()))
            path.lineTo(end.left() + 40, end.top())
            direction = DOWN
        else:
            # A self-loop, or an edge that skips pages: draw a curve on the right.
            origin, tip = (
                QPointF(start.right(), start.center().y() - 9),
                QPointF(end.right(), end.center().y() + 9),
            )
            path = QPainterPath(origin)
            path.cubicTo(origin + QPointF(_CURVE_WIDTH, -6), tip + QPointF(_CURVE_WIDTH, 6), tip)
            direction = LEFT
        middle = path.pointAtPercent(0.5)
        draw_arrow(painter, path, direction, get_theme_colors().muted)
        area = QRectF(middle.x() + 10, middle.y() - 12, self.width() - middle.x() - 20, 24)
        draw_elided_text(painter, area, label, get_theme_colors().muted)
