"""Finds the redirect in a `Refresh` header or a `<meta http-equiv="refresh">` tag."""

import re
from dataclasses import dataclass

from pws_desktop.core.url import Url
from pws_desktop.markup.encoding import decode_body, parse_html
from pws_desktop.models.http import Response

# A refresh tag belongs in the head, which inline styles can make long.
_MAX_SCANNED_BYTES = 65_536
_REFRESH_HINT = re.compile(rb"""equiv\s*=\s*["']?refresh""")
# The "shared declarative refresh steps" of the HTML standard.
_REFRESH_VALUE = re.compile(
    r"\s*(?P<delay>\d{1,9}|(?=\.))[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?P<target>.+)",
    re.IGNORECASE | re.DOTALL,
)
_META_OR_INERT_BLOCK = re.compile(
    r"<!--.*?(?:-->|\Z)|<(noscript|script|style|template|textarea|noframes)\b.*?(?:</\1|\Z)"
    r"|(?P<tag><(?:meta|base)\b[^<>]*>)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class RefreshRedirect:
    delay_seconds: int
    target: Url


def find_refresh_redirect(response: Response) -> RefreshRedirect | None:
    """Return the refresh that a browser with scripts would follow to another URL."""
    value, base_url = response.headers.get("refresh"), response.url
    if value is None:
        value, base_url = _find_meta_refresh(response)
    if (match := _REFRESH_VALUE.match(value)) is None:
        return None
    reference = match["target"].strip()
    if reference[:1] in ("'", '"'):
        reference = reference[1:].partition(reference[0])[0]
    target = Url.try_parse(reference, base_url) if reference else None
    if target is None or target.without_fragment == response.url.without_fragment:
        return None
    return RefreshRedirect(int(match["delay"] or 0), target)


def _find_meta_refresh(response: Response) -> tuple[str, Url]:
    """Return the first active refresh tag's content and its base URL. Only tags are parsed."""
    head = response.body[:_MAX_SCANNED_BYTES]
    is_html = "html" in response.content_type.lower() or not response.content_type
    if not (is_html and _REFRESH_HINT.search(head.lower())):
        return "", response.url
    html = decode_body(response.content_type, head)[1]
    tree = parse_html("".join(match["tag"] or "" for match in _META_OR_INERT_BLOCK.finditer(html)))
    meta, base = tree.css_first("meta[http-equiv=refresh i]"), tree.css_first("base[href]")
    base_url = Url.try_parse(base.attrs.get("href") or "", response.url) if base else None
    return (meta.attrs.get("content") or "") if meta else "", base_url or response.url
