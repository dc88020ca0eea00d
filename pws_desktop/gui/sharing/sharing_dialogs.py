"""Dialogs that share a domain or set the sync directory, with a preview of the data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QPushButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.file_dialogs import choose_directory
from pws_desktop.gui.common.session import Session
from pws_desktop.models.domains import Domain
from pws_desktop.models.sharing import SharePreview, SyncSettings, format_previews


class _SharingPreviewDialog(FormDialog):
    explanation: QLabel
    directory_row: QWidget
    directory: QLineEdit
    browse_button: QPushButton
    preview: QPlainTextEdit

    def __init__(self, parent: QWidget, session: Session, submit: Callable[[], None]) -> None:
        super().__init__(parent, "sharing_dialog", submit)
        self._session, self._sharing = session, session.space.sharing
        self.ok_button.setEnabled(False)

    def _show_preview(self, previews: list[SharePreview], sync_settings: SyncSettings) -> None:
        self.preview.setPlainText(format_previews(previews))
        self.ok_button.setEnabled(True)
        if sync_settings.error_messages:
            self.show_error("\n".join(sync_settings.error_messages[:5]))

    def _on_saved(self, problems: list[str]) -> None:
        self.accept()
        if problems:
            self._session.show_notice(problems[0])


class ShareDialog(_SharingPreviewDialog):
    def __init__(self, parent: QWidget, session: Session, domain: Domain) -> None:
        super().__init__(parent, session, self._submit)
        self._domain, self._is_shared = domain, False
        self.setWindowTitle(_("Share “{name}”").format(name=domain.name))
        self.directory_row.hide()
        self.ok_button.setText(_("Share"))
        self.explanation.setText(
            _(
                "Readers with like interests get the pages that you like in this domain, now and"
                " later, as suggestions. Your history, notes and ratings stay with you."
            )
        )
        sharing = self._sharing
        session.long_tasks.run(
            lambda: (
                sharing.build_previews(domain.id),
                sharing.get_sync_settings(),
                domain.id in sharing.list_shared_ids(),
            ),
            lambda loaded: self._on_loaded(*loaded),
            self.show_error,
        )

    def _on_loaded(
        self, previews: list[SharePreview], sync_settings: SyncSettings, is_shared: bool
    ) -> None:
        self._is_shared = is_shared
        if is_shared:
            self.ok_button.setText(_("Stop Sharing"))
        self._show_preview(previews, sync_settings)

    def _submit(self) -> None:
        def toggle_sharing() -> list[str]:
            (self._sharing.unshare_domain if self._is_shared else self._sharing.share_domain)(
                self._domain.id
            )
            return list(self._sharing.get_sync_settings().error_messages)

        self._session.long_tasks.run(toggle_sharing, self._on_saved, self.show_error)


class SyncDirectoryDialog(_SharingPreviewDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, self._submit)
        self.setWindowTitle(_("Sharing Folder"))
        self.explanation.setText(
            _(
                "To exchange liked pages with other computers, choose a folder that is synced with"
                " them. Anyone who can open it can read what you share. Clear the box to withdraw."
            )
        )
        self.browse_button.clicked.connect(
            lambda: choose_directory(
                self, _("Sharing Folder"), lambda path: self.directory.setText(str(path))
            )
        )
        self.directory_row.setEnabled(False)
        session.long_tasks.run(
            lambda: (self._sharing.build_outgoing_previews(), self._sharing.get_sync_settings()),
            lambda loaded: self._on_loaded(*loaded),
            self.show_error,
        )

    def _on_loaded(self, previews: list[SharePreview], sync_settings: SyncSettings) -> None:
        self.directory.setText(sync_settings.directory)
        self.directory_row.setEnabled(True)
        self._show_preview(previews, sync_settings)

    def _submit(self) -> None:
        text = self.directory.text().strip()
        set_directory = partial(self._sharing.set_sync_directory, Path(text) if text else None)
        self._session.long_tasks.run(
            lambda: [*set_directory(), *self._sharing.get_sync_settings().error_messages],
            self._on_saved,
            self.show_error,
        )
