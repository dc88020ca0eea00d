"""A user's edition settings and delivery state, polled every few seconds."""

from copy import replace
from datetime import datetime, timedelta
from pathlib import Path

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.editions import (
    DEFAULT_DELIVERY_TIME,
    MAX_STORIES,
    DeliveryState,
    Edition,
    EditionSettings,
)
from pws_desktop.models.jobs import JobKind, JobOptions, Task, TaskType
from pws_desktop.notifications.mailer import Mailer
from pws_desktop.storage.store import Store

_SETTINGS_KEY, _DELIVERY_STATE_KEY = "edition", "edition_round"

# A retry further in the future means that the clock was set back.
_MAX_RETRY_DELAY = timedelta(hours=12)
_EDITION_RETENTION, _ARTICLE_RETENTION = timedelta(days=366), timedelta(days=14)


class EditionSettingsService:
    """Stores one user's edition settings, and decides when an edition is due."""

    def __init__(self, store: Store, mailer: Mailer, user_id: int, clock: Clock) -> None:
        self._mailer = mailer
        self._store, self._user_id, self._clock = store, user_id, clock

    def get(self) -> EditionSettings:
        return self._store.user_preferences.get(self._user_id, _SETTINGS_KEY, EditionSettings())

    def save(self, settings: EditionSettings) -> None:
        if not 1 <= settings.story_count <= MAX_STORIES:
            raise PwsError(_("An edition has 1 to {most} stories.").format(most=MAX_STORIES))
        if settings.send_by_mail and self._mailer.get_account() is None:
            raise PwsError(_("To get editions by mail, first set up a mail account."))
        if (
            settings.delivery_time is None
            and (settings.send_by_mail or settings.output_directory)
            and not _has_delivery_channel(self.get())
        ):
            settings = replace(settings, delivery_time=DEFAULT_DELIVERY_TIME)
        if settings.output_directory:
            output_directory = Path(settings.output_directory).expanduser().absolute()
            if (
                not output_directory.is_dir()
                and str(output_directory) != self.get().output_directory
            ):
                raise PwsError(_("{folder} is not a folder.").format(folder=output_directory))
            settings = replace(settings, output_directory=str(output_directory))
        with self._store.write(Change.EDITIONS):
            self._store.user_preferences.put(self._user_id, _SETTINGS_KEY, settings)
            # Retry a failed delivery now, since the new settings may fix it.
            if (state := self.get_delivery_state()).error_message:
                self.set_delivery_state(replace(state, attempts=0, retry_at=self._clock()))

    def get_latest_edition(self) -> Edition | None:
        repository = self._store.editions
        return repository.get(self._user_id, repository.get_latest_id(self._user_id))

    def has_current_edition(self) -> bool:
        return (latest := self.get_latest_edition()) is not None and self.is_current_edition(latest)

    def is_current_edition(self, edition: Edition) -> bool:
        """An edition built earlier today is current only until the scheduled hour."""
        now, hour = self._clock().astimezone(), self.get().delivery_time
        built_at = edition.built_at.astimezone()
        is_superseded = hour is not None and built_at.time() < hour <= now.time()
        return built_at.date() == now.date() and not is_superseded

    def get_delivery_state(self) -> DeliveryState:
        return self._store.user_preferences.get(self._user_id, _DELIVERY_STATE_KEY, DeliveryState())

    def set_delivery_state(self, state: DeliveryState) -> None:
        with self._store.write(Change.EDITIONS):
            self._store.user_preferences.put(self._user_id, _DELIVERY_STATE_KEY, state)

    def is_due(self) -> bool:
        """Return whether today's edition or a retry is due. Missed days are not made up."""
        state, now = self.get_delivery_state(), self._clock()
        is_waiting = state.retry_at is None or now < state.retry_at <= now + _MAX_RETRY_DELAY
        return self.is_new_day() or not is_waiting

    def is_new_day(self) -> bool:
        hour, now = self.get().delivery_time, self._clock().astimezone()
        return (
            hour is not None and now.time() >= hour and self.get_delivery_state().day != now.date()
        )


def _has_delivery_channel(settings: EditionSettings) -> bool:
    return settings.send_by_mail or bool(settings.output_directory)


def schedule_editions(store: Store, jobs: JobQueue, mailer: Mailer, clock: Clock) -> None:
    for user_id in store.user_preferences.list_user_ids(_SETTINGS_KEY):
        if EditionSettingsService(store, mailer, user_id, clock).is_due():
            with store.write():
                if not store.jobs.is_open(JobKind.BUILD_EDITION, user_id):
                    task = Task(
                        TaskType.BUILD_EDITION, user_id, concurrency_key=TaskType.BUILD_EDITION
                    )
                    jobs.submit(JobKind.BUILD_EDITION, "", JobOptions(user_id), [task])


def purge_editions(store: Store, now: datetime) -> None:
    with store.write():
        store.editions.purge_expired(now - _EDITION_RETENTION, now - _ARTICLE_RETENTION)
