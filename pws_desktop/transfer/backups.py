"""Manual and automatic backups of a space, and its integrity check."""

import shutil
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path

from pws_desktop.core.backup_format import FULL_NAME, RETAINED_NAME, SMALL_PATTERN
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.files import translate_os_errors
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME
from pws_desktop.core.progress import Progress
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.storage.integrity import check_integrity
from pws_desktop.storage.inventory import measure_blob_bytes
from pws_desktop.storage.store import Store
from pws_desktop.transfer.backup_archive import read_manifest
from pws_desktop.transfer.backup_retention import select_retained_dates
from pws_desktop.transfer.backup_writer import BackupWriter

_FULL_BACKUP_INTERVAL = timedelta(days=7)
# Disk space that must remain free after a backup.
_MIN_FREE_BYTES = 1_000_000_000
_LAST_ATTEMPT_KEY = "backup_last_tried"


class BackupService:
    """Writes backups, each a ZIP file around the database for the sake of its checksum."""

    def __init__(self, store: Store, queue: JobQueue, user_id: int, clock: Clock) -> None:
        self._store = store
        self._queue = queue
        self._user_id = user_id
        self._clock = clock
        self.directory = store.path.parent / BACKUP_DIRECTORY_NAME

    def check_integrity(self, progress: Progress) -> list[str]:
        return check_integrity(self._store.database, progress.cancel_event)

    def create_backup(
        self, path: Path, progress: Progress, *, metadata_only: bool = False
    ) -> Path | None:
        """Return the new name of the file that was at `path`, if it held more than this backup.

        A `metadata_only` backup omits the blobs of the full backup next to `path`.
        """
        is_reserved = path.name == RETAINED_NAME or (
            path.match(SMALL_PATTERN) and not metadata_only
        )
        if is_reserved and path.resolve().parent == self.directory.resolve():
            raise PwsError(_("{path} is reserved for automatic backups.").format(path=path))
        writer = BackupWriter(self._store.database, self._clock(), progress, is_automatic=False)
        base_digests = _read_stored_digests(path.with_name(FULL_NAME)) if metadata_only else ()
        return writer.write_backup(path, small=metadata_only, base_digests=base_digests)

    def schedule_backup(self) -> None:
        """Submit one backup job per day, from the day after the space first had pages."""
        today, last_attempt = (
            self._clock().date().isoformat(),
            self._store.settings.get_value(_LAST_ATTEMPT_KEY),
        )
        if last_attempt != today and self._store.pages.count_pages():
            with self._store.write():
                self._store.settings.set_values(**{_LAST_ATTEMPT_KEY: today})
                if last_attempt is not None:
                    task = Task(TaskType.BACK_UP, 0, str(self.directory))
                    self._queue.submit(JobKind.BACKUP, "", JobOptions(self._user_id), [task])

    def run_backup_step(self, _step: JobStep, cancel_event: threading.Event) -> Iterable[Task]:
        try:
            with translate_os_errors(self.directory):
                self._create_scheduled_backups(Progress(cancel_event))
        except PwsError as error:
            raise ItemError(ErrorCode.NO_BACKUP, str(error)) from None
        return ()

    def _create_scheduled_backups(self, progress: Progress) -> None:
        now, full_path = self._clock(), self.directory / FULL_NAME
        self.directory.mkdir(mode=0o700, exist_ok=True)
        writer = BackupWriter(self._store.database, now, progress, is_automatic=True)
        size = self._store.path.stat().st_size
        row_bytes = size - self._store.page_versions.get_used_bytes()
        self._require_free_space(row_bytes)
        errors: list[PwsError] = []
        base_digests = _read_stored_digests(full_path)
        if not base_digests or (
            abs(now.timestamp() - full_path.stat().st_mtime) > _FULL_BACKUP_INTERVAL.total_seconds()
        ):
            # The small backup is written even if the full one fails.
            with _collect_errors(errors):
                self._require_free_space(2 * size)
                writer.write_backup(full_path)
                base_digests = _read_stored_digests(full_path)
        small_path = self.directory / f"small-{now.date()}.zip"
        error_count = len(errors)
        with _collect_errors(errors):
            blob_bytes = measure_blob_bytes(self._store.database, excluded_digests=base_digests)
            self._require_free_space(row_bytes + 2 * blob_bytes)
            writer.write_backup(small_path, small=True, base_digests=base_digests)
        if len(errors) > error_count:
            # Ratings, notes and watches are still worth saving without the versions.
            with _collect_errors(errors):
                writer.write_backup(small_path, small=True, base_digests=None)
        if errors:
            raise errors[0]
        # Only after a success, so that the last good backups of a damaged space stay.
        self._prune_backups(now.date())

    def _require_free_space(self, size: int) -> None:
        if shutil.disk_usage(self.directory).free < size + _MIN_FREE_BYTES:
            raise PwsError(_("the disk has too little room"))

    def _prune_backups(self, today: date) -> None:
        paths_by_date = {}
        for path in self.directory.glob(SMALL_PATTERN):
            with suppress(ValueError):
                paths_by_date[date.fromisoformat(path.stem.removeprefix("small-"))] = path
        for day in paths_by_date.keys() - select_retained_dates(paths_by_date, today):
            paths_by_date[day].unlink()


def _read_stored_digests(full_path: Path) -> Collection[str]:
    """A full backup that is missing, damaged or of format 1 is no base for a small one."""
    manifest = read_manifest(full_path, verify=True)
    return manifest.stored_digests if manifest else ()


@contextmanager
def _collect_errors(errors: list[PwsError]) -> Iterator[None]:
    try:
        yield
    except PwsError as error:
        errors.append(error)
