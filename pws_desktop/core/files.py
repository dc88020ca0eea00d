"""Atomic file writes, with user-facing errors that name the path and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pws_desktop.core.backup_format import is_backup_file
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.core.progress import Progress
from pws_desktop.core.temporary_files import reserve_temporary_path

_CHUNK_BYTES = 4_000_000


@contextmanager
def translate_os_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` to a `PwsError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise PwsError(f"{path}: {error.strerror or error}") from None


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds."""
    with translate_os_errors(path):
        if path.exists() and not path.is_file():
            # A device or pipe cannot be replaced, and a directory then fails with the accurate
            # error.
            yield path
            return
        path = path.resolve()
        reject_database_path(path)
        if is_backup_file(path):
            raise PwsError(_("{path} is a backup, and was not replaced.").format(path=path))
        with reserve_temporary_path(path.parent) as temporary_path:
            yield temporary_path
            temporary_path.replace(path)


def reject_database_path(path: Path) -> None:
    """Raise if `path` is a space's database, or a name that SQLite uses next to one."""
    if path.name.startswith(DATABASE_NAME) and (
        path.exists() or path.with_name(DATABASE_NAME).exists()
    ):
        raise PwsError(_("{path} is a space’s own database.").format(path=path))


def write_text(path: Path, text: str) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", errors="replace", newline="")


def write_bytes(path: Path, data: bytes) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def write_private_bytes(path: Path, data: bytes) -> None:
    """Write `data` atomically to a file that only its owner can read, from its creation."""
    with replace_atomically(path) as temporary_path:
        temporary_path.touch(mode=0o600)
        temporary_path.write_bytes(data)


def write_csv(path: Path, text: str) -> None:
    # Without a BOM, Excel decodes UTF-8 with the local code page.
    write_text(path, "\ufeff" + text)


def copy_stream(source: IO[bytes], target: IO[bytes], size: int, progress: Progress) -> None:
    while chunk := source.read(_CHUNK_BYTES):
        progress.update(source.tell(), size)
        target.write(chunk)
