"""A table view of extracted values."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView, QWidget

from pws_desktop.gui.common.item_models import Index
from pws_desktop.gui.common.messages import escape_rich_text
from pws_desktop.gui.common.theme import get_theme_colors
from pws_desktop.models.fields import FieldResult, ValueType
from pws_desktop.scraping.output import OutputColumn, build_output_columns, format_cell

_ROOT = QModelIndex()
_MAX_COLUMN_WIDTH = 320


class _CellTableModel(QAbstractTableModel):
    def __init__(self, columns: Sequence[OutputColumn], parent: QObject) -> None:
        super().__init__(parent)
        self.columns = columns

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns[0].cells) if self.columns and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation is Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _get_alignment(self.columns[section])
        return self.columns[section].name if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        column = self.columns[index.column()]
        cell = column.cells[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return format_cell(cell, column.type)
        if role == Qt.ItemDataRole.ToolTipRole:
            return escape_rich_text(format_cell(cell, column.type)[:1000])
        if role == Qt.ItemDataRole.ForegroundRole and cell and cell.link:
            return QColor(get_theme_colors().accent)
        return _get_alignment(column) if role == Qt.ItemDataRole.TextAlignmentRole else None


def _get_alignment(column: OutputColumn) -> Qt.AlignmentFlag:
    is_numeric = column.type in (ValueType.NUMBER, ValueType.PRICE)
    horizontal = Qt.AlignmentFlag.AlignRight if is_numeric else Qt.AlignmentFlag.AlignLeft
    return horizontal | Qt.AlignmentFlag.AlignVCenter


class CellTable(QTableView):
    link_activated = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.cell_model = _CellTableModel([], self)
        self.setModel(self.cell_model)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.activated.connect(self._on_cell_activated)

    def show_field_results(self, field_results: Sequence[FieldResult]) -> None:
        self.cell_model.beginResetModel()
        self.cell_model.columns = build_output_columns(field_results)
        self.cell_model.endResetModel()
        for index in range(self.cell_model.columnCount()):
            self.resizeColumnToContents(index)
            self.setColumnWidth(index, min(self.columnWidth(index) + 14, _MAX_COLUMN_WIDTH))

    def _on_cell_activated(self, index: QModelIndex) -> None:
        if (cell := self.cell_model.columns[index.column()].cells[index.row()]) and cell.link:
            self.link_activated.emit(cell.link)
