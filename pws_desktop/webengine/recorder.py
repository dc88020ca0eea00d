"""Record the user's actions in a live page."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWebEngineCore import QWebEngineNavigationRequest, QWebEnginePage, QWebEngineScript

from pws_desktop.webengine.interceptor import from_qt_url
from pws_desktop.webengine.scripting import ISOLATED_WORLD, load_script, open_event_channel

_NavigationType = QWebEngineNavigationRequest.NavigationType


class ActionRecorder(QObject):
    event_recorded = Signal(object)
    # A navigation that was not caused by the page: a typed URL, back or forward.
    navigation_recorded = Signal(object)

    def __init__(self, page: QWebEnginePage) -> None:
        super().__init__(page)
        self._page = page
        self.is_enabled = False
        library = open_event_channel(page, self._on_script_event)
        page.navigationRequested.connect(self._on_navigation_requested)
        self._script = QWebEngineScript()
        self._script.setWorldId(ISOLATED_WORLD)
        self._script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
        sources = library, load_script("page"), load_script("recorder")
        self._script.setSourceCode("\n".join(sources))

    def set_enabled(self, is_enabled: bool) -> None:
        if is_enabled and not self.is_enabled:
            self._page.scripts().insert(self._script)
            self._page.runJavaScript(self._script.sourceCode(), ISOLATED_WORLD)
        elif not is_enabled:
            self._page.scripts().remove(self._script)
        self.is_enabled = is_enabled

    def _on_script_event(self, event: object) -> None:
        if self.is_enabled:
            self.event_recorded.emit(event)

    def _on_navigation_requested(self, request: QWebEngineNavigationRequest) -> None:
        is_external = request.navigationType() in (
            _NavigationType.TypedNavigation,
            _NavigationType.BackForwardNavigation,
        )
        if (
            self.is_enabled
            and is_external
            and request.isMainFrame()
            and (url := from_qt_url(request.url()))
        ):
            self.navigation_recorded.emit(url)
