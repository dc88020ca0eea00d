"""Alerts raised by watches, and their delivery channels."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.core.i18n import _

# Maximum number of alerts stored per user.
MAX_STORED_ALERTS = 1000


class AlertKind(StrEnum):
    CHANGE = "change"
    BROKEN = "broken"


class AlertChannel(StrEnum):
    """An optional delivery channel. Every alert also goes to the inbox and desktop."""

    MAIL = "mail"
    WEBHOOK = "webhook"

    @property
    def label(self) -> str:
        return _("Mail") if self is AlertChannel.MAIL else _("Webhook")


class AlertDelivery(Struct, frozen=True):
    """A pending delivery of an alert on one channel; abandoned if `due_at` is None."""

    id: int = field(name="id")
    alert_id: int = field(name="alert_id")
    user_id: int = field(name="reader_id")
    channel: AlertChannel = field(name="channel")
    attempts: int = field(name="attempts")
    due_at: datetime | None = field(name="due_at")
    error: ErrorInfo | None = field(name="fault")

    def __str__(self) -> str:
        if self.error is None:
            template = _("{channel}: waiting to be sent.")
        elif self.due_at is None:
            template = _("{channel}: not sent. {fault}.")
        else:
            template = _("{channel}: will be tried again. {fault}.")
        return template.format(channel=self.channel.label, fault=self.error)


class Alert(Struct, frozen=True):
    """An alert. `lines` describe the change in plain text; `url` is the page, if any."""

    watch_id: int = field(name="watch_id")
    watch_name: str = field(name="watch")
    kind: AlertKind = field(name="kind")
    created_at: datetime = field(name="at")
    lines: tuple[str, ...] = field(name="lines")
    url: str = field(name="url", default="")
    is_read: bool = field(name="is_read", default=False)
    id: int = field(name="id", default=0)
    unsent_deliveries: tuple[AlertDelivery, ...] = field(name="unsent", default=())

    @property
    def title(self) -> str:
        if self.kind is AlertKind.BROKEN:
            return _("{watch} is not working").format(watch=self.watch_name)
        return self.watch_name
