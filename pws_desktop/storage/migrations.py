"""Upgrade a database of an older storage format: backup first, then one transaction."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from pws_desktop.core.clock import get_current_time
from pws_desktop.storage.format_2 import migrate_to_format_2
from pws_desktop.storage.schema import FORMAT_VERSION

# Long enough for a command that is finishing. An open window never releases the file.
_LOCK_TIMEOUT_SECONDS = 5

# By the version that each one produces.
MIGRATIONS: dict[int, Callable[[sqlite3.Connection], None]] = {2: migrate_to_format_2}


def migrate_database(
    path: Path, backup_directory: Path | None, timeout: float | None = None
) -> None:
    """Upgrade `path` to `FORMAT_VERSION`, after copying it into `backup_directory` if given.

    Foreign keys stay off, as SQLite's default is: rebuilding a table would otherwise delete its
    cascading children.
    """
    with closing(
        sqlite3.connect(path, timeout=timeout or _LOCK_TIMEOUT_SECONDS, autocommit=True)
    ) as connection:
        [(version,)] = connection.execute("PRAGMA user_version")
        if version >= FORMAT_VERSION:
            return
        # Fails while an older release has the file open, and holds the lock until `close`.
        connection.executescript("PRAGMA locking_mode = exclusive; BEGIN EXCLUSIVE; COMMIT")
        if backup_directory:
            _write_backup(connection, backup_directory, version)
        # Closing the connection rolls back, should a step fail.
        connection.execute("BEGIN")
        for next_version in range(version + 1, FORMAT_VERSION + 1):
            MIGRATIONS[next_version](connection)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        connection.execute("COMMIT")


def _write_backup(connection: sqlite3.Connection, directory: Path, version: int) -> None:
    """Write a plain database file, which both this release and the older one can restore."""
    directory.mkdir(mode=0o700, exist_ok=True)
    partial_path = directory / f"format-{version}.part"
    partial_path.unlink(missing_ok=True)
    partial_path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(partial_path)) as target:
            target.execute("PRAGMA journal_mode = off")
            connection.backup(target)
        with partial_path.open("rb+") as file:
            os.fsync(file.fileno())
        partial_path.replace(
            directory / f"format-{version}-{get_current_time():%Y-%m-%d-%H%M%S}.db"
        )
    finally:
        partial_path.unlink(missing_ok=True)
