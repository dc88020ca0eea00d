"""The tour: a second window on a temporary space that uses the demo server."""

import shutil
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from pws_desktop.app import Space
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoServer
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.shell.workspace import Workspace


def use_demo_server(space: Space, server: DemoServer) -> None:
    """Replace the space's search engines and weather service with those of `server`."""
    space.settings.allow_origins(map(Url.parse, server.origins))
    space.location.set_service_urls(server.get_url("weather"))
    for engine in space.engines.list_engines():
        space.engines.remove(engine.id)
    for demo_engine in server.engines:
        space.engines.save(demo_engine.name, demo_engine.kind, demo_engine.url)


class Tour:
    """Owns the temporary `directory` and the demo server of one tour."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="pws-tour-"))
        self._resources = ExitStack()
        self._resources.callback(shutil.rmtree, self.directory, ignore_errors=True)

    def prepare_space(self, space: Space) -> None:
        """Start the demo server for `space`. Runs on a worker thread, before `start`."""
        server = self._resources.enter_context(DemoServer())
        use_demo_server(space, server)
        space.credentials.is_persistent = False
        self._home_url = server.home_url

    def start(self, workspace: Workspace) -> None:
        actions, table = workspace.context.actions, workspace.page_list.table

        def show_hint() -> None:
            table.page_selected.disconnect(show_hint)
            workspace.context.session.show_notice(
                _(
                    "Move a page’s slider, and watch the list. Then turn on Space ▸ Work Offline "
                    "and search for “albedo”. Help ▸ Practice Web has sites to pick from."
                )
            )

        actions.get_action(ActionId.TOUR).setVisible(False)
        actions.get_action(ActionId.OPEN_DEMO_SITE).setVisible(True)
        actions.connect_action(
            ActionId.OPEN_DEMO_SITE, partial(workspace.browser.open, HistoryEntry(self._home_url))
        )
        # The demo sites are in English, so the keywords are not translated.
        workspace.sidebar.create_domain(
            name=_("Solar power"), keywords=("solar", "panels", "battery")
        )
        table.page_selected.connect(show_hint)

    def close(self) -> None:
        self._resources.close()
