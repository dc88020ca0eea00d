"""The system tray icon, which keeps watches running after the window is closed."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QMessageBox, QSystemTrayIcon, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.gui.common.context import CLOSE_ACTION_KEY, GuiContext
from pws_desktop.gui.common.messages import show_message_box
from pws_desktop.gui.common.navigator import PanelId
from pws_desktop.gui.common.single_instance import activate_window
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.models.changes import Change

# At login the application can start before the system tray does.
_TRAY_TIMEOUT_MILLISECONDS = 15_000


class TrayController(QObject):
    def __init__(self, context: GuiContext, window: QWidget) -> None:
        super().__init__(window)
        self._context = context
        self._window, self._space = window, context.session.space
        self.has_active_watches = self.is_window_hidden = False
        self._watch_runner = LatestTaskRunner(context.session.read_tasks)
        self.icon = QSystemTrayIcon(QIcon(str(RESOURCES_DIRECTORY / "logo.svg")), self)
        self.menu = QMenu(window)
        self.menu.addAction(_("&Open the Window"), self.restore_window)
        self.menu.addAction(_("Show &Alerts"), self._show_alerts)
        self.menu.addSeparator()
        self.menu.addAction(_("&Quit"), window.close)
        self.icon.setContextMenu(self.menu)
        self.icon.activated.connect(self._on_icon_activated)
        self.icon.messageClicked.connect(self._show_alerts)

        if not context.is_demo:
            context.session.changed.connect(self._on_data_changed)
            self._on_data_changed(Change.WATCHES)

    def intercept_close(self) -> bool:
        """Handle the user closing the window. Return False if the application should quit."""
        choice = self._context.window_settings.value(CLOSE_ACTION_KEY)
        if (
            not self.has_active_watches
            or choice == "quit"
            or not QSystemTrayIcon.isSystemTrayAvailable()
        ):
            return False
        if choice == "stay":
            self._hide_window()
        else:
            self._prompt_for_close_action()
        return True

    def start_hidden(self) -> None:
        self._hide_window()
        QTimer.singleShot(_TRAY_TIMEOUT_MILLISECONDS, self, self._restore_if_no_tray)

    def restore_window(self) -> None:
        self.is_window_hidden = False
        activate_window(self._window)
        self._update_icon()

    def _hide_window(self) -> None:
        self.is_window_hidden = True
        self._update_icon()
        self._window.hide()

    def _restore_if_no_tray(self) -> None:
        if self.is_window_hidden and not QSystemTrayIcon.isSystemTrayAvailable():
            self.restore_window()
        self._update_icon()

    def _prompt_for_close_action(self) -> None:
        text = _(
            "With the window closed, the app can stay in the system tray, check your watches and "
            "tell you of alerts. If it quits, nothing is checked until you open it again.\n\n"
            "You can change this in Settings."
        )
        box = show_message_box(self._window, _("Go on watching in the tray?"), text)
        box.setStandardButtons(QMessageBox.StandardButton.Cancel)
        stay_button = box.addButton(_("&Stay in the Tray"), QMessageBox.ButtonRole.AcceptRole)
        quit_button = box.addButton(_("&Quit"), QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(stay_button)
        stay_button.clicked.connect(lambda: self._apply_close_action("stay"))
        quit_button.clicked.connect(lambda: self._apply_close_action("quit"))

    def _apply_close_action(self, choice: str) -> None:
        self._context.window_settings.setValue(CLOSE_ACTION_KEY, choice)
        (self._hide_window if choice == "stay" else self._window.close)()

    def _on_data_changed(self, change: Change) -> None:
        if Change.WATCHES in change:
            self._watch_runner.run(
                lambda: self._space.watches.has_active_watches(), self._set_has_active_watches
            )

    def _set_has_active_watches(self, has_active_watches: bool) -> None:
        self.has_active_watches = has_active_watches
        self._update_icon()

    def _update_icon(self) -> None:
        should_show = self.has_active_watches or self.is_window_hidden
        self.icon.setVisible(should_show and QSystemTrayIcon.isSystemTrayAvailable())

    def _on_icon_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is not QSystemTrayIcon.ActivationReason.Context:
            self.restore_window()

    def _show_alerts(self) -> None:
        self.restore_window()
        self._context.navigator.show_panel(PanelId.ALERTS)

    def remove_icon(self) -> None:
        """Hide the icon, after the window has closed."""
        self.has_active_watches = self.is_window_hidden = False
        self.icon.hide()
