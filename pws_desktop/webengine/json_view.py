"""Replace a JSON response's text with a tree view, in the page that loaded it."""

from collections.abc import Callable, Mapping
from functools import partial

import shiboken6
from PySide6.QtWebEngineCore import QWebEnginePage

from pws_desktop.markup.json_tree import render_json_page
from pws_desktop.webengine.interceptor import from_qt_url
from pws_desktop.webengine.scripting import call_page_function

# Runs a task on a worker thread and passes its result to a callback on the GUI thread.
TaskRunner = Callable[[Callable[[], str | None], Callable[[str | None], object]], object]


def show_json_tree(page: QWebEnginePage, run_task: TaskRunner, *, is_dark: bool) -> None:
    """Render `page` as a tree if it contains JSON; otherwise do nothing."""

    def build_tree(raw: Mapping[str, str] | None) -> None:
        if raw and (url := from_qt_url(page.url())):
            run_task(
                partial(render_json_page, raw["mime"], raw["text"], url),
                partial(show_tree, raw["text"]),
            )

    def show_tree(text: str, html: str | None) -> None:
        if html and shiboken6.isValid(page):
            call_page_function(page, "showTree", text, html, is_dark)

    call_page_function(page, "getRawResponse", on_result=build_tree)
