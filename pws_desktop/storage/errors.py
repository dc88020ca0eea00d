"""The errors of the storage layer, and their conversion from SQLite's."""

import sqlite3
from pathlib import Path

from pws_desktop.core.errors import PwsError, get_restore_hint
from pws_desktop.core.i18n import _

# Message prefixes of corruption errors that have no specific error code.
_CORRUPTION_MESSAGES = ("Could not decode to UTF-8", "invalid fts5 file format")


class StorageError(PwsError):
    """An error of the disk or the database file."""


class UnavailableError(StorageError):
    """The file is not corrupt, but its disk, its permissions or a lock prevent the operation."""


class LockedError(UnavailableError):
    """Another process holds a conflicting lock."""


class CorruptDatabaseError(StorageError):
    """The database must be restored from a backup. `summary` omits the restore hint."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.summary = _("The space’s database is damaged") + f" ({path})"

    def __str__(self) -> str:
        return f"{self.summary}. {get_restore_hint()}"


def to_storage_error(error: BaseException, path: Path) -> StorageError | None:
    """Convert `error` to a `StorageError`, or return None if it is a programming error.

    The exception context is searched too, because a failed rollback can mask the first error.
    """
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith(
        _CORRUPTION_MESSAGES
    ):
        return CorruptDatabaseError(path)
    if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHMSIZE:
        # The `-shm` file could not grow.
        code = sqlite3.SQLITE_FULL
    messages = {
        sqlite3.SQLITE_FULL: _("The disk is full"),
        sqlite3.SQLITE_BUSY: _("Another program has locked the space"),
        sqlite3.SQLITE_READONLY: _("The space cannot be written to"),
        sqlite3.SQLITE_CANTOPEN: _("The space cannot be opened"),
        sqlite3.SQLITE_IOERR: _("The disk failed to read or write"),
    }
    if code in messages:
        error_type = LockedError if code == sqlite3.SQLITE_BUSY else UnavailableError
        return error_type(f"{messages[code]} ({path})")
    return to_storage_error(error.__context__, path) if error.__context__ else None
