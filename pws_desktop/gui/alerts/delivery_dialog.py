"""The dialog that configures and tests the mail account and the webhook."""

from collections.abc import Callable
from functools import partial
from threading import Event

from PySide6.QtWidgets import (
    QComboBox,
    QGroupBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.session import Session
from pws_desktop.models.mail import MailAccount, MailSecurity
from pws_desktop.notifications.mailer import normalize_account


class DeliveryDialog(FormDialog):
    mail: QGroupBox
    host: QLineEdit
    port: QSpinBox
    security: QComboBox
    user: QLineEdit
    password: QLineEdit
    recipient: QLineEdit
    sender_address: QLineEdit
    test_mail_button: QPushButton
    mail_result: QLabel
    webhook: QGroupBox
    webhook_url: QLineEdit
    test_webhook_button: QPushButton
    webhook_result: QLabel

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window, "delivery_dialog", self._submit)
        self._session, self._space = session, session.space
        self._saved_account: MailAccount | None = None
        self._had_webhook = False
        self._running_tests: list[Progress] = []
        for text, security in (
            (_("Automatic"), ""),
            ("STARTTLS", MailSecurity.STARTTLS),
            ("TLS", MailSecurity.TLS),
            (_("None"), MailSecurity.PLAIN),
        ):
            self.security.addItem(text, str(security))
        self.test_mail_button.clicked.connect(self._send_test_mail)
        self.test_webhook_button.clicked.connect(self._send_test_webhook)
        self.finished.connect(self._cancel_tests)
        self._set_loaded(False)
        session.read_tasks.run(
            self._load, lambda loaded: self._show_settings(*loaded), self.show_error
        )

    def _set_loaded(self, is_loaded: bool) -> None:
        for widget in (self.mail, self.webhook, self.ok_button):
            widget.setEnabled(is_loaded)

    def _load(self) -> tuple[MailAccount | None, bool, str | None]:
        account = self._space.mailer.get_account()
        has_password = bool(account and self._space.mailer.get_password(account))
        return account, has_password, self._space.webhook.get_origin()

    def _show_settings(
        self, account: MailAccount | None, has_password: bool, origin: str | None
    ) -> None:
        self._saved_account, self._had_webhook = account, origin is not None
        self._set_loaded(True)
        self.mail.setChecked(account is not None)
        self.webhook.setChecked(origin is not None)
        if origin:
            self.webhook_url.setPlaceholderText(_("Unchanged: {origin}/…").format(origin=origin))
        if has_password:
            self.password.setPlaceholderText(_("Unchanged"))
        if account:
            self.host.setText(account.host)
            self.port.setValue(account.port)
            self.security.setCurrentIndex(self.security.findData(str(account.security)))
            self.user.setText(account.user)
            self.recipient.setText(account.recipient)
            self.sender_address.setText(account.sender)

    def _get_account(self) -> MailAccount:
        selected = self.security.currentData()
        return MailAccount(
            self.host.text(),
            self.recipient.text(),
            self.port.value(),
            MailSecurity(selected) if selected else None,
            self.user.text(),
            self.sender_address.text(),
        )

    def _send_test_mail(self) -> None:
        test = self._space.alert_dispatcher.send_test_mail
        send = partial(test, account=self._get_account(), password=self.password.text())
        self._run_test(self.test_mail_button, self.mail_result, send)

    def _send_test_webhook(self) -> None:
        send = partial(self._space.alert_dispatcher.send_test_webhook, url=self.webhook_url.text())
        self._run_test(self.test_webhook_button, self.webhook_result, send)

    def _run_test(
        self, button: QPushButton, result_label: QLabel, send: Callable[[Event], None]
    ) -> None:
        def show_result(role: str, text: str) -> None:
            result_label.setText(text)
            result_label.setProperty("role", role)
            result_label.style().polish(result_label)
            button.setEnabled(True)

        show_result("quiet", _("Sending…"))
        button.setEnabled(False)
        self._session.run_long_task(
            _("Sending a test"),
            lambda progress: send(progress.cancel_event),
            lambda _result: show_result("quiet", _("The test was taken. See that it has arrived.")),
            partial(show_result, "problem"),
        )
        self._running_tests.append(self._session.running_tasks[-1][1])

    def _cancel_tests(self) -> None:
        for progress in self._running_tests:
            progress.cancel_event.set()

    def _submit(self) -> None:
        mail, webhook = self._space.mailer, self._space.webhook
        entered_account = self._get_account() if self.mail.isChecked() else None
        password, url = self.password.text(), self.webhook_url.text().strip()
        is_webhook_enabled = self.webhook.isChecked()

        def save() -> bool:
            account = entered_account and normalize_account(entered_account)
            if account and account.user and not (password or mail.get_password(account)):
                raise PwsError(_("No password was given."))
            if is_webhook_enabled and (url or not self._had_webhook):
                webhook.set_url(url)
            elif self._had_webhook and not is_webhook_enabled:
                webhook.delete_url()
            if account is None:
                mail.delete_account()
            elif password or account != self._saved_account:
                return mail.set_account(account, password)
            return True

        def on_saved(is_persistent: bool) -> None:
            if not is_persistent:
                message = _(
                    "There is no keyring, so the mail password lasts until you quit. "
                    "To keep it, put it in {variable}."
                )
                self._session.show_notice(message.format(variable=mail.environment_variable))
            self.accept()

        self._session.write_tasks.run(save, on_saved, self.show_error)
