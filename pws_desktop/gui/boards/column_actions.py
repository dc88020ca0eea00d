"""Actions on a tile's column: sort, filter, hide, and join to another tile."""

from collections.abc import Callable, Mapping
from copy import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMenu

from pws_desktop.boards.joins import bind_input
from pws_desktop.boards.service import with_join, with_table_options
from pws_desktop.core.i18n import _
from pws_desktop.gui.boards.board_actions import BoardActions
from pws_desktop.gui.boards.boards_view import BoardsView
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.widgets.condition_editor import FilterDialog
from pws_desktop.models.boards import Join, TableOptions
from pws_desktop.models.rules import Condition, FieldReference
from pws_desktop.models.site_descriptions import SiteInput
from pws_desktop.models.watches import Watch
from pws_desktop.watches.rules.conditions import NUMERIC_TYPES

if TYPE_CHECKING:
    from pws_desktop.boards.view_models import TileViewModel

BoardEvent = Mapping[str, Any]


class ColumnActions:
    def __init__(self, context: GuiContext, view: BoardsView, actions: BoardActions) -> None:
        self._session = context.session
        self._view, self._actions = view, actions

    def show_column_menu(self, event: BoardEvent) -> None:
        """Show the menu for a clicked column header, including all drag-and-drop actions."""
        view_model, view_models = (
            self._get_view_model(event),
            [card.view_model for card in self._view.state.tile_contexts.values()],
        )

        def populate_menu(menu: QMenu, inputs: Mapping[int, tuple[SiteInput, ...]]) -> None:
            if self._view.state.board.id:
                self._add_table_actions(menu, view_model, event["field"], event["column"])
            for other in view_models:
                if other.watch.id != view_model.watch.id:
                    joins = QMenu(escape_menu_text(other.watch.name), menu)
                    self._add_join_actions(joins, event, other, inputs[other.watch.id], None)
                    if not joins.isEmpty():
                        menu.addMenu(joins)

        self._show_menu(event, view_models, populate_menu)

    def show_drop_menu(self, event: BoardEvent) -> None:
        """Show the join menu for a header that was dropped on another tile or its header."""
        drop_target = event["onto"]
        target = self._get_view_model(drop_target)
        self._show_menu(
            event,
            [target],
            lambda menu, inputs: self._add_join_actions(
                menu, event, target, inputs[target.watch.id], drop_target.get("column")
            ),
        )

    def _get_view_model(self, event: BoardEvent) -> TileViewModel:
        return self._view.state.tile_contexts[event["tile"]].view_model

    def _show_menu(
        self,
        event: BoardEvent,
        view_models: list[TileViewModel],
        populate_menu: Callable[[QMenu, Mapping[int, tuple[SiteInput, ...]]], None],
    ) -> None:
        def on_inputs_loaded(inputs: Mapping[int, tuple[SiteInput, ...]]) -> None:
            menu = self._view.create_menu()
            populate_menu(menu, inputs)
            if menu.isEmpty():
                self._session.show_notice(_("There is no input or column there to join this with."))
            else:
                menu.popup(self._view.get_event_position(event))

        watches = self._session.space.watches
        self._session.read_tasks.run(
            lambda: {tile.watch.id: watches.get_inputs(tile.watch) for tile in view_models},
            on_inputs_loaded,
        )

    def _add_table_actions(
        self, menu: QMenu, view_model: TileViewModel, field: str, column: str
    ) -> None:
        def update_options(text: str, transform: Callable[[TableOptions], TableOptions]) -> None:
            self._actions.update_board(
                text, lambda board: with_table_options(board, view_model.tile.id, field, transform)
            )

        def add_action(text: str, **changes: Any) -> None:
            menu.addAction(
                text, lambda: update_options(text, lambda options: replace(options, **changes))
            )

        def add_filter(condition: Condition) -> None:
            update_options(
                _("Filter"), lambda options: replace(options, filters=(*options.filters, condition))
            )

        def prompt_for_filter(is_numeric: bool) -> None:
            FilterDialog(
                self._view.window(), FieldReference(field, column), is_numeric, add_filter
            ).open()

        for table in (
            candidate for candidate in view_model.tables if candidate.field_values.name == field
        ):
            options, is_numeric = (
                table.options,
                table.field_values.headings.get(column) in NUMERIC_TYPES,
            )
            add_action(_("Sort Ascending"), sort_column=column, is_descending=False)
            add_action(_("Sort Descending"), sort_column=column, is_descending=True)
            menu.addAction(_("Filter…"), partial(prompt_for_filter, is_numeric))
            if len(table.field_values.headings) > 1:
                add_action(_("Hide Column"), hidden_columns=(*options.hidden_columns, column))
            for text, name, default_value in (
                (_("Unsort"), "sort_column", ""),
                (_("Remove Filters"), "filters", ()),
                (_("Show All Columns"), "hidden_columns", ()),
                (_("Remove Matched Columns"), "joins", ()),
            ):
                if getattr(options, name):
                    add_action(text, **{name: default_value})
            menu.addSeparator()

    def _add_join_actions(
        self,
        menu: QMenu,
        event: BoardEvent,
        target: TileViewModel,
        inputs: tuple[SiteInput, ...],
        target_column: str | None,
    ) -> None:
        source = self._get_view_model(event)
        field_values, column = source.status.get_field_values(event["field"]), event["column"]
        if field_values is None or (column and column not in field_values.headings):
            return
        reference, name = (
            FieldReference(field_values.name, column, source.watch.id),
            column or field_values.name,
        )
        for site_input in inputs:
            text = _("Look Up Each “{column}” as “{input}”")
            text = text.format(column=name, input=site_input.label or site_input.name)
            menu.addAction(
                escape_menu_text(text),
                partial(self._bind_input, target.watch, site_input.name, reference),
            )
        for target_field in (
            target.status.field_values if self._view.state.board.id and column else ()
        ):
            for heading in target_field.headings if target_field.has_items else ():
                if target_column in (None, heading):
                    text = _("Match Rows Where “{heading}” Agrees with “{column}”")
                    menu.addAction(
                        escape_menu_text(text.format(heading=heading, column=name)),
                        partial(
                            self._add_join,
                            target.tile.id,
                            target_field.name,
                            Join(heading, reference),
                        ),
                    )

    def _bind_input(self, watch: Watch, input_name: str, reference: FieldReference) -> None:
        watches = self._session.space.watches
        self._session.apply_change(
            _("Join"),
            lambda: watches.save(bind_input(watch, input_name, reference)),
            lambda _updated: watches.save(watch),
            on_success=lambda updated: self._actions.check_watches([updated]),
        )

    def _add_join(self, tile_id: int, field: str, join: Join) -> None:
        transform = partial(with_join, join=join)
        self._actions.update_board(
            _("Join"), lambda board: with_table_options(board, tile_id, field, transform)
        )
