"""The web engine profiles that all tabs of a window share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import shiboken6
from PySide6.QtCore import QObject, Signal

from pws_desktop.gui.common.session import Session
from pws_desktop.models.http import Cookie

if TYPE_CHECKING:
    from PySide6.QtWebEngineCore import QWebEngineDownloadRequest, QWebEngineProfile

    from pws_desktop.gui.browser.cookie_sync import CookieSync


class ProfileManager(QObject):
    """Owns the live profile, its cookie synchronization, and the profile for saved versions.

    Each profile is created on first use, because that starts Chromium. Unless `is_persistent` is
    set, the live profile keeps its cache and storage in memory.
    """

    # A `QWebEngineDownloadRequest` from any live page.
    download_requested = Signal(object)

    def __init__(self, session: Session, parent: QObject, *, is_persistent: bool) -> None:
        super().__init__(parent)
        self._session, self._is_persistent = session, is_persistent
        self._live_profile: QWebEngineProfile | None = None
        self._archive_profile: QWebEngineProfile | None = None
        self._cookie_sync: CookieSync | None = None

    def get_live_profile(self) -> QWebEngineProfile:
        if self._live_profile is None:
            from pws_desktop.gui.browser.cookie_sync import CookieSync
            from pws_desktop.webengine.live_page import create_live_profile

            session = self._session
            directory = session.space.credentials.directory if self._is_persistent else None
            self._live_profile = create_live_profile(directory, lambda: session.settings.offline)
            self._live_profile.downloadRequested.connect(self._on_download_requested)
            self._cookie_sync = CookieSync(session, self._live_profile)
        return self._live_profile

    def get_archive_profile(self) -> QWebEngineProfile:
        if self._archive_profile is None:
            from pws_desktop.webengine.archived_page import create_archive_profile

            self._archive_profile = create_archive_profile(
                self._session.space.viewer, self._session.read_tasks.run
            )
        return self._archive_profile

    def call_when_cookies_ready(self, load: Callable[[], None]) -> None:
        """Call `load` once the live profile has the stored cookies."""
        self.get_live_profile()
        assert self._cookie_sync is not None
        self._cookie_sync.call_when_ready(load)

    def save_cookies(self) -> None:
        if self._cookie_sync:
            self._cookie_sync.save_cookies()

    def delete_cookies(self, cookies: list[Cookie]) -> None:
        if self._cookie_sync:
            self._cookie_sync.mirror.delete_cookies(cookies)

    def release_resources(self) -> None:
        """Save the cookies and delete the profiles. All their pages must have been deleted."""
        self.save_cookies()
        for profile in filter(None, (self._live_profile, self._archive_profile)):
            shiboken6.delete(profile)
        self._live_profile = self._archive_profile = self._cookie_sync = None

    def _on_download_requested(self, download: QWebEngineDownloadRequest) -> None:
        self.download_requested.emit(download)
