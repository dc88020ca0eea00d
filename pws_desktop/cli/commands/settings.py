"""The `pws settings` command."""

import argparse
from typing import TYPE_CHECKING

from msgspec import to_builtins
from msgspec.structs import fields

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.settings import MEGABYTE, Settings

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    parser = commands.add("settings", _run_settings, _("show or change the space’s settings"))
    parser.add_argument("--budget-mb", type=float, metavar="N", help=_("disk budget for copies"))
    parser.add_argument("--delay", type=float, metavar="SECONDS", help=_("between pages of a host"))
    parser.add_argument(
        "--refreshes", type=parse_count, metavar="N", help=_("automatic refreshes a day, at most")
    )
    parser.add_argument(
        "--offline", action=argparse.BooleanOptionalAction, help=_("stop all use of the network")
    )


def _run_settings(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    options = {field.name: getattr(arguments, field.encode_name) for field in fields(Settings)}
    if changes := {name: value for name, value in options.items() if value is not None}:
        space.settings.update(**changes)
        space.quota.apply_quota()
    record = {
        **to_builtins(space.settings.get()),
        "used_mb": space.quota.get_usage().used_bytes / MEGABYTE,
    }
    columns = {
        "used_mb": _("Used (MB)"),
        "budget_mb": _("Budget (MB)"),
        "delay": _("Delay (s)"),
        "refreshes": _("Refreshes a day"),
        "offline": _("Offline"),
    }
    terminal.print_records([record], columns)
