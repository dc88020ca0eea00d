"""Format alerts for mail, webhooks and desktop notifications, escaping scraped text."""

import html
import re
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from pws_desktop import APP_NAME
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.models.alerts import Alert, AlertKind
from pws_desktop.text.sanitization import sanitize_line

if TYPE_CHECKING:
    from email.message import EmailMessage

_MAX_SUBJECT_LENGTH = 120
_MAX_LINE_LENGTH = 2000
# Discord rejects more than 2,000 characters, and Slack truncates at 40,000 after escaping.
_MAX_CONTENT_LENGTH = 1900
_MAX_TEXT_LENGTH = 4000
_MARKDOWN = re.compile(r"[\\*_~`|\[\]<#]")
_MAX_NOTIFICATION_LINES = 3


def create_test_alert(now: datetime) -> Alert:
    lines = (_("This is a test. The alerts of your watches will arrive like this."),)
    return Alert(0, APP_NAME, AlertKind.CHANGE, now, lines)


def get_idempotency_key(alert: Alert) -> str:
    """Return an id that is stable across retries, so that receivers can deduplicate."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{alert.id} {alert.watch_id} {alert.created_at}"))


def build_mail_message(alert: Alert) -> EmailMessage:
    from email.message import EmailMessage
    from email.policy import SMTP
    from email.utils import format_datetime

    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    subject = sanitize_line(": ".join((alert.title, *alert.lines[:1])), _MAX_SUBJECT_LENGTH)
    # "=?" would start an RFC 2047 encoded word, which can inject any character.
    message["Subject"] = subject.replace("=?", "= ?")
    message["Date"] = format_datetime(alert.created_at)
    message["Message-ID"] = f"<{get_idempotency_key(alert)}@pws.invalid>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content("\n\n".join(filter(None, (_format_text(alert), alert.url))))
    return message


def build_webhook_payload(alert: Alert) -> dict[str, object]:
    text, link = _format_text(alert), f"\n{alert.url}" if alert.url else ""
    escaped = _MARKDOWN.sub(r"\\\g<0>", text)
    content = escaped + link if len(escaped + link) <= _MAX_CONTENT_LENGTH else escaped
    return {
        "id": get_idempotency_key(alert),
        "watch": alert.watch_name,
        "kind": alert.kind,
        "at": alert.created_at.isoformat(),
        "lines": alert.lines,
        "url": alert.url or None,
        "title": alert.title,
        "message": _truncate_text(text, _MAX_TEXT_LENGTH) + link,
        "text": html.escape(_truncate_text(text, _MAX_TEXT_LENGTH) + link, quote=False),
        "mrkdwn": False,
        "content": _truncate_text(content, _MAX_CONTENT_LENGTH),
        "allowed_mentions": {"parse": []},
    }


def build_notification(alerts: Sequence[Alert]) -> tuple[str, str]:
    """Return one title and body that summarize `alerts`."""
    if len(alerts) == 1:
        title, lines = alerts[0].title, list(alerts[0].lines)
    else:
        title = ngettext("{count} new alert", "{count} new alerts", len(alerts))
        title = title.format(count=len(alerts))
        lines = [": ".join((alert.title, *alert.lines[:1])) for alert in alerts]
    body_lines = [
        sanitize_line(line, _MAX_SUBJECT_LENGTH) for line in lines[:_MAX_NOTIFICATION_LINES]
    ]
    if omitted_count := len(lines) - len(body_lines):
        body_lines.append(_("and {count} more").format(count=omitted_count))
    return sanitize_line(title, _MAX_SUBJECT_LENGTH), "\n".join(body_lines)


def _format_text(alert: Alert) -> str:
    lines = (sanitize_line(line, _MAX_LINE_LENGTH) for line in (alert.title, *alert.lines))
    return "\n".join(lines)


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
