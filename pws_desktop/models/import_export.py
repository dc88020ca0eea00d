"""Values that are imported from and exported to other programs."""

from dataclasses import dataclass
from datetime import datetime

from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import PageSnapshot

# Bookmark folder names from the root down. The empty path means no folder.
FolderPath = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SavedText:
    """The main text of a page's copy, as the JSON export holds it."""

    text: str
    saved_at: datetime


@dataclass(frozen=True, slots=True)
class Bookmark:
    """One occurrence of a URL: a page in two folders is two bookmarks."""

    url: Url
    title: str = ""
    note: str = ""
    tags: tuple[str, ...] = ()
    added_at: datetime | None = None
    folder: FolderPath = ()
    pinned: bool = False
    saved_text: SavedText | None = None


@dataclass(frozen=True, slots=True)
class SkippedItem:
    """A skipped part of a file, described for the user. `is_data_loss` means corruption."""

    description: str
    reason: str
    is_data_loss: bool = False


@dataclass(frozen=True, slots=True)
class BookmarkFile:
    """Parsed bookmarks. `folders` includes empty ones and lists parents before children."""

    bookmarks: tuple[Bookmark, ...]
    skipped: tuple[SkippedItem, ...] = ()
    folders: tuple[FolderPath, ...] = ()


@dataclass(frozen=True, slots=True)
class ArchivedPage:
    """One capture of a page. `url` is the requested URL, before redirects."""

    url: Url
    snapshot: PageSnapshot
    saved_at: datetime
