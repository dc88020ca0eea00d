"""Write one backup file: verified, private, and never over a better one."""

import shutil
import tempfile
from collections.abc import Collection
from contextlib import closing, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from pws_desktop.core.backup_format import FULL_NAME, INCREMENTAL_MEMBER, is_backup_archive
from pws_desktop.core.errors import PwsError, get_restore_hint
from pws_desktop.core.files import reject_database_path, translate_os_errors
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.core.progress import Progress
from pws_desktop.core.temporary_files import create_temporary_directory, replace_durably
from pws_desktop.storage.backup import write_full_backup, write_incremental
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import CorruptDatabaseError, StorageError
from pws_desktop.storage.integrity import check_integrity, find_invalid_blobs
from pws_desktop.storage.inventory import Inventory, read_inventory
from pws_desktop.transfer.backup_archive import extract_database, read_manifest, write_archive
from pws_desktop.transfer.retained_blobs import update_retained_blobs
from pws_desktop.transfer.space_directory import record_scratch_directory

_EMPTY_INVENTORY = Inventory({}, {}, [], [], [])


class BackupWriter:
    """All scratch files are on the target's disk, so the space's may be full or read-only.

    An automatic backup has no user to choose another name, so it renames a file that a manual one
    refuses to replace. It writes nothing for a damaged space, which would fill the disk daily.
    """

    def __init__(
        self, database: Database, now: datetime, progress: Progress, *, is_automatic: bool
    ) -> None:
        self._database = database
        self._now = now
        self._progress = progress
        self._is_automatic = is_automatic

    def write_backup(
        self, path: Path, *, small: bool = False, base_digests: Collection[str] | None = ()
    ) -> Path | None:
        """Return the new name of the file that was at `path`, if it was worth keeping."""
        with translate_os_errors(path):
            is_stream = path.exists() and not path.is_file()
            if not is_stream:
                reject_database_path(path := path.resolve())
            with (
                create_temporary_directory(
                    Path(tempfile.gettempdir()) if is_stream else path.parent
                ) as scratch_directory,
                record_scratch_directory(self._database.path.parent, scratch_directory),
            ):
                snapshot = scratch_directory / (INCREMENTAL_MEMBER if small else DATABASE_NAME)
                if small:
                    write_incremental(self._database, snapshot, base_digests)
                else:
                    write_full_backup(self._database, snapshot, self._progress.cancel_event)
                inventory, findings = self._verify_snapshot(snapshot, small)
                if findings and self._is_automatic:
                    raise PwsError(findings[0])
                draft = scratch_directory / "backup.zip"
                draft.touch(mode=0o600)
                write_archive(snapshot, inventory, draft, self._progress)
                snapshot.unlink()
                if is_stream:
                    with draft.open("rb") as source, path.open("wb") as target:
                        shutil.copyfileobj(source, target)
                elif not findings:
                    return self._publish_backup(draft, inventory, path)
                else:
                    path = self._get_unused_path(path, "damaged") if path.exists() else path
                    replace_durably(draft, path)
        if findings:
            message = _("The space is damaged. Its backup is {path}, and replaced no other.")
            raise PwsError(f"{message.format(path=path)} {findings[0]} {get_restore_hint()}")
        return None

    def _verify_snapshot(self, snapshot: Path, small: bool) -> tuple[Inventory, list[str]]:
        stop, source_path = self._progress.cancel_event, self._database.path
        try:
            with closing(Database(snapshot, backup=False, allow_read_only=False)) as database:
                if not small and (findings := check_integrity(database, stop)):
                    findings = [text.replace(str(snapshot), str(source_path)) for text in findings]
                    return _EMPTY_INVENTORY, findings
                inventory = read_inventory(database)
                # An external blob has no data, so it counts as invalid.
                if small and len(find_invalid_blobs(database, stop)) > len(
                    inventory.external_digests
                ):
                    return _EMPTY_INVENTORY, [_("A saved copy is damaged.")]
                return inventory, []
        except CorruptDatabaseError:
            return _EMPTY_INVENTORY, [CorruptDatabaseError(source_path).summary]

    def _publish_backup(self, draft: Path, inventory: Inventory, path: Path) -> Path | None:
        must_keep = self._must_keep_previous(path, inventory, draft.parent)
        if path.name == FULL_NAME:
            update_retained_blobs(path, inventory, draft.parent, self._progress)
        kept_path = path.rename(self._get_unused_path(path, "before")) if must_keep else None
        replace_durably(draft, path)
        return kept_path

    def _must_keep_previous(self, path: Path, inventory: Inventory, scratch: Path) -> bool:
        if not path.exists() or not path.stat().st_size:
            return False
        if is_backup_archive(path):
            previous = read_manifest(path) or self._read_legacy_inventory(path, scratch)
            if previous is None or not inventory.is_unrelated_to(previous):
                return previous is None or not inventory.supersedes(previous)
            message = _("{path} is a backup of another space, and was not replaced.")
        else:
            message = _("{path} is not a backup, and was not replaced.")
        if self._is_automatic:
            return True
        raise PwsError(message.format(path=path))

    def _read_legacy_inventory(self, path: Path, scratch: Path) -> Inventory | None:
        """A format-1 backup has no manifest. Return None if the database is unreadable too."""
        if extracted := extract_database(path, scratch / "previous", self._progress):
            with (
                suppress(StorageError),
                closing(Database(extracted.path, backup=False, allow_read_only=False)) as database,
            ):
                return read_inventory(database)
        return None

    def _get_unused_path(self, path: Path, label: str) -> Path:
        stem = f"{path.stem}-{label}-{self._now.date()}"
        paths = (path.with_stem(f"{stem}-{index}" if index > 1 else stem) for index in count(1))
        return next(candidate for candidate in paths if not candidate.exists())
