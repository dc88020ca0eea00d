"""The `pws board` commands."""

import argparse
import re
from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count, parse_key_value
from pws_desktop.cli.commands.trash import add_restore_command, run_removal
from pws_desktop.cli.commands.watches import parse_column_reference
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.boards import Board, DisplayMode, GridArea, Join, TableOptions, Tile
from pws_desktop.models.rules import FieldReference, Operator
from pws_desktop.models.trash import TrashKind
from pws_desktop.models.watches import FieldValues

if TYPE_CHECKING:
    from pws_desktop.app import Space
    from pws_desktop.boards.renderer import TileContext


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("board", _("build, list and export boards"))
    group.add("list", _list_boards, _("list the boards"))
    tile_parser = group.add("tile", _set_tile, _("put a watch on a board, or change a tile"))
    untile_parser = group.add("untile", _remove_tile, _("take a tile off a board"))
    rename_parser = group.add("rename", _rename_board, _("rename a board"))
    export_parser = group.add("export", _export_board, _("write a board as one HTML file"))
    for parser in (
        group.add("add", _add_board, _("add an empty board")),
        group.add("show", _show_board, _("print a board’s tiles, from their last good values")),
        group.add("remove", _remove_board, _("delete a board")),
        *(tile_parser, untile_parser, rename_parser, export_parser),
    ):
        parser.add_argument("name", metavar="BOARD")
    add_restore_command(group, TrashKind.BOARD, TrashKind.TILE)
    untile_parser.add_argument("tile", type=parse_count, metavar="NUMBER")
    rename_parser.add_argument("new_name", metavar="NAME")
    export_parser.add_argument("file", type=Path, metavar="FILE")
    exclusive_group = tile_parser.add_mutually_exclusive_group(required=True)
    exclusive_group.add_argument("--watch", metavar="NAME", help=_("add a tile for this watch"))
    exclusive_group.add_argument(
        "--tile", type=parse_count, metavar="NUMBER", help=_("change this tile")
    )
    tile_parser.add_argument("--field", help=_("show only this field"))
    tile_parser.add_argument(
        "--at", type=_parse_area, metavar="LEFT,TOP,WIDTH,HEIGHT", help=_("12 is full width")
    )
    tile_parser.add_argument("--look", choices=list(map(str, DisplayMode)))
    tile_parser.add_argument(
        "--match",
        action="append",
        default=[],
        type=parse_key_value,
        metavar="COLUMN=WATCH.COLUMN",
        help=_("set another watch’s rows beside those that they agree with"),
    )
    tile_parser.add_argument(
        "--where", metavar="RULE", help=_("such as “Last > 20 and Name contains oil”")
    )
    tile_parser.add_argument("--sort", metavar="COLUMN")
    tile_parser.add_argument("--descending", action="store_true")
    tile_parser.add_argument("--hide", action="append", default=[], metavar="COLUMN")
    tile_parser.add_argument(
        "--plain", action="store_true", help=_("first drop matches, filters and order")
    )


def _parse_area(text: str) -> GridArea:
    if not re.fullmatch(r"[0-9]{1,4}(,[0-9]{1,4}){3}", text):
        raise argparse.ArgumentTypeError(_("expected four numbers, such as 0,0,6,4"))
    return GridArea(*map(int, text.split(",")))


def _print_boards(space: Space, terminal: Terminal, boards: list[Board]) -> None:
    watches = space.watches.get_all()
    records = (
        {"name": board.name, "tiles": [watches[tile.watch_id].name for tile in board.tiles]}
        for board in boards
    )
    terminal.print_records(
        records, {"name": _("Board"), "tiles": _("Tiles")}, _("There are no boards.")
    )


def _list_boards(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_boards(space, terminal, list(space.boards.get_all().values()))


def _add_board(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _print_boards(space, terminal, [space.boards.save(Board(arguments.name))])


def _rename_board(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.boards.save(replace(space.boards.get_by_name(arguments.name), name=arguments.new_name))


def _remove_board(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    board = space.boards.get_by_name(arguments.name)
    run_removal(space, terminal, TrashKind.BOARD, lambda: space.board_trash.remove_board(board.id))


def _export_board(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.board_renderer.export_board(space.boards.get_by_name(arguments.name), arguments.file)


def _remove_tile(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    board = space.boards.get_by_name(arguments.name)
    run_removal(
        space,
        terminal,
        TrashKind.TILE,
        lambda: space.board_trash.remove_tile(board.id, arguments.tile),
    )


def _set_tile(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.boards.service import get_tile, with_area, with_tile

    board = space.boards.get_by_name(arguments.name)
    if arguments.watch is not None:
        board, tile = space.boards.with_watch(board, space.watches.get_by_name(arguments.watch))
    else:
        tile = get_tile(board, arguments.tile)
    tile = replace(
        tile,
        field=tile.field if arguments.field is None else arguments.field,
        display_mode=DisplayMode(arguments.look or tile.display_mode),
        table_options=() if arguments.plain else tile.table_options,
    )
    if tile.field and tile.field not in space.watches.get_schemas(
        space.watches.get_all()[tile.watch_id]
    ):
        raise PwsError(_("The watch has no field named “{name}”.").format(name=tile.field))
    if arguments.match or arguments.where or arguments.sort or arguments.hide:
        options = _build_table_options(space, tile, arguments)
        tile = replace(
            tile,
            table_options=(
                *(existing for existing in tile.table_options if existing.field != options.field),
                options,
            ),
        )
    board = with_tile(board, tile)
    board = space.boards.save(with_area(board, tile.id, arguments.at) if arguments.at else board)
    _print_tiles(space, terminal, [get_tile(board, tile.id)])


def _build_table_options(space: Space, tile: Tile, arguments: Arguments) -> TableOptions:
    """Apply the sort, filter and join `arguments` to the tile's first list or table."""
    from pws_desktop.boards.service import with_join
    from pws_desktop.watches.rules.syntax import parse_rule

    watches = space.watches.get_all()
    schemas = space.watches.get_schemas(watches[tile.watch_id])
    tabular_schemas = {
        name: item
        for name, item in schemas.items()
        if (item.has_items or len(item.headings) > 1) and tile.field in ("", name)
    }
    if not tabular_schemas:
        raise PwsError(_("This tile shows no list or table."))
    field, first = next(iter(tabular_schemas.items()))
    # Scalar fields that are read for several input sets are displayed as one table.
    parts = (
        [first]
        if first.has_items
        else [item for item in tabular_schemas.values() if not item.has_items]
    )
    options = tile.get_table_options(field)
    columns = list(dict.fromkeys(name for item in parts for name in item.headings))

    def resolve_column(name: str) -> str:
        for column in columns:
            if column.casefold() == name.casefold():
                return column
        message = _("The tile has no column “{name}”. It has: {names}.")
        raise PwsError(message.format(name=name, names=", ".join(columns)))

    for column, other_column in arguments.match:
        options = with_join(
            options, Join(resolve_column(column), parse_column_reference(space, other_column))
        )
    for join in options.joins:
        if joined_watch := watches.get(join.other.watch_id or 0):
            joined_schema = space.watches.get_schemas(joined_watch).get(join.other.field)
            columns += [
                name
                for name in (joined_schema.headings if joined_schema else ())
                if name not in columns
            ]
    if arguments.where:
        rule = parse_rule(arguments.where, dict.fromkeys(columns, ()), {})
        operators = {item.operator for group in rule for item in group}
        if len(rule) != 1 or not operators <= {Operator.BELOW, Operator.ABOVE, Operator.CONTAINS}:
            raise PwsError(_("A filter is made of <, > and contains, joined by “and”."))
        filters = (
            replace(item, field_reference=FieldReference(options.field, item.field_reference.field))
            for item in rule[0]
        )
        options = replace(options, filters=tuple(filters))
    if arguments.sort:
        options = replace(
            options, sort_column=resolve_column(arguments.sort), is_descending=arguments.descending
        )
    return replace(
        options, hidden_columns=(*options.hidden_columns, *map(resolve_column, arguments.hide))
    )


def _show_board(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _print_tiles(space, terminal, list(space.boards.get_by_name(arguments.name).tiles))


def _print_tiles(space: Space, terminal: Terminal, tiles: list[Tile]) -> None:
    for context in space.board_renderer.build_tile_contexts(tiles, is_live=True):
        view_model, fields = (
            context.view_model,
            space.board_renderer.get_tile_fields(context.view_model.tile),
        )
        if terminal.as_json:
            terminal.print_records([_build_tile_record(context, fields)], {})
            continue
        details = (context.source_name, context.age_text, view_model.status.error_message)
        terminal.print_text(
            f"{view_model.tile.id}. {view_model.watch.name} ({' · '.join(filter(None, details))})"
        )
        for field_values in fields:
            terminal.print_records(
                _build_row_records(field_values), {name: name for name in field_values.headings}
            )
        terminal.print_text("")


def _build_tile_record(context: TileContext, fields: list[FieldValues]) -> Record:
    view_model = context.view_model
    return {
        "tile": view_model.tile.id,
        "watch": view_model.watch.name,
        "area": astuple(view_model.tile.area),
        "source": context.source_name,
        "health": view_model.health,
        "read": view_model.status.succeeded_at
        and view_model.status.succeeded_at.isoformat(timespec="seconds"),
        "problem": view_model.status.error_message or None,
        "fields": {field_values.name: _build_row_records(field_values) for field_values in fields},
    }


def _build_row_records(field_values: FieldValues) -> list[Record]:
    return [
        {name: cell and cell.text for name, cell in zip(field_values.headings, row, strict=True)}
        for row in field_values.rows
    ]
