"""Create the window's panes for an open space, and connect their signals."""

from collections.abc import Iterable
from copy import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QObject

from pws_desktop import APP_NAME, __version__
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.alerts.delivery_dialog import DeliveryDialog
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import show_message_box
from pws_desktop.gui.common.navigator import PanelId, ViewId
from pws_desktop.gui.domains.sidebar import Sidebar
from pws_desktop.gui.interests.onboarding_dialog import OnboardingDialog
from pws_desktop.gui.pages.add_urls_dialog import AddUrlsDialog
from pws_desktop.gui.pages.file_actions import FileActions
from pws_desktop.gui.pages.list_loader import PageListRequest
from pws_desktop.gui.pages.omnibox import Omnibox, show_search_help
from pws_desktop.gui.pages.page_actions import PageActions
from pws_desktop.gui.pages.page_list import PageList
from pws_desktop.gui.pages.page_selection import PageSelection
from pws_desktop.gui.pages.rating_actions import RatingActions
from pws_desktop.gui.pages.rescue_actions import RescueActions
from pws_desktop.gui.pages.save_actions import SaveActions
from pws_desktop.gui.settings.settings_dialog import SettingsDialog
from pws_desktop.gui.shell.dock import DockController
from pws_desktop.gui.shell.features import Features
from pws_desktop.gui.shell.status_bar import StatusBarWidget
from pws_desktop.gui.shell.view_switcher import ViewSwitcher
from pws_desktop.gui.shell.welcome import WelcomePage
from pws_desktop.gui.shell.window_frame import WindowFrame
from pws_desktop.models.changes import Change
from pws_desktop.models.crawls import Crawl
from pws_desktop.models.pages import PageOrder

_PANE_WIDTHS = [210, 370, 700]


class Workspace(QObject):
    """Creates the `GuiContext`, and implements its `Navigator`."""

    def __init__(self, window: WindowFrame) -> None:
        super().__init__(window)
        self._window, session, window_settings = window, window.session, window.window_settings
        self.context = context = GuiContext(
            session, window.action_registry, window_settings, self, window.is_demo
        )
        self._is_empty = self._is_editing_site = False
        last_domain_id = self._read_choice("domain", session.domains)
        order = self._read_choice("order", PageOrder) or PageOrder.INTEREST
        self.sidebar = Sidebar(context, window, last_domain_id)
        self.page_list = PageList(context, window, PageListRequest(last_domain_id, order))
        self.browser = BrowserPane(
            context, window, cast(float, window_settings.value("zoom", 1.0, float))
        )

        self.welcome = WelcomePage(context, window)
        self.browser.current_tab.addWidget(self.welcome)
        self.status = StatusBarWidget(session, window)
        window.status_bar.addWidget(self.status, 1)
        self._layout_panes()

        self.omnibox = Omnibox(context, window.omnibox, self.page_list, self.browser)
        self.selection = PageSelection(self.page_list, self.browser)
        self.page_actions = PageActions(context, self.page_list, self.browser, self.selection)
        self.save_actions = SaveActions(context, window, self.sidebar, self.browser)
        self.rating_actions = RatingActions(context, self.page_list, self.browser, self.selection)
        self.file_actions = FileActions(context, window, self.browser)
        self.rescue_actions = RescueActions(context, window, self.browser, self.selection)
        self.file_actions.download_started.connect(self.rescue_actions.watch_job)
        self.features = Features(context, window, self.sidebar, self.browser)
        self.views = ViewSwitcher(window.splitter, self.features.view_factories)
        self.dock = DockController(window, self.features.panel_factories)
        self.status.update_freshness(last_domain_id)
        self.dock.show_panel(self._read_choice("panel", PanelId))
        self._connect_signals()
        self._connect_actions()
        if view_id := ViewId.TODAY if session.has_news else self._read_choice("view", ViewId):
            self.show_view(view_id)

    def open_url(self, url: Url) -> None:
        self.browser.open_url(url)

    def open_page(self, page_id: int) -> None:
        self.browser.open_page(page_id)

    def show_view(self, view_id: ViewId) -> None:
        self.sidebar.select_view(view_id)

    def show_panel(self, panel_id: PanelId) -> None:
        self.dock.show_panel(panel_id)

    def select_domain(self, domain_id: int | None) -> None:
        self.sidebar.select_domain(domain_id)

    def close(self) -> None:
        """Store the window's state, and release the web views and the phone server."""
        panel_id = self.dock.current_panel
        for name, value in {
            "panes": self._window.splitter.saveState(),
            "domain": self.sidebar.domain_id or 0,
            "order": str(self.page_list.request.order),
            "view": str(self.sidebar.current_view or ""),
            "zoom": self.browser.zoom,
            "panel": "" if panel_id in (None, PanelId.DESCRIPTION) else str(panel_id),
        }.items():
            self.context.window_settings.setValue(name, value)
        self.browser.release_resources()
        self.features.release_resources()

    def _read_choice[T](self, key: str, choices: Iterable[T]) -> T | None:
        """Return the item of `choices` whose string is stored under `key`, or None."""
        stored_value = str(self.context.window_settings.value(key))
        return next((choice for choice in choices if str(choice) == stored_value), None)

    def _connect_signals(self) -> None:
        self.sidebar.domain_selected.connect(self._show_domain)
        self.sidebar.view_selected.connect(self._update_pane_visibility)
        self.sidebar.counts_changed.connect(self._update_welcome_page)
        self.sidebar.tree.pages_dropped.connect(self.page_actions.add_to_domain)
        self.page_list.get_current_entry = lambda: self.browser.entry
        self.browser.hint_changed.connect(self.status.hint.setText)
        self.browser.open_requested.connect(self._show_browser)
        self.browser.navigated.connect(self._update_pane_visibility)
        self.omnibox.search_started.connect(self._show_search_results)
        self.features.pages_rated.connect(self.rating_actions.rate_pages)
        self.features.site_editing_changed.connect(self._set_editing_site)
        self._window.files_dropped.connect(self.file_actions.import_files)
        self._window.urls_dropped.connect(self.file_actions.open_dropped_urls)
        self.context.session.changed.connect(self._on_data_changed)

    def _connect_actions(self) -> None:
        context, window, session = self.context, self._window, self.context.session
        context.actions.connect_actions(
            {
                ActionId.SHOW_TRASH: lambda: self.features.trash_dialog.open(),
                ActionId.ADD_URLS: lambda: AddUrlsDialog(
                    window, session, self.sidebar.selected_domain_id
                ).open(),
                ActionId.SETTINGS: lambda: SettingsDialog(
                    context, window, window.directory, window.user_name
                ).open(),
                ActionId.SET_DELIVERY: lambda: DeliveryDialog(window, session).open(),
                ActionId.SET_LOCATION: self._edit_location,
                ActionId.PHONE_VIEW: lambda: self.features.phone_dialog.show_dialog(),
                ActionId.CRAWL: lambda: self._open_crawl_dialog(
                    from_page=self.sidebar.selected_domain_id is None
                ),
                ActionId.CRAWL_FROM_PAGE: lambda: self._open_crawl_dialog(from_page=True),
                ActionId.OFFLINE: self._toggle_offline,
                ActionId.PICK: self._toggle_site_editor,
                ActionId.RECORD: self._toggle_site_editor,
                ActionId.ONBOARDING: lambda: OnboardingDialog(window, session).open(),
                ActionId.SEARCH_HELP: partial(show_search_help, window),
                ActionId.ABOUT: self._show_about,
            }
        )

    def _set_editing_site(self, is_editing_site: bool) -> None:
        """Show the editor panel and hide the page list while a site description is edited."""
        if is_editing_site != self._is_editing_site:
            self._is_editing_site = is_editing_site
            self.context.actions.get_action(ActionId.SHOW_DESCRIPTION).setEnabled(is_editing_site)
            self.dock.show_panel(PanelId.DESCRIPTION if is_editing_site else None)
            self._update_pane_visibility()

    def _layout_panes(self) -> None:
        splitter = self._window.splitter
        for pane in (self.sidebar, self.page_list, self.browser):
            splitter.addWidget(pane)
        splitter.setStretchFactor(splitter.indexOf(self.browser), 1)
        if not splitter.restoreState(cast(bytes, self.context.window_settings.value("panes", b""))):
            splitter.setSizes(_PANE_WIDTHS)

    def _show_domain(self, domain_id: int | None) -> None:
        self.page_list.update_request(domain_id=domain_id)
        self.omnibox.end_search()
        self.status.update_freshness(domain_id)
        self._update_pane_visibility()

    def _update_welcome_page(self) -> None:
        """Show the welcome page if the space is empty and no page is open."""
        self._is_empty = not self.context.session.domains and not self.sidebar.tree.counts.get(None)
        if (tab := self.browser.current_tab).history_entry is None:
            shows_welcome = self._is_empty and self.welcome.parent() is tab
            tab.setCurrentWidget(self.welcome if shows_welcome else tab.message)
        self._update_pane_visibility()

    def _show_browser(self) -> None:
        """Switch from any other view to the page list and the browser."""
        if self.sidebar.current_view:
            self.sidebar.select_domain(self.sidebar.domain_id)

    def _show_search_results(self) -> None:
        if self.sidebar.current_view:
            self.sidebar.close_view()
            self.page_list.update_request(domain_id=None)
            self.status.update_freshness(None)

    def _toggle_site_editor(self) -> None:
        self._show_browser()
        self.features.scraping_controller.editor.apply_mode()

    def _update_pane_visibility(self) -> None:
        view_id = self.sidebar.current_view
        is_welcome_visible = self._is_empty and self.browser.history_entry is None
        self.browser.set_covered(view_id is not None)
        self.selection.set_list_hidden(
            view_id is not None or is_welcome_visible or self._is_editing_site
        )
        self.views.show_view(view_id)

    def _on_data_changed(self, change: Change) -> None:
        if Change.SETTINGS in change:
            self.context.actions.get_action(ActionId.OFFLINE).setChecked(
                self.context.session.settings.offline
            )

    def _toggle_offline(self) -> None:
        session, offline = (
            self.context.session,
            self.context.actions.get_action(ActionId.OFFLINE).isChecked(),
        )
        # Block the browser's requests immediately, without waiting for the write.
        session.settings = replace(session.settings, offline=offline)
        session.write_tasks.run(partial(session.space.settings.update, offline=offline))

    def _open_crawl_dialog(self, *, from_page: bool) -> None:
        from pws_desktop.gui.crawls.crawl_dialog import CrawlDialog
        from pws_desktop.gui.crawls.crawl_panel import CrawlPanel

        def on_started(crawl: Crawl) -> None:
            self.sidebar.select_domain(crawl.plan.domain_id)
            self.dock.show_panel(PanelId.CRAWLS)
            cast(CrawlPanel, self.dock.panels[PanelId.CRAWLS]).select_crawl(crawl.id)

        window, history_entry = self._window, self.browser.visible_history_entry
        seed_url = history_entry.url if history_entry and from_page else None
        CrawlDialog(
            window, self.context.session, self.sidebar.selected_domain_id, seed_url, on_started
        ).open()

    def _edit_location(self) -> None:
        from pws_desktop.gui.widgets.location_dialog import LocationDialog

        LocationDialog(self._window, self.context.session).open()

    def _show_about(self) -> None:
        text = _("Your own part of the web. Free under the MIT licence.\n\nThis space: {folder}")
        show_message_box(
            self._window,
            f"{APP_NAME} {__version__}",
            text.format(folder=self.context.session.space.directory),
        )
