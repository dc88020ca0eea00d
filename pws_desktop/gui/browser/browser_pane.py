"""The right pane: a banner, the current tab and a find bar, bound to the browser actions."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Signal, SignalInstance
from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from pws_desktop.core.url import Url
from pws_desktop.gui.browser.banner import PageBanner
from pws_desktop.gui.browser.browser_tab import BrowserTab
from pws_desktop.gui.browser.feed_detector import FeedDetector
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.browser.profile_manager import ProfileManager
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.widgets.find_bar import FindBar
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.models.pages import PageListEntry

if TYPE_CHECKING:
    from pws_desktop.gui.browser.web_view import WebView

_ZOOM_LEVELS = (0.5, 0.67, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 3.0)


class BrowserPane(QFrame):
    """Forwards actions and method calls to `current_tab`, and that tab's signals to the window."""

    navigated = Signal()
    # Emitted for an explicit open request, not when a page navigates by itself.
    open_requested = Signal()
    hint_changed = Signal(str)
    # The feed URLs, and the URL of the page that links to them.
    subscribe_requested = Signal(object, object)

    banner: PageBanner
    find_bar: FindBar
    tab_stack: QStackedWidget

    def __init__(self, context: GuiContext, parent: QWidget, zoom: float) -> None:
        super().__init__(parent)
        load_form(self, "browser_pane", PageBanner, FindBar)
        self._session, self._actions = context.session, context.actions
        self._is_covered = False
        self.zoom = min(_ZOOM_LEVELS, key=lambda level: abs(level - zoom))
        self.profiles = ProfileManager(context.session, self, is_persistent=not context.is_demo)
        self._feed_detector = FeedDetector(
            context.session, self.banner.subscribe_button, lambda: self.current_tab
        )
        self._feed_detector.subscribe_requested.connect(self.subscribe_requested)
        self.navigated.connect(self._feed_detector.detect_feeds_if_navigated)
        self._tabs: list[BrowserTab] = []
        self.current_tab = self.add_tab()
        self._bind_actions()
        self.banner.switch_button.clicked.connect(lambda: self.current_tab.toggle_live_page())
        self.find_bar.search_requested.connect(self._find_text)
        self._update_controls()

    @property
    def history_entry(self) -> HistoryEntry | None:
        return self.current_tab.history_entry

    @property
    def visible_history_entry(self) -> HistoryEntry | None:
        """`history_entry`, or None while another view covers the pane."""
        return None if self._is_covered else self.history_entry

    @property
    def entry(self) -> PageListEntry | None:
        """The current tab's stored page, or None while another view covers the pane."""
        return None if self._is_covered else self.current_tab.entry

    @property
    def web_view(self) -> WebView | None:
        return self.current_tab.web_view

    @property
    def is_showing_live_page(self) -> bool:
        return self.current_tab.is_showing_live_page

    def add_tab(self) -> BrowserTab:
        """Create an empty tab, without selecting it."""
        tab = BrowserTab(self._session, self.profiles, self.tab_stack)
        tab.set_zoom(self.zoom)
        reader_mode_action = self._actions.get_action(ActionId.READER_MODE)
        tab.prefers_reader_mode = reader_mode_action.isChecked()
        tab.online_requested.connect(self._actions.get_action(ActionId.OFFLINE).trigger)
        tab.save_requested.connect(self._actions.get_action(ActionId.SAVE_PAGE).trigger)

        def connect_while_current(signal: SignalInstance, slot: Callable[..., object]) -> None:
            signal.connect(lambda *values: slot(*values) if tab is self.current_tab else None)

        connect_while_current(tab.navigated, self._update_controls)
        connect_while_current(tab.open_requested, self.open_requested.emit)
        connect_while_current(tab.hint_changed, self.hint_changed.emit)
        connect_while_current(tab.match_found, self.find_bar.show_count)
        for signal in (tab.web_page_loaded, tab.pdf_loaded):
            connect_while_current(signal, self.find_bar.restart_search)
        for signal in (tab.web_page_loaded, tab.download_detected):
            connect_while_current(signal, self._feed_detector.detect_feeds)
        self._tabs.append(tab)
        self.tab_stack.addWidget(tab)
        return tab

    def select_tab(self, tab: BrowserTab) -> None:
        self.current_tab = tab
        self.tab_stack.setCurrentWidget(tab)
        self.hint_changed.emit("")
        self.find_bar.restart_search()
        self._update_controls()

    def set_covered(self, is_covered: bool) -> None:
        self.setHidden(is_covered)
        if is_covered != self._is_covered:
            self._is_covered = is_covered
            self._update_controls()

    def open_page(self, page_id: int, *, condition: Callable[[], bool] = lambda: True) -> None:
        self.current_tab.open_page(page_id, condition=condition)

    def open_url(self, url: Url) -> None:
        self.current_tab.open_url(url)

    def open(self, history_entry: HistoryEntry, *, force_reload: bool = False) -> None:
        self.current_tab.open(history_entry, force_reload=force_reload)

    def release_resources(self) -> None:
        """Delete the pages, and then their profiles: Qt requires this order."""
        for tab in self._tabs:
            tab.release_resources()
        self.profiles.release_resources()

    def showEvent(self, _event: QShowEvent) -> None:
        widget: QWidget | None = self
        while widget:
            if handle := widget.windowHandle():
                handle.installEventFilter(self)
            widget = widget.parentWidget()

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        """Repaint on expose: around a native web view, Qt does not redraw what a popup covered."""
        if event.type() is QEvent.Type.Expose and self.web_view:
            self.window().update()
        return False

    def _bind_actions(self) -> None:
        actions = self._actions
        actions.connect_actions(
            {
                ActionId.BACK: lambda: self.current_tab.navigate_history(forward=False),
                ActionId.FORWARD: lambda: self.current_tab.navigate_history(forward=True),
                ActionId.RELOAD: lambda: self.current_tab.load_history_entry(),
                ActionId.READER_MODE: lambda: self.current_tab.toggle_reader_mode(),
                ActionId.FIND: self.find_bar.start_search,
                ActionId.ZOOM_IN: partial(self._zoom_by, 1),
                ActionId.ZOOM_OUT: partial(self._zoom_by, -1),
                ActionId.ZOOM_RESET: partial(self._set_zoom, 1.0),
            }
        )
        actions.get_action(ActionId.READER_MODE).toggled.connect(self._set_reader_mode_preference)
        actions.get_action(ActionId.ZOOM_IN).setShortcuts(
            [QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")]
        )
        self.banner.bind_actions(actions)

    def _update_controls(self) -> None:
        tab, history_entry = self.current_tab, self.visible_history_entry
        is_uncovered = not self._is_covered
        enabled_states = {
            ActionId.BACK: is_uncovered and tab.can_navigate(forward=False),
            ActionId.FORWARD: is_uncovered and tab.can_navigate(forward=True),
            ActionId.ZOOM_IN: is_uncovered,
            ActionId.ZOOM_OUT: is_uncovered,
            ActionId.ZOOM_RESET: is_uncovered,
            ActionId.RELOAD: history_entry is not None,
            ActionId.FIND: history_entry is not None,
            ActionId.READER_MODE: history_entry is not None and history_entry.version is not None,
            # These two uncover the pane before they start.
            ActionId.PICK: tab.is_showing_web_view
            and tab.history_entry is not None
            and tab.history_entry.view_mode is ViewMode.PAGE,
            ActionId.RECORD: tab.is_showing_live_page,
        }
        for action_id, is_enabled in enabled_states.items():
            self._actions.get_action(action_id).setEnabled(is_enabled)
        if history_entry and history_entry.version:
            self._actions.get_action(ActionId.READER_MODE).setChecked(
                history_entry.view_mode is ViewMode.READING
            )
        self.banner.show_history_entry(history_entry, self.entry)
        self.navigated.emit()

    def _set_reader_mode_preference(self, prefers_reader_mode: bool) -> None:
        for tab in self._tabs:
            tab.prefers_reader_mode = prefers_reader_mode

    def _zoom_by(self, steps: int) -> None:
        index = _ZOOM_LEVELS.index(self.zoom) + steps
        self._set_zoom(_ZOOM_LEVELS[min(max(index, 0), len(_ZOOM_LEVELS) - 1)])

    def _set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        for tab in self._tabs:
            tab.set_zoom(zoom)

    def _find_text(self, text: str, backward: bool) -> None:
        self.current_tab.find_text(text, backward=backward)
