"""The `pws engine` commands."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.commands.trash import add_restore_command, report_replacements, run_removal
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.engines import Engine, EngineKind
from pws_desktop.models.trash import TrashKind

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("engine", _("manage search engines"))
    add_parser = group.add("add", _add_engine, _("add an engine, or replace the one of that name"))
    add_parser.add_argument("--kind", required=True, choices=[kind.value for kind in EngineKind])
    add_parser.add_argument("--url", help=_("the service’s base address"))
    group.add("list", _list_engines, _("list the engines and their states"))
    for parser in (
        add_parser,
        group.add("on", partial(_set_engine_enabled, enabled=True), _("ask an engine by default")),
        group.add(
            "off",
            partial(_set_engine_enabled, enabled=False),
            _("ask an engine only when it is named"),
        ),
        group.add("remove", _remove_engine, _("remove an engine")),
    ):
        parser.add_argument("name", metavar="NAME")
    add_restore_command(group, TrashKind.ENGINE)


def _print_engines(terminal: Terminal, engines: Iterable[Engine]) -> None:
    records = (
        {
            "name": engine.name,
            "kind": engine.kind,
            "state": engine.state,
            "url": str(engine.url),
            "error": engine.error and str(engine.error),
        }
        for engine in engines
    )
    columns = {"name": _("Engine"), "kind": _("Kind"), "state": _("State"), "url": _("Address")}
    terminal.print_records(records, {**columns, "error": _("Last fault")})


def _add_engine(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    url = None if arguments.url is None else Url.from_user_input(arguments.url)
    with report_replacements(space, terminal, TrashKind.ENGINE):
        _print_engines(
            terminal, [space.engines.save(arguments.name, EngineKind(arguments.kind), url)]
        )


def _list_engines(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_engines(terminal, space.engines.list_engines())


def _set_engine_enabled(
    space: Space, arguments: Arguments, terminal: Terminal, *, enabled: bool
) -> None:
    space.engines.set_enabled(space.engines.get_by_name(arguments.name).id, enabled)
    _print_engines(terminal, [space.engines.get_by_name(arguments.name)])


def _remove_engine(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    engine = space.engines.get_by_name(arguments.name)
    run_removal(space, terminal, TrashKind.ENGINE, lambda: space.engines.remove(engine.id))
