"""Temporary files and directories that a later process removes if their owner is killed."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_NAME_PATTERN = re.compile(r"(\.pws-[0-9a-f]{8}\.part)(?:\.lock)?")
# Format 1 used these names, which are too generic to remove outside a space's directory.
_LEGACY_NAME_PATTERN = re.compile(r"\.[0-9a-f]{8}\.part|tmp\w{8}\.part")


@contextmanager
def reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused path in `directory`, and remove whatever is at that path afterwards.

    A lock file next to it marks it as in use. The system releases the lock if the process dies.
    """
    directory.stat()  # FileLock would create a mistyped directory.
    remove_stale_files(directory)
    path = directory / f".pws-{secrets.token_hex(4)}.part"
    with ExitStack() as resources:
        resources.callback(_remove_path, _get_lock_path(path))
        # Some file systems have no locks. `remove_stale_files` then leaves the path alone.
        with suppress(OSError, NotImplementedError):
            resources.enter_context(FileLock(_get_lock_path(path), thread_local=False))
        resources.callback(_remove_path, path)
        yield path


@contextmanager
def create_temporary_directory(parent_directory: Path) -> Iterator[Path]:
    """Yield a temporary directory that only the owner can read."""
    with reserve_temporary_path(parent_directory) as path:
        path.mkdir(mode=0o700)
        yield path


def remove_stale_files(directory: Path, *, include_legacy: bool = False) -> bool:
    """Remove temporary paths whose process has ended. Return True if none remains."""
    try:
        names = [path.name for path in directory.iterdir()]
    except OSError:
        return False
    paths = {directory / match[1] for name in names if (match := _NAME_PATTERN.fullmatch(name))}
    for path in paths:
        with suppress(OSError, NotImplementedError):
            with FileLock(_get_lock_path(path), blocking=False):
                _remove_path(path)
            _remove_path(_get_lock_path(path))
    if include_legacy:
        for name in filter(_LEGACY_NAME_PATTERN.fullmatch, names):
            _remove_path(directory / name)
    return not any(path.exists() for path in paths)


def replace_durably(source: Path, target: Path) -> None:
    """Flush `source` before the rename, or a power cut could leave an empty `target`."""
    with source.open("rb+") as file:
        os.fsync(file.fileno())
    source.replace(target)


def _get_lock_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def _remove_path(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
