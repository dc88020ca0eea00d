"""A dialog that prompts for one line of text."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from pws_desktop.gui.common.dialogs import FormDialog

if TYPE_CHECKING:
    from pws_desktop.gui.common.task_pool import ErrorCallback

# Called with the text, a success callback and an error callback.
SubmitCallback = Callable[[str, Callable[[object], object], "ErrorCallback"], object]


class TextInputDialog(FormDialog):
    prompt: QLabel
    line_edit: QLineEdit

    def __init__(
        self, parent: QWidget, title: str, prompt: str, text: str, on_submit: SubmitCallback
    ) -> None:
        super().__init__(parent, "line_dialog", self._submit)
        self._on_submit = on_submit
        self.setWindowTitle(title)
        self.prompt.setText(prompt)
        self.line_edit.setText(text)
        self.line_edit.selectAll()

    def _submit(self) -> None:
        self._on_submit(self.line_edit.text(), lambda _result: self.accept(), self.show_error)
