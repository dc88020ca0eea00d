"""The edition settings dialog: length, tiles, time and delivery."""

from datetime import time
from functools import partial

from PySide6.QtCore import QTime
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QTimeEdit,
    QToolButton,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.dialogs import FormDialog, add_checkable_item, iter_checked_ids
from pws_desktop.gui.common.file_dialogs import choose_directory
from pws_desktop.models.editions import DEFAULT_DELIVERY_TIME, EditionFormat, EditionSettings
from pws_desktop.models.watches import Watch


class EditionDialog(FormDialog):
    length: QSpinBox
    tiles: QListWidget
    daily: QCheckBox
    hour: QTimeEdit
    by_mail: QCheckBox
    mail_button: QToolButton
    location_button: QToolButton
    output_directory: QLineEdit
    browse_button: QToolButton
    output_format: QComboBox

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent, "edition_dialog", self._submit)
        self._session, space = context.session, context.session.space
        self.output_format.addItems(
            [edition_format.suffix.upper() for edition_format in EditionFormat]
        )
        self.ok_button.setEnabled(False)
        self.daily.toggled.connect(self.hour.setEnabled)
        self.by_mail.clicked.connect(self._enable_daily_delivery)
        self.output_directory.textChanged.connect(self._enable_daily_delivery)
        self.mail_button.clicked.connect(context.actions.get_action(ActionId.SET_DELIVERY).trigger)
        self.location_button.clicked.connect(
            context.actions.get_action(ActionId.SET_LOCATION).trigger
        )
        self.browse_button.clicked.connect(
            lambda: choose_directory(
                self, _("Deliver Into"), lambda path: self.output_directory.setText(str(path))
            )
        )
        self._session.read_tasks.run(
            lambda: (space.edition_settings.get(), list(space.watches.get_all().values())),
            lambda result: self._show_settings(*result),
        )

    def _show_settings(self, settings: EditionSettings, watches: list[Watch]) -> None:
        hour = settings.delivery_time or DEFAULT_DELIVERY_TIME
        self.length.setValue(settings.story_count)
        self.hour.setTime(QTime(hour.hour, hour.minute))
        self.by_mail.setChecked(settings.send_by_mail)
        self.output_directory.setText(settings.output_directory)
        self.daily.setChecked(settings.delivery_time is not None)
        self.output_format.setCurrentIndex(list(EditionFormat).index(settings.output_format))
        for watch in watches:
            add_checkable_item(self.tiles, watch.name, watch.id, watch.id in settings.watch_ids)
        self.ok_button.setEnabled(True)

    def _enable_daily_delivery(self, is_delivered: object) -> None:
        if is_delivered:
            self.daily.setChecked(True)

    def _submit(self) -> None:
        hour = self.hour.time()
        settings = EditionSettings(
            self.length.value(),
            time(hour.hour(), hour.minute()) if self.daily.isChecked() else None,
            self.by_mail.isChecked(),
            self.output_directory.text().strip(),
            list(EditionFormat)[self.output_format.currentIndex()],
            tuple(iter_checked_ids(self.tiles)),
        )
        save_settings = partial(self._session.space.edition_settings.save, settings)
        self._session.write_tasks.run(save_settings, lambda _result: self.accept(), self.show_error)
