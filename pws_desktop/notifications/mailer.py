"""A user's SMTP account: settings, password and sending."""

import os
import re
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pws_desktop.core.clock import Clock
from pws_desktop.core.credentials import CredentialStore, get_user_variable_name
from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.changes import Change
from pws_desktop.models.mail import MailAccount, MailSecurity
from pws_desktop.network.ip_addresses import is_loopback
from pws_desktop.storage.store import Store
from pws_desktop.users.settings import SettingsService

if TYPE_CHECKING:
    from email.message import EmailMessage

_PREFERENCE_KEY = "mail"
_ADDRESS_PATTERN = re.compile(
    r"(?!=\?)[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){0,9}"
)
_HOST_PATTERN = re.compile(r"[\w.-]{1,253}|\[[0-9a-fA-F:.]+\]")


@dataclass(frozen=True, slots=True)
class Mailer:
    """Sends mail through one user's SMTP account."""

    store: Store
    preferences: SettingsService
    credentials: CredentialStore
    user_id: int
    clock: Clock

    @property
    def environment_variable(self) -> str:
        """The environment variable that can hold the password."""
        return get_user_variable_name("PWS_MAIL_PASSWORD", self.user_id)

    def get_account(self) -> MailAccount | None:
        account = self.store.user_preferences.get(self.user_id, _PREFERENCE_KEY, MailAccount())
        return account if account.host else None

    def set_account(self, account: MailAccount, password: str = "") -> bool:
        """Return False if no keyring stored `password`. An empty one keeps the old password."""
        account, old_account = normalize_account(account), self.get_account()
        is_stored = not password or self.credentials.set_secret(_get_secret_name(account), password)
        with self.store.write(Change.ALERTS):
            self.store.user_preferences.put(self.user_id, _PREFERENCE_KEY, account)
            pending = self.store.alerts.list_pending_deliveries(self.user_id, AlertChannel.MAIL)
            self.store.alerts.reset_deliveries(pending, self.clock())
        if (
            old_account
            and old_account.user
            and _get_secret_name(old_account) != _get_secret_name(account)
        ):
            self.credentials.delete_secret(_get_secret_name(old_account))
        return is_stored

    def delete_account(self) -> None:
        if (account := self.get_account()) and account.user:
            self.credentials.delete_secret(_get_secret_name(account))
        with self.store.write(Change.ALERTS):
            self.store.user_preferences.put(self.user_id, _PREFERENCE_KEY, MailAccount())

    def get_password(self, account: MailAccount) -> str:
        if not account.user:
            return ""
        return (
            self.credentials.get_secret(
                _get_secret_name(account), os.environ.get(self.environment_variable)
            )
            or ""
        )

    def send(
        self,
        message: EmailMessage,
        cancel_event: threading.Event,
        account: MailAccount | None = None,
        password: str = "",
    ) -> None:
        """Set the envelope headers and send `message` through `account` or the saved one."""
        from email.utils import format_datetime, make_msgid

        from pws_desktop.network.smtp import send_mail

        account = normalize_account(account) if account else self.get_account()
        if account is None:
            raise ItemError(ErrorCode.NOT_CONFIGURED, _("no mail account is set"))
        password = password or self.get_password(account)
        if account.user and not password:
            detail = _("the mail password is in neither the keyring nor {variable}")
            raise ItemError(
                ErrorCode.NOT_CONFIGURED, detail.format(variable=self.environment_variable)
            )
        del message["From"], message["To"]
        message["From"], message["To"] = account.sender, account.recipient
        if "Date" not in message:
            message["Date"] = format_datetime(self.clock())
        if "Message-ID" not in message:
            message["Message-ID"] = make_msgid(domain="pws.invalid")
        send_mail(account, password, message, self.preferences.get_network_policy, cancel_event)


def normalize_account(account: MailAccount) -> MailAccount:
    """Validate `account` and fill in the default sender, security and port."""
    host = account.host.strip()
    host = f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host
    if not _HOST_PATTERN.fullmatch(host) or (server := Url.try_parse(f"http://{host}/")) is None:
        raise PwsError(_("Give the mail server’s name alone, such as smtp.example.org."))
    if not 0 <= account.port <= 65535:
        raise PwsError(_("A port is a number from 1 to 65535."))
    recipient, user = account.recipient.strip(), account.user.strip()
    sender = account.sender.strip() or (user if _ADDRESS_PATTERN.fullmatch(user) else recipient)
    for address in (recipient, sender):
        if not _ADDRESS_PATTERN.fullmatch(address):
            raise PwsError(_("“{text}” is not a mail address.").format(text=address[:80]))
    if not user.isprintable():
        raise PwsError(_("The user name holds a character that cannot be sent."))
    is_local = is_loopback(server.host)
    security_by_port = {
        MailSecurity.TLS.default_port: MailSecurity.TLS,
        MailSecurity.STARTTLS.default_port: MailSecurity.STARTTLS,
    }
    security = account.security or security_by_port.get(
        account.port, MailSecurity.PLAIN if is_local else MailSecurity.STARTTLS
    )
    if security is MailSecurity.PLAIN and user and not is_local:
        raise PwsError(_("A password is not sent without encryption. Choose STARTTLS or TLS."))
    port = account.port or security.default_port
    return MailAccount(server.host, recipient, port, security, user, sender)


def _get_secret_name(account: MailAccount) -> str:
    # The name includes the host, so a password is never sent to a different server.
    return f"smtp://{account.user}@{account.host}"
