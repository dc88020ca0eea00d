"""The page list view. QTableView is used because its layout time is independent of row count."""

from collections.abc import Iterable, Sequence
from itertools import compress, count, groupby

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.icons import start_labeled_drag
from pws_desktop.gui.pages.page_delegate import PageDelegate
from pws_desktop.gui.pages.page_model import PageListLine, PageListModel, PageListRow, RowLoader
from pws_desktop.gui.widgets.rating_slider import get_rating_at
from pws_desktop.models.interests import MAX_RATING, NEUTRAL_RATING


class PageTable(QTableView):
    page_selected = Signal(int)
    selection_changed = Signal()
    # The page ids and their new rating.
    rated = Signal(object, int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._is_restoring = False
        self._heading_rows: list[int] = []
        self._saved_ratings: dict[int, int] = {}
        self._visible_rows: list[PageListRow | None] = []
        self._slider_drag: tuple[int, QRect] | None = None
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setDragDropMode(QTableView.DragDropMode.DragOnly)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()

    def set_page_model(self, page_model: PageListModel) -> None:
        self.page_model = page_model
        self.delegate = PageDelegate(page_model, self)
        self.setModel(page_model)
        self.setItemDelegate(self.delegate)
        self.verticalHeader().setDefaultSectionSize(self.delegate.row_height)
        self.verticalScrollBar().setSingleStep(24)
        page_model.rows_loaded.connect(self._on_rows_loaded)
        self.selectionModel().currentChanged.connect(self._emit_selection)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        self.clicked.connect(self._on_row_clicked)

    def get_selected_ids(self) -> list[int]:
        spans = self._get_selection_ranges()
        lines = (
            line for span in spans for line in self.page_model.lines[span.top() : span.bottom() + 1]
        )
        return list(dict.fromkeys(line for line in lines if isinstance(line, int)))

    def select_first(self) -> None:
        self._select_page_from(0)

    def select_next(self) -> None:
        """Select the page after the selection, which is about to be deleted."""
        if spans := self._get_selection_ranges():
            self._select_page_from(max(span.bottom() for span in spans) + 1)

    def select_page(self, page_id: int | None) -> None:
        """Select only the row of `page_id`, or no row if it has none. Emits no `page_selected`."""
        lines = self.page_model.lines
        self._is_restoring = True
        if page_id is not None and page_id in lines:
            self.selectionModel().setCurrentIndex(
                self.page_model.index(lines.index(page_id)),
                QItemSelectionModel.SelectionFlag.ClearAndSelect,
            )
        else:
            self.clearSelection()
        self._is_restoring = False

    def get_first_visible_row(self) -> int:
        return max(self.rowAt(0), 0)

    def show_lines(
        self,
        lines: Sequence[PageListLine],
        load_rows: RowLoader,
        loaded_rows: dict[int, PageListRow],
        *,
        from_top: bool,
    ) -> None:
        """Replace the lines, preserving the selected pages."""
        if lines == self.page_model.lines:
            self.page_model.set_lines(lines, load_rows, loaded_rows)
            return
        selected, scroll_offset = set(self.get_selected_ids()), self.verticalScrollBar().value()
        current = (
            self.page_model.lines[self.currentIndex().row()]
            if self.currentIndex().isValid()
            else None
        )
        self._is_restoring = True
        for row_index in self._heading_rows:
            self.setRowHeight(row_index, self.delegate.row_height)
        self.page_model.set_lines(lines, load_rows, loaded_rows)
        is_grouped = bool(lines) and isinstance(lines[0], str)
        self._heading_rows = (
            [row_index for row_index, line in enumerate(lines) if isinstance(line, str)]
            if is_grouped
            else []
        )
        for row_index in self._heading_rows:
            self.setRowHeight(row_index, self.delegate.heading_height)
        if selected:
            self._restore_selection(lines, selected, current)
        self.updateGeometries()
        self.verticalScrollBar().setValue(0 if from_top else scroll_offset)
        self._is_restoring = False
        self.selection_changed.emit()

    def get_rating(self, page_id: int) -> int:
        row = self.page_model.get_cached_row(page_id)
        rating = self.delegate.pending_ratings.get(page_id, row.entry.rating if row else None)
        return NEUTRAL_RATING if rating is None else rating

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(point := event.position().toPoint())
        line = self.page_model.lines[index.row()] if index.isValid() else None
        area = self.delegate.get_slider_area(self.visualRect(index))
        is_on_slider = area.adjusted(-4, -6, 4, 6).contains(point)
        if isinstance(line, int) and is_on_slider and event.button() is Qt.MouseButton.LeftButton:
            self._slider_drag = line, area
            self.mouseMoveEvent(event)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._slider_drag:
            page_id, area = self._slider_drag
            self.delegate.pending_ratings[page_id] = get_rating_at(area, event.position().x())
            self.viewport().update()
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._slider_drag:
            page_id, self._slider_drag = self._slider_drag[0], None
            self.rated.emit([page_id], self.delegate.pending_ratings[page_id])
        else:
            super().mouseReleaseEvent(event)

    def startDrag(self, _actions: Qt.DropAction) -> None:
        if page_ids := self.get_selected_ids():
            start_labeled_drag(
                self,
                self.page_model.create_mime_data(page_ids),
                formatting.format_page_count(len(page_ids)),
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right adjust the rating, a digit sets it, and + sets the maximum."""
        page_ids, key = self.get_selected_ids(), event.key()
        value = {str(digit): digit for digit in range(10)}.get(event.text())
        if page_ids and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            value = self.get_rating(page_ids[0]) + (1 if key == Qt.Key.Key_Right else -1)
        elif event.text() == "+":
            value = MAX_RATING
        if value is None or not page_ids:
            super().keyPressEvent(event)
        elif 0 <= value <= MAX_RATING:
            self.delegate.pending_ratings |= dict.fromkeys(page_ids, value)
            self.viewport().update()
            self.rated.emit(page_ids, value)

    def mark_ratings_saved(self, page_ids: Iterable[int], value: int) -> None:
        """Record that `value` is saved for `page_ids`, so the next loaded rows will contain it."""
        self._saved_ratings |= dict.fromkeys(page_ids, value)

    def _on_rows_loaded(self) -> None:
        pending_ratings = self.delegate.pending_ratings
        for page_id, value in self._saved_ratings.items():
            if pending_ratings.get(page_id) == value and (
                self._slider_drag is None or self._slider_drag[0] != page_id
            ):
                del pending_ratings[page_id]
        # Painting competes with job threads for the GIL, so repaint only if a visible row has
        # changed.
        first = self.get_first_visible_row()
        max_visible = (
            self.viewport().height() // self.delegate.row_height + 2 + len(self._heading_rows)
        )
        visible_rows = [
            self.page_model.get_row(row_index)
            for row_index in range(len(self.page_model.lines))[first : first + max_visible]
        ]
        if self._saved_ratings or visible_rows != self._visible_rows:
            self.viewport().update()
        self._visible_rows = visible_rows
        self._saved_ratings.clear()

    def _get_selection_ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(row_index) for row_index in range(selection.count())]

    def _select_page_from(self, start: int) -> None:
        for row_index, line in enumerate(self.page_model.lines[start : start + 2], start):
            if isinstance(line, int):
                self.setCurrentIndex(self.page_model.index(row_index))
                self.setFocus()
                return

    def _restore_selection(
        self, lines: Sequence[PageListLine], selected: set[int], current: PageListLine | None
    ) -> None:
        selection, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        # Filter without running Python code per line, since there may be 100,000 lines.
        row_indices = compress(count(), map(selected.__contains__, lines))
        for _offset, run in groupby(enumerate(row_indices), lambda pair: pair[1] - pair[0]):
            span = [row_index for _position, row_index in run]
            selection.select(self.page_model.index(span[0]), self.page_model.index(span[-1]))
        if current is not None and current in lines:
            self.selectionModel().setCurrentIndex(
                self.page_model.index(lines.index(current)), flag.NoUpdate
            )
        self.selectionModel().select(selection, flag.ClearAndSelect)

    def _on_row_clicked(self, index: QModelIndex) -> None:
        # A click that deselects a row must not supersede the opening of the remaining one.
        if self.selectionModel().isSelected(index):
            self._emit_selection(index)

    def _emit_selection(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_restoring:
            line = self.page_model.lines[index.row()]
            if isinstance(line, int):
                self.page_selected.emit(line)
