"""The services that the window passes to its widgets and controllers."""

from dataclasses import dataclass

from PySide6.QtCore import QSettings

from pws_desktop.gui.common.action_registry import ActionRegistry
from pws_desktop.gui.common.navigator import Navigator
from pws_desktop.gui.common.session import Session

# The key in `window_settings` that holds "stay" or "quit" once the user has chosen.
CLOSE_ACTION_KEY = "on_closing"


@dataclass(frozen=True, slots=True)
class GuiContext:
    """`window_settings` is `window.ini`. `is_demo` is set in the tour's window."""

    session: Session
    actions: ActionRegistry
    window_settings: QSettings
    navigator: Navigator
    is_demo: bool
