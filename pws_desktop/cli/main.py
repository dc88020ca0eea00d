"""The entry point: open the window or run one command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from pws_desktop.core.error_log import install_error_log
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _


def main(argv: Sequence[str] | None = None) -> int:
    global_options = _build_global_parser()
    arguments, remaining_arguments = global_options.parse_known_args(argv)
    if argv is None:
        # A caller that passes `argv` keeps its own exception handling.
        install_error_log(_get_space_directory(arguments))
    # Import only the CLI or only the GUI, to minimize startup time.
    if remaining_arguments:
        from pws_desktop.cli.dispatch import parse_command, run_command

        arguments = parse_command(global_options, argv)
        return run_command(_get_space_directory(arguments), arguments)
    from pws_desktop.gui.shell.application import run_application

    try:
        return run_application(
            _get_space_directory(arguments),
            arguments.reader,
            safe_graphics=arguments.safe_graphics,
            start_in_tray=arguments.tray,
        )
    except PwsError as error:
        print(f"pws: {error}", file=sys.stderr)
        return 1


def _build_global_parser() -> argparse.ArgumentParser:
    """Return the parser for the options that precede a command, or are used without one."""
    parser = argparse.ArgumentParser(prog="pws", add_help=False, allow_abbrev=False)
    parser.add_argument("--space", type=Path, metavar="DIR", help=_("the space’s folder"))
    parser.add_argument("--reader", metavar="NAME", help=_("whose domains and ratings to use"))
    parser.add_argument(
        "--safe-graphics", action="store_true", help=_("draw the window without the GPU")
    )
    parser.add_argument("--tray", action="store_true", help=_("start in the tray, with no window"))
    return parser


def _get_space_directory(arguments: argparse.Namespace) -> Path:
    default = os.environ.get("PWS_SPACE") or platformdirs.user_data_path("pws", False) / "space"
    return Path(arguments.space or default).expanduser().absolute()
