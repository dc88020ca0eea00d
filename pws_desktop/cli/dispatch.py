"""Parse a command, run it on its space, and map its result to an exit status."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pws_desktop import APP_NAME, __version__
from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.commands import (
    alerts,
    boards,
    crawls,
    delivery,
    dictionary,
    domains,
    editions,
    engines,
    feeds,
    interests,
    jobs,
    location,
    pages,
    refresh,
    rescue,
    search,
    serve,
    settings,
    sharing,
    sites,
    transfer,
    trash,
    users,
    watches,
)
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

_COMMAND_MODULES = (
    domains,
    dictionary,
    engines,
    crawls,
    pages,
    search,
    interests,
    feeds,
    sites,
    watches,
    boards,
    editions,
    users,
    sharing,
    location,
    alerts,
    delivery,
    refresh,
    rescue,
    transfer,
    trash,
    jobs,
    serve,
    settings,
)
_EXIT_INTERRUPTED = 130


def parse_command(global_options: argparse.ArgumentParser, argv: Sequence[str] | None) -> Arguments:
    parser = argparse.ArgumentParser(
        prog="pws",
        description=_("Your own part of the web. With no command, opens the window."),
        parents=[global_options],
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{APP_NAME} {__version__}")
    commands = CommandGroup(parser)
    for module in _COMMAND_MODULES:
        module.register_commands(commands)
    return parser.parse_args(argv)


def run_command(directory: Path, arguments: Arguments) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terminal = Terminal(as_json=arguments.json)
    try:
        (_run_on_space if arguments.opens_space else arguments.run)(directory, arguments, terminal)
        sys.stdout.flush()
    except PwsError as error:
        terminal.report_error(str(error))
    except KeyboardInterrupt:
        terminal.print_message(
            _("Stopped. “pws run” or the window goes on with any unfinished work.")
        )
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader closed the pipe. Redirect stdout, so that the flush at exit does not fail
        # again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(terminal.has_failed)


def _run_on_space(directory: Path, arguments: Arguments, terminal: Terminal) -> None:
    # Imported lazily, so that --help and usage errors are fast.
    from pws_desktop.app import Space
    from pws_desktop.cli.interrupts import call_on_interrupt
    from pws_desktop.cli.space_access import check_space_exists
    from pws_desktop.jobs.process_pool import BatchProcessPool
    from pws_desktop.jobs.system_load import measure_load
    from pws_desktop.webengine.headless_client import open_headless_browser

    check_space_exists(directory, arguments.command_names, terminal)
    # `run` resumes the jobs of dead processes, and a page may be what killed them.
    isolate_parsing = arguments.command_names == ("run",)
    with (
        closing(
            BatchProcessPool(os.cpu_count() or 1, isolate_parsing=isolate_parsing)
        ) as parser_pool,
        call_on_interrupt(parser_pool.interrupt),
        Space(
            directory,
            arguments.reader,
            parser_executor=parser_pool,
            browser_factory=open_headless_browser,
            load_probe=measure_load,
        ) as space,
    ):
        arguments.run(space, arguments, terminal)
