"""Message boxes, tooltips and menu labels that display untrusted text literally."""

import html
from collections.abc import Callable

from PySide6.QtGui import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from pws_desktop import APP_NAME


def show_message_box(
    parent: QWidget | None, headline: str, text: str = "", details: str = ""
) -> QMessageBox:
    box = _create_message_box(parent, headline, text)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.open()
    return box


def confirm_action(
    parent: QWidget,
    question: str,
    text: str,
    button_text: str,
    on_confirmed: Callable[[], object],
    details: str = "",
) -> None:
    box = _create_message_box(parent, question, text)
    box.setDetailedText(details)
    box.addButton(button_text, QMessageBox.ButtonRole.AcceptRole).clicked.connect(
        lambda: on_confirmed()
    )
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()


def escape_rich_text(text: str) -> str:
    """Escape `text` for widgets, such as tooltips, in which Qt auto-detects HTML."""
    return Qt.convertFromPlainText(text, Qt.WhiteSpaceMode.WhiteSpaceNormal) if text else ""


def escape_menu_text(text: str) -> str:
    return text.replace("&", "&&")


def _create_message_box(parent: QWidget | None, headline: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(APP_NAME)
    box.setTextFormat(Qt.TextFormat.RichText)
    box.setText(f"<b>{html.escape(headline)}</b>")
    box.setInformativeText(escape_rich_text(text))
    return box
