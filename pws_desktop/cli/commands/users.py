"""The `pws reader` commands, which manage users."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.commands.trash import run_removal
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.trash import TrashKind

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("reader", _("manage the people who use this space"))
    group.add("list", _list_users, _("list the readers"))
    rename_parser = group.add("rename", _rename_user, _("rename a reader"))
    for parser in (
        group.add("add", _add_user, _("add a reader; choose one with --reader")),
        group.add("remove", _remove_user, _("remove a reader, but no pages")),
        group.add("restore", _restore_user, _("bring back a removed reader")),
        rename_parser,
    ):
        parser.add_argument("name", metavar="NAME")
    rename_parser.add_argument("new_name", metavar="NEW")


def _print_users(terminal: Terminal, names: Iterable[str]) -> None:
    terminal.print_records(({"name": name} for name in names), {"name": _("Reader")})


def _list_users(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_users(terminal, space.users.get_ids_by_name())


def _add_user(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _print_users(terminal, [space.users.get_name(space.users.add(arguments.name))])


def _rename_user(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.users.rename_user(space.users.get_id_by_name(arguments.name), arguments.new_name)


def _remove_user(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    user_id = space.users.get_id_by_name(arguments.name)
    run_removal(space, terminal, TrashKind.USER, lambda: space.users.remove(user_id))


def _restore_user(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.users.restore_user(arguments.name)
