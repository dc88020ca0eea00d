"""Write and extract a backup: a ZIP file with a database and a manifest."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pws_desktop.core.backup_format import (
    DATABASE_MEMBERS,
    INCREMENTAL_MEMBER,
    MemberHeader,
    read_first_header,
)
from pws_desktop.core.errors import PwsError
from pws_desktop.core.files import copy_stream
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.core.progress import Progress
from pws_desktop.storage.inventory import Inventory

ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    NotImplementedError,
    RuntimeError,
    ValueError,
)
_MANIFEST_MEMBER = "manifest.json"
_SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_HEADER_BYTES = 100
# Small, because the output of the chunk in which a deflate stream breaks is lost.
_RAW_CHUNK_BYTES = 4096


@dataclass(frozen=True, slots=True)
class ExtractedDatabase:
    path: Path
    member_name: str
    is_archive_damaged: bool = False


def write_archive(database: Path, inventory: Inventory, path: Path, progress: Progress) -> None:
    # Copies are compressed already.
    method = zipfile.ZIP_STORED if database.name == DATABASE_NAME else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(path, "w", method) as archive:
        with (
            archive.open(database.name, "w", force_zip64=True) as member,
            database.open("rb") as source,
        ):
            copy_stream(source, member, database.stat().st_size, progress)
        archive.writestr(_MANIFEST_MEMBER, msgspec.json.encode(inventory), zipfile.ZIP_DEFLATED)


def read_manifest(path: Path, *, verify: bool = False) -> Inventory | None:
    """Return None if `path` has no readable manifest or, with `verify`, has any bad checksum."""
    with suppress(OSError, TypeError, *ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        if not (verify and archive.testzip()):
            return msgspec.json.decode(archive.read(_MANIFEST_MEMBER), type=Inventory)
    return None


def extract_database(backup: Path, directory: Path, progress: Progress) -> ExtractedDatabase | None:
    """Extract as much of the database as is readable into the new `directory`."""
    directory.mkdir()
    path = directory / DATABASE_NAME
    with backup.open("rb") as file:
        prefix = file.read(_RAW_CHUNK_BYTES)
    if prefix.startswith(_SQLITE_MAGIC):
        # A database that a restore replaced or a migration saved, perhaps with its WAL.
        for suffix in ("", "-wal"):
            if (source := backup.with_name(backup.name + suffix)).exists():
                shutil.copyfile(source, directory / (DATABASE_NAME + suffix))
        return ExtractedDatabase(path, DATABASE_NAME)
    # A corrupt offset in the central directory surfaces as an OSError from `seek`.
    with suppress(OSError, *ZIP_ERRORS):
        if member_name := _extract_member(backup, path, progress):
            return ExtractedDatabase(path, member_name)
    if (header := read_first_header(backup)) is None:
        return None
    if (offset := prefix.find(_SQLITE_MAGIC)) >= 0:
        member_name, chunks = DATABASE_NAME, _read_stored_chunks(backup, offset)
    else:
        member_name = header.name if header.name in DATABASE_MEMBERS else INCREMENTAL_MEMBER
        chunks = _read_deflated_chunks(backup, header)
    with path.open("wb") as target:
        for chunk in chunks:
            progress.update(0, 0)
            target.write(chunk)
    if path.stat().st_size < _SQLITE_HEADER_BYTES:
        return None
    return ExtractedDatabase(path, member_name, is_archive_damaged=True)


def _extract_member(backup: Path, path: Path, progress: Progress) -> str | None:
    with zipfile.ZipFile(backup) as archive:
        for info in archive.infolist():
            if info.filename in DATABASE_MEMBERS and info.file_size:
                with archive.open(info) as member, path.open("wb") as target:
                    if info.file_size > shutil.disk_usage(path.parent).free:
                        raise PwsError(_("The disk has too little room to unpack the backup."))
                    copy_stream(member, target, info.file_size, progress)
                return info.filename
    return None


def _read_stored_chunks(backup: Path, offset: int) -> Iterator[bytes]:
    """SQLite ignores the trailing ZIP structures, because its header has the page count."""
    with backup.open("rb") as file:
        file.seek(offset)
        while chunk := file.read(_RAW_CHUNK_BYTES):
            yield chunk


def _read_deflated_chunks(backup: Path, header: MemberHeader) -> Iterator[bytes]:
    decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
    with suppress(zlib.error):
        for chunk in _read_stored_chunks(backup, header.data_offset):
            yield decompressor.decompress(chunk)
            if decompressor.eof:
                return
