"""Parses Netscape bookmark files, Pocket and Instapaper HTML, and Pinboard XML.

Tags are read as a stream. An HTML parser would nest each unclosed DT in the previous one, and would
parse the `vector<int>` that some services leave in a title as an element.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.entities import html5

from pws_desktop.core.i18n import _
from pws_desktop.formats.bookmarks.collector import READING_STATES, BookmarkCollector
from pws_desktop.formats.bookmarks.records import add_record
from pws_desktop.markup.entities import unescape_html
from pws_desktop.models.import_export import FolderPath

# The closing bracket is optional so that a malformed tag is consumed, not rescanned.
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)
    |<(/?(?:a|d[dlt]|h[1-3r]|li|[ou]l|p|br|img|b|i|em|strong|span|div|body|html|post))(?=[\s/>])
    ((?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
# The semicolon is required: Chrome does not escape the ampersand in `?a=1&copy=2`.
_ENTITY = re.compile(r"&(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,8};|\w{2,32};)")
_BOUNDARY_TAGS = {"dt", "dl", "/dl", "h1", "h2", "h3", "hr", "li", "/ul", "/ol", "post"}


@dataclass(slots=True)
class _BookmarkElement:
    tag: str
    attributes: dict[str, str]
    title: list[str] = field(default_factory=list)
    note: list[str] = field(default_factory=list)


def parse_html_bookmarks(text: str, collector: BookmarkCollector, *, has_sections: bool) -> None:
    """Add the bookmarks in `text` to `collector`. With `has_sections`, H1 names a folder."""
    open_folders: list[FolderPath] = [()]
    pending_folder: FolderPath | None = None
    for element in _iter_elements(text):
        attributes, current_folder = element.attributes, open_folders[-1]
        title = _unescape_entities("".join(element.title)).strip()
        if element.tag == "a":
            collector.add(
                _unescape_entities(attributes.get("href") or attributes.get("feedurl", "")),
                title,
                _unescape_entities("".join(element.note)),
                # Split first, since a comma inside a tag is written as an entity.
                map(_unescape_entities, attributes.get("tags", "").split(",")),
                attributes.get("add_date") or attributes.get("time_added", ""),
                current_folder,
            )
            pending_folder = None
        elif element.tag == "post":
            add_record(
                {name: _unescape_entities(value) for name, value in attributes.items()}, collector
            )
        elif element.tag == "h1" and has_sections:
            open_folders = [() if title in READING_STATES else collector.add_folder((), title)]
        elif element.tag == "h3":
            pending_folder = collector.add_folder(current_folder, title)
        elif element.tag == "dl":
            open_folders.append(pending_folder or current_folder)
            pending_folder = None
        elif element.tag == "/dl" and len(open_folders) > 1:
            open_folders.pop()
            pending_folder = None
    if len(open_folders) > 1:
        collector.skip_entry(
            _("The end of the file"), _("A folder is left open: the file may be cut short.")
        )


def _iter_elements(text: str) -> Iterator[_BookmarkElement]:
    """Yield links, headings and list tags, each with the title and note that follow it."""
    element = _BookmarkElement("", {})
    text_parts: list[str] | None = None
    position = 0
    for match in _TAG.finditer(text):
        if text_parts is not None:
            text_parts.append(text[position : match.start()])
        position = match.end()
        tag = (match[1] or "").lower()
        # A link inside a note is part of the note.
        is_bookmark = tag == "a" and (
            text_parts is not element.note or "add_date" in match[2].lower()
        )
        if is_bookmark or tag in _BOUNDARY_TAGS:
            yield element
            pairs = _ATTRIBUTE.findall(match[2])
            element = _BookmarkElement(
                tag, {name.lower(): "".join(value) for name, *value in pairs}
            )
            text_parts = element.title
        elif tag == "dd":
            text_parts = element.note
        elif tag in ("/a", "/h1", "/h3") and text_parts is element.title:
            text_parts = None
        elif tag in ("br", "p") and text_parts is not None:
            text_parts.append("\n")
    if text_parts is not None:
        text_parts.append(text[position:])
    yield element


def _unescape_entities(text: str) -> str:
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(entity: re.Match[str]) -> str:
    return unescape_html(entity[0]) if entity[1][0] == "#" else html5.get(entity[1], entity[0])
