"""Deliver alerts by mail and webhook as jobs, with retries."""

import threading
from collections.abc import Callable
from copy import replace
from datetime import timedelta

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.alerts import AlertChannel, AlertDelivery
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.models.mail import MailAccount
from pws_desktop.notifications.formatting import (
    build_mail_message,
    build_webhook_payload,
    create_test_alert,
)
from pws_desktop.notifications.mailer import Mailer
from pws_desktop.notifications.webhook import Webhook
from pws_desktop.scraping.known_secrets import load_redactor
from pws_desktop.scraping.redaction import minimize_url
from pws_desktop.storage.store import Store
from pws_desktop.users.settings import SettingsService

# Delay after each failed attempt: short at first, and about two days in total.
RETRY_DELAYS = tuple(timedelta(minutes=count) for count in (1, 5, 15, 60, 240, 720, 1440))
# Deliveries left unsent by a cancelled job are retried after this delay.
_CANCELLED_RETRY_DELAY = timedelta(hours=1)
# Includes a margin for small clock corrections.
_MAX_RETRY_DELAY = RETRY_DELAYS[-1] + timedelta(minutes=5)


class AlertDispatcher:
    """Delivers the alerts of all users, each through that user's mail account or webhook.

    `user_id` owns the submitted jobs and receives the test messages.
    """

    def __init__(
        self,
        store: Store,
        jobs: JobQueue,
        preferences: SettingsService,
        get_mailer: Callable[[int], Mailer],
        get_webhook: Callable[[int], Webhook],
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store, self._alerts = store, store.alerts
        self._jobs = jobs
        self._preferences = preferences
        self._get_mailer, self._get_webhook = get_mailer, get_webhook
        self._user_id = user_id
        self._clock = clock

    def schedule_deliveries(self) -> int | None:
        """Submit a job for the due deliveries and return its id, or None if none is due."""
        now = self._clock()
        if (
            not self._alerts.list_due_deliveries(now, _MAX_RETRY_DELAY)
            or self._preferences.get().offline
        ):
            return None
        with self._store.write():
            # Query again inside the transaction: another process may have claimed them.
            if not (due_deliveries := self._alerts.list_due_deliveries(now, _MAX_RETRY_DELAY)):
                return None
            self._alerts.postpone_deliveries(due_deliveries, now + _CANCELLED_RETRY_DELAY)
            tasks = (
                Task(
                    TaskType.SEND,
                    delivery.id,
                    delivery.channel.label,
                    concurrency_key=delivery.channel,
                )
                for delivery in due_deliveries
            )
            return self._jobs.submit(JobKind.SEND, "", JobOptions(self._user_id), tasks)

    def run_send_step(self, step: JobStep, cancel_event: threading.Event) -> list[Task]:
        delivery = self._alerts.get_delivery(step.task.target_id)
        if delivery is None or (alert := self._alerts.get(delivery.alert_id)) is None:
            return []
        alert = replace(alert, url=minimize_url(alert.url), unsent_deliveries=())
        alert = load_redactor(self._store).redact_value(alert)
        try:
            if delivery.channel is AlertChannel.MAIL:
                self._get_mailer(delivery.user_id).send(build_mail_message(alert), cancel_event)
            else:
                self._get_webhook(delivery.user_id).send(build_webhook_payload(alert), cancel_event)
        except ItemError as error:
            self._record_failure(delivery, error.info)
            raise
        with self._store.write(Change.ALERTS):
            self._alerts.delete_delivery(delivery.id)
        return []

    def send_test_mail(
        self, cancel_event: threading.Event, account: MailAccount | None = None, password: str = ""
    ) -> None:
        self._get_mailer(self._user_id).send(
            build_mail_message(create_test_alert(self._clock())), cancel_event, account, password
        )

    def send_test_webhook(self, cancel_event: threading.Event, url: str = "") -> None:
        self._get_webhook(self._user_id).send(
            build_webhook_payload(create_test_alert(self._clock())), cancel_event, url
        )

    def _record_failure(self, delivery: AlertDelivery, error_info: ErrorInfo) -> None:
        attempts, due_at = delivery.attempts, delivery.due_at
        # A network outage does not count as an attempt: the job step waits for connectivity.
        if not error_info.is_offline_error:
            # A receiver that redirects may already have processed the request, so do not retry
            # automatically.
            should_retry = attempts < len(RETRY_DELAYS) and error_info.code is not ErrorCode.MOVED
            due_at = self._clock() + RETRY_DELAYS[attempts] if should_retry else None
            attempts += 1
        with self._store.write(Change.ALERTS):
            self._alerts.record_failure(delivery.id, error_info, attempts, due_at)
