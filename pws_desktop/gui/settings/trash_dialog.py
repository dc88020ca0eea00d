"""The Recently Deleted dialog, which lists and restores removed or replaced items."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QLabel,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pws_desktop.app.trash import format_details, get_kind_label
from pws_desktop.core.i18n import _
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.trash import TrashItem

_KEY_ROLE = Qt.ItemDataRole.UserRole
# A crawl changes the space many times a second.
_RELOAD_DELAY_MILLISECONDS = 500


class TrashDialog(QDialog):
    summary: QLabel
    table: QTreeWidget
    details: QLabel
    message: QLabel
    restore_button: QPushButton
    buttons: QDialogButtonBox

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        load_form(self, "trash_dialog")
        self._session, self._loading = session, LatestTaskRunner(session.read_tasks)
        self._items: dict[str, TrashItem] | None = None
        self.table.setHeaderLabels([_("Name"), _("Kind"), _("Deleted")])
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.itemSelectionChanged.connect(self._show_selection)
        self.restore_button.clicked.connect(self._restore_selection)
        self.buttons.rejected.connect(self.reject)
        self._reload_timer = QTimer(self, singleShot=True, interval=_RELOAD_DELAY_MILLISECONDS)
        self._reload_timer.timeout.connect(self._reload_items)
        session.changed.connect(self._schedule_reload)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.message.clear()
        self._reload_items()

    def _schedule_reload(self) -> None:
        if self.isVisible() and not self._reload_timer.isActive():
            self._reload_timer.start()

    def _reload_items(self) -> None:
        self._loading.run(self._session.space.trash.list_items, self._show_items)

    def _show_items(self, items: list[TrashItem]) -> None:
        items_by_key = {item.key: item for item in items}
        if items_by_key == self._items:
            return
        selected_item = self._get_selected_item()
        self.table.clear()
        self._items = items_by_key
        for item in items:
            cells = [
                item.name,
                get_kind_label(item.kind),
                formatting.format_datetime(item.removed_at),
            ]
            row = QTreeWidgetItem(self.table, cells)
            row.setData(0, _KEY_ROLE, item.key)
            if selected_item and item.key == selected_item.key:
                self.table.setCurrentItem(row)
        self.summary.setText(
            _("What you delete or replace can be restored here for 30 days.")
            if items
            else _("Nothing was deleted in the last 30 days.")
        )
        self._show_selection()

    def _get_selected_item(self) -> TrashItem | None:
        rows = self.table.selectedItems()
        return self._items.get(rows[0].data(0, _KEY_ROLE)) if rows and self._items else None

    def _show_selection(self) -> None:
        item = self._get_selected_item()
        self.restore_button.setEnabled(item is not None)
        self.details.setText(format_details(item) if item else "")

    def _restore_selection(self) -> None:
        if item := self._get_selected_item():
            self.table.clearSelection()
            restore = partial(self._session.space.trash.restore_item, item)
            self._session.write_tasks.run(restore, self._report_restore, self.message.setText)

    def _report_restore(self, name: str) -> None:
        self.message.setText(_("Restored “{name}”.").format(name=name))
        self._reload_items()
