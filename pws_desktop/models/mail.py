"""A user's SMTP account settings."""

from enum import StrEnum

from msgspec import Struct, field


class MailSecurity(StrEnum):
    STARTTLS = "starttls"
    TLS = "tls"
    PLAIN = "plain"

    @property
    def default_port(self) -> int:
        return {MailSecurity.STARTTLS: 587, MailSecurity.TLS: 465, MailSecurity.PLAIN: 25}[self]


class MailAccount(Struct, frozen=True):
    """SMTP settings. The mailer fills in `port`, `security` and `sender` if unset."""

    host: str = field(name="host", default="")
    recipient: str = field(name="recipient", default="")
    port: int = field(name="port", default=0)
    security: MailSecurity | None = field(name="security", default=None)
    user: str = field(name="user", default="")
    sender: str = field(name="sender", default="")
