"""Restore a backup, even if the space could not be opened."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME
from pws_desktop.gui.common.file_dialogs import choose_file_to_open
from pws_desktop.gui.common.messages import confirm_action, show_message_box
from pws_desktop.gui.common.session import Session
from pws_desktop.transfer.restore import RestoreOperation

_MAX_VISIBLE_LOSSES = 5


class RestoreAction(QObject):
    """Checks a backup of the space in `directory`, and asks before replacing the space."""

    # A function that replaces the space, to be called while the space is closed. It returns a
    # message for the user.
    reopen_requested = Signal(object)

    def __init__(self, session: Session, parent: QWidget, directory: Path) -> None:
        super().__init__(parent)
        self._session, self._dialog_parent, self._directory = session, parent, directory

    def choose_backup(self) -> None:
        choose_file_to_open(
            self._dialog_parent,
            _("Restore from Backup"),
            self._confirm_restore,
            str(self._directory / BACKUP_DIRECTORY_NAME),
        )

    def _confirm_restore(self, backup: Path) -> None:
        confirm_action(
            self._dialog_parent,
            _("Replace this space with {name}?").format(name=backup.name),
            _("The backup is checked first. The present space is set aside in the backups folder."),
            _("Restore"),
            partial(self.restore_backup, backup),
        )

    def restore_backup(self, backup: Path) -> None:
        def apply_restore(operation: RestoreOperation) -> str:
            operation.apply_restore()
            if operation.losses:
                return _("Restored all that was readable.")
            return _("Restored from {name}.").format(name=backup.name)

        def confirm_losses(operation: RestoreOperation) -> None:
            replace_space = partial(self.reopen_requested.emit, partial(apply_restore, operation))
            if not operation.losses:
                replace_space()
                return
            box = show_message_box(
                self._dialog_parent,
                _("{name} can be restored only in part.").format(name=backup.name),
                "\n".join(operation.losses[:_MAX_VISIBLE_LOSSES]),
                "\n".join(operation.losses),
            )
            box.setStandardButtons(QMessageBox.StandardButton.Cancel)
            box.setDefaultButton(QMessageBox.StandardButton.Cancel)
            accept_button = box.addButton(_("Restore"), QMessageBox.ButtonRole.AcceptRole)

            def finish() -> None:
                if box.clickedButton() is accept_button:
                    replace_space()
                else:
                    self._session.long_tasks.run(operation.close)

            box.finished.connect(finish)

        self._session.run_long_task(
            _("Checking the backup"),
            partial(RestoreOperation, self._directory, backup),
            confirm_losses,
            partial(show_message_box, self._dialog_parent, _("The backup was refused.")),
        )
