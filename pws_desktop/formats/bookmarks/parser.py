"""Detects the format of a bookmark file and parses it."""

import re

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.formats.bookmarks.collector import BookmarkCollector
from pws_desktop.formats.bookmarks.csv_parser import detect_csv_layout, parse_csv_bookmarks
from pws_desktop.formats.bookmarks.html_parser import parse_html_bookmarks
from pws_desktop.formats.bookmarks.json_parser import parse_json_bookmarks
from pws_desktop.formats.bookmarks.text_parser import parse_text_bookmarks
from pws_desktop.markup.encoding import decode_body
from pws_desktop.models.import_export import BookmarkFile
from pws_desktop.models.settings import MEGABYTE

MAX_FILE_SIZE = 200 * MEGABYTE

# Every format is identifiable within this many characters.
_HEAD_LENGTH = 8192
# Text that users paste around a file: leading comments and a Markdown code fence.
_COMMENTS_AND_FENCES = re.compile(r"\A(?>(?:\s*+(?://|# |```)[^\r\n]*+)+)|^```\s*+\Z", re.MULTILINE)
_MARKUP = re.compile(r"<(?:[!?]|[a-z][\w:-]*+[\s>])", re.IGNORECASE)
_JSON = re.compile(r"""\{|\[\s*+(?:[{\[]|"[^"]*+"\s*+(?:,|\](?!\())|\]\s*+$|$)""")
_NETSCAPE = re.compile(
    r"<!doctype\s+netscape-bookmark|\sadd_date\s*=|<title>bookmarks<|^<d[lt]>|<posts[\s>]", re.I
)
_SECTIONED_HTML = re.compile(r"<title>\s*(?:pocket|instapaper):? export|\stime_added\s*=", re.I)
_XML_FEED = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_JSON_FEED = re.compile(r'"version"\s*:\s*"https?:[\\/]+jsonfeed\.org|\A\{\s*"rss"\s*:')


def parse_bookmarks(data: bytes) -> BookmarkFile:
    """Parse any supported format. Raise PwsError if `data` has no bookmarks."""
    if len(data) > MAX_FILE_SIZE:
        message = _("The file is larger than {size} MB.")
        raise PwsError(message.format(size=MAX_FILE_SIZE // MEGABYTE))
    _reject_unsupported_format(data)
    text = decode_body(None, data)[1].lstrip()
    if not text:
        raise PwsError(_("The file is empty."))
    collector = BookmarkCollector()
    _parse_by_format(_COMMENTS_AND_FENCES.sub("", text).lstrip(), collector)
    file = collector.build_file()
    if not file.bookmarks:
        message = _("The file holds no http or https address.")
        for skipped in file.skipped[:1]:
            message += " " + _("“{what}”: {reason}").format(
                what=skipped.description, reason=skipped.reason
            )
        raise PwsError(message)
    return file


def _reject_unsupported_format(data: bytes) -> None:
    """Raise a PwsError with advice for formats that users mistake for an export."""
    export_hint = _("This is a browser’s own store: export the bookmarks from it as HTML.")
    unpack_hint = _("This is a compressed file or a workbook: unpack it, or save it as CSV.")
    for signatures, message in (
        ((b"mozLz40", b"SQLite format 3", b"bplist00"), export_hint),
        ((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"), unpack_hint),
        ((b"%PDF-",), _("This is a PDF, not a file of bookmarks.")),
        ((b"{\\rtf",), _("This is rich text: save it as plain text.")),
        ((b"WARC/",), _("This is a web archive, not a file of bookmarks.")),
    ):
        if data.startswith(signatures):
            raise PwsError(message)


def _parse_by_format(text: str, collector: BookmarkCollector) -> None:
    head = text[:_HEAD_LENGTH]
    is_markup = _MARKUP.match(head)
    if is_markup and (_NETSCAPE.search(head) or _SECTIONED_HTML.search(head)):
        parse_html_bookmarks(text, collector, has_sections=not _NETSCAPE.search(head))
    elif "\0" in head:
        raise PwsError(_("This is a binary file, not a file of bookmarks."))
    elif is_markup and "<opml" in head:
        raise PwsError(_("This is an OPML list of feeds, not a file of bookmarks."))
    elif _XML_FEED.search(head) if is_markup else head[:1] == "{" and _JSON_FEED.search(text):
        raise PwsError(_("This is a feed, not a file of bookmarks."))
    elif is_markup:
        raise PwsError(_("This is a web page or an XML document, not a file of bookmarks."))
    elif _JSON.match(head):
        parse_json_bookmarks(text, collector)
    elif layout := detect_csv_layout(text):
        parse_csv_bookmarks(text, layout, collector)
    else:
        parse_text_bookmarks(text, collector)
