"""The dialog for the space's settings and search engines."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGroupBox,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pws_desktop.app.autostart import Autostart
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters import ADAPTERS
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.context import CLOSE_ACTION_KEY, GuiContext
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.messages import escape_rich_text
from pws_desktop.models.engines import Engine, EngineKind

_ID_ROLE = Qt.ItemDataRole.UserRole


class SettingsDialog(FormDialog):
    quota: QDoubleSpinBox
    delay: QDoubleSpinBox
    refresh_rate: QDoubleSpinBox
    background_group: QGroupBox
    stays_in_tray: QCheckBox
    starts_at_login: QCheckBox
    engines: QTreeWidget
    engine_name: QLineEdit
    engine_kind: QComboBox
    engine_url: QLineEdit
    add_engine_button: QPushButton
    remove_engine_button: QPushButton

    def __init__(
        self, context: GuiContext, parent: QWidget, directory: Path, user_name: str | None
    ) -> None:
        """`directory` and `user_name` are the space and the user to open at login."""
        super().__init__(parent, "settings_dialog", self._submit)
        session = context.session
        self._session, self._engines = session, session.space.engines
        self._fields = {
            "quota_mb": self.quota,
            "delay": self.delay,
            "max_daily_refreshes": self.refresh_rate,
        }
        for name, field in self._fields.items():
            field.setValue(getattr(session.settings, name))
        self._initial_values = self._get_values()
        for kind in reversed(list(ADAPTERS)):
            self.engine_kind.addItem(ADAPTERS[kind].title, kind.value)
        self.add_engine_button.clicked.connect(self._add_engine)
        self.remove_engine_button.clicked.connect(self._remove_engine)
        self.engines.itemChanged.connect(self._enable_engine)
        session.read_tasks.run(self._engines.list_engines, self._show_engines)
        self._window_settings, self._autostart = (
            context.window_settings,
            Autostart(directory, user_name),
        )
        self._started_at_login = False
        self.background_group.setHidden(context.is_demo)
        self.stays_in_tray.setChecked(self._window_settings.value(CLOSE_ACTION_KEY) != "quit")
        session.read_tasks.run(self._autostart.is_enabled, self._show_autostart)

    def _show_autostart(self, is_enabled: bool) -> None:
        self._started_at_login = is_enabled
        self.starts_at_login.setChecked(is_enabled)
        self.starts_at_login.setEnabled(True)

    def _get_values(self) -> dict[str, float]:
        return {name: field.value() for name, field in self._fields.items()}

    def _show_engines(self, engines: list[Engine]) -> None:
        self.engines.clear()
        for engine in engines:
            state = formatting.format_engine_state(engine)
            item = QTreeWidgetItem([engine.name, engine.url.site, state])
            item.setData(0, _ID_ROLE, engine.id)
            item.setToolTip(2, escape_rich_text(state))
            item.setCheckState(
                0, Qt.CheckState.Checked if engine.enabled else Qt.CheckState.Unchecked
            )
            self.engines.addTopLevelItem(item)
        for column in range(2):
            self.engines.resizeColumnToContents(column)
            self.engines.setColumnWidth(column, self.engines.columnWidth(column) + 16)

    def _change_engines(self, change: Callable[[], object]) -> None:
        def apply_and_reload() -> list[Engine]:
            change()
            return self._engines.list_engines()

        self.error_label.hide()
        self._session.write_tasks.run(apply_and_reload, self._show_engines, self.show_error)

    def _add_engine(self) -> None:
        kind, url_text = EngineKind(self.engine_kind.currentData()), self.engine_url.text().strip()
        name = self.engine_name.text().strip() or self.engine_kind.currentText()
        self._change_engines(
            lambda: self._engines.save(
                name, kind, Url.from_user_input(url_text) if url_text else None
            )
        )

    def _remove_engine(self) -> None:
        for item in self.engines.selectedItems():
            self._change_engines(partial(self._engines.remove, item.data(0, _ID_ROLE)))

    def _enable_engine(self, item: QTreeWidgetItem) -> None:
        enabled = item.checkState(0) is Qt.CheckState.Checked
        self._session.write_tasks.run(
            partial(self._engines.set_enabled, item.data(0, _ID_ROLE), enabled)
        )

    def _submit(self) -> None:
        space = self._session.space
        changes = {
            name: value
            for name, value in self._get_values().items()
            if value != self._initial_values[name]
        }

        starts_at_login, stays_in_tray = (
            self.starts_at_login.isChecked(),
            self.stays_in_tray.isChecked(),
        )

        def save() -> None:
            space.settings.update(**changes)
            if starts_at_login != self._started_at_login:
                self._autostart.set_enabled(starts_at_login)

        def on_saved(_result: None) -> None:
            # Write only a changed value: while it is unset, the first close asks the user.
            if stays_in_tray != (self._window_settings.value(CLOSE_ACTION_KEY) != "quit"):
                self._window_settings.setValue(
                    CLOSE_ACTION_KEY, "stay" if stays_in_tray else "quit"
                )
            self._session.long_tasks.run(space.quota.apply_quota)
            self.accept()

        self._session.write_tasks.run(save, on_saved, self.show_error)
