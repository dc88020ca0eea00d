"""Decodes a resource's bytes to text, and parses HTML with a nesting limit."""

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from pws_desktop.markup.nesting import MAX_DEPTH, refuse_deep_nesting
from pws_desktop.models.page_versions import Resource


def decode_resource(resource: Resource) -> str:
    return decode_body(resource.content_type, resource.body)[1]


def decode_body(content_type: str | None, body: bytes) -> tuple[str, str]:
    """Return the detected encoding and the decoded text of `body`."""
    if body[-5:].lower() == b"<meta":
        # w3lib's encoding detector panics on a page that is truncated exactly here.
        encoding, text = html_to_unicode(content_type, body + b" ")
        return encoding, text.removesuffix(" ")
    return html_to_unicode(content_type, body)


def parse_html(html: str, max_depth: int = MAX_DEPTH) -> LexborHTMLParser:
    refuse_deep_nesting(html, max_depth)
    return LexborHTMLParser(html)
