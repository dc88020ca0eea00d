"""Synchronize the live profile's cookies with the space's cookie file."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWebEngineCore import QWebEngineProfile

from pws_desktop.gui.common.session import Session
from pws_desktop.models.http import Cookie
from pws_desktop.webengine.cookies import CookieMirror

_SAVE_DELAY_MILLISECONDS = 1000


class CookieSync(QObject):
    def __init__(self, session: Session, profile: QWebEngineProfile) -> None:
        super().__init__(profile)
        self._session = session
        self.mirror = CookieMirror(profile)
        self._is_ready = False
        self._pending_loads: list[Callable[[], None]] = []
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_DELAY_MILLISECONDS)
        self._timer.timeout.connect(self.save_cookies)
        self.mirror.changed.connect(self._schedule_save)
        session.read_tasks.run(session.space.credentials.load_cookies, self._on_cookies_loaded)

    def call_when_ready(self, load: Callable[[], None]) -> None:
        """Defer `load` until the cookies are set, so that the user does not appear logged out."""
        if self._is_ready:
            load()
        else:
            self._pending_loads.append(load)

    def save_cookies(self) -> None:
        changes = self.mirror.pop_changes()
        self._session.write_tasks.run(
            partial(self._session.space.credentials.update_cookies, *changes)
        )

    def _schedule_save(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _on_cookies_loaded(self, cookies: list[Cookie]) -> None:
        self.mirror.set_cookies(cookies)
        self._is_ready = True
        while self._pending_loads:
            self._pending_loads.pop(0)()
