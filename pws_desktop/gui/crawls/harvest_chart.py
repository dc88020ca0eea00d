"""A chart of a crawl's harvest rate: the fraction of fetched pages that are on topic."""

from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from pws_desktop.gui.common.theme import get_theme_colors

_MAX_POINTS = 100
# Each point averages the last tenth of the pages, and at least ten pages.
_WINDOW = 10


def compute_harvest_rates(on_topic_flags: Sequence[bool]) -> list[float]:
    sums, count = [0, *accumulate(map(int, on_topic_flags))], len(on_topic_flags)
    window = max(count // _WINDOW, _WINDOW)
    ends = sorted({-(-count * step // _MAX_POINTS) for step in range(1, _MAX_POINTS + 1)} - {0})
    return [(sums[end] - sums[max(end - window, 0)]) / min(end, window) for end in ends]


class HarvestChart(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rates: Sequence[float] = ()
        self._extent = 1.0

    def show_rates(self, rates: Sequence[float], extent: float) -> None:
        """Plot `rates` over the fraction `extent` of the width, which is the crawl's progress."""
        self.rates, self._extent = rates, extent
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, area = get_theme_colors(), self.rect().toRectF().adjusted(1, 2, -1, -1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            step = self._extent * area.width() / max(len(self.rates) - 1, 1)
            points = [
                QPointF(area.left() + index * step, area.bottom() - rate * area.height())
                for index, rate in enumerate(self.rates)
            ]
            if points:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.selection))
                corners = [QPointF(points[-1].x(), area.bottom()), area.bottomLeft()]
                painter.drawPolygon(QPolygonF([*points, *corners]))
            painter.setPen(QColor(theme.border))
            for height in (area.top(), area.center().y(), area.bottom()):
                painter.drawLine(QPointF(area.left(), height), QPointF(area.right(), height))
            painter.setPen(QPen(QColor(theme.accent), 2))
            painter.drawPolyline(QPolygonF(points))
