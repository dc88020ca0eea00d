"""The form generated from a site description's inputs."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLabel, QLineEdit, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.models.site_descriptions import InputType, SiteInput
from pws_desktop.scraping.inputs import FALSE_VALUES

_SEPARATOR = ";"
_MAX_EDITOR_WIDTH = 360

InputEditor = QCheckBox | QComboBox | QLineEdit


class InputForm(QWidget):
    submitted = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._inputs: Sequence[SiteInput] = ()
        self.editors: dict[str, InputEditor] = {}

    def show_inputs(self, inputs: Sequence[SiteInput]) -> None:
        if inputs == self._inputs:
            return
        self._inputs, self.editors = inputs, {}
        while self._layout.rowCount():
            self._layout.removeRow(0)
        for site_input in inputs:
            text = (site_input.label or site_input.name) + (" *" if site_input.is_required else "")
            editor = self.editors[site_input.name] = create_editor(site_input, self)
            editor.setMaximumWidth(_MAX_EDITOR_WIDTH)
            if isinstance(editor, QLineEdit):
                editor.returnPressed.connect(self.submitted)
            self._layout.addRow(QLabel(text, textFormat=Qt.TextFormat.PlainText), editor)

    def get_values(self) -> dict[str, list[str]]:
        return {
            site_input.name: get_editor_values(self.editors[site_input.name], site_input)
            for site_input in self._inputs
        }

    def set_values(self, values: Mapping[str, Sequence[str]]) -> None:
        for site_input in self._inputs:
            set_editor_values(
                self.editors[site_input.name],
                site_input,
                values.get(site_input.name) or [site_input.default],
            )


def create_editor(site_input: SiteInput, parent: QWidget) -> InputEditor:
    editor: InputEditor
    if site_input.input_type is InputType.CHECKBOX:
        editor = QCheckBox(parent)
    elif site_input.input_type is InputType.CHOICE:
        editor = QComboBox(parent, editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        editor.addItems([choice.label for choice in site_input.choices])
    else:
        placeholders = {InputType.DATE: "2026-03-31", InputType.NUMBER: _("a number")}
        editor = QLineEdit(parent, placeholderText=placeholders.get(site_input.input_type, ""))
    if not isinstance(editor, QCheckBox):
        editor.setToolTip(_("Several values, with “;” between them, give all their results."))
    editor.setAccessibleName(site_input.label or site_input.name)
    set_editor_values(editor, site_input, [site_input.default])
    return editor


def set_editor_values(editor: InputEditor, site_input: SiteInput, values: Sequence[str]) -> None:
    text = f"{_SEPARATOR} ".join(map(site_input.get_choice_label, values))
    if isinstance(editor, QCheckBox):
        editor.setChecked(text.lower() not in FALSE_VALUES)
    elif isinstance(editor, QComboBox):
        editor.setCurrentText(text)
    else:
        editor.setText(text)


def get_editor_values(editor: InputEditor, site_input: SiteInput) -> list[str]:
    if isinstance(editor, QCheckBox):
        return ["yes" if editor.isChecked() else "no"]
    text = editor.currentText() if isinstance(editor, QComboBox) else editor.text()
    if text in (site_input.default, *(choice.label for choice in site_input.choices)):
        return [text]
    return [part.strip() for part in text.split(_SEPARATOR) if part.strip()] or [""]
