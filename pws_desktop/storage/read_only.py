"""Read a database that cannot be opened normally: its disk is full or read-only, or it is locked.

Even a reader of a WAL database has to create the `-wal` and `-shm` files, and to take a lock.
"""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pws_desktop.storage.migrations import migrate_database
from pws_desktop.storage.schema import FORMAT_VERSION

_JOURNAL_SUFFIXES = ("-wal", "-journal")
# Takes the usual locks, but keeps the WAL index in memory if it has to build one.
_SHARED_OPTIONS = "?mode=ro&readonly_shm=1"


class ReadOnlySource:
    """`uri` opens `path` without writing beside it, or else a migrated temporary copy."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._signature = _read_signature(path)
        self._directory: TemporaryDirectory[str] | None = None
        try:
            self.uri = self._choose_uri()
        except BaseException:
            self.close()
            raise

    @property
    def is_outdated(self) -> bool:
        """Whether the files have changed under connections that may take no locks."""
        return self._directory is None and self._signature != _read_signature(self._path)

    def close(self) -> None:
        if self._directory:
            self._directory.cleanup()

    def _choose_uri(self) -> str:
        if (uri := _find_direct_uri(self._path)) and _read_version(uri) >= FORMAT_VERSION:
            return uri
        self._directory = TemporaryDirectory(prefix="pws-", ignore_cleanup_errors=True)
        copy_path = Path(self._directory.name, self._path.name)
        if uri:
            with (
                closing(sqlite3.connect(uri, uri=True)) as source,
                closing(sqlite3.connect(copy_path)) as target,
            ):
                source.backup(target)
        else:
            for suffix in ("", *_JOURNAL_SUFFIXES):
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{self._path}{suffix}", f"{copy_path}{suffix}")
        is_locked = uri is not None and uri.endswith(_SHARED_OPTIONS)
        if not is_locked and self._signature != _read_signature(self._path):
            raise OSError(f"{self._path} changed while it was being copied")
        # Opening and closing the copy also applies its journal.
        migrate_database(copy_path, None)
        return f"{copy_path.as_uri()}?immutable=1"


def _find_direct_uri(path: Path) -> str | None:
    uri = path.absolute().as_uri()
    if Path(f"{path}-wal").exists() and Path(f"{path}-shm").exists():
        with suppress(sqlite3.OperationalError):
            _read_version(shared_uri := uri + _SHARED_OPTIONS)
            return shared_uri
    # `immutable` ignores locks, and also the commits in a journal.
    has_journal = any(size for size, _mtime in _read_signature(path)[1:])
    return None if has_journal else f"{uri}?immutable=1"


def _read_version(uri: str) -> int:
    with closing(sqlite3.connect(uri, uri=True, timeout=0)) as connection:
        [(version,)] = connection.execute("PRAGMA user_version")
    return int(version)


def _read_signature(path: Path) -> list[tuple[int, int]]:
    """Return the size and mtime of `path` and its journals, with zeros for those with no data."""
    signature = []
    for suffix in ("", *_JOURNAL_SUFFIXES):
        try:
            status = Path(f"{path}{suffix}").stat()
            signature.append((status.st_size, status.st_mtime_ns if status.st_size else 0))
        except OSError:
            signature.append((0, 0))
    return signature
