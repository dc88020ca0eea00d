"""The `pws serve` command."""

import argparse
import sys
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count
from pws_desktop.cli.job_progress import run_jobs
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.server.interfaces import DEFAULT_PORT, LOOPBACK, describe_certificate

if TYPE_CHECKING:
    from pws_desktop.app import Space
    from pws_desktop.server.listener import PhoneServer

_MAX_PORT = 65_535
# The delay before jobs are retried after an error such as a full disk. The server keeps running.
_RETRY_SECONDS = 30


def register_commands(commands: CommandGroup) -> None:
    serve_parser = commands.add(
        "serve", _run_server, _("serve the phone view, and do the background work")
    )
    serve_parser.add_argument(
        "--host", default=LOOPBACK, help=_("the address to listen on; 0.0.0.0 lets a phone in")
    )
    serve_parser.add_argument(
        "--port",
        type=_parse_port,
        default=DEFAULT_PORT,
        metavar="N",
        help=_("0 takes any that is free"),
    )
    serve_parser.add_argument(
        "--new-token", action="store_true", help=_("shut out every browser that was let in")
    )


def _parse_port(text: str) -> int:
    if (port := parse_count(text)) > _MAX_PORT:
        raise argparse.ArgumentTypeError(_("expected a port from 0 to 65535"))
    return port


def _run_server(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.server.listener import PhoneServer
    from pws_desktop.server.token import AccessToken

    if arguments.new_token:
        AccessToken(space.directory).renew_token()
    # An interrupt is the normal way to stop the server.
    with (
        suppress(KeyboardInterrupt),
        closing(PhoneServer(space, arguments.host.strip("[]"), arguments.port)) as server,
    ):
        _print_server_url(server, terminal)
        while True:
            try:
                run_jobs(space, until_idle=False)
            except PwsError as error:
                terminal.print_message(f"pws: {error}")
                time.sleep(_RETRY_SECONDS)


def _print_server_url(server: PhoneServer, terminal: Terminal) -> None:
    if terminal.as_json:
        terminal.print_records([{"url": server.url, "fingerprint": server.fingerprint}], {})
    else:
        terminal.print_text(server.url)
        if sys.stdout.isatty() and not server.is_loopback:
            import segno

            segno.make_qr(server.url).terminal(compact=True)
    sys.stdout.flush()
    if server.fingerprint:
        for line in describe_certificate(server.fingerprint).splitlines():
            terminal.print_message(line)
    elif not terminal.as_json:
        terminal.print_message(
            _("Only this computer can open it. For a phone, add --host 0.0.0.0.")
        )
