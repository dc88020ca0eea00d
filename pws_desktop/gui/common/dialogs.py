"""The base class and helpers for form dialogs."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from pws_desktop.gui.common.ui_loader import load_form


class FormDialog(QDialog):
    """A dialog that stays open until `submit` succeeds, and shows errors inline."""

    buttons: QDialogButtonBox
    error_label: QLabel

    def __init__(
        self,
        parent: QWidget,
        form_name: str,
        submit: Callable[[], None],
        *custom_widgets: type[QWidget],
    ) -> None:
        super().__init__(parent)
        load_form(self, form_name, *custom_widgets)
        self.ok_button = self.buttons.button(QDialogButtonBox.StandardButton.Ok)
        # While OK is disabled the focus moves to Cancel, which would then become the default
        # button.
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        self.buttons.accepted.connect(lambda: self.ok_button.setEnabled(False))
        self.buttons.accepted.connect(submit)
        self.buttons.rejected.connect(self.reject)
        # Delay deletion, because background tasks may still deliver results to this dialog.
        self.finished.connect(lambda: QTimer.singleShot(60_000, self, self.deleteLater))

    def show_error(self, message: str) -> None:
        self.error_label.setText(message)
        self.error_label.show()
        self.ok_button.setEnabled(True)


def add_checkable_item(list_widget: QListWidget, text: str, value: object, checked: bool) -> None:
    item = QListWidgetItem(text, list_widget)
    item.setData(Qt.ItemDataRole.UserRole, value)
    item.setCheckState(Qt.CheckState.Checked if checked else Qt.CheckState.Unchecked)


def iter_checked_ids(list_widget: QListWidget) -> Iterator[int]:
    for item in map(list_widget.item, range(list_widget.count())):
        if item.checkState() is Qt.CheckState.Checked:
            yield item.data(Qt.ItemDataRole.UserRole)
