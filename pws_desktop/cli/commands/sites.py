"""The `pws site` commands."""

import getpass
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count, parse_key_value
from pws_desktop.cli.commands.trash import add_restore_command, report_replacements, run_removal
from pws_desktop.cli.job_progress import show_progress
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.clock import get_current_time
from pws_desktop.core.errors import ErrorCode, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.fields import FieldShape, FieldState
from pws_desktop.models.site_descriptions import Credentials, ScrapeResult, Site
from pws_desktop.models.trash import TrashKind
from pws_desktop.text.sanitization import sanitize_line

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("site", _("take values, lists and tables from sites"))
    learn_parser = group.add(
        "learn", _learn_site, _("describe a page; each selector stands for a click")
    )
    run_parser = group.add("run", _run_site, _("replay a description and print its fields"))
    group.add("list", _list_sites, _("list the descriptions"))
    export_parser = group.add("export", _export_site, _("write a description to share"))
    import_parser = group.add("import", _import_site, _("read a description"))
    for parser in (
        learn_parser,
        run_parser,
        export_parser,
        group.add("show", _show_site, _("print a description’s steps, inputs and fields")),
        group.add(
            "approve", _approve_site, _("let a description send its forms and clicks unattended")
        ),
        group.add("login", _save_credentials, _("store the site’s login in the keyring")),
        group.add("logout", _delete_credentials, _("forget the site’s login and cookies")),
        group.add("remove", _remove_site, _("delete a description")),
    ):
        parser.add_argument("name", metavar="NAME")
    add_restore_command(group, TrashKind.SITE)
    learn_parser.add_argument("url", metavar="URL")
    for flag, shape, summary in (
        ("--value", FieldShape.VALUE, _("one value")),
        ("--list", FieldShape.LIST, _("a list, by its first item")),
        ("--column", None, _("a part of each item of the list before it")),
        ("--table", FieldShape.TABLE, _("an HTML table, by any cell")),
        ("--clip", FieldShape.CLIP, _("a region as it looks")),
    ):
        learn_parser.add_argument(
            flag,
            dest="clicks",
            action="append",
            default=[],
            type=partial(_parse_selector, shape),
            metavar="FIELD=CSS",
            help=summary,
        )
    learn_parser.add_argument(
        "--pages", type=parse_count, default=1, metavar="N", help=_("follow “Next” links")
    )
    learn_parser.add_argument("--decimal-mark", choices=[".", ","], default="")
    source_group = run_parser.add_mutually_exclusive_group()
    source_group.add_argument("--url", help=_("read this page in place of the steps"))
    source_group.add_argument(
        "--input", action="append", default=[], type=parse_key_value, metavar="KEY=VALUE"
    )
    run_parser.add_argument("--csv", action="store_true", help=_("print CSV"))
    for parser in (export_parser, import_parser):
        parser.add_argument("file", type=Path, metavar="FILE")


def _parse_selector(shape: FieldShape | None, text: str) -> tuple[FieldShape | None, str, str]:
    return shape, *parse_key_value(text)


def _learn_site(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.scraping.authoring.css_import import SelectorSpec

    selectors = [SelectorSpec(*selector) for selector in arguments.clicks]
    with (
        report_replacements(space, terminal, TrashKind.SITE),
        show_progress(_("Reading the page")) as progress,
    ):
        result = space.sites.create_from_selectors(
            arguments.name,
            Url.from_user_input(arguments.url),
            selectors,
            progress,
            max_pages=arguments.pages,
            decimal_mark=arguments.decimal_mark,
        )
    _print_result(terminal, result, as_csv=False)


def _run_site(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    input_values = defaultdict(list)
    for name, value in arguments.input:
        input_values[name].append(value)

    def run_once() -> ScrapeResult:
        with show_progress(arguments.name) as progress:
            if arguments.url:
                return space.sites.run_on_url(
                    arguments.name, Url.from_user_input(arguments.url), progress
                )
            return space.sites.run(arguments.name, input_values, progress)

    result = run_once()
    if result.failure and result.failure.login_origin and sys.stdin.isatty():
        terminal.print_message(str(result.failure.error))
        space.credentials.put(
            result.failure.login_origin, _prompt_for_credentials(result.failure.login_origin)
        )
        result = run_once()
    _print_result(terminal, result, as_csv=arguments.csv)


def _print_result(terminal: Terminal, result: ScrapeResult, *, as_csv: bool) -> None:
    from pws_desktop.scraping.logins import get_login_variable_name
    from pws_desktop.scraping.output import build_text_table, format_result_csv, serialize_result

    if terminal.as_json:
        terminal.print_records(
            [serialize_result(result, get_current_time().astimezone().date())], {}
        )
    elif as_csv:
        terminal.print_csv(format_result_csv(result))
    elif len(table := build_text_table(result)) > 1:
        headings = {str(index): name for index, name in enumerate(table[0])}
        terminal.print_records(
            (dict(zip(headings, row, strict=True)) for row in table[1:]), headings
        )
    elif not result.field_results and result.page:
        terminal.print_text(f"{result.page.title}\n{result.url}")
    if failure := result.failure:
        terminal.report_error(str(failure))
        if failure.error.code is ErrorCode.UNAPPROVED:
            terminal.print_message(
                _("Read its steps with “pws site show”, then run “pws site approve”.")
            )
        elif failure.login_origin:
            hint = _("Run “pws site login”, or set {variable} to user:password.")
            terminal.print_message(
                hint.format(variable=get_login_variable_name(failure.login_origin))
            )
    for field_result in result.field_results:
        if field_result.state is FieldState.LOST:
            terminal.report_error(
                _("The field “{name}” is lost. Pick it again.").format(name=field_result.field.name)
            )
        elif field_result.state is FieldState.HEALED and not terminal.as_json:
            terminal.print_message(
                _("The page has changed, but “{name}” was found again.").format(
                    name=field_result.field.name
                )
            )


def _build_site_record(site: Site) -> dict[str, object]:
    description = site.description
    return {
        "name": description.name,
        "url": description.steps[0].url,
        "steps": list(map(str, description.steps)),
        "inputs": [site_input.name for site_input in description.inputs],
        "fields": [field.name for field in description.fields],
        "approved": not site.needs_approval,
        "browser": site.needs_browser,
        "flattened": site.direct_request is not None,
    }


def _print_sites(terminal: Terminal, sites: list[Site]) -> None:
    columns = {"name": _("Site"), "inputs": _("Inputs"), "fields": _("Fields"), "url": _("Address")}
    terminal.print_records(
        map(_build_site_record, sites), columns, _("There are no site descriptions yet.")
    )


def _list_sites(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_sites(terminal, space.sites.list_sites())


def _show_site(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    site = space.sites.get_by_name(arguments.name)
    if terminal.as_json:
        _print_sites(terminal, [site])
        return
    for number, step in enumerate(site.description.steps, 1):
        # Remove line breaks, so that an imported label cannot be mistaken for more steps.
        terminal.print_text(
            sanitize_line(f"{number}. {step}" + (f" (POST {step.path})" if step.is_post else ""))
        )
        for site_input in (site_input for site_input in step.inputs if not site_input.is_secret):
            choices = " | ".join(choice.label for choice in site_input.choices)
            default = site_input.get_choice_label(site_input.default)
            usage = f"--input {site_input.name}={default} ({choices or site_input.input_type})"
            terminal.print_text(f"     {sanitize_line(usage)}")
    for field in site.description.fields:
        parts = ", ".join(column.name for column in field.columns) or field.type
        terminal.print_text(f"→ {field.name}: {field.shape} ({parts})")


def _approve_site(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.sites.approve_site(arguments.name)


def _prompt_for_credentials(origin: str) -> Credentials:
    print(_("Name at {site}: ").format(site=origin), end="", file=sys.stderr, flush=True)
    user = sys.stdin.readline().strip()
    is_interactive = sys.stdin.isatty()
    password = (
        getpass.getpass(_("Password: ")) if is_interactive else sys.stdin.readline().rstrip("\r\n")
    )
    if not password:
        raise PwsError(_("No password was given."))
    return Credentials(user, password)


def _save_credentials(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    from pws_desktop.scraping.logins import get_login_variable_name

    origin = space.sites.get_by_name(arguments.name).description.login_url.origin
    if not space.credentials.put(origin, _prompt_for_credentials(origin)):
        message = _("This system has no keyring. Set {variable} to user:password instead.")
        raise PwsError(message.format(variable=get_login_variable_name(origin)))


def _delete_credentials(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.credentials.delete_login(space.sites.get_by_name(arguments.name).description.login_url)


def _remove_site(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    run_removal(space, terminal, TrashKind.SITE, lambda: space.sites.remove(arguments.name))


def _export_site(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.sites.export_file(arguments.name, arguments.file)


def _import_site(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _print_sites(terminal, [space.sites.import_file(arguments.file)])
