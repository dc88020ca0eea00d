"""The site description editor's panel: steps, fields and a preview of their values."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QSpinBox,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.scraping.editor import DescriptionEditor
from pws_desktop.gui.scraping.picker import get_keyboard_hint
from pws_desktop.gui.scraping.step_dialog import StepDialog
from pws_desktop.gui.widgets.cell_table import CellTable
from pws_desktop.models.fields import Field, FieldResult, FieldShape, ValueType
from pws_desktop.models.site_descriptions import MAX_NAME_LENGTH, SiteStep
from pws_desktop.scraping.authoring.draft import (
    DescriptionDraft,
    change_selection_shape,
    edit_field,
    remove_field,
    resize_draft_selection,
    with_steps,
)
from pws_desktop.scraping.replay.pagination import get_row_link
from pws_desktop.text.sanitization import sanitize_line

# In the order of the items of the two combo boxes.
_SHAPES = (None, FieldShape.VALUE, FieldShape.LIST, FieldShape.CLIP)
_DECIMAL_MARKS = ("", ".", ",")
_FIELD_KEY_ROLE = Qt.ItemDataRole.UserRole


class DescriptionEditorPanel(QWidget):
    name: QLineEdit
    hint: QLabel
    steps: QListWidget
    edit_step_button: QToolButton
    step_up_button: QToolButton
    step_down_button: QToolButton
    remove_step_button: QToolButton
    shape: QComboBox
    widen_button: QToolButton
    narrow_button: QToolButton
    remove_field_button: QToolButton
    fields: QTreeWidget
    item_count: QLabel
    details_button: QToolButton
    preview: CellTable
    max_pages: QSpinBox
    details_label: QLabel
    max_details: QSpinBox
    decimal_mark: QComboBox
    error_label: QLabel
    undo_button: QPushButton
    discard_button: QPushButton
    save_button: QPushButton
    board_button: QPushButton

    def __init__(self, context: GuiContext, editor: DescriptionEditor) -> None:
        super().__init__()
        load_form(self, "describe", CellTable)
        self._context, self._editor = context, editor
        self._listed_fields: tuple[Field, ...] | None = None
        self.fields.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.fields.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.fields.header().setStretchLastSection(False)
        self.name.textEdited.connect(
            lambda text: self._update_description(name=sanitize_line(text, MAX_NAME_LENGTH))
        )
        self.max_pages.valueChanged.connect(lambda count: self._update_description(max_pages=count))
        self.max_details.valueChanged.connect(
            lambda count: self._update_description(max_detail_pages=count)
        )
        self.decimal_mark.activated.connect(
            lambda index: self._update_description(decimal_mark=_DECIMAL_MARKS[index])
        )
        self.shape.activated.connect(self._on_shape_selected)
        self.widen_button.clicked.connect(
            lambda: editor.update_draft(partial(resize_draft_selection, wider=True))
        )
        self.narrow_button.clicked.connect(
            lambda: editor.update_draft(partial(resize_draft_selection, wider=False))
        )
        self.fields.itemChanged.connect(self._on_field_renamed)
        self.fields.itemSelectionChanged.connect(self._show_preview)
        self.remove_field_button.clicked.connect(self._remove_field)
        self.details_button.clicked.connect(
            lambda: editor.pick_details(self._get_selected_field()[0])
        )
        self.steps.itemActivated.connect(self._edit_step)
        self.edit_step_button.clicked.connect(self._edit_step)
        self.step_up_button.clicked.connect(lambda: self._move_step(-1))
        self.step_down_button.clicked.connect(lambda: self._move_step(1))
        self.remove_step_button.clicked.connect(
            lambda: self._replace_step(self.steps.currentRow(), None)
        )
        self.undo_button.clicked.connect(editor.undo)
        self.discard_button.clicked.connect(editor.discard_draft)
        self.save_button.clicked.connect(lambda: editor.save(self._show_error))
        self.board_button.clicked.connect(lambda: editor.save(self._show_error, to_board=True))
        editor.changed.connect(self._show_draft)
        self._show_draft()

    def _update_description(self, **changes: object) -> None:
        self._editor.update_draft(lambda draft: draft.with_description(**changes))

    def _show_error(self, message: str) -> None:
        self.error_label.setText(message)
        self.error_label.show()

    def _show_draft(self) -> None:
        draft = self._editor.draft
        self.setEnabled(draft is not None)
        self.error_label.hide()
        if draft is None:
            return
        description = draft.description
        self.board_button.setVisible(draft.replaces is None)
        self.hint.setText(self._get_hint(draft))
        if not (self.name.hasFocus() and self.name.isModified()):
            self.name.setText(description.name)
        row = self.steps.currentRow()
        self.steps.clear()
        self.steps.addItems(
            [f"{step_number}. {step}" for step_number, step in enumerate(description.steps, 1)]
        )
        self.steps.setCurrentRow(min(row, self.steps.count() - 1))
        self.steps.setFixedHeight(self.steps.sizeHintForRow(0) * min(self.steps.count(), 6) + 6)
        for spin_box, value in (
            (self.max_pages, description.max_pages),
            (self.max_details, description.max_detail_pages),
        ):
            if not spin_box.hasFocus():
                with QSignalBlocker(spin_box):
                    spin_box.setValue(value)
        for widget in (self.max_details, self.details_label):
            widget.setVisible(any(field.detail_of for field in description.fields))
        self.decimal_mark.setCurrentIndex(_DECIMAL_MARKS.index(description.decimal_mark))
        for button in (self.widen_button, self.narrow_button):
            button.setEnabled(draft.selection is not None)
        if description.fields != self._listed_fields:
            self._populate_fields(draft)
        self._show_preview()

    def _get_hint(self, draft: DescriptionDraft) -> str:
        if draft.repair_field_name:
            lost_field = draft.find_field(draft.repair_field_name)
            if lost_field and lost_field.detail_of:
                text = _(
                    "Turn Pick off, open an item’s page, turn it on, and click “{name}” there."
                )
                return text.format(name=draft.repair_field_name)
            return _("Click where the lost part of “{name}” is now.").format(
                name=draft.repair_field_name
            )
        if self._context.actions.get_action(ActionId.PICK).isChecked():
            if draft.detail_of:
                return _("Click what to take from the page of each of “{name}”.").format(
                    name=draft.detail_of
                )
            if draft.selection and draft.selection.items:
                return _("Click inside an item to add a column. Shift-click adds or drops an item.")
            hint = _("Click what you want. ↑ widens the pick and ↓ narrows it.")
            return f"{hint} {get_keyboard_hint()}"
        if self._context.actions.get_action(ActionId.RECORD).isChecked():
            return _(
                "Use the site as usual. Then press Pick, or save the steps as a smart bookmark."
            )
        return _("Press Pick to add a field, or Record to add steps.")

    def _populate_fields(self, draft: DescriptionDraft) -> None:
        self._listed_fields = draft.description.fields
        with QSignalBlocker(self.fields):
            self.fields.clear()
            for field in self._listed_fields:
                item = self._add_item(
                    self.fields, field.name, (field.name, None), field.shape, field.type
                )
                for index, column in enumerate(field.columns):
                    self._add_item(
                        item, column.name, (field.name, index), FieldShape.VALUE, column.type
                    )
                item.setExpanded(True)
                if field.name == draft.current_field_name or not self.fields.currentItem():
                    self.fields.setCurrentItem(item)

    def _add_item(
        self,
        parent: QTreeWidget | QTreeWidgetItem,
        text: str,
        field_key: tuple[str, int | None],
        shape: FieldShape,
        value_type: ValueType,
    ) -> QTreeWidgetItem:
        item = QTreeWidgetItem(
            parent,
            [text, {FieldShape.TABLE: _("Table"), FieldShape.CLIP: _("Region")}.get(shape, "")],
        )
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setData(0, _FIELD_KEY_ROLE, list(field_key))
        if not item.text(1):
            type_box = QComboBox(self.fields)
            type_box.setAccessibleName(_("Type of {name}").format(name=text))
            type_box.addItems(
                [_("Text"), _("Number"), _("Price"), _("Date"), _("Link"), _("Picture")]
            )
            type_box.setCurrentIndex(list(ValueType).index(value_type))
            type_box.activated.connect(
                lambda index: self._editor.update_draft(
                    lambda draft: edit_field(draft, *field_key, value_type=list(ValueType)[index])
                )
            )
            self.fields.setItemWidget(item, 1, type_box)
        return item

    def _get_selected_field(self) -> tuple[str, int | None]:
        item = self.fields.currentItem()
        name, column = item.data(0, _FIELD_KEY_ROLE) if item else ("", None)
        return name, column

    def _show_preview(self) -> None:
        draft, name = self._editor.draft, self._get_selected_field()[0]
        field_result: FieldResult | None = (
            draft.previews.get(name) if draft and draft.find_field(name) else None
        )
        self.preview.show_field_results([field_result] if field_result else [])
        count = len(field_result.rows) if field_result and field_result.field.has_items else 0
        self.item_count.setText(
            ngettext("{count} item", "{count} items", count).format(count=count)
            if count
            else _("Preview")
        )
        self.details_button.setVisible(
            bool(field_result and count and any(map(get_row_link, field_result.rows)))
        )
        self.remove_field_button.setEnabled(bool(name))

    def _on_shape_selected(self, index: int) -> None:
        shape = self._editor.shape = _SHAPES[index]
        if shape:
            self._editor.update_draft(lambda draft: change_selection_shape(draft, shape))

    def _on_field_renamed(self, item: QTreeWidgetItem) -> None:
        (name, column), title = item.data(0, _FIELD_KEY_ROLE), item.text(0)
        self._listed_fields = None
        self._editor.update_draft(lambda draft: edit_field(draft, name, column, new_name=title))

    def _remove_field(self) -> None:
        name, column = self._get_selected_field()
        self._editor.update_draft(lambda draft: remove_field(draft, name, column))

    def _edit_step(self) -> None:
        draft, index = self._editor.draft, max(self.steps.currentRow(), 0)
        if draft:
            StepDialog(
                self, draft.description.steps[index], partial(self._replace_step, index)
            ).open()

    def _replace_step(self, index: int, step: SiteStep | None, offset: int = 0) -> None:
        def update_steps(draft: DescriptionDraft) -> DescriptionDraft:
            steps = list(draft.description.steps)
            del steps[index]
            if step:
                steps.insert(max(index + offset, 0), step)
            return with_steps(draft, steps)

        if index >= 0:
            self._editor.update_draft(update_steps)

    def _move_step(self, offset: int) -> None:
        draft, index = self._editor.draft, self.steps.currentRow()
        if draft and index > 0:
            self._replace_step(index, draft.description.steps[index], offset)
            self.steps.setCurrentRow(min(max(index + offset, 1), self.steps.count() - 1))
