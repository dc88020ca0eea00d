"""Normalizes parsed bookmarks and records why invalid ones were skipped."""

import re
from collections.abc import Iterable
from datetime import datetime

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import MAX_LENGTH, Url
from pws_desktop.formats.bookmarks.tree import walk_bookmark_tree
from pws_desktop.models.import_export import (
    Bookmark,
    BookmarkFile,
    FolderPath,
    SavedText,
    SkippedItem,
)
from pws_desktop.text.timestamps import parse_utc_timestamp

# Far deeper than real files. It bounds the size of every folder path.
MAX_FOLDER_DEPTH = 50
# Pocket and Instapaper use these folders for read status, not for topics.
READING_STATES = ("Unread", "Archive", "Read Archive")

_MAX_DISPLAY_LENGTH = 200
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_SCHEME = re.compile(r"([a-z][a-z0-9+-]{0,30}):", re.IGNORECASE)


class BookmarkCollector:
    """Accumulates the bookmarks, folders and skipped entries of one file."""

    def __init__(self) -> None:
        self._bookmarks: list[Bookmark] = []
        self._folders: list[FolderPath] = []
        self._skipped: list[SkippedItem] = []
        # An error that recurs in a file is reported once, with its first example.
        self._examples_by_reason: dict[str, str] = {}

    def add_folder(self, parent: FolderPath, *names: str) -> FolderPath:
        """Record a folder and return its path. An unnamed folder resolves to `parent`."""
        path = parent + tuple(filter(None, map(_to_single_line, names)))
        if len(path) > MAX_FOLDER_DEPTH:
            reason = _("Folders more than {depth} deep were merged into their parents.")
            self._examples_by_reason.setdefault(reason.format(depth=MAX_FOLDER_DEPTH), path[-1])
            path = path[:MAX_FOLDER_DEPTH]
        self._folders.append(path)
        return path

    def add(
        self,
        raw_url: str,
        title: str = "",
        note: str = "",
        tags: Iterable[str] = (),
        date_text: str = "",
        folder: FolderPath = (),
        *,
        pinned: bool = False,
        saved: str = "",
        text: str = "",
    ) -> None:
        raw_url = strip_unprintable(raw_url).strip()
        try:
            url = Url.from_user_input(raw_url)
        except PwsError:
            self.skip_entry(raw_url or title, _get_skip_reason(raw_url))
            return
        added_at, saved_at = self._parse_date(date_text), self._parse_date(saved)
        # A text outlives a saved date that cannot be read.
        if saved and text:
            saved_at = saved_at or added_at
        saved_text = SavedText(text, saved_at) if saved_at else None
        note = strip_unprintable("\n".join(note.splitlines())).strip()
        tags = tuple(dict.fromkeys(filter(None, map(_to_single_line, tags))))
        self._bookmarks.append(
            Bookmark(url, _to_single_line(title), note, tags, added_at, folder, pinned, saved_text)
        )

    def _parse_date(self, text: str) -> datetime | None:
        text = _to_single_line(text[:_MAX_DISPLAY_LENGTH])
        date = parse_utc_timestamp(text) if text.strip("0") else None
        if date is None and text.strip("0"):
            reason = _("Dates like this were left out: write them as 2024-01-31.")
            self._examples_by_reason.setdefault(reason, text)
        return date

    def skip_entry(self, entry: str, reason: str) -> None:
        self._skipped.append(
            SkippedItem(_to_single_line(entry[:_MAX_DISPLAY_LENGTH]) or _("An entry"), reason)
        )

    def build_file(self) -> BookmarkFile:
        """Return the bookmarks in tree order, the only order that can be exported again."""
        for reason, example in self._examples_by_reason.items():
            self.skip_entry(example, reason)
        items = [item for _depth, item in walk_bookmark_tree(self._bookmarks, self._folders)]
        return BookmarkFile(
            tuple(item for item in items if isinstance(item, Bookmark)),
            tuple(self._skipped),
            tuple(item for item in items if isinstance(item, tuple)),
        )


def strip_unprintable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def _to_single_line(text: str) -> str:
    return " ".join(strip_unprintable(text).split())


def _get_skip_reason(raw_url: str) -> str:
    if not raw_url:
        return _("It has no web address.")
    scheme = _SCHEME.match(raw_url)
    if scheme and scheme[1].lower() not in ("http", "https"):
        return _("Only http and https addresses are kept, not {scheme}:").format(scheme=scheme[1])
    if len(raw_url) > MAX_LENGTH:
        return _("The address is longer than {most} characters.").format(most=MAX_LENGTH)
    return _("It is not a whole web address.")
