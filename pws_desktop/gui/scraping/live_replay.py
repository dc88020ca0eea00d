"""Replay a site description's steps in the visible browser."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common.session import Session
from pws_desktop.models.site_descriptions import Site
from pws_desktop.webengine.headless_client import COMMAND_TIMEOUT_SECONDS

_POLL_INTERVAL_SECONDS = 0.1


def replay_in_browser(
    session: Session,
    browser: BrowserPane,
    site: Site,
    input_values: Mapping[str, Sequence[str]],
    on_finished: Callable[[], object],
) -> None:
    def execute_command(command: Mapping[str, Any], future: Future[Mapping[str, Any]]) -> None:
        if command["do"] == "open":
            browser.open(HistoryEntry(Url.parse(command["url"])), force_reload=True)
            command = {"do": "look"}
        if browser.web_view:
            browser.web_view.execute_command(
                command, lambda result: None if future.done() else future.set_result(result)
            )

    def send_command(progress: Progress, command: Mapping[str, Any]) -> Mapping[str, Any]:
        future: Future[Mapping[str, Any]] = Future()
        session.long_tasks.post_callback(partial(execute_command, command, future))
        for _attempt in range(round(COMMAND_TIMEOUT_SECONDS / _POLL_INTERVAL_SECONDS)):
            progress.update(0, 0)
            if session.settings.offline:
                raise ItemError(ErrorCode.OFFLINE)
            if wait([future], _POLL_INTERVAL_SECONDS).done:
                return future.result()
        raise ItemError(ErrorCode.TIMEOUT)

    def on_error(message: str) -> None:
        session.show_notice(message)
        on_finished()

    session.run_long_task(
        _("Opening {name}").format(name=site.description.name),
        lambda progress: session.space.sites.replayer.replay_in_browser(
            site, input_values, partial(send_command, progress)
        ),
        lambda _result: on_finished(),
        on_error,
    )
