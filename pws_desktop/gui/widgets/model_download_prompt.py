"""The prompt to download the embedding model, shown until it is installed."""

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.changes import Change


class ModelDownloadPrompt(QFrame):
    download_button: QPushButton

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "model_offer")
        self.hide()

    def bind_session(self, session: Session) -> None:
        self._session = session
        self.download_button.clicked.connect(self._download_model)
        session.changed.connect(self._on_data_changed)
        session.long_tasks_changed.connect(self._update_button)
        self._on_data_changed(Change.INTERESTS)

    def _on_data_changed(self, change: Change) -> None:
        if Change.INTERESTS in change:
            self._session.read_tasks.run(
                lambda: self._session.space.embeddings.is_installed, self.setHidden
            )

    def _update_button(self) -> None:
        titles = (title for title, _progress in self._session.running_tasks)
        self.download_button.setEnabled(_("Downloading the model") not in titles)

    def _download_model(self) -> None:
        session = self._session
        # Otherwise disabling the button moves the focus, and the panel scrolls to follow it.
        self.download_button.clearFocus()
        session.run_long_task(
            _("Downloading the model"),
            session.space.embeddings.download_model,
            lambda _directory: session.show_notice(_("The model is installed.")),
        )
