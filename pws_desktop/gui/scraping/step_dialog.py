"""The dialog that edits one step of a site description, and its inputs."""

from collections.abc import Callable
from copy import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.models.site_descriptions import SiteStep, StepType
from pws_desktop.scraping.authoring.recording import create_open_step
from pws_desktop.scraping.inputs import to_submitted_value
from pws_desktop.text.sanitization import sanitize_line


class StepDialog(FormDialog):
    caption: QLabel
    text: QLineEdit
    inputs: QTreeWidget

    def __init__(
        self, parent: QWidget, step: SiteStep, on_edited: Callable[[SiteStep], None]
    ) -> None:
        super().__init__(parent, "step_dialog", self._submit)
        self._step, self._on_edited = step, on_edited
        self.caption.setText(
            _("&Address") if step.step_type is StepType.OPEN else _("&Words on the link or button")
        )
        self.text.setText(step.url if step.step_type is StepType.OPEN else step.label)
        self._items = {}
        for site_input in (site_input for site_input in step.inputs if not site_input.is_secret):
            item = self._items[site_input] = QTreeWidgetItem(
                self.inputs, [site_input.name, site_input.get_choice_label(site_input.default)]
            )
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setCheckState(
                2, Qt.CheckState.Checked if site_input.is_required else Qt.CheckState.Unchecked
            )
        self.inputs.setVisible(bool(self._items))

    def _submit(self) -> None:
        step, text = self._step, self.text.text().strip()
        try:
            if step.step_type is StepType.OPEN and text != step.url:
                step = create_open_step(Url.from_user_input(text))
            else:
                inputs = tuple(
                    replace(
                        site_input,
                        name=sanitize_line(item.text(0)),
                        default=to_submitted_value(site_input, item.text(1)),
                        is_required=item.checkState(2) is Qt.CheckState.Checked,
                    )
                    if (item := self._items.get(site_input))
                    else site_input
                    for site_input in step.inputs
                )
                step = replace(
                    step, inputs=inputs, label="" if step.step_type is StepType.OPEN else text
                )
        except PwsError as error:
            self.show_error(str(error))
            return
        self._on_edited(step)
        self.accept()
