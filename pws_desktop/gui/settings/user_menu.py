"""The menu that adds, switches, renames and removes users."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from pws_desktop import APP_NAME
from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import MenuId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.common.task_pool import ErrorCallback
from pws_desktop.gui.common.text_input_dialog import TextInputDialog
from pws_desktop.models.changes import Change

SuccessCallback = Callable[[object], object]


class UserMenu(QObject):
    # The name of the user to reopen the space as.
    switch_requested = Signal(str)
    title_changed = Signal(str)

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self._dialog_parent, self._session = parent, context.session
        self._users, self._user_id = context.session.space.users, context.session.space.user_id
        # The demo space is deleted when its window closes, so it cannot be reopened as another
        # user.
        context.actions.get_menu(MenuId.USER).menuAction().setVisible(not context.is_demo)
        if not context.is_demo:
            self._session.changed.connect(self._on_data_changed)

    def _on_data_changed(self, change: Change) -> None:
        if Change.USERS in change:
            self._session.read_tasks.run(self._users.get_ids_by_name, self._populate_menu)

    def _populate_menu(self, users: dict[str, int]) -> None:
        menu = self._context.actions.get_menu(MenuId.USER)
        current_name = next(
            (name for name, user_id in users.items() if user_id == self._user_id), ""
        )
        self.title_changed.emit(f"{current_name} – {APP_NAME}" if len(users) > 1 else APP_NAME)
        self._context.window_settings.setValue("reader", current_name)
        menu.clear()
        for name in users:
            action = menu.addAction(
                escape_menu_text(name), partial(self.switch_requested.emit, name)
            )
            action.setCheckable(True)
            action.setChecked(name == current_name)
            action.setEnabled(name != current_name)
        menu.addSeparator()
        menu.addAction(_("Add a Reader…"), self._add_user)
        menu.addAction(_("Rename This Reader…"), partial(self._rename_user, current_name))
        remove_menu = menu.addMenu(_("Remove"))
        remove_menu.setEnabled(len(users) > 1)
        for name in users.keys() - {current_name}:
            remove_menu.addAction(
                escape_menu_text(name), partial(self._remove_user, name, users[name])
            )

    def _add_user(self) -> None:
        def submit_name(name: str, on_success: SuccessCallback, on_error: ErrorCallback) -> None:
            def on_added(user_id: int) -> None:
                on_success(user_id)
                self.switch_requested.emit(name)

            self._session.write_tasks.run(partial(self._users.add, name), on_added, on_error)

        prompt = _("Their name. They get their own domains and editions, but no privacy:")
        TextInputDialog(self._dialog_parent, _("Add a Reader"), prompt, "", submit_name).open()

    def _rename_user(self, old_name: str) -> None:
        def submit_name(name: str, on_success: SuccessCallback, on_error: ErrorCallback) -> None:
            self._session.write_tasks.run(
                partial(self._users.rename_user, self._user_id, name), on_success, on_error
            )

        TextInputDialog(
            self._dialog_parent, _("Rename This Reader"), _("The new name:"), old_name, submit_name
        ).open()

    def _remove_user(self, name: str, user_id: int) -> None:
        self._session.apply_change(
            _("Remove Reader"),
            partial(self._users.remove, user_id),
            lambda _result: self._users.restore_user(name),
            notice=_("Removed “{name}”. Their pages stay in the space.").format(name=name),
        )
