"""Parses the MHTML snapshot that the embedded browser saves of a rendered page."""

import re
from email import message_from_bytes
from email.message import Message

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.url import Url
from pws_desktop.markup.consent import may_have_consent_banner, remove_consent_banners
from pws_desktop.markup.encoding import decode_body, parse_html
from pws_desktop.markup.nesting import MAX_STORED_DEPTH
from pws_desktop.markup.serialization import iter_scopes, serialize_page
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource

_PART_REFERENCE = re.compile(r"cid:([\w.-]+)@mhtml\.blink")
# before_capture.js names script-generated frames and points their elements at those names.
_SCRIPTED_FRAME = re.compile(rb'<html [^>]*?data-pws-name="([^"]*)"')
_REPLACEMENTS = {
    "<template shadowmode=": "<template shadowrootmode=",
    " data-pws-src=": " src=",
    # A saved page runs no script to define its custom elements, which sites hide until then.
    ":not(:defined)": ":not(*)",
}
# The browser writes UTF-16 with neither a byte order mark nor a charset parameter.
_UTF16_CONTENT_TYPES = {b"<\0": "text/html;charset=utf-16le", b"\0<": "text/html;charset=utf-16be"}
_MEDIA_SELECTOR = "img, svg, canvas, video, iframe, template"


def parse_mhtml(archive: bytes, url: Url, source: VersionSource) -> PageSnapshot:
    """Parse `archive`: first the page, then inline styles and frames as parts without URLs."""
    parts = [part for part in message_from_bytes(archive).walk() if not part.is_multipart()]
    if not parts or "html" not in parts[0].get_content_type():
        raise ItemError(ErrorCode.MALFORMED)

    def build_part_url(name: str) -> str:
        # Use the page's path, so that relative references inside the part still resolve.
        return f"{url.origin}{url.path}?pws-part={name}"

    def parse_part(part: Message, base_url: Url) -> Resource:
        resource = Resource(base_url, part.get_content_type(), _get_part_body(part))
        if resource.mime_type not in ("text/html", "text/css"):
            return resource
        text = decode_body(_UTF16_CONTENT_TYPES.get(resource.body[:2]), resource.body)[1]
        text = _PART_REFERENCE.sub(lambda match: build_part_url(match[1]), text)
        for original, replacement in _REPLACEMENTS.items():
            text = text.replace(original, replacement)
        if resource.mime_type == "text/html":
            text = _apply_capture_attributes(text)
        return Resource(base_url, f"{resource.mime_type};charset=utf-8", text.encode())

    assets = {}
    for part in parts[1:]:
        location = str(part.get("Content-Location", ""))
        part_url = Url.try_parse(location)
        if reference := _PART_REFERENCE.search(f"{_get_part_name(part)} {location}"):
            assets[build_part_url(reference[1])] = parse_part(part, part_url or url)
        elif part_url:
            assets[part_url.without_fragment] = parse_part(part, part_url)
    return PageSnapshot(parse_part(parts[0], url), source, assets)


def _apply_capture_attributes(html: str) -> str:
    """Remove the consent banners from `html`, and replace its canvases with images."""
    has_canvas = " data-pws-image=" in html
    if not has_canvas and not may_have_consent_banner(html):
        return html
    tree = parse_html(html, MAX_STORED_DEPTH)
    has_banner = remove_consent_banners(tree)
    if has_banner and not _has_content(tree):
        # The banner is the whole page, and soft error detection needs its text.
        return html
    _replace_canvases(tree)
    return serialize_page(tree, html) if has_canvas or has_banner else html


def _has_content(tree: LexborHTMLParser) -> bool:
    body = tree.body
    return body is None or bool(body.text(strip=True) or body.css_first(_MEDIA_SELECTOR))


def _replace_canvases(tree: LexborHTMLParser) -> None:
    for scope in iter_scopes(tree):
        for canvas in reversed(scope.css("canvas[data-pws-image]")):
            attributes = canvas.attributes
            image = tree.create_node("img")
            image.attrs["src"] = attributes["data-pws-image"] or ""
            image.attrs["style"] = attributes.get("data-pws-style") or ""
            image.attrs["alt"] = attributes.get("aria-label") or canvas.text().strip()
            for name in ("id", "class", "slot", "title"):
                if value := attributes.get(name):
                    image.attrs[name] = value
            canvas.replace_with(image)


def _get_part_body(part: Message) -> bytes:
    body = part.get_payload(decode=True)
    return body if isinstance(body, bytes) else b""


def _get_part_name(part: Message) -> str:
    if part.get_content_type() == "text/html" and (
        match := _SCRIPTED_FRAME.search(_get_part_body(part))
    ):
        return match[1].decode(errors="replace")
    return f"cid:{str(part.get('Content-ID', '')).strip('<>')}"
