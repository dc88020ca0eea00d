"""The domain graph as a tree, in which a domain appears under each of its parents."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from PySide6.QtCore import (
    QAbstractItemModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QPainter,
    QStandardItem,
    QStandardItemModel,
)
from PySide6.QtWidgets import (
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeView,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.formatting import get_natural_sort_key
from pws_desktop.gui.common.icons import get_icon, start_labeled_drag
from pws_desktop.gui.common.item_models import PAGES_MIME_TYPE, Index
from pws_desktop.gui.common.theme import get_theme_colors
from pws_desktop.models.domains import Domain

_ID_ROLE = Qt.ItemDataRole.UserRole


class DomainTree(QTreeView):
    """The first row represents all pages, and has the id None."""

    domain_selected = Signal(object)
    domain_renamed = Signal(int, str)
    # The domain id, the parent id to remove (or None), and the parent id to add.
    domain_moved = Signal(int, object, object)
    pages_dropped = Signal(object, int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.counts: Mapping[int | None, int] = {}
        self._domains: Mapping[int, Domain] | None = None
        self._collapsed_ids: set[int] = set()
        self._item_model = QStandardItemModel(self)
        self._is_rebuilding = False
        self._drop_target = QPersistentModelIndex()
        self.setDropIndicatorShown(False)
        self.setModel(self._item_model)
        self.setItemDelegate(_DomainDelegate(self))
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTreeView.SelectionBehavior.SelectItems)
        self.setDragDropMode(QTreeView.DragDropMode.DragDrop)
        self.selectionModel().currentChanged.connect(self._emit_selection)
        self.clicked.connect(self._emit_selection)
        self.collapsed.connect(lambda index: self._collapsed_ids.add(index.data(_ID_ROLE)))
        self.expanded.connect(lambda index: self._collapsed_ids.discard(index.data(_ID_ROLE)))

    def show_domains(self, domains: Mapping[int, Domain], current_id: int | None) -> None:
        # Rebuilding the model would discard an edit in progress.
        if domains == self._domains:
            self.select_domain(current_id)
            return
        self._domains = dict(domains)
        children = defaultdict[int | None, list[Domain]](list)
        for domain in sorted(
            domains.values(), key=lambda domain: get_natural_sort_key(domain.name)
        ):
            for parent_id in domain.parent_ids or [None]:
                children[parent_id].append(domain)

        def create_item(domain: Domain) -> QStandardItem:
            item = QStandardItem(get_icon("domain"), domain.name)
            item.setData(domain.id, _ID_ROLE)
            for child in children[domain.id]:
                item.appendRow(create_item(child))
            return item

        all_pages_item = QStandardItem(get_icon("pages"), _("All pages"))
        all_pages_item.setEditable(False)
        all_pages_item.setDragEnabled(False)
        scroll_offset = self.verticalScrollBar().value()
        self._is_rebuilding = True
        self._item_model.clear()
        for item in (all_pages_item, *map(create_item, children[None])):
            self._item_model.appendRow(item)
        for index in self._iter_indexes(QModelIndex()):
            self.setExpanded(index, index.data(_ID_ROLE) not in self._collapsed_ids)
        self.select_domain(current_id)
        self.verticalScrollBar().setValue(scroll_offset)

    def show_counts(self, counts: Mapping[int | None, int]) -> None:
        if counts != self.counts:
            self.counts = counts
            self.viewport().update()

    def select_domain(self, domain_id: int | None) -> None:
        """Select `domain_id` without emitting `domain_selected`."""
        self._is_rebuilding = True
        matches = (
            index
            for index in self._iter_indexes(QModelIndex())
            if index.data(_ID_ROLE) == domain_id
        )
        self.setCurrentIndex(next(matches, self._item_model.index(0, 0)))
        self._is_rebuilding = False

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        is_drop_target = self._drop_target == index
        if is_drop_target or index == self.currentIndex():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(
                QColor(
                    get_theme_colors().accent if is_drop_target else get_theme_colors().selection
                )
            )
            painter.setBrush(QColor(get_theme_colors().selection))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        super().drawRow(painter, option, index)

    def startDrag(self, _actions: Qt.DropAction) -> None:
        dragged = self.currentIndex()
        start_labeled_drag(self, self._item_model.mimeData([dragged]), dragged.data())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.source() is self or event.mimeData().hasFormat(PAGES_MIME_TYPE))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)
        event.setAccepted(event.source() is self or self._get_target_id(event) is not None)
        self._set_drop_target(
            self.indexAt(event.position().toPoint()) if event.isAccepted() else QModelIndex()
        )

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        super().dragLeaveEvent(event)
        self._set_drop_target(QModelIndex())

    def dropEvent(self, event: QDropEvent) -> None:
        target_id = self._get_target_id(event)
        if event.mimeData().hasFormat(PAGES_MIME_TYPE):
            if target_id is not None:
                page_ids = json.loads(bytes(event.mimeData().data(PAGES_MIME_TYPE).data()))
                self.pages_dropped.emit(page_ids, target_id)
        elif (dragged := self.currentIndex()).data(_ID_ROLE) not in (None, target_id):
            keeps_parent = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            self.domain_moved.emit(
                dragged.data(_ID_ROLE),
                None if keeps_parent else dragged.parent().data(_ID_ROLE),
                target_id,
            )
        # The tree is rebuilt from the database, so Qt must not move rows itself.
        event.setDropAction(Qt.DropAction.IgnoreAction)
        self.stopAutoScroll()
        self.setState(QTreeView.State.NoState)
        self._set_drop_target(QModelIndex())

    def _set_drop_target(self, index: QModelIndex) -> None:
        self._drop_target = QPersistentModelIndex(index)
        self.viewport().update()

    def _get_target_id(self, event: QDropEvent) -> int | None:
        domain_id: int | None = self.indexAt(event.position().toPoint()).data(_ID_ROLE)
        return domain_id

    def _iter_indexes(self, parent: QModelIndex) -> Iterator[QModelIndex]:
        for row in range(self._item_model.rowCount(parent)):
            yield (index := self._item_model.index(row, 0, parent))
            yield from self._iter_indexes(index)

    def _emit_selection(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_rebuilding:
            self.domain_selected.emit(index.data(_ID_ROLE))


class _DomainDelegate(QStyledItemDelegate):
    """Draws the page count right-aligned, and emits a rename instead of editing the model."""

    def __init__(self, tree: DomainTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        metrics = option.fontMetrics
        available_width = (
            option.rect.width() - metrics.horizontalAdvance(self._format_count(index)) - 44
        )
        if option.rect.width() > 0:
            option.text = metrics.elidedText(
                option.text, Qt.TextElideMode.ElideRight, available_width
            )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        painter.setPen(QColor(get_theme_colors().muted))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(option.rect.adjusted(0, 0, -8, 0), right, self._format_count(index))

    def setModelData(self, editor: QWidget, _model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.text() != index.data():
            self._tree.domain_renamed.emit(index.data(_ID_ROLE), editor.text())

    def _format_count(self, index: Index) -> str:
        count = self._tree.counts.get(index.data(_ID_ROLE))
        return self._tree.locale().toString(count) if count else ""
