"""The `pws mail` and `pws webhook` commands."""

import getpass
import os
import sys
import threading
from typing import TYPE_CHECKING

from msgspec import to_builtins

from pws_desktop.cli.arguments import Arguments, CommandGroup, iter_arguments, parse_count
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.mail import MailAccount, MailSecurity

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    mail_group = commands.add_group("mail", _("the account through which you are sent mail"))
    parser = mail_group.add("set", _set_mail, _("set the account; a password is asked for"))
    parser.add_argument("host", metavar="SERVER", help=_("the SMTP server’s name"))
    parser.add_argument("--to", required=True, metavar="ADDRESS", help=_("where mail goes"))
    parser.add_argument("--from", dest="sender", default="", metavar="ADDRESS")
    parser.add_argument("--port", type=parse_count, default=0, metavar="N")
    parser.add_argument("--security", choices=[str(security) for security in MailSecurity])
    parser.add_argument("--user", default="", metavar="NAME", help=_("if the server wants a login"))
    mail_group.add("show", _show_mail, _("show the account"))
    mail_group.add("test", _send_test_mail, _("send a test"))
    mail_group.add("forget", _delete_mail_account, _("forget the account and its password"))

    webhook_group = commands.add_group("webhook", _("the address that alerts are posted to"))
    parser = webhook_group.add("set", _set_webhook, _("set the address"))
    parser.add_argument("address", metavar="URL", help=_("or - for standard input"))
    webhook_group.add("show", _show_webhook, _("show the address, without its path"))
    webhook_group.add("test", _send_test_webhook, _("send a test"))
    webhook_group.add("forget", _delete_webhook, _("forget the address"))


def _set_mail(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.notifications.mailer import normalize_account

    security = MailSecurity(arguments.security) if arguments.security else None
    account = normalize_account(
        MailAccount(
            arguments.host, arguments.to, arguments.port, security, arguments.user, arguments.sender
        )
    )
    password = ""
    if account.user and not os.environ.get(space.mailer.environment_variable):
        is_interactive = sys.stdin.isatty()
        password = getpass.getpass(_("Password: ")) if is_interactive else sys.stdin.readline()
        password = password.rstrip("\r\n")
        if not password and not space.mailer.get_password(account):
            raise PwsError(_("No password was given."))
    if not space.mailer.set_account(account, password):
        message = _("The account is set, but there is no keyring. Put the password in {variable}.")
        raise PwsError(message.format(variable=space.mailer.environment_variable))
    _show_mail(space, arguments, terminal)


def _show_mail(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    account = space.mailer.get_account()
    columns = {"host": _("Server"), "port": _("Port"), "security": _("Security")}
    columns |= {"user": _("User"), "sender": _("From"), "recipient": _("To")}
    terminal.print_records(
        [to_builtins(account)] if account else [], columns, _("No mail account is set.")
    )


def _send_test_mail(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    space.alert_dispatcher.send_test_mail(threading.Event())
    terminal.print_message(_("The mail server took the test."))


def _delete_mail_account(space: Space, _arguments: Arguments, _terminal: Terminal) -> None:
    space.mailer.delete_account()


def _set_webhook(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.webhook.set_url(next(iter_arguments([arguments.address]), ""))
    _show_webhook(space, arguments, terminal)


def _show_webhook(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    records = [{"origin": origin}] if (origin := space.webhook.get_origin()) else []
    terminal.print_records(records, {"origin": _("Webhook")}, _("No webhook is set."))
    _warn_if_overridden(space, terminal)


def _send_test_webhook(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    space.alert_dispatcher.send_test_webhook(threading.Event())
    terminal.print_message(_("The webhook took the test."))


def _delete_webhook(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    space.webhook.delete_url()
    _warn_if_overridden(space, terminal)


def _warn_if_overridden(space: Space, terminal: Terminal) -> None:
    if os.environ.get(variable := space.webhook.environment_variable):
        terminal.print_message(
            _("While {variable} is set, its address is used.").format(variable=variable)
        )
