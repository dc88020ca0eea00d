"""Detects the format of a feed and parses it."""

import re
import zlib
from copy import replace

from pws_desktop.core.compression import decompress_if_gzip
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.formats.feeds.json_parser import parse_json_feed
from pws_desktop.formats.feeds.xml_parser import parse_xml_feed
from pws_desktop.formats.feeds.xml_repair import (
    expand_entities,
    parse_entity_declarations,
    parse_xml,
)
from pws_desktop.markup.encoding import decode_body
from pws_desktop.models.feeds import ParsedFeed
from pws_desktop.models.page_versions import Resource

_MAX_DECOMPRESSED_SIZE = 50_000_000
# Long enough to skip a DTD, or warnings that a server-side script printed first.
_HEAD_LENGTH = 100_000
_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|<((?:\w{1,20}:)?(?:rss|feed|rdf)|html|!doctype html|body|opml)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
_ENTRY_END = re.compile(r"</(?:\w{1,20}:)?(?:item|entry|channel)\s*>")


def parse_feed(resource: Resource) -> ParsedFeed:
    """Parse `resource`. If it is not a feed, raise an ItemError that says what it is."""
    # The HTTP charset is often just the server's default, so the feed's own declaration decides.
    text = decode_body(None, _decompress_body(resource.body))[1].lstrip("\ufeff \t\r\n")
    if not text:
        raise ItemError(ErrorCode.NOT_A_FEED, _("it is empty"))
    is_json = text.startswith("{")
    return parse_json_feed(text, resource.url) if is_json else _parse_xml_document(text, resource)


def _decompress_body(body: bytes) -> bytes:
    try:
        return decompress_if_gzip(body, _MAX_DECOMPRESSED_SIZE)
    except zlib.error:
        raise ItemError(ErrorCode.MALFORMED) from None


def _parse_xml_document(text: str, resource: Resource) -> ParsedFeed:
    root = next((match for match in _ROOT.finditer(text, 0, _HEAD_LENGTH) if match[1]), None)
    kind = root[1].lower() if root else ""
    if kind == "opml":
        raise ItemError(ErrorCode.NOT_A_FEED, _("it is an OPML list of feeds: import it"))
    if kind.endswith(("html", "body")) or (root is None and "html" in resource.mime_type):
        raise ItemError(ErrorCode.NOT_A_FEED, _("it is a web page"))
    if root is None or (kind.endswith("rdf") and "channel" not in text):
        raise ItemError(ErrorCode.NOT_A_FEED, _("it is not RSS, Atom or JSON Feed"))
    xml = expand_entities(text[root.start() :], parse_entity_declarations(text[: root.start()]))
    closing_tag, error = f"</{root[1]}>", None
    end = xml.rfind(closing_tag[:-1])
    if end < 0:
        end = max((match.end() for match in _ENTRY_END.finditer(xml)), default=0)
        if not end:
            raise ItemError(ErrorCode.MALFORMED, _("the feed is cut short"))
        error = (
            ErrorInfo(ErrorCode.MALFORMED, _("the feed is cut short"))
            if xml[end:].strip()
            else None
        )
    return replace(parse_xml_feed(parse_xml(xml[:end] + closing_tag), resource.url), error=error)
