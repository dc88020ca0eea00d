"""The welcome page of an empty space."""

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.widgets.model_download_prompt import ModelDownloadPrompt


class WelcomePage(QWidget):
    logo: QLabel
    introduction: QLabel
    start_button: QPushButton
    tour_button: QToolButton
    onboarding_button: QPushButton
    model_prompt: ModelDownloadPrompt
    import_button: QToolButton

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "welcome", ModelDownloadPrompt)
        self.model_prompt.bind_session(context.session)
        self.logo.setPixmap(QIcon(str(RESOURCES_DIRECTORY / "logo.svg")).pixmap(88))
        for button, action_id in (
            (self.start_button, ActionId.NEW_DOMAIN),
            (self.tour_button, ActionId.TOUR),
            (self.onboarding_button, ActionId.ONBOARDING),
            (self.import_button, ActionId.IMPORT_FILE),
        ):
            button.clicked.connect(context.actions.get_action(action_id).trigger)
        if context.is_demo:
            self.tour_button.hide()
            self.introduction.setText(
                _(
                    "This is a throw-away space on a small practice web that runs on this "
                    "computer. Start a domain about solar power, baking or birds."
                )
            )
