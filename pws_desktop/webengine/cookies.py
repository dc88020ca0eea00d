"""Convert cookies to and from a Qt profile, so that replays share its logins."""

from collections.abc import Iterable
from copy import replace

from PySide6.QtCore import QDateTime, QObject, QUrl, Signal
from PySide6.QtNetwork import QNetworkCookie
from PySide6.QtWebEngineCore import QWebEngineProfile

from pws_desktop.models.http import Cookie


class CookieMirror(QObject):
    """Tracks a profile's cookies through signals, since Qt has no API to list them."""

    changed = Signal()

    def __init__(self, profile: QWebEngineProfile) -> None:
        super().__init__(profile)
        self._store = profile.cookieStore()
        self._added: dict[tuple[str, str, str], Cookie] = {}
        self._removed: list[Cookie] = []
        self._store.cookieAdded.connect(self._on_cookie_added)
        self._store.cookieRemoved.connect(self._on_cookie_removed)

    def set_cookies(self, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            qt_cookie = QNetworkCookie(
                cookie.name.encode("latin-1"), cookie.value.encode("latin-1")
            )
            qt_cookie.setPath(cookie.path)
            qt_cookie.setSecure(cookie.secure)
            qt_cookie.setHttpOnly(cookie.http_only)
            # Setting a domain would also send a host-only cookie to subdomains.
            if cookie.domain.startswith("."):
                qt_cookie.setDomain(cookie.domain)
            if cookie.expires is not None:
                qt_cookie.setExpirationDate(QDateTime.fromSecsSinceEpoch(int(cookie.expires)))
            scheme = "https" if cookie.secure else "http"
            self._store.setCookie(qt_cookie, QUrl(f"{scheme}://{cookie.domain.lstrip('.')}/"))

    def delete_cookies(self, cookies: Iterable[Cookie]) -> None:
        self.set_cookies(replace(cookie, expires=1) for cookie in cookies)

    def pop_changes(self) -> tuple[list[Cookie], list[Cookie]]:
        """Return the cookies added, and those removed, since the last call."""
        changes = list(self._added.values()), self._removed
        self._added, self._removed = {}, []
        return changes

    def _on_cookie_added(self, qt_cookie: QNetworkCookie) -> None:
        cookie = _from_qt_cookie(qt_cookie)
        self._added[cookie.identity] = cookie
        self.changed.emit()

    def _on_cookie_removed(self, qt_cookie: QNetworkCookie) -> None:
        cookie = _from_qt_cookie(qt_cookie)
        self._added.pop(cookie.identity, None)
        self._removed.append(cookie)
        self.changed.emit()


def _from_qt_cookie(qt_cookie: QNetworkCookie) -> Cookie:
    return Cookie(
        bytes(qt_cookie.name().data()).decode("latin-1"),
        bytes(qt_cookie.value().data()).decode("latin-1"),
        qt_cookie.domain(),
        qt_cookie.path(),
        qt_cookie.isSecure(),
        qt_cookie.isHttpOnly(),
        None if qt_cookie.isSessionCookie() else qt_cookie.expirationDate().toSecsSinceEpoch(),
    )
