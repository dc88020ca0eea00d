"""Sends one message over SMTP, on sockets that support cancellation and offline mode."""

import base64
import smtplib
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import EmailMessage

from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled
from pws_desktop.core.i18n import _
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.models.mail import MailAccount, MailSecurity
from pws_desktop.network.errors import convert_transport_error
from pws_desktop.network.ip_addresses import is_loopback
from pws_desktop.network.limits import MB, RequestLimits
from pws_desktop.network.request_context import RequestContext
from pws_desktop.network.sockets import (
    HttpExchange,
    current_exchange,
    open_socket,
)
from pws_desktop.network.tls import get_tls_context
from pws_desktop.text.sanitization import sanitize_line

_MAX_REPLY_LENGTH = 300


def send_mail(
    account: MailAccount,
    password: str,
    message: EmailMessage,
    get_policy: Callable[[], NetworkPolicy],
    cancel_event: threading.Event,
    limits: RequestLimits | None = None,
) -> None:
    """Return once the server accepts `message`, or raise ItemError or OperationCancelled."""
    context = RequestContext(get_policy, limits or RequestLimits(), cancel_event, cancel_event)
    context.check_active()
    # The user configured this server, so a private address is allowed.
    token = current_exchange.set(HttpExchange(context, account.host, True, MB))
    try:
        with context.measure_time(), closing(_SmtpClient(account)) as client:
            client.deliver_message(password, message)
    except ItemError as error:
        if error.info.is_offline_error:
            raise
        raise ItemError(ErrorCode.MAIL, _describe_network_error(error)) from error
    except OSError as error:
        if isinstance(error, smtplib.SMTPResponseException) and password:
            error.smtp_error = _redact_password(error.smtp_error, account.user, password)
        raise ItemError(ErrorCode.MAIL, _describe_smtp_error(error)) from error
    finally:
        current_exchange.reset(token)


class _SmtpClient(smtplib.SMTP):
    def __init__(self, account: MailAccount) -> None:
        # The default EHLO name would look up and disclose this machine's host name.
        super().__init__(local_hostname="[127.0.0.1]")
        self._account, self._host = account, account.host

    def deliver_message(self, password: str, message: EmailMessage) -> None:
        account = self._account
        code, greeting = self.connect(account.host, account.port)
        if code != 220:
            raise smtplib.SMTPConnectError(code, greeting)
        self.ehlo_or_helo_if_needed()
        if account.security is MailSecurity.STARTTLS:
            if not self.has_extn("starttls"):
                raise ItemError(ErrorCode.MAIL, _("it offers no STARTTLS encryption"))
            self.starttls(context=get_tls_context("smtp"))
        if account.user:
            self._log_in(account.user, password)
        self.send_message(message, account.sender, [account.recipient])
        # The message was accepted, so errors during QUIT are ignored.
        with suppress(OSError, ItemError, OperationCancelled):
            self.quit()

    def _log_in(self, user: str, password: str) -> None:
        if not isinstance(self.sock, ssl.SSLSocket) and not is_loopback(self._host):
            raise ItemError(ErrorCode.MAIL, _("a password is not sent without encryption"))
        self.ehlo_or_helo_if_needed()
        mechanisms = self.esmtp_features.get("auth", "").upper().split()
        if mechanisms and all("OAUTH" in mechanism for mechanism in mechanisms):
            raise ItemError(ErrorCode.MAIL, _("it accepts only OAuth, which is not supported"))
        if (user + password).isascii():
            self.login(user, password)
            return
        # `smtplib.SMTP.login` supports only ASCII.
        code, reply = self.docmd("AUTH", f"PLAIN {_encode_plain(user, password)}")
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, reply)

    def _get_socket(self, host: str, port: int, _timeout: float) -> socket.socket:
        context = get_tls_context("smtp") if self._account.security is MailSecurity.TLS else None
        sock = open_socket(host, port)
        return context.wrap_socket(sock, server_hostname=host) if context else sock


def _redact_password(reply: bytes | str, user: str, password: str) -> str:
    """Some servers quote the rejected command in `reply`."""
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    for secret in (_encode_plain(user, password), _encode_base64(password), password):
        text = text.replace(secret, "…")
    return text


def _encode_plain(user: str, password: str) -> str:
    return _encode_base64(f"\0{user}\0{password}")


def _encode_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _describe_smtp_error(error: OSError) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return _("the name or password was refused: {reply}").format(
                reply=_format_smtp_reply(error.smtp_code, error.smtp_error)
            )
        case smtplib.SMTPRecipientsRefused():
            return _format_smtp_reply(*next(iter(error.recipients.values())))
        case smtplib.SMTPResponseException():
            return _format_smtp_reply(error.smtp_code, error.smtp_error)
        case smtplib.SMTPServerDisconnected():
            return _("it closed the connection")
        case smtplib.SMTPException():
            return str(error).rstrip(".")
    return _describe_network_error(convert_transport_error(error))


def _format_smtp_reply(code: int, text: bytes | str) -> str:
    if code < 0:
        return _("it does not answer as a mail server does")
    reply_text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return sanitize_line(f"{code} {reply_text}", _MAX_REPLY_LENGTH)


def _describe_network_error(error: ItemError) -> str:
    """Describe `error` for a mail server. The default messages refer to sites."""
    template = {
        ErrorCode.UNKNOWN_HOST: _("no server has the name {detail}"),
        ErrorCode.TLS: _("its certificate or encryption could not be trusted: {detail}"),
        ErrorCode.TIMEOUT: _("it timed out: {detail}"),
    }.get(error.info.code, "{detail}")
    return template.format(detail=error.info.detail).rstrip(": ") or str(error)
