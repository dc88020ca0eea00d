"""The names and the ZIP header by which a backup file is recognized."""

import struct
from dataclasses import dataclass
from pathlib import Path

from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME, DATABASE_NAME

FULL_NAME = "full.zip"
# Holds the blobs that small backups need and that the current full backup no longer has.
RETAINED_NAME = "retained.zip"
SMALL_PATTERN = "small-*.zip"

# A format-1 small backup has no copies at all.
SMALL_MEMBER = "without-copies.db"
INCREMENTAL_MEMBER = "incremental.db"
DATABASE_MEMBERS = (DATABASE_NAME, INCREMENTAL_MEMBER, SMALL_MEMBER)

# The name length and the extra field length of a ZIP local file header.
_LOCAL_HEADER = struct.Struct("<26xHH")


@dataclass(frozen=True, slots=True)
class MemberHeader:
    name: str
    data_offset: int


def read_first_header(path: Path) -> MemberHeader | None:
    """Parse the first local header, which survives truncation, unlike the central directory."""
    with path.open("rb") as file:
        data = file.read(_LOCAL_HEADER.size)
        if len(data) < _LOCAL_HEADER.size:
            return None
        name_length, extra_length = _LOCAL_HEADER.unpack(data)
        name = file.read(name_length).decode("ascii", "replace")
    data_offset = _LOCAL_HEADER.size + name_length + extra_length
    return MemberHeader(name, data_offset)


def is_backup_archive(path: Path) -> bool:
    header = read_first_header(path)
    return header is not None and header.name in DATABASE_MEMBERS


def is_backup_file(path: Path) -> bool:
    """Return whether `path` is a backup archive, or any automatic backup of a space."""
    if not path.is_file():
        return False
    is_automatic = path.name == RETAINED_NAME or path.match("format-*.db")
    return (is_automatic and path.parent.name == BACKUP_DIRECTORY_NAME) or is_backup_archive(path)
