"""The `pws watch` commands."""

import argparse
from collections import defaultdict
from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    parse_duration,
    parse_key_value,
    resolve_domain_id,
)
from pws_desktop.cli.commands.trash import add_restore_command, run_removal
from pws_desktop.cli.job_progress import run_job, show_progress
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.clock import get_current_time
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.fields import Field, FieldResult, FieldShape, FieldState
from pws_desktop.models.locations import LocationField
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.trash import TrashKind
from pws_desktop.models.watches import (
    CheckResult,
    FieldValues,
    InputBinding,
    SourceStrategy,
    Watch,
    WatchSource,
    WatchSourceKind,
    WatchStatus,
)
from pws_desktop.text.time_formatting import format_duration

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("watch", _("follow values on sites, and be told when they change"))
    add_parser = group.add("add", _add_watch, _("add a watch"))
    edit_parser = group.add("edit", _edit_watch, _("change a watch; what is not given stays"))
    group.add("list", _list_watches, _("list the watches and their health"))
    check_parser = group.add("check", _check_watches, _("check one watch, or all, now"))
    check_parser.add_argument("name", nargs="?", metavar="NAME")
    history_parser = group.add("history", _show_history, _("print a watch’s past values as CSV"))
    history_parser.add_argument("--out", type=Path, metavar="FILE")
    for parser in (
        add_parser,
        edit_parser,
        history_parser,
        group.add("remove", _remove_watch, _("delete a watch")),
    ):
        parser.add_argument("name", metavar="NAME")
    add_restore_command(group, TrashKind.WATCH)
    for parser in (add_parser, edit_parser):
        _add_watch_options(parser, is_new=parser is add_parser)
    edit_parser.add_argument("--rename", metavar="NAME")


def _add_watch_options(parser: argparse.ArgumentParser, *, is_new: bool) -> None:
    source_group = parser.add_mutually_exclusive_group(required=is_new)
    source_group.add_argument("--site", action="append", help=_("repeat it for equivalent sources"))
    source_group.add_argument("--domain", metavar="NAME", help=_("a domain’s best new pages"))
    source_group.add_argument("--search", metavar="QUERY", help=_("a search of the space"))
    source_group.add_argument("--weather", action="store_true", help=_("the weather at your place"))
    for flag, metavar, summary in (
        ("--input", "VALUE", _("a value for an input; several give all their results")),
        ("--feed", "WATCH.COLUMN", _("take an input’s values from another watch")),
        ("--place", "PART", _("take an input from your town, region or country")),
    ):
        parser.add_argument(
            flag,
            action="append",
            default=[],
            type=parse_key_value,
            metavar=f"KEY={metavar}",
            help=summary,
        )
    parser.add_argument(
        "--every", type=parse_duration, metavar="PERIOD", help=_("such as 20m, or auto")
    )
    parser.add_argument(
        "--when",
        metavar="RULE",
        default="changed" if is_new else None,
        help=_("changed, new-rows, never, or a test such as “price < 20”, joined by and/or"),
    )
    parser.add_argument(
        "--mission", choices=list(map(str, SourceStrategy)), help=_("which source to use")
    )
    for flag in (*AlertChannel, "paused"):
        parser.add_argument(f"--{flag}", action=argparse.BooleanOptionalAction)


def parse_column_reference(space: Space, text: str) -> FieldReference:
    """Parse `text` as WATCH.COLUMN, where either name may contain dots."""
    watches = sorted(space.watches.get_all().values(), key=lambda watch: -len(watch.name))
    for watch in watches:
        if text.startswith(f"{watch.name}."):
            return space.watches.resolve_column(watch, text[len(watch.name) + 1 :])
    raise PwsError(_("“{text}” does not begin with a watch’s name and a dot.").format(text=text))


def _add_watch(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _save_watch(space, Watch(arguments.name, ()), arguments, terminal)


def _edit_watch(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    watch = space.watches.get_by_name(arguments.name)
    _save_watch(space, replace(watch, name=arguments.rename or watch.name), arguments, terminal)


def _save_watch(space: Space, original: Watch, arguments: Arguments, terminal: Terminal) -> None:
    def get_flag(name: str, default: bool) -> bool:
        return default if (value := getattr(arguments, name)) is None else bool(value)

    watch = replace(
        original,
        sources=_bind_inputs(space, _build_sources(space, original, arguments), arguments),
        interval=original.interval if arguments.every is None else arguments.every or None,
        source_strategy=SourceStrategy(arguments.mission or original.source_strategy),
        channels=frozenset(
            channel for channel in AlertChannel if get_flag(channel, channel in original.channels)
        ),
        is_paused=get_flag("paused", original.is_paused),
    )
    if arguments.when is not None:
        watch = replace(watch, rule=space.watches.parse_rule_text(watch, arguments.when))
    _print_watches(space, terminal, [space.watches.save(watch)])


def _build_sources(space: Space, original: Watch, arguments: Arguments) -> tuple[WatchSource, ...]:
    if arguments.weather:
        return (space.create_weather_source(),)
    if arguments.domain is not None:
        return (WatchSource(WatchSourceKind.DOMAIN, str(resolve_domain_id(space, arguments))),)
    if arguments.search is not None:
        return (WatchSource(WatchSourceKind.SEARCH, arguments.search),)
    names = (space.sites.get_by_name(name).description.name for name in arguments.site or ())
    existing_sources = {
        source.name: source for source in original.sources if source.kind is WatchSourceKind.SITE
    }
    return (
        tuple(existing_sources.get(name, WatchSource(WatchSourceKind.SITE, name)) for name in names)
        or original.sources
    )


def _bind_inputs(
    space: Space, sources: tuple[WatchSource, ...], arguments: Arguments
) -> tuple[WatchSource, ...]:
    """Bind each input to the sources that declare it.

    Undeclared inputs go to the first source, whose validation then rejects them.
    """
    literal_values = defaultdict[str, tuple[str, ...]](tuple)
    for name, value in arguments.input:
        literal_values[name] += (value,)
    bindings: dict[str, InputBinding] = {**literal_values}
    bindings |= {name: parse_column_reference(space, text) for name, text in arguments.feed}
    for name, location_field in arguments.place:
        if location_field not in list(LocationField):
            raise PwsError(_("A place has: {parts}.").format(parts=", ".join(LocationField)))
        bindings[name] = LocationField(location_field)
    if not bindings:
        return sources
    input_names = [
        {site_input.name for site_input in space.watches.sources.get_inputs(source)}
        for source in sources
    ]
    input_names[0] |= bindings.keys() - set().union(*input_names)
    return tuple(
        replace(
            source,
            inputs={
                **source.inputs,
                **{key: bindings[key] for key in bindings if key in accepted_names},
            },
        )
        for source, accepted_names in zip(sources, input_names, strict=True)
    )


def _list_watches(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_watches(space, terminal, list(space.watches.get_all().values()))


def _print_watches(space: Space, terminal: Terminal, watches: list[Watch]) -> None:
    from pws_desktop.watches.rules.syntax import format_rule

    names = {watch_id: watch.name for watch_id, watch in space.watches.get_all().items()}
    statuses = space.watches.get_statuses([watch.id for watch in watches])

    def build_record(watch: Watch, status: WatchStatus) -> Record:
        interval = space.watches.get_interval(watch, status)
        return {
            "watch": watch.name,
            "sources": [source.name for source in watch.sources],
            "when": format_rule(watch.rule, names),
            "every": format_duration(interval),
            "seconds": round(interval.total_seconds()),
            "paused": watch.is_paused,
            "channels": sorted(watch.channels),
            "checked": status.checked_at and status.checked_at.isoformat(timespec="seconds"),
            "problem": status.error_message or None,
        }

    columns = {"watch": _("Watch"), "every": _("Every"), "when": _("Alerts when")}
    terminal.print_records(
        (build_record(watch, statuses[watch.id]) for watch in watches),
        {**columns, "paused": _("Paused"), "problem": _("Problem")},
        _("There are no watches yet."),
    )


def _check_watches(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if arguments.name is None:
        watches = [watch for watch in space.watches.get_all().values() if not watch.is_paused]
    else:
        watches = [space.watches.get_by_name(arguments.name)]
    with show_progress(_("Checking watches")) as progress:
        checks = space.watch_checker.check_watches(watches, progress)
    terminal.print_records(
        (_build_check_record(check, as_json=terminal.as_json) for check in checks),
        {"watch": _("Watch"), "values": _("Values"), "alerts": _("Alerts")},
        _("There are no watches yet."),
    )
    for check in checks:
        if check.status.error_message:
            terminal.report_error(f"{check.watch.name}: {check.status.error_message}")
    if delivery_job_id := space.alert_dispatcher.schedule_deliveries():
        run_job(space, terminal, delivery_job_id)


def _build_check_record(check: CheckResult, *, as_json: bool) -> Record:
    status = check.status
    record = {
        "watch": check.watch.name,
        "fields": {name: _build_field_record(status, name) for name in status.field_states},
        "alerts": ["; ".join(alert.lines) for alert in check.alerts],
        "problem": status.error_message or None,
    }
    return (
        record
        if as_json
        else {**record, "values": list(map(_format_field_summary, status.field_values))}
    )


def _build_field_record(status: WatchStatus, name: str) -> Record:
    """Return this check's result for `name`, which can differ from the tile's last good value."""
    from pws_desktop.scraping.output import serialize_field

    state, field_values = (
        status.field_states[name],
        status.get_field_values(name) or FieldValues(name, FieldShape.VALUE, {}),
    )
    rows = () if state is FieldState.EMPTY else field_values.rows
    field_result = FieldResult(
        Field(name, field_values.shape, {}), state, field_values.headings, rows
    )
    today = get_current_time().astimezone().date()
    return serialize_field(field_result, field_values.language, field_values.decimal_mark, today)


def _format_field_summary(field_values: FieldValues) -> str:
    rows = ngettext("{count} row", "{count} rows", len(field_values.rows)).format(
        count=len(field_values.rows)
    )
    texts = (cell.text for row in field_values.rows for cell in row if cell)
    return f"{field_values.name}: {rows if field_values.has_items else ' '.join(texts)}"


def _show_history(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.watches.history import format_history_csv, serialize_point

    watch = space.watches.get_by_name(arguments.name)
    if arguments.out:
        space.watches.export_history(watch, arguments.out)
    elif terminal.as_json:
        terminal.print_records(map(serialize_point, space.watches.get_history(watch)), {})
    else:
        terminal.print_csv(format_history_csv(space.watches.get_history(watch)))


def _remove_watch(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    watch = space.watches.get_by_name(arguments.name)
    run_removal(space, terminal, TrashKind.WATCH, lambda: space.watches.remove(watch))
