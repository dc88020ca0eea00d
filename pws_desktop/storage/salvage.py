"""Copy the readable rows of a structurally corrupt database, of any format, into a new file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pws_desktop.core.errors import OperationCancelled
from pws_desktop.core.i18n import _
from pws_desktop.storage import schema
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import CorruptDatabaseError, StorageError

# Tables that are rebuilt from others, so that losing their rows loses nothing.
_DERIVED_TABLES = frozenset(
    ("counter", "index_entry", "vector", "phrase", "rank_vector", "duplicate_candidate", "article")
) | {"entry", "ranks", "suspect"}  # their names in format 1
# Bounds the keys that are probed after a scan fails. A corrupt sequence can hold any value.
_MIN_PROBED_KEY, _MAX_PROBED_KEY = 10_000, 2_000_000
# A corrupt length can also surface as a failed allocation, and a corrupt name as invalid UTF-8.
_READ_ERRORS = (sqlite3.Error, MemoryError, UnicodeDecodeError)
_SCHEMA_QUERY = """SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL
    AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'fulltext!_%' ESCAPE '!' ORDER BY rowid"""


def salvage_database(path: Path, target_path: Path, stop: threading.Event) -> list[str]:
    """Return a finding for each table that lost rows. Foreign keys may be left dangling."""
    try:
        with closing(sqlite3.connect(path)) as source:
            # Tolerates a truncated file and a malformed schema entry.
            source.executescript("PRAGMA writable_schema = 1; PRAGMA trusted_schema = 0")
            source.text_factory = lambda data: data.decode(errors="replace")
            _create_schema(source, target_path)
            with closing(sqlite3.connect(target_path)) as target, target:
                return list(_copy_tables(source, target, stop))
    except _READ_ERRORS as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR,
        ):
            raise StorageError(f"{target_path}: {error}") from error
        raise CorruptDatabaseError(path) from error


def _create_schema(source: sqlite3.Connection, target_path: Path) -> None:
    [(version,)] = source.execute("PRAGMA user_version")
    if version == schema.FORMAT_VERSION:
        Database(target_path, allow_read_only=False).close()
        return
    # Only the file itself describes an older format.
    with closing(sqlite3.connect(target_path, autocommit=True)) as target:
        target.execute("PRAGMA auto_vacuum = incremental")
        target.execute("BEGIN")
        for _kind, _name, statement in source.execute(_SCHEMA_QUERY).fetchall():
            if not statement.startswith("CREATE "):
                raise sqlite3.DatabaseError("Malformed schema entry")
            target.execute(statement)
        target.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        target.execute(f"PRAGMA user_version = {version}")
        target.execute("COMMIT")


def _copy_tables(
    source: sqlite3.Connection, target: sqlite3.Connection, stop: threading.Event
) -> Iterator[str]:
    sequences: dict[str, int] = {}
    with suppress(*_READ_ERRORS):
        sequences.update(source.execute("SELECT name, CAST(seq AS INTEGER) FROM sqlite_sequence"))
    for kind, table, statement in target.execute(_SCHEMA_QUERY).fetchall():
        if kind != "table" or statement.startswith("CREATE VIRTUAL"):
            continue
        columns = target.execute(f'PRAGMA table_info("{table}")').fetchall()
        key = "rowid"
        if statement.endswith("WITHOUT ROWID"):
            key = next(f'"{row[1]}"' for row in columns if row[5] == 1)
        names = ", ".join(f'"{table}"."{row[1]}"' for row in columns)
        query = f'SELECT {names} FROM "{table}" NOT INDEXED'
        insertion = f'INSERT OR IGNORE INTO "{table}" VALUES ({", ".join("?" * len(columns))})'
        is_complete = _copy_rows(source, query, target, insertion, stop)
        if not is_complete:
            # A scan ends at the first corrupt page. A lookup by key bypasses it.
            _copy_rows(source, f"{query} ORDER BY {key} DESC", target, insertion, stop)
            last_key = sequences.get(table) or max([_MIN_PROBED_KEY, *sequences.values()])
            for value in range(1, min(last_key, _MAX_PROBED_KEY) + 1):
                _copy_rows(source, f"{query} WHERE {key} = ?", target, insertion, stop, value)
        if not is_complete and table not in _DERIVED_TABLES:
            [(count,)] = target.execute(f'SELECT count(*) FROM "{table}"')
            message = _("Table “{table}” is partly unreadable. Rows recovered: {count}.")
            yield message.format(table=table, count=count)
    for table, last_id in sequences.items():
        if last_id is not None and last_id < 2**48:
            target.execute(
                "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", [last_id, table]
            )


def _copy_rows(
    source: sqlite3.Connection,
    query: str,
    target: sqlite3.Connection,
    insertion: str,
    stop: threading.Event,
    *parameters: int,
) -> bool:
    """Return whether every row of `query` was read and inserted. Write errors propagate."""
    is_complete = True
    for row in _read_rows(source, query, parameters):
        if stop.is_set():
            raise OperationCancelled
        try:
            is_complete &= row is not None and target.execute(insertion, row).rowcount == 1
        except sqlite3.IntegrityError:
            is_complete = False
    return is_complete


def _read_rows(
    source: sqlite3.Connection, query: str, parameters: tuple[int, ...]
) -> Iterator[tuple[Any, ...] | None]:
    """Yield the rows of `query`, and then None if reading ended with an error."""
    try:
        yield from source.execute(query, parameters)
    except _READ_ERRORS:
        yield None
