"""SVG icons, rendered in the theme's colors at any size."""

import re
from functools import cache

from PySide6.QtCore import QMimeData, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QDrag, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.gui.common.theme import get_theme_colors


@cache
def get_icon(name: str) -> QIcon:
    return QIcon(_SvgIconEngine(name))


def paint_icon(painter: QPainter, name: str, color: str, area: QRect) -> None:
    _get_renderer(name, color).render(painter, QRectF(area))


def start_labeled_drag(source: QWidget, data: QMimeData, text: str) -> None:
    """Drag with `text` as the pixmap, since Qt's image of the rows would hide the drop target."""
    theme, metrics, ratio = get_theme_colors(), source.fontMetrics(), source.devicePixelRatio()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 200)
    area = QRect(0, 0, metrics.horizontalAdvance(text) + 16, metrics.height() + 8)
    pixmap = QPixmap(area.size() * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(QColor(theme.accent))
    with QPainter(pixmap) as painter:
        painter.setPen(QColor(theme.surface))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    drag = QDrag(source)
    drag.setMimeData(data)
    drag.setPixmap(pixmap)
    drag.setHotSpot(QPoint(-14, -18))
    drag.exec(Qt.DropAction.MoveAction | Qt.DropAction.CopyAction)


@cache
def _get_renderer(name: str, color: str) -> QSvgRenderer:
    sprite_svg = (RESOURCES_DIRECTORY / "icons.svg").read_text(encoding="utf-8")
    icon_svg = re.sub(rf'<path id="(?!{name}")[^>]*>', "", sprite_svg)
    renderer = QSvgRenderer(icon_svg.replace("currentColor", color).encode())
    renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
    return renderer


class _SvgIconEngine(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        theme = get_theme_colors()
        color = theme.accent if state is QIcon.State.On else theme.icon
        paint_icon(painter, self._name, theme.thumb if mode is QIcon.Mode.Disabled else color, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _SvgIconEngine(self._name)
