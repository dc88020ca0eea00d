"""Inspect and tidy a space's directory before its database is opened."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pws_desktop.core.backup_format import RETAINED_NAME, SMALL_PATTERN, is_backup_file
from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME, DATABASE_NAME
from pws_desktop.core.temporary_files import remove_stale_files
from pws_desktop.storage.errors import CorruptDatabaseError

DATABASE_FILE_NAMES = tuple(DATABASE_NAME + suffix for suffix in ("-shm", "-wal", "-journal", ""))
_BACKUP_PATTERNS = ("full*.zip", SMALL_PATTERN, RETAINED_NAME, "format-*.db", "replaced-*")
_PRIVATE_NAMES = (*DATABASE_FILE_NAMES, BACKUP_DIRECTORY_NAME, "cache", "browser")
# SQLite treats a file of 0 or 1 bytes, or of one empty page, as a new database.
_MAX_BLANK_BYTES = 4096
_RECORD_SUFFIX = ".scratch"


def has_space(directory: Path) -> bool:
    """Return whether `directory` holds a space, even one whose database is damaged or lost."""
    return os.path.lexists(directory / DATABASE_NAME) or _has_traces_of_space(directory)


def prepare_space_directory(directory: Path) -> None:
    """Raise if the database was lost. Otherwise restrict permissions and remove stale files."""
    refuse_emptied(directory)
    # Best effort: the disk may be read-only, and opening the database reports what matters.
    with suppress(OSError):
        # SQLite gives the WAL and the shared memory file the mode of the database.
        (directory / DATABASE_NAME).touch(mode=0o600, exist_ok=False)
    restrict_permissions(directory)
    for path in (directory, directory / BACKUP_DIRECTORY_NAME):
        remove_stale_files(path, include_legacy=True)
    for record_path in directory.glob(f"leases/*{_RECORD_SUFFIX}"):
        with suppress(OSError):
            scratch_directory = Path(os.fsdecode(record_path.read_bytes()))
            if remove_stale_files(scratch_directory.parent):
                record_path.unlink()


def refuse_emptied(folder: Path) -> None:
    """Raise instead of creating a new database where one was deleted or truncated."""
    path = folder / DATABASE_NAME
    # Before the size, so that a space that another process is creating does not look truncated.
    has_traces = _has_traces_of_space(folder)
    size = _get_file_size(path)
    is_dangling_link = path.is_symlink() and not path.exists()
    if size == 1 or is_dangling_link or (size <= _MAX_BLANK_BYTES and has_traces):
        raise CorruptDatabaseError(path)


def restrict_permissions(directory: Path) -> None:
    """Remove group and other access from the space's data. `directory` itself is the user's."""
    backup_directory = directory / BACKUP_DIRECTORY_NAME
    for path in (
        *(directory / name for name in _PRIVATE_NAMES),
        *(path for pattern in _BACKUP_PATTERNS for path in backup_directory.glob(pattern)),
        *backup_directory.glob(f"replaced-*/{DATABASE_NAME}*"),
    ):
        with suppress(OSError):
            if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
                path.chmod(mode & ~0o077)


@contextmanager
def record_scratch_directory(directory: Path, scratch_directory: Path) -> Iterator[None]:
    """Let the next process that opens the space remove `scratch_directory` after a kill.

    If the space's disk is full or read-only, the next write next to it removes it instead.
    """
    record_path = directory / "leases" / f"{secrets.token_hex(8)}{_RECORD_SUFFIX}"
    with suppress(OSError):
        record_path.write_bytes(os.fsencode(scratch_directory))
    try:
        yield
    finally:
        with suppress(OSError):
            record_path.unlink()


def _has_traces_of_space(directory: Path) -> bool:
    backup_directory = directory / BACKUP_DIRECTORY_NAME
    if _get_file_size(directory / f"{DATABASE_NAME}-wal") > 0:
        return True
    if any(any(backup_directory.glob(pattern)) for pattern in _BACKUP_PATTERNS):
        return True
    for path in backup_directory.glob("*"):
        with suppress(OSError):
            if is_backup_file(path):
                return True
    return False


def _get_file_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
