"""Paint a row of the page list: title, details and snippet."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from math import ceil

from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QPainter,
    QPixmap,
    QTextCharFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from pws_desktop.core.clock import get_current_time
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.icons import paint_icon
from pws_desktop.gui.common.item_models import Index
from pws_desktop.gui.common.theme import ThemeColors, get_theme_colors
from pws_desktop.gui.pages.page_model import PageListModel, PageListRow
from pws_desktop.gui.widgets.rating_slider import SLIDER_SIZE, paint_slider
from pws_desktop.models.pages import PageState
from pws_desktop.models.queries import Snippet

_MARGIN = 14
_PADDING = 9
_GAP = 2
_SNIPPET_LINES = 2
_ICON_SIZE = 14
_PIXMAP_CACHE_SIZE = 48


@dataclass(frozen=True, slots=True)
class _RowCacheKey:
    """All inputs of a row's pixmap. `day` invalidates relative dates such as "today"."""

    line: PageListRow | str | None
    rating: int | None
    is_selected: bool
    size: tuple[int, int]
    scale: float
    theme: ThemeColors
    day: date


class PageDelegate(QStyledItemDelegate):
    def __init__(self, pages: PageListModel, view: QWidget) -> None:
        super().__init__(view)
        self._pages = pages
        # Ratings that are being dragged, or have not been reloaded from the database yet.
        self.pending_ratings: dict[int, int] = {}
        # Each Qt call can release the GIL to a busy thread, so cache pixmaps to minimize calls
        # while scrolling.
        self._get_pixmap = lru_cache(_PIXMAP_CACHE_SIZE)(self._render_row)
        self._title_font, self._small_font = QFont(view.font()), QFont(view.font())
        self._title_font.setWeight(QFont.Weight.DemiBold)
        self._title_font.setPointSizeF(view.font().pointSizeF() * 1.06)
        self._small_font.setPointSizeF(view.font().pointSizeF() * 0.94)
        self._title_height = QFontMetrics(self._title_font).height()
        self._line_height = QFontMetrics(self._small_font).height()
        text_height = self._title_height + (1 + _SNIPPET_LINES) * self._line_height
        self.row_height = text_height + 2 * (_PADDING + _GAP)
        self.heading_height = self._title_height + _PADDING

    def get_slider_area(self, row_area: QRect) -> QRect:
        return self._compute_slider_area(row_area.adjusted(_MARGIN, _PADDING, -_MARGIN, -_PADDING))

    def _compute_slider_area(self, area: QRect) -> QRect:
        top = (
            area.top() + self._title_height + (self._line_height - SLIDER_SIZE.height()) // 2 + _GAP
        )
        return QRect(QPoint(area.right() - SLIDER_SIZE.width(), top), SLIDER_SIZE)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, line = option.rect, self._pages.lines[index.row()]
        row = self._pages.get_row(index.row())
        key = _RowCacheKey(
            line if isinstance(line, str) else row,
            self.pending_ratings.get(row.entry.page.id, row.entry.rating) if row else None,
            bool(option.state & QStyle.StateFlag.State_Selected),
            (area.width(), area.height()),
            painter.device().devicePixelRatioF(),
            get_theme_colors(),
            get_current_time().astimezone().date(),
        )
        painter.drawPixmap(area.topLeft(), self._get_pixmap(key))

    def _render_row(self, key: _RowCacheKey) -> QPixmap:
        theme, area, is_heading = key.theme, QRect(0, 0, *key.size), isinstance(key.line, str)
        pixmap = QPixmap(*(ceil(length * key.scale) for length in key.size))
        pixmap.setDevicePixelRatio(key.scale)
        pixmap.fill(QColor(theme.window if is_heading else theme.surface))
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if isinstance(key.line, str):
                content_area = area.adjusted(_MARGIN, 0, -_MARGIN, 0)
                _draw_elided_text(painter, content_area, key.line, self._title_font, theme.muted)
            elif key.is_selected:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.selection))
                painter.drawRoundedRect(area.adjusted(5, 2, -5, -2), 7, 7)
            else:
                separator = QRect(_MARGIN, area.bottom(), area.width() - 2 * _MARGIN, 1)
                painter.fillRect(separator, QColor(theme.hover))
            if isinstance(key.line, PageListRow):
                content_area = area.adjusted(_MARGIN, _PADDING, -_MARGIN, -_PADDING)
                self._paint_row(painter, content_area, key.line, key.rating, theme)
        return pixmap

    def _paint_row(
        self,
        painter: QPainter,
        area: QRect,
        row: PageListRow,
        rating: int | None,
        theme: ThemeColors,
    ) -> None:
        page = row.entry.page
        title = QRect(area.left(), area.top(), area.width(), self._title_height)
        if page.pinned:
            top = title.center().y() - _ICON_SIZE // 2
            paint_icon(
                painter,
                "pin",
                theme.accent,
                QRect(title.right() - _ICON_SIZE, top, _ICON_SIZE, _ICON_SIZE),
            )
            title.setRight(title.right() - _ICON_SIZE - 4)
        _draw_elided_text(
            painter,
            title,
            page.display_title,
            self._title_font,
            theme.text if page.version else theme.muted,
        )
        details_area = QRect(area.left(), title.bottom() + _GAP, area.width(), self._line_height)
        slider = self._compute_slider_area(area)
        details_area.setRight(slider.left() - _GAP)
        paint_slider(painter, slider, rating)
        color = (
            theme.error
            if page.gone
            else theme.success
            if row.entry.state is PageState.FRESH
            else theme.muted
        )
        _draw_elided_text(
            painter,
            details_area,
            formatting.format_page_details(row.entry),
            self._small_font,
            color,
        )
        body = QRect(area.left(), details_area.bottom() + _GAP, area.width(), self._line_height)
        # Network unavailability is reported once, in the status bar.
        if page.error and not page.error.is_offline_error and not row.snippet.match_spans:
            self._paint_snippet(painter, body, Snippet(str(page.error)), theme.error, theme)
        else:
            self._paint_snippet(painter, body, row.snippet, theme.muted, theme)

    def _paint_snippet(
        self, painter: QPainter, line_area: QRect, snippet: Snippet, color: str, theme: ThemeColors
    ) -> None:
        highlight_format = QTextCharFormat()
        highlight_format.setForeground(QColor(theme.text))
        highlight_format.setBackground(QColor(theme.warning_background))
        ranges = []
        for span in snippet.match_spans:
            # Qt offsets are in UTF-16 code units.
            start, end = (len(snippet.text[:offset].encode("utf-16-le")) // 2 for offset in span)
            format_range = QTextLayout.FormatRange()
            format_range.start, format_range.length, format_range.format = (
                start,
                end - start,
                highlight_format,
            )
            ranges.append(format_range)
        layout = QTextLayout(snippet.text, self._small_font)
        layout.setFormats(ranges)
        layout.beginLayout()
        for index in range(_SNIPPET_LINES):
            if (line := layout.createLine()).isValid():
                line.setLineWidth(line_area.width())
                line.setPosition(QPointF(0, index * self._line_height))
        layout.endLayout()
        painter.setPen(QColor(color))
        layout.draw(painter, QPointF(line_area.topLeft()))


def _draw_elided_text(painter: QPainter, area: QRect, text: str, font: QFont, color: str) -> None:
    painter.setFont(font)
    painter.setPen(QColor(color))
    elided_text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided_text)
