"""Writes bookmarks as Netscape HTML, which every browser imports."""

from pws_desktop.formats.bookmarks.collector import strip_unprintable
from pws_desktop.formats.bookmarks.tree import walk_bookmark_tree
from pws_desktop.markup.templates import render_template
from pws_desktop.models.import_export import BookmarkFile


def serialize_bookmarks(file: BookmarkFile) -> str:
    """Return the HTML for `file`. It declares UTF-8 as its charset."""
    text = render_template(
        "bookmarks.html", outline=walk_bookmark_tree(file.bookmarks, file.folders)
    )
    return strip_unprintable(text) + "\n"
