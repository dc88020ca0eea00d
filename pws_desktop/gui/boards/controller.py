"""Connect the boards view to the window and handle tile events. Imported lazily."""

from collections.abc import Callable
from copy import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from pws_desktop.boards.service import with_area, with_tile
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.boards.board_actions import BoardActions
from pws_desktop.gui.boards.boards_view import BoardsView
from pws_desktop.gui.boards.column_actions import BoardEvent, ColumnActions
from pws_desktop.gui.boards.watch_dialog import WatchDialog, load_watch_options
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.file_dialogs import export_to_chosen_file, to_file_stem
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.common.removals import run_removal
from pws_desktop.models.boards import DisplayMode, GridArea, Tile
from pws_desktop.models.trash import TrashKind
from pws_desktop.models.watches import Watch, WatchSourceKind

if TYPE_CHECKING:
    from pws_desktop.boards.view_models import TileViewModel


class BoardController(QObject):
    # The name of a site description, and its input values.
    site_run_requested = Signal(str, object)
    site_replay_requested = Signal(str, object)

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self._dialog_parent, self._session = parent, context.session
        self._space = context.session.space
        self.view = BoardsView(context, parent)
        self.actions = BoardActions(context, self.view)
        self._column_actions = ColumnActions(context, self.view, self.actions)
        self.view.event_received.connect(self._on_board_event)

    def _on_board_event(self, event: BoardEvent) -> None:
        if event["kind"] == "link":
            if url := Url.try_parse(event["url"]):
                self._context.navigator.open_url(url)
            return
        tile_ids = {event["tile"], event.get("onto", event)["tile"]}
        if not tile_ids <= self.view.state.tile_contexts.keys():
            return
        view_model = self.view.state.tile_contexts[event["tile"]].view_model
        match event["kind"]:
            case "place":
                self._move_tile(view_model.tile, GridArea(**event["area"]))
            case "menu":
                self._create_tile_menu(view_model).popup(self.view.get_event_position(event))
            case "column":
                self._column_actions.show_column_menu(event)
            case "join":
                self._column_actions.show_drop_menu(event)
            case "open":
                self._open_source(view_model)
            case "mend":
                self._repair_source(view_model)
            case "remove":
                self._remove_tile(view_model)

    def _create_tile_menu(self, view_model: TileViewModel) -> QMenu:
        menu, watch, is_saved_board = (
            self.view.create_menu(),
            view_model.watch,
            bool(self.view.state.board.id),
        )
        menu.addAction(_("Check Now"), partial(self.actions.check_watches, [watch]))
        if watch.sources[0].kind is WatchSourceKind.SITE:
            menu.addAction(_("Open the Site"), partial(self._open_source, view_model))
        menu.addSeparator()
        if not view_model.is_bookmark:
            menu.addAction(_("Alert Me…"), partial(self._edit_watch, watch, for_alerts=True))
        menu.addAction(
            _("Name, Sources and Interval…"), partial(self._edit_watch, watch, for_alerts=False)
        )
        menu.addAction(
            _("Resume") if watch.is_paused else _("Pause"), partial(self._toggle_pause, watch)
        )
        if is_saved_board and (view_model.tables or len(view_model.status.field_values) > 1):
            self._add_display_modes(menu.addMenu(_("Show")), view_model)
        name = f"{to_file_stem(watch.name)}.csv"
        export_history = partial(self._space.watches.export_history, watch)
        menu.addAction(
            _("Export History as CSV…"),
            partial(
                export_to_chosen_file, self._dialog_parent, self._session, name, export_history
            ),
        )
        menu.addSeparator()
        text = _("Remove from Board") if is_saved_board else _("Delete Watch")
        menu.addAction(text, partial(self._remove_tile, view_model))
        return menu

    def _add_display_modes(self, menu: QMenu, view_model: TileViewModel) -> None:
        def add_option(text: str, tile: Tile) -> None:
            change: Callable[[], None] = partial(
                self.actions.update_board, _("Show"), lambda board: with_tile(board, tile)
            )
            action = menu.addAction(escape_menu_text(text), change)
            action.setCheckable(True)
            action.setChecked(tile == view_model.tile)

        mode_labels = {
            DisplayMode.AUTOMATIC: _("As It Suits"),
            DisplayMode.LIST: _("As a List"),
            DisplayMode.TABLE: _("As a Table"),
        }
        for display_mode, text in mode_labels.items() if view_model.tables else ():
            add_option(text, replace(view_model.tile, display_mode=display_mode))
        menu.addSeparator()
        if len(view_model.status.field_values) > 1:
            for field in [
                "",
                *(field_values.name for field_values in view_model.status.field_values),
            ]:
                add_option(field or _("All Fields"), replace(view_model.tile, field=field))

    def _move_tile(self, tile: Tile, area: GridArea) -> None:
        if self.view.state.board.id:
            self.actions.update_board(_("Move Tile"), lambda board: with_area(board, tile.id, area))
        else:
            self._session.show_notice(
                _("Tiles here are laid out for you. On a board, you place them.")
            )
            self.view.select_board(self.view.state.board.id)

    def _edit_watch(self, watch: Watch, *, for_alerts: bool) -> None:
        self._session.read_tasks.run(
            partial(load_watch_options, self._space, watch),
            lambda choices: WatchDialog(
                self._context, self._dialog_parent, watch, choices, for_alerts
            ).open(),
        )

    def _toggle_pause(self, watch: Watch) -> None:
        watches = self._space.watches
        self._session.apply_change(
            _("Resume") if watch.is_paused else _("Pause"),
            partial(watches.save, replace(watch, is_paused=not watch.is_paused)),
            lambda _updated: watches.save(watch),
        )

    def _remove_tile(self, view_model: TileViewModel) -> None:
        watch, space = view_model.watch, self._space
        if board_id := self.view.state.board.id:
            remove = partial(space.board_trash.remove_tile, board_id, view_model.tile.id)
            note = _("“{name}” still alerts you.").format(name=watch.name) if watch.rule else ""
            run_removal(self._session, _("Remove Tile"), TrashKind.TILE, remove, note)
        else:
            remove = partial(space.watches.remove, watch)
            run_removal(self._session, _("Delete Watch"), TrashKind.WATCH, remove)

    def _repair_source(self, view_model: TileViewModel) -> None:
        """Rerun a site source in the Sites view, which offers a fix; or else edit the watch."""
        if view_model.watch.sources[0].kind is WatchSourceKind.SITE:
            self._resolve_site_source(view_model, self.site_run_requested.emit)
        else:
            self._edit_watch(view_model.watch, for_alerts=False)

    def _open_source(self, view_model: TileViewModel) -> None:
        self._resolve_site_source(view_model, self.site_replay_requested.emit)

    def _resolve_site_source(
        self, view_model: TileViewModel, on_success: Callable[[str, dict[str, list[str]]], None]
    ) -> None:
        sources = view_model.watch.sources
        source = sources[
            0
            if view_model.status.error_message
            else min(view_model.status.source_index, len(sources) - 1)
        ]
        self._session.run_long_task(
            view_model.watch.name,
            lambda progress: (
                self._space.sites.get_by_name(source.name).description.name,
                self._space.watches.sources.resolve_inputs(source, progress),
            ),
            lambda result: on_success(*result),
            lambda message: self._on_source_error(view_model.watch, message),
        )

    def _on_source_error(self, watch: Watch, message: str) -> None:
        self._session.show_notice(message)
        self._edit_watch(watch, for_alerts=False)
