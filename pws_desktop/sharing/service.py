"""Share a user's domains, and synchronize them through a directory."""

import secrets
import threading
from contextlib import suppress
from copy import replace
from datetime import datetime, timedelta
from pathlib import Path

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.files import translate_os_errors
from pws_desktop.core.i18n import _
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import JobKind, JobOptions, Task, TaskType
from pws_desktop.models.sharing import MAX_SHARED_DOMAINS, SharePreview, SyncSettings
from pws_desktop.sharing import sync_directory
from pws_desktop.sharing.publisher import DomainPublisher
from pws_desktop.sharing.shared_file import encode_shared_domains
from pws_desktop.storage.store import Store

_SETTINGS_KEY = "sharing"
_SYNC_TRIGGERS = Change.PAGES | Change.INTERESTS | Change.DOMAINS | Change.USERS | Change.SHARING
_MIN_SYNC_INTERVAL, _MAX_SYNC_INTERVAL = timedelta(seconds=30), timedelta(minutes=5)


class SharingService:
    """Manages one user's shared domains and sync directory."""

    def __init__(self, store: Store, publisher: DomainPublisher, user_id: int) -> None:
        self._store, self._publisher, self._user_id = store, publisher, user_id
        self._sync_lock = threading.RLock()

    def list_shared_ids(self) -> list[int]:
        owner_by_domain = self._store.sharing.get_shared_domain_owners()
        return [
            domain_id for domain_id, user_id in owner_by_domain.items() if user_id == self._user_id
        ]

    def get_sync_settings(self) -> SyncSettings:
        return self._store.user_preferences.get(self._user_id, _SETTINGS_KEY, SyncSettings())

    def build_previews(self, domain_id: int) -> list[SharePreview]:
        """Preview what local users would get, and what the sync directory would, if set."""
        return [
            self._publisher.build_preview(self._user_id, domain_id, is_external=is_external)
            for is_external in ((False, True) if self.get_sync_settings().directory else (False,))
        ]

    def build_outgoing_previews(self) -> list[SharePreview]:
        """Preview every shared domain as it is written to the sync directory."""
        return [
            self._publisher.build_preview(self._user_id, domain_id, is_external=True)
            for domain_id in self.list_shared_ids()
        ]

    def share_domain(self, domain_id: int) -> None:
        with self._store.write(Change.SHARING):
            if len({*self.list_shared_ids(), domain_id}) > MAX_SHARED_DOMAINS:
                message = _("A reader can share at most {most} domains.")
                raise PwsError(message.format(most=MAX_SHARED_DOMAINS))
            self._store.sharing.add(domain_id)
        self.sync_files()

    def unshare_domain(self, domain_id: int) -> None:
        with self._store.write(Change.SHARING):
            self._store.sharing.remove(domain_id)
        self.sync_files()

    def set_sync_directory(self, directory: Path | None) -> list[str]:
        """Change the directory, and return any errors from deleting the file in the old one."""
        directory_name, errors = "", []
        if directory is not None:
            with translate_os_errors(directory):
                directory = directory.expanduser().resolve()
                if not directory.is_dir():
                    raise PwsError(_("{path} is not a folder.").format(path=directory))
            directory_name = str(directory)
        with self._sync_lock:
            if directory_name != (old_settings := self.get_sync_settings()).directory:
                try:
                    _delete_published_file(old_settings)
                except PwsError as error:
                    message = _("{file} could not be withdrawn, so delete it by hand. {cause}")
                    errors.append(
                        message.format(
                            file=sync_directory.get_file_name(old_settings.writer_id), cause=error
                        )
                    )
                new_settings = (
                    SyncSettings(directory_name, secrets.token_hex(8))
                    if directory_name
                    else SyncSettings()
                )
                self._save_sync_state(new_settings, {})
            self.sync_files()
        return errors

    def sync_files(self) -> None:
        """Write the user's file and read the others. Errors are stored in the sync settings."""
        with self._sync_lock:
            if not (settings := self.get_sync_settings()).directory:
                return
            directory, errors = Path(settings.directory), []
            received_files = previous_files = self._store.sharing.get_received_files(self._user_id)
            try:
                shared_domains = [
                    item.shared_domain
                    for item in self.build_outgoing_previews()
                    if item.shared_domain.pages
                ]
                sync_directory.publish_file(
                    directory,
                    settings.writer_id,
                    encode_shared_domains(shared_domains) if shared_domains else None,
                )
            except PwsError as error:
                errors.append(_("Your file is not up to date. {cause}").format(cause=error))
            try:
                own_writer_ids = {
                    item.writer_id for item in _load_sync_settings(self._store).values()
                }
                received_files, skipped = sync_directory.read_shared_files(
                    directory, own_writer_ids, previous_files
                )
                errors += skipped
            except PwsError as error:
                errors.append(_("The folder cannot be read. {cause}").format(cause=error))
            new_settings = replace(settings, error_messages=tuple(errors))
            if self.get_sync_settings().writer_id != settings.writer_id:
                # Another process changed the sync directory in the meantime.
                _delete_published_file(settings)
            elif (new_settings, received_files) != (settings, previous_files):
                self._save_sync_state(new_settings, received_files)

    def _save_sync_state(self, settings: SyncSettings, received_files: dict[str, str]) -> None:
        with self._store.write(Change.SHARING):
            self._store.user_preferences.put(self._user_id, _SETTINGS_KEY, settings)
            self._store.sharing.set_received_files(self._user_id, received_files)


class SyncScheduler:
    """Schedules a sync soon after relevant changes, and periodically otherwise."""

    def __init__(self, store: Store, queue: JobQueue, clock: Clock) -> None:
        self._store, self._queue, self._clock = store, queue, clock
        self._last_sync: tuple[datetime, list[int]] | None = None

    def schedule_sync(self) -> None:
        if not (settings_by_user := _load_sync_settings(self._store)) or self._queue.is_open(
            JobKind.SHARE
        ):
            return
        now, counters = self._clock(), self._store.get_counters()
        revisions = [counters[str(kind.name)] for kind in _SYNC_TRIGGERS]
        if self._last_sync:
            last_sync_at, last_revisions = self._last_sync
            if abs(now - last_sync_at) < (
                _MAX_SYNC_INTERVAL if revisions == last_revisions else _MIN_SYNC_INTERVAL
            ):
                return
        self._last_sync = now, revisions
        for user_id in settings_by_user:
            self._queue.submit(
                JobKind.SHARE, "", JobOptions(user_id), [Task(TaskType.SHARE, user_id)]
            )

    def delete_removed_user_files(self) -> None:
        """Delete the files of removed users from their sync directories."""
        for user_id in self._store.users.get_ids_by_name(removed=True).values():
            # An unavailable directory is retried on the next call.
            with suppress(PwsError):
                _delete_published_file(
                    self._store.user_preferences.get(user_id, _SETTINGS_KEY, SyncSettings())
                )


def _load_sync_settings(store: Store) -> dict[int, SyncSettings]:
    all_settings = {
        user_id: store.user_preferences.get(user_id, _SETTINGS_KEY, SyncSettings())
        for user_id in store.user_preferences.list_user_ids(_SETTINGS_KEY)
    }
    return {user_id: settings for user_id, settings in all_settings.items() if settings.directory}


def _delete_published_file(settings: SyncSettings) -> None:
    if settings.directory:
        sync_directory.publish_file(Path(settings.directory), settings.writer_id, None)
