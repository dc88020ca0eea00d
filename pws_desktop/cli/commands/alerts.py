"""The `pws alert` and `pws autostart` commands."""

from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.alerts import Alert
from pws_desktop.text.sanitization import sanitize_line

if TYPE_CHECKING:
    from pws_desktop.app import Space

_MAX_LINE_LENGTH = 2000


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("alert", _("read the inbox of alerts"))
    list_parser = group.add("list", _list_alerts, _("list alerts, newest first"))
    list_parser.add_argument("--unread", action="store_true", help=_("only the unread ones"))
    list_parser.add_argument("--limit", type=parse_count, metavar="N", help=_("at most this many"))
    for name, handler, summary, nargs in (
        ("read", _mark_alerts_read, _("mark alerts as read"), "*"),
        ("clear", _clear_alerts, _("take alerts out of the inbox"), "*"),
        ("restore", _restore_alerts, _("put cleared alerts back"), "+"),
        ("retry", _retry_alerts, _("send again what mail or the webhook did not take"), "*"),
    ):
        parser = group.add(name, handler, summary)
        hint = _("with none, all") if nargs == "*" else None
        parser.add_argument("numbers", nargs=nargs, type=parse_count, metavar="NUMBER", help=hint)
    autostart_parser = commands.add_directory_command(
        "autostart", _run_autostart, _("start in the tray at login")
    )
    autostart_parser.add_argument("state", nargs="?", choices=("on", "off"))


def _list_alerts(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    alerts = space.inbox.list_alerts(unread_only=arguments.unread, limit=arguments.limit)
    if terminal.as_json or not alerts:
        terminal.print_records(map(_build_alert_record, alerts), {}, _("There are no alerts."))
        return
    for alert in alerts:
        mark, title = " " if alert.is_read else "*", sanitize_line(alert.title, _MAX_LINE_LENGTH)
        terminal.print_text(
            f"{mark} {alert.id}  {alert.created_at.astimezone():%Y-%m-%d %H:%M}  {title}"
        )
        for line in filter(None, (*alert.lines, alert.url, *map(str, alert.unsent_deliveries))):
            terminal.print_text(f"    {sanitize_line(line, _MAX_LINE_LENGTH)}")


def _build_alert_record(alert: Alert) -> dict[str, object]:
    unsent = [
        {
            "channel": delivery.channel,
            "problem": delivery.error and str(delivery.error),
            "next_try": delivery.due_at and delivery.due_at.isoformat(),
        }
        for delivery in alert.unsent_deliveries
    ]
    return {
        "number": alert.id,
        "watch": alert.watch_name,
        "kind": alert.kind,
        "at": alert.created_at.isoformat(),
        "lines": alert.lines,
        "url": alert.url or None,
        "read": alert.is_read,
        "unsent": unsent,
    }


def _mark_alerts_read(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.inbox.mark_read(arguments.numbers or None)


def _clear_alerts(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if cleared := space.inbox.clear(arguments.numbers or None):
        numbers = " ".join(map(str, sorted(cleared)))
        terminal.print_message(
            _("To undo this: pws alert restore {numbers}").format(numbers=numbers)
        )


def _restore_alerts(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.inbox.restore_alerts(arguments.numbers)


def _retry_alerts(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.inbox.retry_deliveries(arguments.numbers or None)
    if (job_id := space.alert_dispatcher.schedule_deliveries()) is not None:
        run_job(space, terminal, job_id)
    elif space.settings.get().offline:
        terminal.print_message(_("The offline switch is on, so nothing is sent yet."))


def _run_autostart(directory: Path, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.app.autostart import Autostart

    autostart = Autostart(directory, arguments.reader)
    if arguments.state:
        autostart.set_enabled(arguments.state == "on")
    terminal.print_records(
        [{"autostart": autostart.is_enabled()}], {"autostart": _("Starts at login")}
    )
