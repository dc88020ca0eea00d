"""Connect the element picker, the recorder and the Sites view. Imported lazily."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.scraping.editor import DescriptionEditor
from pws_desktop.gui.scraping.editor_panel import DescriptionEditorPanel
from pws_desktop.gui.scraping.live_replay import replay_in_browser
from pws_desktop.gui.scraping.site_actions import SiteActions
from pws_desktop.gui.scraping.sites_view import SiteInputValues, SitesView
from pws_desktop.models.site_descriptions import Site
from pws_desktop.models.watches import WatchSource, WatchSourceKind


class ScrapingController(QObject):
    # Whether the editor has a draft.
    editing_changed = Signal(bool)
    # The `WatchSource` and the name of a tile to add to the current board.
    tile_requested = Signal(object, str)

    def __init__(self, context: GuiContext, parent: QWidget, browser: BrowserPane) -> None:
        super().__init__(parent)
        self._session, self._navigator, self._browser = context.session, context.navigator, browser
        self.editor = DescriptionEditor(context, parent, browser)
        self.panel = DescriptionEditorPanel(context, self.editor)
        self.view = SitesView(context, parent)
        self.actions = SiteActions(context, self.view, browser)
        self.editor.changed.connect(self._on_draft_changed)
        self.editor.saved.connect(self._on_description_saved)
        self.view.tile_requested.connect(self._add_to_board)
        self.view.open_requested.connect(self._open_site)
        self.view.results.link_activated.connect(browser.open_url)

    def run_site(self, name: str, input_values: SiteInputValues | None) -> None:
        self._navigator.show_view(ViewId.SITES)
        self.view.select_site(name, run=True, input_values=input_values)

    def replay_site(self, name: str, input_values: SiteInputValues) -> None:
        def start_replay(site: Site) -> None:
            replay_in_browser(self._session, self._browser, site, input_values, lambda: None)

        self._load_approved_site(name, start_replay)

    def _on_draft_changed(self) -> None:
        self.editing_changed.emit(self.editor.draft is not None)

    def _on_description_saved(self, name: str, tile_name: str) -> None:
        if tile_name:
            self._add_to_board(name, {}, tile_name)
        else:
            self.run_site(name, None)

    def _add_to_board(self, name: str, input_values: SiteInputValues, tile_name: str = "") -> None:
        source = WatchSource(
            WatchSourceKind.SITE,
            name,
            {input_name: tuple(values) for input_name, values in input_values.items()},
        )
        self._navigator.show_view(ViewId.BOARDS)
        self._load_approved_site(name, lambda _site: self.tile_requested.emit(source, tile_name))

    def _load_approved_site(self, name: str, on_success: Callable[[Site], object]) -> None:
        self._session.read_tasks.run(
            partial(self._session.space.sites.get_by_name, name),
            lambda site: self.view.call_when_approved(site, on_success),
        )

    def _open_site(self, site: Site, should_edit: bool, repair_field_name: str) -> None:
        input_values = self.view.inputs.get_values()
        on_finished = (
            partial(self.editor.edit_site, site, repair_field_name) if should_edit else lambda: None
        )
        replay_in_browser(self._session, self._browser, site, input_values, on_finished)
