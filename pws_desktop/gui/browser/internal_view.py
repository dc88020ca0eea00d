"""The web view for application-generated pages: boards and editions."""

import shiboken6
from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QColor
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QWidget

from pws_desktop.gui.common.theme import DARK, get_theme_colors
from pws_desktop.webengine.internal_page import InternalPage, create_internal_profile


class InternalWebView(QWebEngineView):
    event_received = Signal(object)

    def __init__(self, frame_html: str, script_name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAcceptDrops(False)
        self._page: InternalPage | None = InternalPage(
            create_internal_profile(), frame_html, script_name, self
        )
        self._page.event_received.connect(self.event_received)
        self.setPage(self._page)
        self._apply_theme()

    def call_function(self, function: str, *arguments: object) -> None:
        if self._page:
            self._page.call_function(function, *arguments)

    def release_resources(self) -> None:
        """Delete the page, and then its profile: Qt requires this order."""
        if self._page:
            profile, page, self._page = self._page.profile(), self._page, None
            shiboken6.delete(page)
            profile.deleteLater()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.PaletteChange:
            self._apply_theme()

    def _apply_theme(self) -> None:
        if page := getattr(self, "_page", None):
            page.setBackgroundColor(QColor(get_theme_colors().window))
            page.call_function("setScheme", "dark" if get_theme_colors() is DARK else "light")
