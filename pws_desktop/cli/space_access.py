"""Decide what a command does when its directory holds no space."""

from pathlib import Path

from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.transfer.space_directory import has_space

# On a new, empty space these would overwrite a file, or give a misleading answer.
_COMMANDS_REQUIRING_SPACE = frozenset(
    ("backup", "check", "export", "search", "show", "why", "similar", "versions", "diff")
)
_SUBCOMMANDS_REQUIRING_SPACE = frozenset(("export", "build", "send", "history", "entries"))


def check_space_exists(directory: Path, command_names: tuple[str, ...], terminal: Terminal) -> None:
    """Raise if the command needs an existing space. Otherwise announce that one is created."""
    if has_space(directory) or directory.is_file():
        return
    command, *subcommands = command_names
    if command in _COMMANDS_REQUIRING_SPACE or _SUBCOMMANDS_REQUIRING_SPACE & set(subcommands):
        raise PwsError(_("There is no space in {directory}.").format(directory=directory))
    if not terminal.as_json:
        terminal.print_message(
            _("Creating a new space in {directory}.").format(directory=directory)
        )
