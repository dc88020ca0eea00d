"""The page list model. It holds all page ids, and loads rows lazily on scroll."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import (
    QAbstractListModel,
    QMimeData,
    QModelIndex,
    QObject,
    Qt,
    Signal,
)

from pws_desktop.gui.common.item_models import PAGES_MIME_TYPE, Index
from pws_desktop.gui.common.messages import escape_rich_text
from pws_desktop.gui.common.task_pool import LatestTaskRunner, TaskPool
from pws_desktop.models.pages import PageListEntry
from pws_desktop.models.queries import Snippet

# About two screens, loaded in each direction.
ROW_BATCH_SIZE = 24
_MAX_CACHED_ROWS = 2000


_ROOT = QModelIndex()


@dataclass(frozen=True, slots=True)
class PageListRow:
    entry: PageListEntry
    snippet: Snippet


# A page id or a group heading.
PageListLine = int | str
RowLoader = Callable[[Sequence[PageListLine]], dict[int, PageListRow]]


class PageListModel(QAbstractListModel):
    rows_loaded = Signal()

    def __init__(self, read_tasks: TaskPool, parent: QObject) -> None:
        super().__init__(parent)
        self.lines: Sequence[PageListLine] = ()
        self._rows: dict[int, PageListRow] = {}
        self._fresh_lines: set[PageListLine] = set()
        self._load_rows: RowLoader = lambda _lines: {}
        self._load_runner = LatestTaskRunner(read_tasks)

    def set_lines(
        self,
        lines: Sequence[PageListLine],
        load_rows: RowLoader,
        loaded_rows: dict[int, PageListRow],
    ) -> None:
        """Replace the lines. Stale rows stay visible until reloaded, to avoid flicker."""
        is_reordered = lines != self.lines
        if is_reordered:
            self.beginResetModel()
        self.lines, self._load_rows, self._fresh_lines = lines, load_rows, set()
        self._cache_rows(list(loaded_rows), loaded_rows)
        if is_reordered:
            self.endResetModel()

    def get_row(self, index: int) -> PageListRow | None:
        line = self.lines[index]
        if isinstance(line, str):
            return None
        if line not in self._fresh_lines:
            nearby = self.lines[max(index - ROW_BATCH_SIZE, 0) : index + ROW_BATCH_SIZE]
            missing_lines = [line for line in nearby if line not in self._fresh_lines]
            self._load_runner.run(
                partial(self._load_rows, missing_lines),
                partial(self._on_rows_loaded, self._load_rows, missing_lines),
            )
        return self._rows.get(line)

    def get_cached_row(self, page_id: int) -> PageListRow | None:
        return self._rows.get(page_id)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        line = self.lines[index.row()]
        row = None if isinstance(line, str) else self._rows.get(line)
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return row.entry.page.display_title if row else str(line)
        if row and role == Qt.ItemDataRole.ToolTipRole:
            page = row.entry.page
            return escape_rich_text(
                "\n".join(map(str, filter(None, [page.title, page.url, page.error])))
            )
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid() or isinstance(self.lines[index.row()], str):
            return Qt.ItemFlag.NoItemFlags
        return (
            Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled
        )

    def create_mime_data(self, page_ids: list[int]) -> QMimeData:
        data = QMimeData()
        data.setData(PAGES_MIME_TYPE, json.dumps(page_ids).encode())
        return data

    def _on_rows_loaded(
        self,
        load_rows: RowLoader,
        requested_lines: Sequence[PageListLine],
        rows: dict[int, PageListRow],
    ) -> None:
        if load_rows is self._load_rows:
            self._cache_rows(requested_lines, rows)

    def _cache_rows(
        self, requested_lines: Sequence[PageListLine], rows: dict[int, PageListRow]
    ) -> None:
        if len(self._rows) > _MAX_CACHED_ROWS:
            self._rows, self._fresh_lines = {}, set()
        self._rows |= rows
        self._fresh_lines.update(requested_lines)
        self.rows_loaded.emit()
