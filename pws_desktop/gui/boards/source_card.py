"""The editor for one source of a watch and the bindings of its inputs."""

from collections.abc import Mapping, Sequence
from copy import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QToolButton,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.widgets.input_form import create_editor, get_editor_values, set_editor_values
from pws_desktop.models.locations import LocationField
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.site_descriptions import SiteInput
from pws_desktop.models.watches import InputBinding, WatchSource, WatchSourceKind


class SourceCard(QFrame):
    title: QLabel
    remove_button: QToolButton
    form_layout: QFormLayout

    def __init__(
        self,
        parent: QWidget,
        source: WatchSource,
        title: str,
        inputs: Sequence[SiteInput],
        columns: Mapping[FieldReference, str],
    ) -> None:
        super().__init__(parent)
        load_form(self, "source_card")
        self._source, self._inputs = source, inputs
        self.title.setText(title)
        self.query: QLineEdit | None = None
        if source.kind is WatchSourceKind.SEARCH:
            self.query = QLineEdit(source.name, self)
            self.form_layout.addRow(_("Search for"), self.query)
        self._binding_labels: dict[LocationField | FieldReference | None, str] = {
            None: _("As typed"),
            LocationField.TOWN: _("My town"),
            LocationField.REGION: _("My region"),
            LocationField.COUNTRY: _("My country"),
            LocationField.LATITUDE: _("My latitude"),
            LocationField.LONGITUDE: _("My longitude"),
        }
        bound_references = (
            item for item in source.inputs.values() if isinstance(item, FieldReference)
        )
        for reference, name in {
            **{item: item.column for item in bound_references},
            **columns,
        }.items():
            self._binding_labels[reference] = _("Each of {column}").format(column=name)
        self.editors = {item.name: create_editor(item, self) for item in inputs}
        self.binding_boxes = {item.name: self._add_row(item) for item in inputs}
        self._initial_bindings = {item.name: self._get_binding(item) for item in inputs}

    def get_source(self) -> WatchSource:
        """Return the edited source. Unmodified inputs keep their original bindings."""
        if self.query:
            return replace(self._source, name=self.query.text())
        current = {item.name: self._get_binding(item) for item in self._inputs}
        preserved = {
            name: item
            for name, item in self._source.inputs.items()
            if name in current or not current
        }
        changed = {
            name: item for name, item in current.items() if item != self._initial_bindings[name]
        }
        return replace(self._source, inputs=preserved | changed)

    def _get_binding(self, site_input: SiteInput) -> InputBinding:
        selected = list(self._binding_labels)[self.binding_boxes[site_input.name].currentIndex()]
        return selected or tuple(get_editor_values(self.editors[site_input.name], site_input))

    def _add_row(self, site_input: SiteInput) -> QComboBox:
        label, editor, binding_box = (
            site_input.label or site_input.name,
            self.editors[site_input.name],
            QComboBox(self),
        )
        binding_box.setAccessibleName(_("Where {name} comes from").format(name=label))
        binding_box.addItems(list(self._binding_labels.values()))
        binding_box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        binding_box.currentIndexChanged.connect(lambda index: editor.setHidden(index > 0))
        if isinstance(binding := self._source.inputs.get(site_input.name), tuple):
            set_editor_values(editor, site_input, binding)
        elif binding:
            binding_box.setCurrentIndex(list(self._binding_labels).index(binding))
        row = QHBoxLayout()
        row.addWidget(binding_box, 1)
        row.addWidget(editor, 1)
        self.form_layout.addRow(QLabel(label, textFormat=Qt.TextFormat.PlainText), row)
        return binding_box
