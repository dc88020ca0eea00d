"""The tabbed view that displays one board at a time and emits its events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QWidget,
)

from pws_desktop.gui.browser.internal_view import InternalWebView
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.boards import ALL_WATCHES_BOARD_ID, Board
from pws_desktop.models.changes import Change

if TYPE_CHECKING:
    from pws_desktop.app import Space
    from pws_desktop.boards.renderer import TileContext

# Tiles show ages in minutes.
_REFRESH_INTERVAL_MILLISECONDS = 30_000


@dataclass(frozen=True, slots=True)
class BoardViewState:
    """The displayed board, and the data that its menus need."""

    boards: Mapping[int, Board] = field(default_factory=dict)
    board: Board = field(default_factory=lambda: Board(""))
    tile_contexts: Mapping[int, TileContext] = field(default_factory=dict)
    tile_html: Mapping[int, str] = field(default_factory=dict)
    frame_html: str = ""


class BoardsView(QFrame):
    event_received = Signal(object)
    tab_layout: QHBoxLayout
    new_button: QToolButton
    add_button: QToolButton
    check_button: QToolButton
    more_button: QToolButton
    stack: QStackedWidget
    empty_state: QWidget
    weather_button: QPushButton

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "boards")
        # Otherwise adding the web view later would recreate the native window.
        self.stack.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self._session, self._window_settings = context.session, context.window_settings
        self._load_runner = LatestTaskRunner(context.session.read_tasks)
        self._requested_board_id = int(str(context.window_settings.value("board", -1)))
        self.state = BoardViewState()
        self.web_view: InternalWebView | None = None
        self.tabs = QTabBar(self, expanding=False, elideMode=Qt.TextElideMode.ElideRight)
        self.tab_layout.addWidget(self.tabs)
        self.tabs.currentChanged.connect(lambda index: self.select_board(self.tabs.tabData(index)))
        self._session.changed.connect(self._on_data_changed)
        refresh_timer = QTimer(self, interval=_REFRESH_INTERVAL_MILLISECONDS)
        refresh_timer.timeout.connect(self._reload_board)
        refresh_timer.start()

    @property
    def board_id(self) -> int | None:
        """The id of the board that receives new tiles."""
        return (
            self.state.board.id if self.state.boards else max(self._requested_board_id, 0)
        ) or None

    def select_board(self, board_id: int) -> None:
        self._requested_board_id = board_id
        # Their commands apply to `scene`, which is another board until the load completes.
        if board_id != self.state.board.id:
            for button in (self.add_button, self.check_button, self.more_button):
                button.setEnabled(False)
        self._window_settings.setValue("board", board_id)
        self._reload_board()

    def create_menu(self) -> QMenu:
        menu = QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def get_event_position(self, event: Mapping[str, Any]) -> QPoint:
        return self.stack.mapToGlobal(QPoint(round(event["x"]), round(event["y"])))

    def release_resources(self) -> None:
        if self.web_view:
            self.web_view.release_resources()

    def showEvent(self, _event: QShowEvent) -> None:
        self._reload_board()

    def _on_data_changed(self, change: Change) -> None:
        if change & (Change.BOARDS | Change.WATCHES):
            self._reload_board()

    def _reload_board(self) -> None:
        if self.isVisible():
            space, requested_board_id = self._session.space, self._requested_board_id
            self._load_runner.run(lambda: _load_state(space, requested_board_id), self._show_state)

    def _show_state(self, state: BoardViewState) -> None:
        if state.boards != self.state.boards or state.board.id != self.state.board.id:
            self._populate_tabs(state)
        self.state = state
        self.add_button.setEnabled(True)
        self.check_button.setEnabled(bool(state.tile_contexts))
        self.more_button.setEnabled(bool(state.boards))
        if not state.tile_contexts:
            self.stack.setCurrentWidget(self.empty_state)
            return
        if self.web_view is None:
            self.web_view = InternalWebView(state.frame_html, "board", self)
            self.web_view.event_received.connect(self.event_received)
            self.stack.addWidget(self.web_view)
        self.web_view.call_function("board.show", state.board.id, list(state.tile_html.items()))
        self.stack.setCurrentWidget(self.web_view)

    def _populate_tabs(self, state: BoardViewState) -> None:
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for board_id, board in state.boards.items():
                self.tabs.setTabData(
                    index := self.tabs.addTab(escape_menu_text(board.name)), board_id
                )
                if board_id == state.board.id:
                    self.tabs.setCurrentIndex(index)


def _load_state(space: Space, requested_board_id: int) -> BoardViewState:
    boards = space.boards.get_all()
    if (all_watches_board := space.boards.build_default_board()).tiles:
        boards[ALL_WATCHES_BOARD_ID] = all_watches_board
    board = boards.get(requested_board_id) or next(iter(boards.values()), Board(""))
    renderer = space.board_renderer
    tile_contexts = {
        context.view_model.tile.id: context
        for context in renderer.build_tile_contexts(board.tiles, is_live=True)
    }
    tile_html = {
        tile_id: renderer.render_tile(context, is_live=True)
        for tile_id, context in tile_contexts.items()
    }
    return BoardViewState(boards, board, tile_contexts, tile_html, renderer.render_frame())
