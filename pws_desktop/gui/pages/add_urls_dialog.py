"""The dialog that saves pages from a list of URLs."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.session import Session


class AddUrlsDialog(FormDialog):
    urls: QPlainTextEdit

    def __init__(self, parent: QWidget, session: Session, domain_id: int | None) -> None:
        super().__init__(parent, "addresses_dialog", self._submit)
        self._session, self._domain_id = session, domain_id
        self.ok_button.setText(_("&Keep"))

    def _submit(self) -> None:
        lines = [line for line in self.urls.toPlainText().splitlines() if line.strip()]

        def add_urls() -> None:
            if not lines:
                raise PwsError(_("Type at least one address."))
            self._session.space.save_service.save_urls(
                [Url.from_user_input(line) for line in lines], self._domain_id
            )

        self._session.write_tasks.run(add_urls, lambda _result: self.accept(), self.show_error)
