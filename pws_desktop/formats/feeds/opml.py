"""Reads and writes OPML without an XML parser, since most files are not well-formed."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.formats.feeds.xml_repair import (
    escape_ampersands,
    parse_entity_declarations,
    strip_invalid_xml_characters,
)
from pws_desktop.markup.encoding import decode_body
from pws_desktop.markup.entities import unescape_html
from pws_desktop.markup.templates import render_template
from pws_desktop.models.articles import Location
from pws_desktop.models.feeds import OpmlEntry, SubscriptionOptions, parse_feed_url
from pws_desktop.models.import_export import FolderPath, SkippedItem
from pws_desktop.text.sanitization import sanitize_line

_MAX_FEEDS, _MAX_DEPTH = 20_000, 50
_HEAD_BYTES = 8192
_OPML_START = re.compile(
    r"\s*<(?:.*?<)??(?:opml[\s>]|outline\s[^<>]*xmlurl)", re.IGNORECASE | re.DOTALL
)
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)outline\b", re.IGNORECASE | re.DOTALL)
# A value ends only at a quote that is followed by another attribute or the tag's end.
_ATTRIBUTE = re.compile(
    r"""\s*+([\w:.-]++)\s*+=\s*+(?:(["'])(.*?)\2(?=\s*+(?:[\w:.-]++\s*+=|/?>))|([^\s"'>]++))""",
    re.DOTALL,
)
_XML_URL_ATTRIBUTE = re.compile(r"""\bxmlurl\s*+=\s*+(["'])(.*?)\1""", re.IGNORECASE)
_LOCATION_ATTRIBUTES = ("pws:town", "pws:region", "pws:country")


def is_opml(data: bytes) -> bool:
    return bool(_OPML_START.match(decode_body(None, data[:_HEAD_BYTES])[1]))


def parse_opml(data: bytes) -> tuple[list[OpmlEntry], list[SkippedItem]]:
    text = decode_body(None, data)[1]
    parse_entity_declarations(text[:_HEAD_BYTES])
    feeds, skipped = [], []
    for attributes, folder in _iter_feed_outlines(text):
        title = sanitize_line(attributes.get("text") or attributes.get("title", ""))
        try:
            url = parse_feed_url(attributes.get("xmlurl") or attributes.get("url", ""))
        except PwsError as error:
            skipped.append(SkippedItem(title or _("Untitled"), str(error)))
            continue
        parts = [attributes.get(name, "") for name in _LOCATION_ATTRIBUTES]
        location = Location(*parts) if any(parts) else None
        custom_title = "" if title in (url.href, str(url)) else title
        options = SubscriptionOptions(
            custom_title, None, location, attributes.get("pws:mustread") == "true"
        )
        feeds.append(OpmlEntry(url, options, folder, Url.try_parse(attributes.get("htmlurl", ""))))
        if len(feeds) > _MAX_FEEDS:
            raise PwsError(_("The file lists more than {count} feeds.").format(count=_MAX_FEEDS))
    if not feeds:
        raise PwsError(_("This OPML file lists no feed with an http or https address."))
    if not re.search(r"</(?:body|opml)|/>\s*$", text[-_HEAD_BYTES:], re.IGNORECASE):
        skipped.append(SkippedItem(_("the rest"), _("The file is cut short"), is_data_loss=True))
    return feeds, skipped


def serialize_opml(feeds: Sequence[OpmlEntry]) -> str:
    def build_folder(folder: FolderPath, folder_feeds: Sequence[OpmlEntry]) -> dict[str, object]:
        depth = len(folder)
        names = sorted({feed.folder[depth] for feed in folder_feeds if feed.folder != folder})
        subfolders = ((*folder, name) for name in names)
        return {
            "name": folder[-1] if folder else "",
            "feeds": [_build_attributes(feed) for feed in folder_feeds if feed.folder == folder],
            "folders": [
                build_folder(p, [f for f in folder_feeds if f.folder[: depth + 1] == p])
                for p in subfolders
            ],
        }

    return (
        strip_invalid_xml_characters(
            render_template("feeds.opml", root_folder=build_folder((), feeds))
        )
        + "\n"
    )


def _build_attributes(feed: OpmlEntry) -> dict[str, str]:
    title = feed.options.title or str(feed.url)
    attributes = {
        "type": "rss",
        "text": title,
        "title": title,
        "xmlUrl": str(feed.url),
        "htmlUrl": feed.home_url.href if feed.home_url else "",
        "pws:mustRead": "true" if feed.options.is_must_read else "",
        **dict(
            zip(_LOCATION_ATTRIBUTES, astuple(feed.options.location or Location()), strict=True)
        ),
    }
    return {name: value for name, value in attributes.items() if value}


def _iter_feed_outlines(text: str) -> Iterator[tuple[dict[str, str], FolderPath]]:
    """Yield the attributes and folder path of each outline that is a feed."""
    tags = list(_TAG.finditer(text))
    folders: list[str] = []
    ends = [tag.start() for tag in tags[1:]] + [len(text)]
    for index, (tag, end) in enumerate(zip(tags, ends, strict=False)):
        if tag[1] == "/":
            folders = folders[:-1]
        elif tag[1] == "":
            attributes, is_self_closing = _parse_tag(text[tag.end() : end])
            is_feed = bool(attributes.get("xmlurl")) or attributes.get("type", "").lower() in (
                "rss",
                "atom",
            )
            if is_feed:
                yield attributes, tuple(filter(None, folders))
            # An unclosed feed tag has no children, unless its closing tag comes next.
            is_closed_next = index + 1 < len(tags) and tags[index + 1][1] == "/"
            if not is_self_closing and (is_closed_next or not is_feed):
                folders.append(
                    "" if is_feed else attributes.get("text") or attributes.get("title", "")
                )
            if len(folders) > _MAX_DEPTH:
                raise PwsError(
                    _("Its folders are nested over {count} deep.").format(count=_MAX_DEPTH)
                )


def _parse_tag(tag_text: str) -> tuple[dict[str, str], bool]:
    attributes: dict[str, str] = {}
    position = 0
    while match := _ATTRIBUTE.match(tag_text, position):
        attributes.setdefault(match[1].lower(), match[3] or match[4] or "")
        position = match.end()
    # HTML inside a description can terminate the attribute list early.
    if "xmlurl" not in attributes and (url_match := _XML_URL_ATTRIBUTE.search(tag_text)):
        attributes["xmlurl"] = url_match[2]
    values = {
        name: unescape_html(escape_ampersands(value)).strip() for name, value in attributes.items()
    }
    return values, tag_text.rstrip().endswith("/>") or tag_text[position:].lstrip().startswith("/>")
