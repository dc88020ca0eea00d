"""The login dialog, and a preview dialog for pages that are not saved."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel, QLineEdit, QVBoxLayout, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.profile_manager import ProfileManager
from pws_desktop.gui.browser.web_view import WebView
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.session import Session
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.models.site_descriptions import Credentials


class LoginDialog(FormDialog):
    hint: QLabel
    user: QLineEdit
    password: QLineEdit

    def __init__(
        self, parent: QWidget, session: Session, origin: str, on_success: Callable[[], object]
    ) -> None:
        super().__init__(parent, "login_dialog", self._submit)
        self._session, self._origin = session, origin
        text = _("Your login for {site}. It goes to the system’s keyring, if there is one.")
        self.hint.setText(text.format(site=origin))
        self.accepted.connect(on_success)

    def _submit(self) -> None:
        credentials, logins = (
            Credentials(self.user.text(), self.password.text()),
            self._session.space.credentials,
        )
        self._session.write_tasks.run(
            lambda: logins.put(self._origin, credentials),
            lambda _is_persistent: self.accept(),
            self.show_error,
        )


class PreviewDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, title: str, preview_id: int) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.resize(820, 600)
        self._profiles = ProfileManager(session, self, is_persistent=False)
        self.web_view = WebView(session, self._profiles, self)
        self.web_view.show_version(preview_id, ViewMode.PAGE, "")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.web_view)
        self.finished.connect(self._release_resources)

    def _release_resources(self) -> None:
        self.web_view.release_resources()
        self._profiles.release_resources()


def show_preview(parent: QWidget, session: Session, title: str, html: str, url: Url) -> None:
    session.run_long_task(
        _("Fetching styles and pictures"),
        lambda progress: session.space.previewer.prepare_preview(html, url, progress.cancel_event),
        lambda preview_id: PreviewDialog(parent, session, title, preview_id).open(),
    )
