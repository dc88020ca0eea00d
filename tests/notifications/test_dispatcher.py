import shutil
import socket
import ssl
import subprocess
import threading
import zipfile

import pytest
from aiosmtpd.smtp import AuthResult

from pws_desktop.app import Space
from pws_desktop.core.errors import ItemError, OperationCancelled, PwsError
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.models.mail import MailAccount, MailSecurity
from pws_desktop.network.limits import RequestLimits
from pws_desktop.network.smtp import send_mail
from pws_desktop.notifications.dispatcher import RETRY_DELAYS
from pws_desktop.notifications.formatting import build_mail_message, create_test_alert

RECIPIENT = "me@example.org"
# aiosmtpd emits a deprecation warning for its own attribute on every login.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture
def dispatch_alerts(space, run_jobs):
    def run_dispatch():
        job_id = space.alert_dispatcher.schedule_deliveries()
        return job_id and run_jobs(job_id)

    return run_dispatch


@pytest.fixture
def tls_context(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificate")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -subj /CN=post -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    return context


def list_undelivered(space):
    return [
        str(delivery) for alert in space.inbox.list_alerts() for delivery in alert.unsent_deliveries
    ]


def test_alert_is_delivered_once_by_mail_and_webhook(
    space, raise_alert, dispatch_alerts, webhook_receiver, create_mail_server
):
    mail_server = create_mail_server()
    space.mailer.set_account(MailAccount("127.0.0.1", RECIPIENT, mail_server.port))
    space.webhook.set_url(webhook_receiver.address)
    raise_alert("fare: £4 → £5", channels=AlertChannel)
    assert dispatch_alerts()
    assert (dispatch_alerts(), list_undelivered(space)) == (None, [])
    [message], [(headers, payload)] = mail_server.messages, webhook_receiver.posts
    assert (message["Subject"], message["To"]) == ("Ferry: fare: £4 → £5", RECIPIENT)
    assert raise_alert.page in message.get_content()
    assert payload["text"] == payload["content"] == f"Ferry\nfare: £4 → £5\n{raise_alert.page}"
    assert payload["id"] == headers["Idempotency-Key"]
    assert payload["id"] in message["Message-ID"]


def test_scraped_text_is_escaped_in_headers_and_payload(
    space, raise_alert, dispatch_alerts, webhook_receiver, create_mail_server
):
    mail_server = create_mail_server()
    space.mailer.set_account(MailAccount("127.0.0.1", RECIPIENT, mail_server.port))
    space.webhook.set_url(webhook_receiver.address)
    name = "A\r\nBcc: b@example.org =?utf-8?q?=0ACc:_c@example.org?="
    raise_alert("<!channel> [x](y) \ud83d", *["row " * 99] * 30, name=name, channels=AlertChannel)
    dispatch_alerts()
    [message], [(_headers, payload)] = mail_server.messages, webhook_receiver.posts
    assert (message["Bcc"], message["Cc"], mail_server.recipients) == (None, None, [RECIPIENT])
    assert "&lt;!channel&gt;" in payload["text"]
    assert r"\[x\](y)" in payload["content"]
    assert len(payload["content"]) <= 2000


def test_failed_delivery_is_reported_retried_with_backoff_and_abandoned(
    space, raise_alert, dispatch_alerts, webhook_receiver, clock
):
    space.webhook.set_url(webhook_receiver.address)
    webhook_receiver.status = 500
    raise_alert("fare: 5", channels=[AlertChannel.WEBHOOK])
    dispatch_alerts()
    assert list_undelivered(space) == [
        "Webhook: will be tried again. The site answered with an error (HTTP 500)."
    ]
    for delay in RETRY_DELAYS:
        clock.advance(seconds=delay.total_seconds() - 1)
        assert not dispatch_alerts()
        clock.advance(seconds=1)
        assert dispatch_alerts()
    clock.advance(days=30)
    assert not dispatch_alerts()
    assert "not sent" in list_undelivered(space)[0]
    webhook_receiver.status = 204
    space.inbox.retry_deliveries()
    dispatch_alerts()
    assert list_undelivered(space) == []
    assert len({payload["id"] for _headers, payload in webhook_receiver.posts}) == 1


def test_job_of_exited_process_is_delivered_once(
    space, raise_alert, run_jobs, webhook_receiver, clock
):
    space.webhook.set_url(webhook_receiver.address)
    raise_alert("fare: 5", channels=[AlertChannel.WEBHOOK])
    with Space(space.directory, clock=clock) as other_space:
        job_id = other_space.alert_dispatcher.schedule_deliveries()
    clock.advance(days=1)
    assert space.alert_dispatcher.schedule_deliveries() is None
    run_jobs(job_id)
    assert (len(webhook_receiver.posts), list_undelivered(space)) == (1, [])


def test_offline_mode_blocks_delivery(
    space, raise_alert, dispatch_alerts, webhook_receiver, create_mail_server
):
    space.webhook.set_url(webhook_receiver.address)
    space.mailer.set_account(MailAccount("127.0.0.1", RECIPIENT, create_mail_server().port))
    raise_alert("fare: 5", channels=[AlertChannel.WEBHOOK])
    space.settings.update(offline=True)
    assert not dispatch_alerts()
    for send_test_message in (
        space.alert_dispatcher.send_test_mail,
        space.alert_dispatcher.send_test_webhook,
    ):
        with pytest.raises(ItemError, match="offline"):
            send_test_message(threading.Event())
    space.settings.update(offline=False)
    dispatch_alerts()
    assert len(webhook_receiver.posts) == 1


def test_configuring_channel_delivers_pending_alerts(
    space, raise_alert, dispatch_alerts, create_mail_server
):
    raise_alert("fare: 5", channels=[AlertChannel.MAIL])
    dispatch_alerts()
    assert "no mail account is set" in list_undelivered(space)[0]
    mail_server = create_mail_server()
    mail_server.response = "552 Mailbox full"
    space.mailer.set_account(MailAccount("127.0.0.1", RECIPIENT, mail_server.port))
    dispatch_alerts()
    assert "552 Mailbox full" in list_undelivered(space)[0]


@pytest.mark.parametrize("status", [302, 307])
def test_webhook_redirect_counts_as_failure(
    space, raise_alert, dispatch_alerts, webhook_receiver, create_site, status
):
    other_site = create_site()
    space.webhook.set_url(webhook_receiver.address)
    webhook_receiver.status, webhook_receiver.headers = status, {"Location": other_site.put("/")}
    raise_alert("fare: 5", channels=[AlertChannel.WEBHOOK])
    dispatch_alerts()
    assert "not sent. The webhook redirects" in list_undelivered(space)[0]
    assert (len(webhook_receiver.posts), other_site.requests) == (1, [])


def test_secrets_are_excluded_from_backups_and_errors(
    space, pws, webhook_receiver, system_keyring, tmp_path
):
    space.mailer.set_account(MailAccount("smtp.example.org", RECIPIENT, user="me"), "s3cret")
    for url in ("https://s3cret.example.org/s3cret", webhook_receiver.address):
        space.webhook.set_url(url)
        assert pws("backup", tmp_path / "backup.zip").exit_code == 0
        with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
            assert not any(b"s3cret" in backup.read(name) for name in backup.namelist())
    with pytest.raises(PwsError) as exc_info:
        space.webhook.set_url("ftp://example.org/s3cret")
    assert "s3cret" not in str(exc_info.value)
    space.mailer.delete_account()
    assert not system_keyring


@pytest.mark.parametrize("password", ["plain", "pässwörd"])
@pytest.mark.parametrize("security", [MailSecurity.STARTTLS, MailSecurity.TLS])
def test_smtp_login_requires_trusted_certificate(
    space, create_mail_server, tls_context, tmp_path, monkeypatch, security, password
):
    def authenticate_login(_server, _session, _envelope, _mechanism, login):
        return AuthResult(success=login.password == password.encode(), handled=False)

    is_implicit_tls = security is MailSecurity.TLS
    options = (
        {"ssl_context": tls_context, "auth_require_tls": False}
        if is_implicit_tls
        else {"tls_context": tls_context}
    )
    mail_server = create_mail_server(authenticator=authenticate_login, **options)
    account, cancel_event = (
        MailAccount("127.0.0.1", RECIPIENT, mail_server.port, security, "me"),
        threading.Event(),
    )
    with pytest.raises(ItemError, match="could not be trusted"):
        space.alert_dispatcher.send_test_mail(cancel_event, account, password)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
    with pytest.raises(ItemError, match="password was refused"):
        space.alert_dispatcher.send_test_mail(cancel_event, account, "wrong")
    space.alert_dispatcher.send_test_mail(cancel_event, account, password)
    assert len(mail_server.messages) == 1


def test_smtp_never_downgrades_to_plaintext(space, create_mail_server):
    account = MailAccount("127.0.0.1", RECIPIENT, create_mail_server().port, MailSecurity.STARTTLS)
    with pytest.raises(ItemError, match="no STARTTLS"):
        space.alert_dispatcher.send_test_mail(threading.Event(), account)
    with pytest.raises(PwsError, match="without encryption"):
        space.mailer.set_account(
            MailAccount("smtp.example.org", RECIPIENT, 25, MailSecurity.PLAIN, "me"), "word"
        )
    space.mailer.set_account(MailAccount("smtp.example.org", RECIPIENT, 25))
    assert space.mailer.get_account().security is MailSecurity.STARTTLS


def test_unresponsive_smtp_server_times_out_or_is_cancelled(clock):
    with socket.create_server(("127.0.0.1", 0)) as server_socket:
        account = MailAccount(
            "127.0.0.1",
            RECIPIENT,
            server_socket.getsockname()[1],
            MailSecurity.PLAIN,
            sender=RECIPIENT,
        )
        cancel_event = threading.Event()
        send_args = (
            account,
            "",
            build_mail_message(create_test_alert(clock())),
            NetworkPolicy,
            cancel_event,
        )
        with pytest.raises(ItemError, match="timed out"):
            send_mail(*send_args, RequestLimits(read_timeout=0.1))
        threading.Timer(0.1, cancel_event.set).start()
        with pytest.raises(OperationCancelled):
            send_mail(*send_args)
