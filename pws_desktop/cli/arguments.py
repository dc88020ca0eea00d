"""Helpers that declare commands and parse their arguments."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.domains import split_keywords
from pws_desktop.models.pages import Page

if TYPE_CHECKING:
    from pws_desktop.app import Space

Arguments = argparse.Namespace
type CommandHandler[Subject] = Callable[[Subject, Arguments, Terminal], None]

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class CommandGroup:
    """A set of subcommands. A handler is called with the space, the arguments and a terminal."""

    def __init__(self, parser: argparse.ArgumentParser, group_names: tuple[str, ...] = ()) -> None:
        self._group_names = group_names
        self._subparsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(
        self, name: str, handler: CommandHandler[Space], summary: str
    ) -> argparse.ArgumentParser:
        return self._add_command(name, summary, run=handler, opens_space=True)

    def add_directory_command(
        self, name: str, handler: CommandHandler[Path], summary: str
    ) -> argparse.ArgumentParser:
        """Add a command that takes the space's directory, so it works if the space cannot open."""
        return self._add_command(name, summary, run=handler, opens_space=False)

    def add_group(self, name: str, summary: str) -> CommandGroup:
        return CommandGroup(self._add_parser(name, summary), (*self._group_names, name))

    def _add_command(self, name: str, summary: str, **defaults: object) -> argparse.ArgumentParser:
        parser = self._add_parser(name, summary)
        parser.add_argument("--json", action="store_true", help=_("print JSON Lines"))
        parser.set_defaults(command_names=(*self._group_names, name), **defaults)
        return parser

    def _add_parser(self, name: str, summary: str) -> argparse.ArgumentParser:
        return self._subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )


def add_urls_argument(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("urls", nargs="+", metavar="URL", help=_("or - for standard input"))
    return parser


def add_domain_option(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--domain", metavar="NAME", help=_("a domain of interest"))
    return parser


def parse_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError(_("expected a whole number, 0 or more"))
    return int(text)


def parse_key_value(text: str) -> tuple[str, str]:
    name, separator, value = text.encode(errors="replace").decode().partition("=")
    if not separator or not name.strip():
        raise argparse.ArgumentTypeError(_("expected a name, “=” and a value"))
    return name.strip(), value


def parse_duration(text: str) -> timedelta:
    """Parse a duration such as "20m". "auto" gives a zero duration."""
    if text == "auto":
        return timedelta()
    if not (match := re.fullmatch(r"([1-9][0-9]{0,3}) ?([mhdw])", text)):
        raise argparse.ArgumentTypeError(_("expected a period such as 20m, 6h, 3d or 2w, or auto"))
    return timedelta(**{_UNITS[match[2]]: int(match[1])})


def iter_arguments(values: Iterable[str]) -> Iterator[str]:
    """Yield `values`, replacing "-" with the non-empty lines of standard input."""
    for value in values:
        if value == "-":
            stdin_lines = (line.decode("utf-8-sig", "replace").strip() for line in sys.stdin.buffer)
            yield from filter(None, stdin_lines)
        else:
            yield value


def parse_urls(arguments: Arguments, terminal: Terminal) -> list[Url]:
    """Parse `arguments.urls`, reporting and skipping invalid ones."""
    urls = []
    for text in iter_arguments(arguments.urls):
        with terminal.continue_on_error():
            urls.append(Url.from_user_input(text))
    return urls


def resolve_pages(space: Space, arguments: Arguments, terminal: Terminal) -> list[Page]:
    pages = []
    for url in parse_urls(arguments, terminal):
        with terminal.continue_on_error():
            pages.append(space.pages.require_by_url(url))
    return pages


def resolve_domain_id(space: Space, arguments: Arguments) -> int | None:
    return None if arguments.domain is None else space.domains.get_by_name(arguments.domain).id


def add_graph_options(
    add_parser: argparse.ArgumentParser, edit_parser: argparse.ArgumentParser
) -> None:
    """Add the keyword and parent options that domains and concepts share."""
    for parser in (add_parser, edit_parser):
        parser.add_argument("--keywords", type=split_keywords, help=_("separated by commas"))
        parser.add_argument("--parent", action="append", default=[], metavar="NAME")
    edit_parser.add_argument("--no-parent", action="store_true", help=_("move it to the top"))
    edit_parser.add_argument("--name", dest="new_name", metavar="NAME", help=_("its new name"))
