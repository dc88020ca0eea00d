"""The tables of views and panels, and the signal connections between features.

A feature that is not needed at startup is imported by its factory, on first use.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from pws_desktop.core.url import Url
from pws_desktop.gui.alerts.alerts_panel import AlertsPanel
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.browser.versions_panel import VersionsPanel
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.navigator import PanelId, ViewId
from pws_desktop.gui.domains.sidebar import Sidebar
from pws_desktop.gui.interests.explanation_panel import ExplanationPanel
from pws_desktop.gui.interests.interests_panel import InterestsPanel
from pws_desktop.gui.sharing.controller import SharingController
from pws_desktop.gui.shell.jobs_panel import JobsPanel

if TYPE_CHECKING:
    from pws_desktop.gui.boards.controller import BoardController
    from pws_desktop.gui.scraping.controller import ScrapingController
    from pws_desktop.gui.settings.phone_dialog import PhoneDialog
    from pws_desktop.gui.settings.trash_dialog import TrashDialog


class Features(QObject):
    """Creates views and panels, and owns the controllers and dialogs that are created once."""

    # Whether a site description is being edited.
    site_editing_changed = Signal(bool)
    # The page ids, and their new rating.
    pages_rated = Signal(object, object)

    def __init__(
        self, context: GuiContext, parent: QWidget, sidebar: Sidebar, browser: BrowserPane
    ) -> None:
        super().__init__(parent)
        self._context, self._parent_widget, self._browser = context, parent, browser
        self._cleanup_callbacks: list[Callable[[], None]] = []
        self.sharing_controller = SharingController(context, parent, sidebar)
        self.view_factories: Mapping[ViewId, Callable[[], QWidget]] = {
            ViewId.TODAY: self._create_today_view,
            ViewId.BOARDS: lambda: self.board_controller.view,
            ViewId.FEEDS: self._create_feeds_view,
            ViewId.SUGGESTIONS: self.sharing_controller.create_view,
            ViewId.SITES: lambda: self.scraping_controller.view,
        }
        self.panel_factories: Mapping[PanelId, Callable[[], QWidget]] = {
            PanelId.JOBS: lambda: JobsPanel(context.session),
            PanelId.ALERTS: lambda: AlertsPanel(context),
            PanelId.CRAWLS: self._create_crawl_panel,
            PanelId.VERSIONS: lambda: VersionsPanel(context.session, browser),
            PanelId.INTERESTS: lambda: InterestsPanel(context, sidebar),
            PanelId.EXPLANATION: lambda: ExplanationPanel(context, sidebar, browser),
            PanelId.DESCRIPTION: lambda: self.scraping_controller.panel,
        }
        browser.subscribe_requested.connect(self._open_feed_dialog)

    @cached_property
    def scraping_controller(self) -> ScrapingController:
        from pws_desktop.gui.scraping.controller import ScrapingController

        controller = ScrapingController(self._context, self._parent_widget, self._browser)
        # The editor can be used before the view is added to the splitter.
        controller.view.hide()
        controller.editing_changed.connect(self.site_editing_changed)
        controller.tile_requested.connect(
            lambda source, name: self.board_controller.actions.add_tile(lambda: source, name)
        )
        return controller

    @cached_property
    def board_controller(self) -> BoardController:
        from pws_desktop.gui.boards.controller import BoardController

        controller = BoardController(self._context, self._parent_widget)
        controller.view.hide()
        controller.site_run_requested.connect(
            lambda name, input_values: self.scraping_controller.run_site(name, input_values)
        )
        controller.site_replay_requested.connect(
            lambda name, input_values: self.scraping_controller.replay_site(name, input_values)
        )
        self._cleanup_callbacks.append(controller.view.release_resources)
        return controller

    @cached_property
    def phone_dialog(self) -> PhoneDialog:
        from pws_desktop.gui.settings.phone_dialog import PhoneDialog

        dialog = PhoneDialog(self._context, self._parent_widget)
        self._cleanup_callbacks.append(dialog.release_resources)
        return dialog

    @cached_property
    def trash_dialog(self) -> TrashDialog:
        from pws_desktop.gui.settings.trash_dialog import TrashDialog

        return TrashDialog(self._parent_widget, self._context.session)

    def release_resources(self) -> None:
        for cleanup in self._cleanup_callbacks:
            cleanup()

    def _create_today_view(self) -> QWidget:
        from pws_desktop.gui.news.today_view import TodayView

        view = TodayView(self._context, self._parent_widget)
        view.pages_rated.connect(self.pages_rated)
        self._cleanup_callbacks.append(view.release_resources)
        return view

    def _create_feeds_view(self) -> QWidget:
        from pws_desktop.gui.news.feeds_view import FeedsView

        return FeedsView(self._context)

    def _create_crawl_panel(self) -> QWidget:
        from pws_desktop.gui.crawls.crawl_panel import CrawlPanel

        return CrawlPanel(self._context)

    def _open_feed_dialog(self, feed_urls: list[Url], page_url: Url) -> None:
        from pws_desktop.gui.news.feed_dialog import FeedDialog

        FeedDialog(self._context, self._parent_widget).open_for_urls(feed_urls, page_url)
