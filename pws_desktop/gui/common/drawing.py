"""Drawing primitives for graphs: boxes, arrows and elided text."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen

from pws_desktop.gui.common.theme import get_theme_colors

_PADDING = 12
_ARROWHEAD_SIZE = 6

DOWN, LEFT, RIGHT = QPointF(0, 1), QPointF(-1, 0), QPointF(1, 0)


def draw_box(
    painter: QPainter, box: QRectF, title: str, detail: str, *, is_highlighted: bool
) -> None:
    theme, line_height = get_theme_colors(), painter.fontMetrics().height()
    painter.setPen(QColor(theme.accent if is_highlighted else theme.thumb))
    painter.setBrush(QColor(theme.selection if is_highlighted else theme.window))
    painter.drawRoundedRect(box, 8, 8)
    top = box.center().y() - (line_height if detail else line_height / 2)
    area = QRectF(box.left() + _PADDING, top, box.width() - 2 * _PADDING, line_height)
    draw_elided_text(
        painter,
        area.translated(0, line_height),
        detail,
        theme.accent if is_highlighted else theme.muted,
    )
    regular_font, bold_font = QFont(painter.font()), QFont(painter.font())
    bold_font.setWeight(QFont.Weight.DemiBold)
    painter.setFont(bold_font)
    draw_elided_text(painter, area, title, theme.text)
    painter.setFont(regular_font)


def draw_arrow(painter: QPainter, path: QPainterPath, direction: QPointF, color: str) -> None:
    """Stroke `path` and add an arrowhead that points in `direction`."""
    arrow, tip = QPainterPath(path), path.currentPosition()
    normal = QPointF(direction.y(), direction.x())
    for offset in (normal - direction, -normal - direction):
        arrow.moveTo(tip + offset * _ARROWHEAD_SIZE)
        arrow.lineTo(tip)
    painter.strokePath(arrow, QPen(QColor(color), 1.4))


def draw_elided_text(painter: QPainter, area: QRectF, text: str, color: str) -> None:
    painter.setPen(QColor(color))
    elided_text = painter.fontMetrics().elidedText(
        text, Qt.TextElideMode.ElideMiddle, int(area.width())
    )
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, elided_text)
