"""The rating slider, as a widget and as a painter for list rows."""

from PySide6.QtCore import QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from pws_desktop.gui.common.theme import get_theme_colors
from pws_desktop.models.interests import MAX_RATING, NEUTRAL_RATING

SLIDER_SIZE = QSize(92, 18)
_INSET = 8


def get_rating_at(area: QRect, x: float) -> int:
    fraction = (x - area.left() - _INSET) / (area.width() - 2 * _INSET)
    return min(max(round(fraction * MAX_RATING), 0), MAX_RATING)


def paint_slider(painter: QPainter, area: QRect, value: int | None) -> None:
    """Paint the track from the center to `value`, or a hollow handle if `value` is None."""
    theme = get_theme_colors()

    def get_position(rating: int) -> QPointF:
        x = area.left() + _INSET + rating / MAX_RATING * (area.width() - 2 * _INSET)
        return QPointF(x, area.top() + area.height() / 2)

    def draw_segment(color: str, start: int, end: int) -> None:
        painter.setPen(QPen(QColor(color), 3, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawLine(get_position(start), get_position(end))

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    draw_segment(theme.track, 0, MAX_RATING)
    if value is None:
        painter.setPen(QPen(QColor(theme.thumb), 1.4))
        painter.setBrush(QColor(theme.surface))
        painter.drawEllipse(get_position(NEUTRAL_RATING), 4.5, 4.5)
        return
    color = theme.accent if value > NEUTRAL_RATING else theme.error
    color = theme.muted if value == NEUTRAL_RATING else color
    draw_segment(color, NEUTRAL_RATING, value)
    painter.setBrush(QColor(color))
    painter.drawEllipse(get_position(value), 4.5, 4.5)


class RatingSlider(QSlider):
    """Emits `rated` on mouse release and on keyboard changes."""

    rated = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self.setRange(0, MAX_RATING)
        self.setPageStep(2)
        self.setMinimumSize(SLIDER_SIZE)
        self.setMaximumWidth(SLIDER_SIZE.width())
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._is_set = False
        self.show_rating(None)
        self.actionTriggered.connect(self._on_action_triggered)

    def show_rating(self, rating: int | None) -> None:
        if not self.isSliderDown():
            self._is_set = rating is not None
            self.setValue(NEUTRAL_RATING if rating is None else rating)
            self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.hasFocus():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(get_theme_colors().selection))
                painter.drawRoundedRect(self.rect(), 8, 8)
            paint_slider(painter, self.rect(), self.value() if self._is_set else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._is_set = True
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setValue(get_rating_at(self.rect(), event.position().x()))
            self.update()

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderDown(False)
            self.rated.emit(self.value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling over the slider does not change the rating."""
        event.ignore()

    def _on_action_triggered(self) -> None:
        if not self.isSliderDown():
            self._is_set = True
            self.rated.emit(self.sliderPosition())
