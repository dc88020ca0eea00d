"""The main window. It is shown immediately, and gets its workspace once the space is open."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QPaintEvent,
)
from PySide6.QtWidgets import (
    QApplication,
)

from pws_desktop.core.errors import get_restore_hint
from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.messages import show_message_box
from pws_desktop.gui.shell.window_frame import WindowFrame

if TYPE_CHECKING:
    from pws_desktop.app import Space
    from pws_desktop.gui.alerts.tray import TrayController
    from pws_desktop.gui.shell.workspace import Workspace


class MainWindow(WindowFrame):
    """Opens, reopens and closes the space in `directory`."""

    closed = Signal()

    def __init__(
        self,
        directory: Path,
        user_name: str | None = None,
        *,
        after_open: Callable[[Space], None] | None = None,
        before_open: Callable[[], str] | None = None,
        is_demo: bool = False,
    ) -> None:
        """`before_open` and `after_open` run on a worker thread, around opening the space."""
        super().__init__(directory, user_name, is_demo=is_demo)
        self.successor: MainWindow | None = None
        self.tour_window: MainWindow | None = None
        self.workspace: Workspace | None = None
        self.tray: TrayController | None = None
        self._starts_hidden = False
        self.session.opened.connect(self._create_workspace)
        self._pending_open: Callable[[], None] | None = partial(
            self._open_space, before_open, after_open
        )

    def start_hidden(self) -> None:
        """Open the space and hide in the tray. Called instead of `show`."""
        self._starts_hidden = True
        self._schedule_open()

    def reopen_space(
        self, before_open: Callable[[], str] | None = None, *, user_name: str | None = None
    ) -> None:
        """Reopen the space in a new window as `user_name`, running `before_open` while closed."""
        self.successor = MainWindow(
            self.directory, user_name, before_open=before_open, is_demo=self.is_demo
        )
        self.successor.setGeometry(self.geometry())
        self.successor.show()
        self.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        # Opening the space imports most of the application, so wait until after the first paint.
        self._schedule_open()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.cancel_event.is_set():
            return
        # Only the window's close button sends a spontaneous event. Quit and session logout must not
        # hide to the tray.
        is_close_button = (
            event.spontaneous()
            and not cast(QApplication, QApplication.instance()).isSavingSession()
        )
        if is_close_button and self.tray and self.tray.intercept_close():
            event.ignore()
            return
        if self.workspace:
            self.window_settings.setValue("geometry", self.saveGeometry())
            if self.tour_window:
                self.tour_window.close()
            self.workspace.close()
            self.window_settings.sync()
        self.hide()
        self.session.close()
        self.closed.emit()
        super().closeEvent(event)

    def _schedule_open(self) -> None:
        if self._pending_open:
            QTimer.singleShot(0, self, self._pending_open)
            self._pending_open = None

    def _open_space(
        self, before_open: Callable[[], str] | None, after_open: Callable[[Space], None] | None
    ) -> None:
        if before_open:
            self.session.write_tasks.run(before_open, self.session.show_notice)
        last_user_name = "" if self.user_name else str(self.window_settings.value("reader", ""))
        self.session.open(
            self.directory, self.user_name, last_user_name, after_open, self._on_open_failed
        )

    def _create_workspace(self) -> None:
        from pws_desktop.gui.alerts.notifier import AlertNotifier
        from pws_desktop.gui.alerts.tray import TrayController
        from pws_desktop.gui.settings.user_menu import UserMenu
        from pws_desktop.gui.shell.workspace import Workspace

        self.workspace = Workspace(self)
        context = self.workspace.context
        self._bind_restore_action()
        self.action_registry.connect_action(ActionId.TOUR, self._open_tour)
        user_menu = UserMenu(context, self)
        user_menu.switch_requested.connect(lambda name: self.reopen_space(user_name=name))
        user_menu.title_changed.connect(self.setWindowTitle)
        self.tray = TrayController(context, self)
        self.closed.connect(self.tray.remove_icon)
        self.notifier = AlertNotifier(context, self.tray)
        if self._starts_hidden:
            self.tray.start_hidden()
        # Modules and widgets are long-lived, and traversing them in a full collection would drop a
        # frame.
        gc.freeze()

    def _bind_restore_action(self) -> None:
        from pws_desktop.gui.pages.restore_action import RestoreAction

        self.restore_action = RestoreAction(self.session, self, self.directory)
        self.restore_action.reopen_requested.connect(self.reopen_space)
        self.action_registry.connect_action(ActionId.RESTORE, self.restore_action.choose_backup)

    def _open_tour(self) -> None:
        from pws_desktop.gui.shell.tour import Tour

        if self.tour_window is None or not self.tour_window.isVisible():
            tour = Tour()
            window = MainWindow(tour.directory, after_open=tour.prepare_space, is_demo=True)

            def start_tour() -> None:
                assert window.workspace is not None
                tour.start(window.workspace)

            window.session.opened.connect(start_tour)
            # Use a lambda, since Qt holds only a weak reference to a bound method.
            window.closed.connect(lambda: tour.close())
            window.show()
            self.tour_window = window
        self.tour_window.activateWindow()

    def _on_open_failed(self, message: str) -> None:
        self.show()
        for action_id in ActionId:
            self.action_registry.get_action(action_id).setEnabled(
                action_id in (ActionId.RESTORE, ActionId.QUIT)
            )
        self._bind_restore_action()
        if get_restore_hint() not in message:
            message += "\n\n" + _("If it is damaged, choose Space ▸ Restore from Backup.")
        show_message_box(self, _("The space could not be opened."), message)
