"""A widget that draws the domain graph and supports mouse and keyboard selection."""

from collections import defaultdict
from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.drawing import DOWN, LEFT, RIGHT, draw_arrow, draw_box, draw_elided_text
from pws_desktop.gui.common.theme import get_theme_colors
from pws_desktop.gui.domains.graph_layout import compute_grid_layout
from pws_desktop.models.domain_derivation import PATH_SEPARATOR
from pws_desktop.models.domains import Domain

_MARGIN = 16
_SPACING = 8
_BOX_WIDTH_RANGE = 110, 260
_MAX_LABEL_WIDTH = 340
# The width of the curved part of an edge. Its label takes the rest of the column gap.
_CURVE_WIDTH = 44
_KEY_DIRECTIONS = {
    Qt.Key.Key_Left: LEFT,
    Qt.Key.Key_Right: RIGHT,
    Qt.Key.Key_Up: -DOWN,
    Qt.Key.Key_Down: DOWN,
}


class GraphView(QWidget):
    domain_selected = Signal(int)
    domain_activated = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current_id: int | None = None
        self.boxes: dict[int, QRectF] = {}
        # Maps (parent id, child id) to the edge's path and its label's rectangle.
        self.edges: dict[tuple[int, int], tuple[QPainterPath, QRectF]] = {}
        self._domains: Mapping[int, Domain] = {}
        self._counts: Mapping[int | None, int] = {}
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(_("Domain graph"))

    def show_domains(self, domains: Mapping[int, Domain], counts: Mapping[int | None, int]) -> None:
        self._domains, self._counts = domains, counts
        self._layout_graph()

    def select_domain(self, domain_id: int | None) -> None:
        self.current_id = domain_id
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._layout_graph()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line_height = get_theme_colors(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), QColor(theme.surface))
            for edge in sorted(self.edges, key=lambda edge: self.current_id in edge):
                (path, area), is_highlighted = self.edges[edge], self.current_id in edge
                draw_arrow(painter, path, RIGHT, theme.accent if is_highlighted else theme.thumb)
                for index, text in enumerate(self._get_label_lines(*edge)):
                    line_area = QRectF(
                        area.left(), area.top() + index * line_height, area.width(), line_height
                    )
                    draw_elided_text(
                        painter, line_area, text, theme.accent if is_highlighted else theme.muted
                    )
            for domain_id, box in self.boxes.items():
                if box.adjusted(-1, -1, 1, 1).intersects(event.rect()):
                    count = self._counts.get(domain_id, 0)
                    pages = ngettext("{count} page", "{count} pages", count).format(count=count)
                    title = self._domains[domain_id].label
                    draw_box(
                        painter, box, title, pages, is_highlighted=domain_id == self.current_id
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for domain_id, box in self.boxes.items():
            if box.contains(event.position()):
                self.domain_selected.emit(domain_id)
                return

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if any(box.contains(event.position()) for box in self.boxes.values()):
            self.domain_activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.domain_activated.emit()
            return
        if direction := next(
            (vector for arrow_key, vector in _KEY_DIRECTIONS.items() if arrow_key == event.key()),
            None,
        ):
            next_id = self._find_neighbor(direction)
        elif event.text().isalnum():
            next_id = self._find_by_initial(event.text())
        else:
            event.ignore()
            return
        if next_id is not None:
            self.domain_selected.emit(next_id)

    def _find_neighbor(self, direction: QPointF) -> int | None:
        """Return the nearest domain in `direction`. Horizontally, prefer an adjacent one."""
        if self.current_id not in self.boxes:
            return next(iter(self.boxes), None)
        origin = self.boxes[self.current_id].center()
        offsets = {domain_id: box.center() - origin for domain_id, box in self.boxes.items()}

        def compute_distance(domain_id: int) -> tuple[bool, float]:
            offset = offsets[domain_id]
            if direction.y():
                return abs(offset.x()) > 1, offset.manhattanLength()
            is_adjacent = {
                (domain_id, self.current_id),
                (self.current_id, domain_id),
            } & self.edges.keys()
            return not is_adjacent, abs(offset.x()) + 10 * abs(offset.y())

        candidates = (
            domain_id
            for domain_id, offset in offsets.items()
            if QPointF.dotProduct(offset, direction) > 1
        )
        return min(candidates, key=compute_distance, default=None)

    def _find_by_initial(self, letter: str) -> int | None:
        domain_ids = list(self.boxes)
        start = domain_ids.index(self.current_id) + 1 if self.current_id in self.boxes else 0
        labels = {
            domain_id: self._domains[domain_id].label.casefold()
            for domain_id in domain_ids[start:] + domain_ids[:start]
        }
        return next(
            (
                candidate_id
                for candidate_id, label in labels.items()
                if label.startswith(letter.casefold())
            ),
            None,
        )

    def _get_label_lines(self, parent_id: int, child_id: int) -> list[str]:
        label = self._domains[child_id].get_edge_label(parent_id)
        return label.split(PATH_SEPARATOR) if label else []

    def _compute_box_width(self, domain_id: int) -> float:
        # Titles are drawn bold, which is wider than the measured font.
        width = 1.15 * self.fontMetrics().horizontalAdvance(self._domains[domain_id].label) + 28
        return min(max(round(width), _BOX_WIDTH_RANGE[0]), _BOX_WIDTH_RANGE[1])

    def _layout_graph(self) -> None:
        self.boxes, self.edges = {}, {}
        cells = compute_grid_layout(self._domains)
        self._layout_connected(cells)
        right = max((box.right() for box in self.boxes.values()), default=0)
        self._layout_isolated([domain_id for domain_id in self._domains if domain_id not in cells])
        bottom = max((box.bottom() for box in self.boxes.values()), default=0)
        self.setMinimumSize(round(right) + _MARGIN, round(bottom) + _MARGIN)
        self.update()

    def _layout_connected(self, cells: Mapping[int, tuple[int, int]]) -> None:
        metrics, line_height = self.fontMetrics(), self.fontMetrics().height()
        widths, gaps, heights = (defaultdict[int, float](float) for _table in range(3))
        # Each incoming edge has its own y coordinate, with space above it for its label.
        label_heights: dict[int, dict[int, float]] = {}
        for domain_id, (column, row) in cells.items():
            parents = sorted(
                self._domains[domain_id].parent_ids, key=lambda parent: cells[parent][1]
            )
            labels = {parent: self._get_label_lines(parent, domain_id) for parent in parents}
            label_heights[domain_id] = {
                parent: len(lines) * line_height for parent, lines in labels.items()
            }
            text_widths = (
                metrics.horizontalAdvance(text) + 16 for lines in labels.values() for text in lines
            )
            gaps[column] = max(gaps[column], min(max(text_widths, default=12), _MAX_LABEL_WIDTH))
            widths[column] = max(widths[column], self._compute_box_width(domain_id))
            required_height = sum(label_heights[domain_id].values()) + _SPACING * (len(parents) + 1)
            heights[row] = max(heights[row], 2 * line_height + 10, required_height)
        lefts, tops = [float(_MARGIN)], [float(_MARGIN)]
        for column in range(len(widths)):
            lefts.append(lefts[-1] + widths[column] + _CURVE_WIDTH + gaps[column + 1])
        for row in range(len(heights)):
            tops.append(tops[-1] + heights[row] + _SPACING)
        for domain_id, (column, row) in cells.items():
            self.boxes[domain_id] = QRectF(lefts[column], tops[row], widths[column], heights[row])
        for domain_id, (column, _row) in cells.items():
            box, edge_y = self.boxes[domain_id], self.boxes[domain_id].top()
            for parent, label_height in label_heights[domain_id].items():
                edge_y = max(
                    edge_y + label_height + _SPACING / 2,
                    box.center().y() * (len(label_heights[domain_id]) == 1),
                )
                area = QRectF(
                    box.left() - gaps[column],
                    edge_y - label_height - 2,
                    gaps[column] - 10,
                    label_height,
                )
                self.edges[parent, domain_id] = (
                    _build_edge_path(self.boxes[parent], area.left(), box, edge_y),
                    area,
                )
                edge_y += _SPACING / 2

    def _layout_isolated(self, domain_ids: list[int]) -> None:
        """Lay out the domains without edges in rows below the graph."""
        top = max((box.bottom() + _MARGIN for box in self.boxes.values()), default=0) + _MARGIN
        width = max(map(self._compute_box_width, domain_ids), default=0) + _SPACING
        height = 2 * self.fontMetrics().height() + 10 + _SPACING
        column_count = max(int((self.width() - 2 * _MARGIN + _SPACING) // width), 1)
        domain_ids.sort(
            key=lambda domain_id: formatting.get_natural_sort_key(self._domains[domain_id].label)
        )
        for index, domain_id in enumerate(domain_ids):
            row, column = divmod(index, column_count)
            self.boxes[domain_id] = QRectF(
                _MARGIN + column * width, top + row * height, width - _SPACING, height - _SPACING
            )


def _build_edge_path(
    parent: QRectF, curve_end_x: float, child: QRectF, end_y: float
) -> QPainterPath:
    start_y, middle_x = parent.center().y(), curve_end_x - _CURVE_WIDTH / 2
    path = QPainterPath(QPointF(parent.right(), start_y))
    if curve_end_x - parent.right() > _CURVE_WIDTH + 1:
        # Route between rows, so that the edge does not appear to start at a box that it passes.
        start_y, control_x = parent.bottom() + _SPACING / 2, parent.right() + _CURVE_WIDTH / 2
        path.cubicTo(
            control_x,
            parent.center().y(),
            control_x,
            start_y,
            control_x + _CURVE_WIDTH / 2,
            start_y,
        )
    path.lineTo(curve_end_x - _CURVE_WIDTH, start_y)
    path.cubicTo(middle_x, start_y, middle_x, start_y, middle_x, (start_y + end_y) / 2)
    path.cubicTo(middle_x, end_y, middle_x, end_y, curve_end_x, end_y)
    path.lineTo(child.left(), end_y)
    return path
