"""Report new alerts with a toolbar count and a desktop notification."""

import shutil
import sys

from PySide6.QtCore import QObject, QProcess, Qt, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from pws_desktop import APP_NAME
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.alerts.tray import TrayController
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.models.alerts import Alert
from pws_desktop.models.changes import Change
from pws_desktop.notifications.formatting import build_notification

# Alerts from one batch of checks arrive close together and share one notification.
_DEBOUNCE_MILLISECONDS = 1000
_COOLDOWN_MILLISECONDS = 10_000
# Some Linux notification daemons parse the body as markup and some do not, so `<` and `&` are
# replaced instead of escaped.
_MARKUP_REPLACEMENTS = str.maketrans("<&", "\N{FULLWIDTH LESS-THAN SIGN}\N{FULLWIDTH AMPERSAND}")


class AlertNotifier(QObject):
    def __init__(self, context: GuiContext, tray: TrayController) -> None:
        super().__init__(tray)
        self._context, self._session, self._tray = context, context.session, tray
        self._inbox = context.session.space.inbox
        self._count_runner = LatestTaskRunner(context.session.read_tasks)
        self.button = context.actions.get_tool_button(ActionId.SHOW_ALERTS)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._claim_new_alerts)
        context.session.changed.connect(self._on_data_changed)
        self._on_data_changed(Change.ALERTS)

    def _on_data_changed(self, change: Change) -> None:
        if change & (Change.ALERTS | Change.WATCHES):
            self._count_runner.run(self._inbox.count_unread, self._show_count)

    def _show_count(self, unread_count: int) -> None:
        action, styles = self._context.actions.get_action(ActionId.SHOW_ALERTS), Qt.ToolButtonStyle
        label = ngettext("{count} unread alert", "{count} unread alerts", unread_count)
        label = label.format(count=unread_count) if unread_count else _("Alerts")
        action.setIconText(str(unread_count) if unread_count else label)
        action.setToolTip(label)
        self.button.setAccessibleName(label)
        self.button.setToolButtonStyle(
            styles.ToolButtonTextBesideIcon if unread_count else styles.ToolButtonIconOnly
        )
        self._tray.icon.setToolTip(f"{APP_NAME}: {label}" if unread_count else APP_NAME)
        if unread_count and not self._timer.isActive():
            self._timer.start(_DEBOUNCE_MILLISECONDS)

    def _claim_new_alerts(self) -> None:
        if self.button.window().isVisible() or self._can_use_tray_messages() or _find_notify_send():
            self._session.write_tasks.run(self._inbox.claim_unannounced, self._show_notification)
        else:
            self._timer.start(_COOLDOWN_MILLISECONDS)

    def _show_notification(self, alerts: list[Alert]) -> None:
        if not alerts:
            return
        self._timer.start(_COOLDOWN_MILLISECONDS)
        title, body = build_notification(alerts)
        safe_body = body.translate(_MARKUP_REPLACEMENTS) if sys.platform == "linux" else body
        if self._can_use_tray_messages():
            self._tray.icon.showMessage(title, safe_body, self._tray.icon.icon())
        elif program := _find_notify_send():
            # notify-send interprets backslashes in the body as escapes.
            texts = [title, safe_body.replace("\\", "\\\\")]
            QProcess.startDetached(program, [f"--app-name={APP_NAME}", "--", *texts])
        else:
            self._session.show_notice(f"{title}: " + " · ".join(body.splitlines()))

    def _can_use_tray_messages(self) -> bool:
        return self._tray.icon.isVisible() and QSystemTrayIcon.supportsMessages()


def _find_notify_send() -> str | None:
    """Return the path of notify-send, for desktops without a tray such as GNOME."""
    is_desktop = QApplication.platformName().startswith(("xcb", "wayland"))
    return shutil.which("notify-send") if is_desktop else None
