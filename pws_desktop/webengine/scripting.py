"""Call the application's scripts in a page's isolated world."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import shiboken6
from PySide6.QtCore import QFile, QObject, QTimer, Slot
from PySide6.QtWebChannel import QWebChannel
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineScript

from pws_desktop.core.paths import RESOURCES_DIRECTORY

ISOLATED_WORLD = QWebEngineScript.ScriptWorldId.ApplicationWorld
MAIN_WORLD = QWebEngineScript.ScriptWorldId.MainWorld
# A page that navigates away or hangs never invokes the callback.
_TIMEOUT_MILLISECONDS = 4000


@cache
def load_script(name: str) -> str:
    return (RESOURCES_DIRECTORY / "scripts" / f"{name}.js").read_text(encoding="utf-8")


class _ScriptBridge(QObject):
    """The only object exposed to the isolated world. Scripts call its `report` slot."""

    def __init__(self, on_event: Callable[[Any], object], parent: QObject) -> None:
        super().__init__(parent)
        self._on_event = on_event

    @Slot(str)
    def report(self, text: str) -> None:
        self._on_event(json.loads(text))


def open_event_channel(page: QWebEnginePage, on_event: Callable[[Any], object]) -> str:
    """Pass JSON events from `page` to `on_event`. Return the qwebchannel.js source to inject."""
    channel = QWebChannel(page)
    channel.registerObject("app", _ScriptBridge(on_event, channel))
    page.setWebChannel(channel, ISOLATED_WORLD)
    library = QFile(":/qtwebchannel/qwebchannel.js")
    library.open(QFile.OpenModeFlag.ReadOnly)
    return bytes(library.readAll().data()).decode()


def call_page_function(
    page: QWebEnginePage,
    function: str,
    *arguments: object,
    on_result: Callable[[Any], object] | None = None,
) -> None:
    """Call `function` of page.js."""
    call_script_function(page, ("page",), f"pws.{function}", *arguments, on_result=on_result)


def call_script_function(
    page: QWebEnginePage,
    script_names: Sequence[str],
    function: str,
    *arguments: object,
    on_result: Callable[[Any], object] | None = None,
    world: QWebEngineScript.ScriptWorldId = ISOLATED_WORLD,
) -> None:
    """Call `function` in `page`, and pass its result, or None on failure, to `on_result`."""
    callbacks = [on_result] if on_result else []

    def on_returned(text: object = None) -> None:
        # The callback is also invoked while the page is being destroyed.
        if callbacks and shiboken6.isValid(page):
            callbacks.pop()(json.loads(text) if isinstance(text, str) and text else None)

    if on_result:
        QTimer.singleShot(_TIMEOUT_MILLISECONDS, page, lambda: on_returned())
    call = f"JSON.stringify({function}(...{json.dumps(arguments)}))"
    page.runJavaScript("\n".join([*map(load_script, script_names), call]), world, on_returned)
