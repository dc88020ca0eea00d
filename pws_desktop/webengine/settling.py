"""Wait until a page is idle, and scroll through it to load its lazy content."""

import time
from collections.abc import Callable, Generator
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineProfile, QWebEngineScript

from pws_desktop.markup.consent import SCRIPT_RULES
from pws_desktop.webengine.scripting import MAIN_WORLD, call_script_function, load_script

_POLL_INTERVAL_MILLISECONDS = 100
_IDLE_POLL_COUNT = 3
# A page that polls a server is never idle, and an infinite list has no end. The total leaves time
# for the capture within the parent's command timeout.
_IDLE_TIMEOUT_SECONDS = 8
_SCROLL_TIMEOUT_SECONDS = 12
_MAX_SCROLL_STEPS = 40

# Yields a settle.js function with its arguments, and receives the result.
type _Steps = Generator[tuple[Any, ...], Any]


def install_render_hooks(profile: QWebEngineProfile) -> None:
    script = QWebEngineScript()
    script.setSourceCode(load_script("render_hooks"))
    script.setWorldId(MAIN_WORLD)
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    profile.scripts().insert(script)


def settle_page(page: QWebEnginePage, on_settled: Callable[[], object]) -> None:
    """Call `on_settled` when `page` has loaded its content, or after a timeout."""
    steps = _load_content()

    def run_next_step(result: Any = None) -> None:
        try:
            function, *arguments = steps.send(result)
        except StopIteration:
            on_settled()
            return
        QTimer.singleShot(
            _POLL_INTERVAL_MILLISECONDS,
            page,
            lambda: call_script_function(
                page,
                ("consent", "settle"),
                f"pwsSettle.{function}",
                *arguments,
                on_result=run_next_step,
            ),
        )

    run_next_step()


def _load_content() -> _Steps:
    yield from _wait_until_idle(time.monotonic() + _IDLE_TIMEOUT_SECONDS)
    deadline = time.monotonic() + _SCROLL_TIMEOUT_SECONDS
    is_idle = False
    for _step in range(_MAX_SCROLL_STEPS):
        has_moved = yield "scrollForward", SCRIPT_RULES
        if time.monotonic() > deadline or (is_idle and not has_moved):
            break
        is_idle = not has_moved
        if is_idle:
            # Reaching the end can append more content.
            yield from _wait_until_idle(min(deadline, time.monotonic() + _IDLE_TIMEOUT_SECONDS))
    yield ("scrollToStart",)


def _wait_until_idle(deadline: float) -> _Steps:
    previous_sample, idle_count = None, 0
    while idle_count < _IDLE_POLL_COUNT and time.monotonic() < deadline:
        sample = yield ("sampleActivity",)
        is_idle = sample and not sample["isBusy"] and previous_sample in (None, sample)
        previous_sample, idle_count = sample, idle_count + 1 if is_idle else 0
