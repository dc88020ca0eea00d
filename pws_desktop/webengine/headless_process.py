"""The headless browser's child process. Commands and responses are JSON Lines."""

import base64
import json
import os
import sys
import threading
from collections.abc import Mapping
from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineProfile
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication

from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie
from pws_desktop.network.http_client import USER_AGENT
from pws_desktop.network.ip_addresses import is_private_url
from pws_desktop.webengine.capture import capture_page
from pws_desktop.webengine.chromium import configure_chromium
from pws_desktop.webengine.command_executor import CommandExecutor
from pws_desktop.webengine.cookies import CookieMirror
from pws_desktop.webengine.interceptor import RequestInterceptor
from pws_desktop.webengine.live_page import HeadlessPage
from pws_desktop.webengine.pdf_printer import print_to_pdf
from pws_desktop.webengine.scripting import MAIN_WORLD, call_script_function
from pws_desktop.webengine.settling import install_render_hooks, settle_page

# Cookies are applied to the profile asynchronously, on another thread.
_COOKIE_DELAY_MILLISECONDS = 100


class _CommandServer(QObject):
    command_received = Signal(object)

    def __init__(self, granted_origins: list[str], directory: Path) -> None:
        super().__init__()

        @cache
        def is_allowed(origin: str) -> bool:
            return origin in granted_origins or not is_private_url(Url.parse(origin))

        self._directory = directory
        profile = QWebEngineProfile(self)
        # Unattended requests identify the app, also when a site challenges them.
        profile.setHttpUserAgent(f"{profile.httpUserAgent()} {USER_AGENT}")
        profile.setUrlRequestInterceptor(
            RequestInterceptor(lambda url, _initiator: is_allowed(url.origin), profile)
        )
        install_render_hooks(profile)
        self._cookies = CookieMirror(profile)
        # A page without a view has size 0×0, throttled timers and no lazy loading.
        self._view = QWebEngineView()
        self._page = HeadlessPage(profile, self._view)
        self._page.renderProcessTerminated.connect(_report_renderer_exit)
        self._executor = CommandExecutor(self._page)
        self._view.setPage(self._page)
        self._view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self._view.resize(1280, 2000)
        self._view.show()
        self.command_received.connect(self._execute_command)

    def read_commands(self) -> None:
        for line in sys.stdin.buffer:
            self.command_received.emit(json.loads(line))
        # End of input: the parent process has finished or died.
        os._exit(0)

    def _execute_command(self, command: Mapping[str, Any]) -> None:
        if command["do"] == "capture":
            settle_page(self._page, self._capture_page)
        elif command["do"] == "print":
            print_to_pdf(
                command["html"],
                self._directory,
                self,
                lambda pdf: _send_response({"pdf": base64.b64encode(pdf).decode()}),
            )
        elif command["do"] == "cookies":
            self._cookies.set_cookies(Cookie(*values) for values in command["add"])
            QTimer.singleShot(_COOKIE_DELAY_MILLISECONDS, self._send_cookie_changes)
        else:
            self._page.can_submit = command["do"] in ("click", "fill")
            self._executor.execute_command(command, _send_response)

    def _capture_page(self) -> None:
        call_script_function(
            self._page, ("before_capture",), "pwsCapture.prepareClosedRoots", world=MAIN_WORLD
        )
        capture_page(
            self._page, lambda read_archive: _send_archive(read_archive()), self._directory
        )

    def _send_cookie_changes(self) -> None:
        added, removed = (list(map(astuple, cookies)) for cookies in self._cookies.pop_changes())
        _send_response({"added": added, "removed": removed})


def _send_response(response: Mapping[str, Any]) -> None:
    print(json.dumps(response), flush=True)


def _send_archive(archive: bytes | None) -> None:
    if archive is None:
        _exit_with_error("Chromium could not save the page to a temporary file")
    _send_response({"mhtml": base64.b64encode(archive).decode()})


def _report_renderer_exit(status: QWebEnginePage.RenderProcessTerminationStatus, code: int) -> None:
    _exit_with_error(f"Chromium's renderer ended: {status.name}, code {code}")


def _report_exception(error: BaseException | None) -> None:
    # Other messages can quote a command, which can hold a password.
    is_safe = isinstance(error, OSError | ImportError)
    _exit_with_error(f"{type(error).__name__}: {error}" if is_safe else type(error).__name__)


def _exit_with_error(message: str) -> NoReturn:
    """The parent shows the end of stderr to the user."""
    print(message, file=sys.stderr, flush=True)
    os._exit(1)


def main() -> None:
    # Qt would carry on after an exception in a slot, and the parent would wait for its timeout.
    sys.excepthook = lambda _type, error, _traceback: _report_exception(error)
    threading.excepthook = lambda arguments: _report_exception(arguments.exc_value)
    configure_chromium(safe_graphics=True)
    application = QApplication([])
    server = _CommandServer(json.loads(sys.stdin.buffer.readline())["granted"], Path(sys.argv[1]))
    threading.Thread(target=server.read_commands, daemon=True).start()
    application.exec()


if __name__ == "__main__":
    main()
