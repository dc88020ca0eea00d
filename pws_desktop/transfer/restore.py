"""Restores a space from a backup. The space must be closed, and may be corrupt or missing."""

from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import mkdtemp

from pws_desktop.core.clock import get_current_time
from pws_desktop.core.errors import PwsError
from pws_desktop.core.files import translate_os_errors
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME, DATABASE_NAME
from pws_desktop.core.progress import Progress
from pws_desktop.core.temporary_files import create_temporary_directory, replace_durably
from pws_desktop.jobs.lease import Lease
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import CorruptDatabaseError, StorageError
from pws_desktop.storage.integrity import check_integrity
from pws_desktop.storage.repair import has_user_content
from pws_desktop.transfer.recovery import Recovery
from pws_desktop.transfer.space_directory import DATABASE_FILE_NAMES, restrict_permissions


class RestoreOperation:
    """Making one checks the backup and touches nothing. `apply_restore` then puts it in place.

    `losses` lists what a damaged or incomplete backup lacks.
    """

    def __init__(self, directory: Path, backup_path: Path, progress: Progress) -> None:
        self._directory = directory
        with ExitStack() as resources:
            with translate_os_errors(backup_path):
                backup_path.stat()
            with translate_os_errors(directory):
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                scratch_directory = resources.enter_context(create_temporary_directory(directory))
            recovery = Recovery(backup_path, directory, scratch_directory, progress)
            try:
                with translate_os_errors(backup_path):
                    self._database_path = recovery.recover_database()
            except CorruptDatabaseError:
                raise _create_restore_error(
                    backup_path, _("It is damaged, cut short, or not a backup.")
                ) from None
            except StorageError as error:
                database_path = str(scratch_directory / "main" / DATABASE_NAME)
                raise _create_restore_error(
                    backup_path, str(error).replace(database_path, backup_path.name)
                ) from None
            self.losses = recovery.losses
            self._resources = resources.pop_all()

    def apply_restore(self) -> Path | None:
        """Replace the database, and return the new path of the previous one, if any."""
        with (
            translate_os_errors(self._directory),
            closing(self),
            closing(Lease(self._directory)) as lease,
        ):
            if lease.list_other_tokens():
                raise PwsError(_("Close the window and any other pws command on this space first."))
            current_path, archive_directory = self._directory / DATABASE_NAME, None
            had_database = current_path.exists()
            # A WAL that outlived its database would be replayed into the restored one.
            if names := [name for name in DATABASE_FILE_NAMES if (self._directory / name).exists()]:
                backup_directory = self._directory / BACKUP_DIRECTORY_NAME
                backup_directory.mkdir(mode=0o700, exist_ok=True)
                prefix = f"replaced-{get_current_time().date()}-"
                archive_directory = Path(mkdtemp(prefix=prefix, dir=backup_directory))
                for name in names:
                    (self._directory / name).replace(archive_directory / name)
            self._database_path.chmod(0o600)
            replace_durably(self._database_path, current_path)
            restrict_permissions(self._directory)
            return archive_directory / DATABASE_NAME if archive_directory and had_database else None

    def close(self) -> None:
        self._resources.close()


def has_intact_content(directory: Path, progress: Progress) -> bool:
    """Return whether the space in `directory` holds user content and has no damage."""
    path = directory / DATABASE_NAME
    if not path.is_file() or path.stat().st_size <= 1:
        return False
    try:
        with closing(Database(path)) as database_path:
            return has_user_content(database_path) and not check_integrity(
                database_path, progress.cancel_event
            )
    except CorruptDatabaseError:
        return False


def _create_restore_error(backup_path: Path, reason: str) -> PwsError:
    message = _("{name} cannot be restored, and nothing was changed. {reason}")
    return PwsError(message.format(name=backup_path.name, reason=reason))
