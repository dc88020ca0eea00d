"""`pws trash`, and the reports of the commands that remove and restore."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.trash import TrashItem, TrashKind, TrashReason

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("trash", _("list and restore what was deleted in the last 30 days"))
    group.add("list", _list_items, _("list what can be restored, newest first"))
    restore = group.add("restore", _restore_items, _("restore items by their IDs"))
    restore.add_argument("keys", nargs="+", metavar="ID")


def add_restore_command(group: CommandGroup, *kinds: TrashKind) -> None:
    """Add `restore NAME` to `group`, for items of `kinds`."""
    summary = _("undo a removal or replacement of the last 30 days")
    parser = group.add("restore", partial(_restore_by_name, kinds=kinds), summary)
    parser.add_argument("name", metavar="NAME")


def run_removal(
    space: Space, terminal: Terminal, kind: TrashKind, change: Callable[[], object]
) -> None:
    _report_removals(terminal, space.trash.track_removal(kind, change))


@contextmanager
def report_replacements(space: Space, terminal: Terminal, kind: TrashKind) -> Iterator[None]:
    """As `run_removal` with no transaction, for a block that may fetch, or fail after storing."""
    old_keys = space.trash.get_keys(kind)
    try:
        yield
    finally:
        _report_removals(terminal, space.trash.list_new_items(kind, old_keys))


def _report_removals(terminal: Terminal, items: Iterable[TrashItem]) -> None:
    from pws_desktop.app.trash import format_removal

    for item in items:
        terminal.print_message(format_removal(item))
        command = _get_restore_command(item)
        terminal.print_message(_("To undo this within 30 days: {command}").format(command=command))


def restore_item(space: Space, terminal: Terminal, item: TrashItem) -> None:
    def restore() -> None:
        terminal.print_message(_("Restored “{name}”.").format(name=space.trash.restore_item(item)))

    # Restoring a site or an engine can replace the current version.
    run_removal(space, terminal, item.kind, restore)


def _get_restore_command(item: TrashItem) -> str:
    if item.kind is TrashKind.PAGE or item.reason is TrashReason.REVERTED:
        return f"pws trash restore {item.key}"
    group = TrashKind.BOARD if item.kind is TrashKind.TILE else item.kind
    return f"pws {group} restore {shlex.quote(item.name)}"


def _restore_by_name(
    space: Space, arguments: Arguments, terminal: Terminal, *, kinds: tuple[TrashKind, ...]
) -> None:
    restore_item(space, terminal, space.trash.find_item(arguments.name, *kinds))


def _restore_items(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    for key in arguments.keys:
        with terminal.continue_on_error():
            restore_item(space, terminal, space.trash.get_item(key))


def _list_items(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.app.trash import format_details

    records = (
        {
            "id": item.key,
            "kind": item.kind,
            "name": item.name,
            "removed": item.removed_at.isoformat(timespec="seconds"),
            "details": format_details(item),
        }
        for item in space.trash.list_items()
    )
    columns = {"id": "ID", "name": _("Name"), "removed": _("Deleted"), "details": _("Details")}
    terminal.print_records(records, columns, _("Nothing was deleted in the last 30 days."))
