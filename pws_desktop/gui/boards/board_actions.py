"""Actions that create, rename, export and delete boards, and add tiles to them."""

from collections.abc import Callable
from copy import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from pws_desktop.boards.service import remove_tile
from pws_desktop.core.i18n import _
from pws_desktop.gui.boards.boards_view import BoardsView
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.file_dialogs import export_to_chosen_file, to_file_stem
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.common.removals import run_removal
from pws_desktop.gui.common.task_pool import ErrorCallback
from pws_desktop.gui.common.text_input_dialog import TextInputDialog
from pws_desktop.gui.widgets.location_dialog import LocationDialog
from pws_desktop.models.boards import Board, Tile
from pws_desktop.models.changes import Change
from pws_desktop.models.trash import TrashKind
from pws_desktop.models.watches import Watch, WatchSource, WatchSourceKind

SuccessCallback = Callable[[object], object]


class BoardActions(QObject):
    def __init__(self, context: GuiContext, view: BoardsView) -> None:
        super().__init__(view)
        self._session, self._view = context.session, view
        self._space = context.session.space
        self._sites: list[str] = []
        self._watches: list[Watch] = []
        self.add_menu, self.more_menu = QMenu(view.window()), QMenu(view.window())
        self.add_menu.aboutToShow.connect(self._populate_add_menu)
        self.more_menu.aboutToShow.connect(self._populate_more_menu)
        view.add_button.setMenu(self.add_menu)
        view.more_button.setMenu(self.more_menu)
        view.new_button.clicked.connect(lambda: self._prompt_for_name(Board("")))
        view.tabs.tabBarDoubleClicked.connect(self._rename_board)
        view.weather_button.clicked.connect(self.add_weather_tile)
        view.check_button.clicked.connect(
            lambda: self.check_watches(
                [card.view_model.watch for card in view.state.tile_contexts.values()]
            )
        )
        self._session.changed.connect(self._on_data_changed)
        self._on_data_changed(Change.BOARDS)

    def add_tile(
        self,
        create_source: Callable[[], WatchSource],
        name: str = "",
        on_success: SuccessCallback | None = None,
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Add a tile for a new watch, and check the watch immediately."""
        boards, board_id = self._space.boards, self._view.board_id

        def on_added(result: tuple[int, Tile]) -> None:
            self._view.select_board(result[0])
            self._session.run_long_task(
                _("Checking watches"),
                partial(self._space.watch_checker.check_watch, result[1].watch_id),
                lambda _check: None,
            )
            if on_success:
                on_success(result)

        self._session.apply_change(
            _("Add Tile"),
            lambda: boards.add_source(board_id, create_source(), name),
            lambda result: boards.update(result[0], lambda board: remove_tile(board, result[1].id)),
            on_success=on_added,
            on_error=on_error,
        )

    def add_weather_tile(self) -> None:
        add_tile = partial(self.add_tile, self._space.create_weather_source, _("Weather"))
        self._session.read_tasks.run(
            self._space.location.get,
            lambda location: (
                add_tile()
                if location.town or location.latitude is not None
                else LocationDialog(self._view.window(), self._session, add_tile).open()
            ),
        )

    def check_watches(self, watches: list[Watch]) -> None:
        task = partial(self._space.watch_checker.check_watches, watches)
        self._session.run_long_task(_("Checking watches"), task, lambda _checks: None)

    def update_board(
        self, text: str, transform: Callable[[Board], Board], notice: str = ""
    ) -> None:
        boards = self._space.boards
        apply_update = partial(boards.update, self._view.state.board.id, transform)
        self._session.apply_change(text, apply_update, boards.save, notice=notice)

    def _on_data_changed(self, change: Change) -> None:
        def store_choices(result: tuple[list[str], list[Watch]]) -> None:
            self._sites, self._watches = result

        if change & (Change.SITES | Change.BOARDS):
            space = self._space
            self._session.read_tasks.run(
                lambda: (space.sites.list_names(), list(space.watches.get_all().values())),
                store_choices,
            )

    def _populate_add_menu(self) -> None:
        menu, board = self.add_menu, self._view.state.board
        menu.clear()
        menu.addAction(_("Weather"), self.add_weather_tile)
        domains = {
            domain.label: str(domain_id) for domain_id, domain in self._session.domains.items()
        }
        for title, kind, names in (
            (
                _("Site or Smart Bookmark"),
                WatchSourceKind.SITE,
                {name: name for name in self._sites},
            ),
            (_("Best New Pages Of"), WatchSourceKind.DOMAIN, domains),
        ):
            submenu = menu.addMenu(title)
            submenu.setEnabled(bool(names))
            for text, name in names.items():
                submenu.addAction(
                    escape_menu_text(text), partial(self.add_tile, partial(WatchSource, kind, name))
                )
        menu.addAction(_("Saved Search…"), self._add_search)
        submenu = menu.addMenu(_("Watch"))
        submenu.setEnabled(bool(board.id and self._watches))
        for watch in self._watches:
            submenu.addAction(escape_menu_text(watch.name), partial(self._add_watch, watch))

    def _add_watch(self, watch: Watch) -> None:
        self.update_board(
            _("Add Tile"), lambda board: self._space.boards.with_watch(board, watch)[0]
        )

    def _add_search(self) -> None:
        def submit_text(query: str, on_success: SuccessCallback, on_error: ErrorCallback) -> None:
            self.add_tile(
                partial(WatchSource, WatchSourceKind.SEARCH, query), "", on_success, on_error
            )

        prompt = _("Show the pages in your space that match:")
        TextInputDialog(self._view.window(), _("Saved Search"), prompt, "", submit_text).open()

    def _populate_more_menu(self) -> None:
        menu, board = self.more_menu, self._view.state.board
        menu.clear()
        export = partial(self._space.board_renderer.export_board, board)
        menu.addAction(
            _("Export as HTML…"),
            partial(
                export_to_chosen_file,
                self._view.window(),
                self._session,
                f"{to_file_stem(board.name)}.html",
                export,
            ),
        )
        if board.id:
            menu.addAction(_("Rename…"), self._rename_board)
            menu.addSeparator()
            menu.addAction(_("Delete Board"), partial(self._remove_board, board))

    def _rename_board(self) -> None:
        if self._view.state.board.id:
            self._prompt_for_name(self._view.state.board)

    def _prompt_for_name(self, original: Board) -> None:
        boards, title = self._space.boards, _("Rename Board") if original.id else _("New Board")

        def submit_text(name: str, on_success: SuccessCallback, on_error: ErrorCallback) -> None:
            def on_saved(board: Board) -> None:
                self._view.select_board(board.id)
                on_success(board)

            self._session.apply_change(
                title,
                lambda: boards.save(
                    replace(boards.get(original.id) if original.id else original, name=name)
                ),
                lambda updated: boards.save(original) if original.id else boards.remove(updated.id),
                on_success=on_saved,
                on_error=on_error,
            )

        TextInputDialog(
            self._view.window(), title, _("The board’s name:"), original.name, submit_text
        ).open()

    def _remove_board(self, board: Board) -> None:
        remove = partial(self._space.board_trash.remove_board, board.id)
        run_removal(self._session, _("Delete Board"), TrashKind.BOARD, remove)
