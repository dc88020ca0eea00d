"""Read and write shared-domain files in a directory that another program synchronizes."""

import os
import re
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pws_desktop.core.errors import PwsError
from pws_desktop.core.files import translate_os_errors, write_bytes
from pws_desktop.core.i18n import _
from pws_desktop.sharing.shared_file import MAX_FILE_BYTES, sanitize_shared_file
from pws_desktop.text.sanitization import sanitize_line

MAX_FILES = 100
MAX_TOTAL_BYTES = 10_000_000
# Sync programs name a conflict copy by appending to the original name.
_WRITER_ID_PATTERN = re.compile(r"pws-([0-9a-f]{16})")


def get_file_name(writer_id: str) -> str:
    return f"pws-{writer_id}.json"


def publish_file(directory: Path, writer_id: str, data: bytes | None) -> None:
    """Write the file of `writer_id` if `data` differs, or delete it if `data` is None."""
    own_path = directory / get_file_name(writer_id)
    with translate_os_errors(directory):
        for path in list(directory.iterdir()):
            if path.name.startswith(own_path.stem):
                # A symlink at this path would redirect the write outside the directory.
                is_regular_file = path == own_path and path.is_file() and not path.is_symlink()
                if data is None or not is_regular_file:
                    path.unlink(missing_ok=True)
    if data is None:
        return
    if len(data) > MAX_FILE_BYTES:
        raise PwsError(_("Your shared domains are too large for one file. Share fewer."))
    with suppress(OSError, PwsError):
        if _read_regular_file(own_path) == data:
            return
    write_bytes(own_path, data)


def read_shared_files(
    directory: Path, own_writer_ids: Collection[str], previous_documents: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Return other writers' files by name, and errors. A skipped file keeps its old content."""
    with translate_os_errors(directory):
        paths = [path for path in directory.iterdir() if _should_read(path.name, own_writer_ids)]
    # Read known files first, so that new files cannot displace them.
    paths.sort(
        key=lambda path: (
            path.name not in previous_documents,
            not _WRITER_ID_PATTERN.match(path.name),
            path,
        )
    )
    documents, errors, remaining_bytes = dict[str, str](), list[str](), MAX_TOTAL_BYTES
    for path in paths[:MAX_FILES]:
        name = sanitize_line(path.name)
        try:
            if len(data := _read_regular_file(path)) > remaining_bytes:
                raise PwsError(_("The folder’s files are too large together."))
            documents[name] = sanitize_shared_file(data)
            remaining_bytes -= len(documents[name])
        except (OSError, PwsError) as error:
            reason = sanitize_line(getattr(error, "strerror", None) or str(error))
            errors.append(_("Skipped {file}: {cause}").format(file=name, cause=reason))
            if name in previous_documents:
                documents[name] = previous_documents[name]
    if len(paths) > MAX_FILES:
        errors.append(_("Only {most} of the folder’s files are read.").format(most=MAX_FILES))
    return documents, errors


def _should_read(name: str, own_writer_ids: Collection[str]) -> bool:
    if match := _WRITER_ID_PATTERN.match(name):
        # Ignore conflict copies, which would keep sharing what their writer has removed.
        return name == get_file_name(match[1]) and match[1] not in own_writer_ids
    return name.lower().endswith(".json") and not name.startswith((".", "~"))


def _read_regular_file(path: Path) -> bytes:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise PwsError(_("It is not an ordinary file."))
    # Guard against the path having become a symlink or FIFO since lstat. Windows has neither flag.
    safety_flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | safety_flags)) as file:
        return file.read(MAX_FILE_BYTES + 1) or b""
