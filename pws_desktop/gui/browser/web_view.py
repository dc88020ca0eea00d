"""The web view that displays either a live page or a saved version."""

from collections.abc import Callable, Mapping
from typing import Any

import shiboken6
from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWebEngineCore import (
    QWebEngineDownloadRequest,
    QWebEngineFindTextResult,
    QWebEngineLoadingInfo,
    QWebEnginePage,
    QWebEngineSettings,
)
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QMenu, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.profile_manager import ProfileManager
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.theme import DARK, get_theme_colors
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.webengine.archived_page import (
    ArchivedWebPage,
    build_version_url,
)
from pws_desktop.webengine.command_executor import CommandExecutor, ResponseCallback
from pws_desktop.webengine.interceptor import from_qt_url
from pws_desktop.webengine.json_view import show_json_tree
from pws_desktop.webengine.live_page import LivePage, get_load_error
from pws_desktop.webengine.recorder import ActionRecorder
from pws_desktop.webengine.scripting import ISOLATED_WORLD

_LoadStatus = QWebEngineLoadingInfo.LoadStatus
_WebAction = QWebEnginePage.WebAction
_MAX_BACK_ITEMS = 100
# Some pages never finish loading although their content is complete, so polling is limited.
_MAX_LOAD_POLLS, _LOAD_POLL_MILLISECONDS = 100, 100


class WebView(QWebEngineView):
    navigated = Signal(object)
    link_clicked = Signal(object)
    link_hovered = Signal(object)
    load_failed = Signal(str)
    # Emitted after `load_failed` if the render process terminated.
    crashed = Signal(str)
    download_requested = Signal(object)
    match_found = Signal(int, int)
    # Emitted while recording: an event in the page, and a navigation not caused by one.
    event_recorded = Signal(object)
    navigation_recorded = Signal(object)

    def __init__(self, session: Session, profiles: ProfileManager, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._profiles = session, profiles
        profiles.download_requested.connect(self._on_download_requested)
        self._page: QWebEnginePage | None = None
        self._is_opening = False
        self._zoom = 1.0
        self._pending_scroll_offset = 0.0
        self._requested_url = QUrl()
        self._recorder: ActionRecorder | None = None
        self._is_recording = False
        # Dropped files are imported by the window, and must never be readable by a page.
        self.setAcceptDrops(False)

    @property
    def is_live(self) -> bool:
        return isinstance(self._page, LivePage)

    @property
    def is_loading(self) -> bool:
        return self._page is not None and (self._is_opening or self._page.isLoading())

    def call_when_loaded(
        self,
        callback: Callable[[QWebEnginePage, Url], object],
        remaining_polls: int = _MAX_LOAD_POLLS,
    ) -> None:
        """Call `callback` with the live page once it has loaded or `remaining_polls` runs out.

        It is not called if the page is closed first.
        """
        page = self._page
        if page is None or not self.is_live:
            return
        if self.is_loading and remaining_polls:
            QTimer.singleShot(
                _LOAD_POLL_MILLISECONDS,
                page,
                lambda: self.call_when_loaded(callback, remaining_polls - 1),
            )
        elif url := from_qt_url(page.url()):
            callback(page, url)

    def show_live(self, url: Url) -> None:
        self._load_url(QUrl(url.href), is_live=True)

    def show_version(self, version_id: int, view_mode: ViewMode, fragment: str) -> None:
        fragment = "first-change" if view_mode is ViewMode.CHANGES else fragment
        self._load_url(build_version_url(version_id, view_mode, fragment), is_live=False)
        # Generated pages follow the application theme, which QtWebEngine may not know about.
        is_dark = view_mode is not ViewMode.PAGE and get_theme_colors() is DARK
        self.settings().setAttribute(QWebEngineSettings.WebAttribute.ForceDarkMode, is_dark)

    def close_page(self) -> None:
        """Delete the page, so that a live one stops its media and requests."""
        if self._page:
            self._page.disconnect(self)
            self.setPage(None)  # type: ignore[arg-type]
            self._page.deleteLater()
            self._page = self._recorder = None

    def can_navigate(self, forward: bool) -> bool:
        """Return whether the page's own history has an entry in that direction."""
        if self._page is None or self._is_opening:
            return False
        history = self._page.history()
        return history.canGoForward() if forward else history.canGoBack()

    def get_back_urls(self) -> list[Url]:
        """Return the URLs in the live page's back history."""
        if not (self.is_live and self.can_navigate(forward=False)):
            return []
        items = self.history().backItems(_MAX_BACK_ITEMS)
        return [url for item in items if (url := from_qt_url(item.url()))]

    def set_recording(self, is_enabled: bool) -> None:
        self._is_recording = is_enabled
        if self._recorder:
            self._recorder.set_enabled(is_enabled)

    def execute_command(self, command: Mapping[str, Any], on_response: ResponseCallback) -> None:
        """Execute a replay `command` in the live page."""

        def on_load_failed(reason: str) -> None:
            on_response({"error": reason})

        def execute_in_page(page: QWebEnginePage, _url: Url) -> None:
            (page.findChild(CommandExecutor) or CommandExecutor(page)).execute_command(
                command, on_response
            )

        self.load_failed.connect(on_load_failed, Qt.ConnectionType.SingleShotConnection)
        self.call_when_loaded(execute_in_page)

    @property
    def scroll_offset(self) -> float:
        """The vertical scroll position, in CSS pixels."""
        return self._page.scrollPosition().y() / self._zoom if self._page else 0

    def scroll_when_loaded(self, offset: float) -> None:
        self._pending_scroll_offset = offset

    def set_zoom(self, zoom: float) -> None:
        self._zoom = zoom
        if self._page:
            self._page.setZoomFactor(zoom)

    def find_text(self, text: str, *, backward: bool) -> None:
        flags = QWebEnginePage.FindFlag.FindBackward if backward else QWebEnginePage.FindFlag(0)
        if self._page:
            self._page.findText(text, flags)

    def release_resources(self) -> None:
        """Delete the view and its pages. Call this before their profiles are deleted."""
        self._page = None
        shiboken6.delete(self)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        request = self.lastContextMenuRequest()
        availability = {
            _WebAction.Cut: request.isContentEditable(),
            _WebAction.Copy: True,
            _WebAction.Paste: request.isContentEditable(),
            _WebAction.SelectAll: True,
            _WebAction.CopyLinkToClipboard: from_qt_url(request.linkUrl()) is not None,
            _WebAction.CopyImageToClipboard: not request.mediaUrl().isEmpty(),
        }
        menu = QMenu(self)
        menu.addActions(
            [
                self.pageAction(action)
                for action, is_available in availability.items()
                if is_available
            ]
        )
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(event.globalPos())

    def _load_url(self, qt_url: QUrl, *, is_live: bool) -> None:
        if self._page is None or self.is_live != is_live:
            self.close_page()
            self._page = self._create_page(is_live)
            self.setPage(self._page)
        self._is_opening, self._pending_scroll_offset = True, 0.0
        page, self._requested_url = self._page, qt_url

        def load_unless_superseded() -> None:
            if page is self._page and qt_url is self._requested_url:
                page.load(qt_url)

        if is_live:
            self._profiles.call_when_cookies_ready(load_unless_superseded)
        else:
            page.load(qt_url)

    def _create_page(self, is_live: bool) -> QWebEnginePage:
        page: QWebEnginePage
        if is_live:
            page = LivePage(self._profiles.get_live_profile(), self)
            page.urlChanged.connect(self._on_url_changed)
            self._recorder = ActionRecorder(page)
            self._recorder.event_recorded.connect(self.event_recorded)
            self._recorder.navigation_recorded.connect(self.navigation_recorded)
            self._recorder.set_enabled(self._is_recording)
        else:
            page = ArchivedWebPage(self._profiles.get_archive_profile(), self)
            # Queued, since a page must not navigate from within `acceptNavigationRequest`.
            page.link_clicked.connect(self.link_clicked, Qt.ConnectionType.QueuedConnection)
        page.loadingChanged.connect(self._on_loading_changed)
        page.linkHovered.connect(self._on_link_hovered)
        page.findTextFinished.connect(self._on_find_finished)
        page.renderProcessTerminated.connect(self._on_render_process_terminated)
        return page

    def _on_loading_changed(self, info: QWebEngineLoadingInfo) -> None:
        if self._page is None or info.status() in (
            _LoadStatus.LoadStartedStatus,
            _LoadStatus.LoadStoppedStatus,
        ):
            return
        if self._is_opening:
            self._is_opening = False
            self._page.history().clear()
        self._page.setZoomFactor(self._zoom)
        if self._pending_scroll_offset:
            self._page.runJavaScript(
                f"scrollTo({{top: {self._pending_scroll_offset}, behavior: 'instant'}})",
                ISOLATED_WORLD,
            )
            self._pending_scroll_offset = 0
        if error := get_load_error(info):
            self.load_failed.emit(error)
        else:
            self._on_url_changed(self._page.url())
            if self.is_live:
                show_json_tree(
                    self._page, self._session.read_tasks.run, is_dark=get_theme_colors() is DARK
                )

    def _on_url_changed(self, qt_url: QUrl) -> None:
        self.navigated.emit(from_qt_url(qt_url))

    def _on_link_hovered(self, href: str) -> None:
        self.link_hovered.emit(Url.try_parse(href))

    def _on_find_finished(self, result: QWebEngineFindTextResult) -> None:
        self.match_found.emit(result.activeMatch(), result.numberOfMatches())

    def _on_render_process_terminated(self) -> None:
        self.close_page()
        reason = _("The page crashed.")
        self.load_failed.emit(reason)
        self.crashed.emit(reason)

    def _on_download_requested(self, download: QWebEngineDownloadRequest) -> None:
        is_own_download = download.page() is self._page and not download.isSavePageDownload()
        if is_own_download and (url := from_qt_url(download.url())):
            self.download_requested.emit(url)
