"""An application-generated page, with no network access and only the application's script."""

import json
import math
import time
from collections.abc import Mapping

from PySide6.QtCore import QCoreApplication, QObject, Qt, QUrl, Signal
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineProfile, QWebEngineSettings

from pws_desktop.core.i18n import _
from pws_desktop.webengine.interceptor import RequestInterceptor
from pws_desktop.webengine.live_page import SilentPage
from pws_desktop.webengine.scripting import ISOLATED_WORLD, load_script, open_event_channel

# A second crash within this time is caused by the content, so reloading would loop forever.
_CRASH_LOOP_SECONDS = 10


def create_internal_profile() -> QWebEngineProfile:
    profile = QWebEngineProfile(QCoreApplication.instance())
    profile.setUrlRequestInterceptor(RequestInterceptor(lambda _url, _initiator: False, profile))
    settings = profile.settings()
    settings.setAttribute(QWebEngineSettings.WebAttribute.FocusOnNavigationEnabled, False)
    return profile


class InternalPage(SilentPage):
    # A user event reported by the page's script.
    event_received = Signal(object)

    def __init__(
        self, profile: QWebEngineProfile, frame_html: str, script_name: str, parent: QObject
    ) -> None:
        super().__init__(profile, parent)
        # The latest call of each function, replayed when the script is ready after loading or a
        # crash.
        self._calls: dict[str, str] = {}
        self._is_ready = self._is_recovery_suspended = False
        self._crashed_at = -math.inf
        self._frame_html = frame_html
        self._source = (
            open_event_channel(self, self._on_script_event)
            + load_script("internal_page")
            + load_script(script_name)
        )
        self.loadFinished.connect(self._start_script)
        self.renderProcessTerminated.connect(
            self._recover_from_crash, Qt.ConnectionType.QueuedConnection
        )
        self.setHtml(frame_html)

    def call_function(self, function: str, *arguments: object) -> None:
        self._calls[function] = command = f"{function}(...{json.dumps(arguments)})"
        if self._is_ready:
            self.runJavaScript(command, ISOLATED_WORLD)
        elif self._is_recovery_suspended:
            self._is_recovery_suspended = False
            self.setHtml(self._frame_html)

    def acceptNavigationRequest(
        self, url: QUrl | str, navigation_type: QWebEnginePage.NavigationType, _is_main_frame: bool
    ) -> bool:
        """Emit link clicks, including those inside clipped regions, instead of navigating."""
        if navigation_type is QWebEnginePage.NavigationType.NavigationTypeLinkClicked:
            self.event_received.emit({"kind": "link", "url": QUrl(url).toString()})
            return False
        return QUrl(url).scheme() in ("data", "about")

    def _start_script(self, has_loaded: bool) -> None:
        if has_loaded and not self._is_ready and not self._is_recovery_suspended:
            self.runJavaScript(self._source, ISOLATED_WORLD)

    def _recover_from_crash(self) -> None:
        self._is_ready = False
        if not self._is_recovery_suspended:
            previous_crash_at, self._crashed_at = self._crashed_at, time.monotonic()
            self._is_recovery_suspended = self._crashed_at - previous_crash_at < _CRASH_LOOP_SECONDS
            if self._is_recovery_suspended:
                self.setContent(_("The page crashed.").encode(), "text/plain;charset=utf-8")
            else:
                self.setHtml(self._frame_html)

    def _on_script_event(self, event: Mapping[str, object]) -> None:
        if event["kind"] == "ready":
            self._is_ready = True
            self.runJavaScript(";".join(self._calls.values()), ISOLATED_WORLD)
        else:
            self.event_received.emit(event)
