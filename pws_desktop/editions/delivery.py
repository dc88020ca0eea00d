"""Build a user's edition at the scheduled hour, and deliver it once per channel."""

import threading
import time
from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled, PwsError
from pws_desktop.core.progress import Progress
from pws_desktop.editions.builder import EditionBuilder
from pws_desktop.editions.exporter import EditionExporter, get_file_stem
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.editions import DeliveryState, Edition
from pws_desktop.models.jobs import JobKind, JobState
from pws_desktop.notifications.mailer import Mailer

# How long to wait for feeds and watches, which are stale after a system resume.
_REFRESH_TIMEOUT_SECONDS = 180
_REFRESH_JOB_KINDS = (JobKind.FEEDS, JobKind.CHECK)
_RETRY_DELAYS = tuple(timedelta(minutes=count) for count in (2, 10, 30, 60, 120, 240, 480))


@dataclass(frozen=True, slots=True)
class EditionDelivery:
    """Builds and delivers the daily edition, with retries."""

    builder: EditionBuilder
    exporter: EditionExporter
    mailer: Mailer
    jobs: JobQueue
    schedule_refresh: Callable[[], None]

    def refresh_sources(self, cancel_event: threading.Event, timeout: float) -> None:
        """Start the due feeds and watches, and wait up to `timeout` seconds for them."""
        self.schedule_refresh()
        deadline = time.monotonic() + timeout
        while self._is_refresh_running() and time.monotonic() < deadline:
            if cancel_event.wait(0.2):
                raise OperationCancelled

    def run_delivery(self, cancel_event: threading.Event) -> None:
        """Build and deliver today's edition. Idempotent: each delivery is recorded at once."""
        settings_service, progress = self.builder.settings_service, Progress(cancel_event)
        if settings_service.is_new_day():
            self.refresh_sources(cancel_event, _REFRESH_TIMEOUT_SECONDS)
            edition = self.builder.get_or_build_today(progress)
            now = self.builder.clock()
            settings_service.set_delivery_state(
                DeliveryState(now.astimezone().date(), edition.id, retry_at=now)
            )
        state = settings_service.get_delivery_state()
        if state.retry_at is None:
            return
        # A day without news has no edition to deliver.
        errors = self._deliver_edition(state, progress) if state.edition_id else []
        state = settings_service.get_delivery_state()
        # A network outage does not count as a failed attempt.
        is_offline = any(
            isinstance(error, ItemError) and error.info.is_offline_error for error in errors
        )
        delays = _RETRY_DELAYS[0 if is_offline else state.attempts :] if errors else ()
        settings_service.set_delivery_state(
            replace(
                state,
                attempts=state.attempts + (not is_offline),
                retry_at=self.builder.clock() + delays[0] if delays else None,
                error_message="; ".join(map(str, errors)),
            )
        )
        if errors and not is_offline:
            raise ItemError(ErrorCode.UNDELIVERED, "; ".join(map(str, errors)))

    def send_mail(self, edition: Edition, cancel_event: threading.Event) -> None:
        self.mailer.send(self.exporter.render_mail(edition), cancel_event)

    def _is_refresh_running(self) -> bool:
        return any(
            job.kind in _REFRESH_JOB_KINDS
            and job.state is JobState.ACTIVE
            and not job.is_waiting_for_network
            for job in self.jobs.list_jobs(open_only=True)
        )

    def _deliver_edition(self, state: DeliveryState, progress: Progress) -> list[PwsError]:
        settings_service, errors = self.builder.settings_service, []
        settings, edition = settings_service.get(), self.builder.get(state.edition_id)

        def write_file() -> None:
            name = f"{get_file_stem(edition)}.{settings.output_format.suffix}"
            # Such a directory is usually synchronised to another device.
            public = self.exporter.privacy.remove_login_content(edition)
            self.exporter.write(
                public, settings.output_format, Path(settings.output_directory, name), progress
            )

        channels: dict[str, Callable[[], None]] = {}
        if settings.send_by_mail:
            channels["mail"] = lambda: self.send_mail(edition, progress.cancel_event)
        if settings.output_directory:
            channels["folder"] = write_file
        for channel in channels.keys() - set(state.completed_channels):
            try:
                channels[channel]()
            except PwsError as error:
                errors.append(error)
            else:
                settings_service.set_delivery_state(
                    state := replace(state, completed_channels=(*state.completed_channels, channel))
                )
        return errors
