"""Execute replay commands in a page, and respond once the page is stable."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, QTimer, QUrl
from PySide6.QtWebEngineCore import QWebEngineLoadingInfo, QWebEnginePage

from pws_desktop.webengine.live_page import get_load_error
from pws_desktop.webengine.scripting import call_page_function

ResponseCallback = Callable[[Mapping[str, Any]], object]

_POLL_INTERVAL_MILLISECONDS = 100
# A page is stable when this many consecutive samples are equal. A nearly empty page is probably
# still waiting for data, so it needs more.
_STABLE_POLLS = 5
_STABLE_POLLS_IF_EMPTY = 30
_MAX_EMPTY_LENGTH = 40
# Some pages never become stable or never finish loading.
_MAX_POLLS = 50
_MAX_POLLS_WHILE_LOADING = 200


class CommandExecutor(QObject):
    def __init__(self, page: QWebEnginePage) -> None:
        super().__init__(page)
        self._page = page
        self._error = ""
        self._samples: list[Any] = []
        page.loadingChanged.connect(self._on_loading_changed)

    def execute_command(self, command: Mapping[str, Any], on_response: ResponseCallback) -> None:
        """Execute `command`, then call `on_response` with the page's content or an "error" key."""
        self._error, self._samples = "", []
        if command["do"] == "open":
            self._page.load(QUrl(command["url"]))
        elif command["do"] != "look":
            call_page_function(self._page, "performAction", command)
        self._wait_until_stable(on_response, poll_count=0)

    def _wait_until_stable(self, on_response: ResponseCallback, poll_count: int) -> None:
        def on_sample(sample: Any) -> None:
            self._samples.append(sample)
            required_count = (
                _STABLE_POLLS
                if sample and sample[0] > _MAX_EMPTY_LENGTH
                else _STABLE_POLLS_IF_EMPTY
            )
            is_stable = (
                self._samples[-required_count:] == [sample] * required_count
                or len(self._samples) >= _MAX_POLLS
            )
            if self._error:
                on_response({"error": self._error})
            elif (
                is_stable and not self._page.isLoading()
            ) or poll_count >= _MAX_POLLS_WHILE_LOADING:
                call_page_function(
                    self._page,
                    "getPageState",
                    on_result=lambda snapshot: on_response(snapshot or {}),
                )
            else:
                self._wait_until_stable(on_response, poll_count + 1)

        QTimer.singleShot(
            _POLL_INTERVAL_MILLISECONDS,
            self,
            lambda: call_page_function(self._page, "getChangeCounters", on_result=on_sample),
        )

    def _on_loading_changed(self, info: QWebEngineLoadingInfo) -> None:
        self._error, self._samples = get_load_error(info), []
