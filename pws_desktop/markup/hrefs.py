"""Extracts the link targets of an HTML page."""

import re
from functools import lru_cache
from html import unescape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import MAX_LENGTH, Url
from pws_desktop.markup.composition import get_base_url

# Longer references are rarely repeated, and would enlarge the cache.
_MAX_CACHED_LENGTH = 200
_INLINE_FRAME_HREF = re.compile(r"""<a\s[^<>]*?\bhref\s*=\s*["']?([^"'\s<>]+)""", re.IGNORECASE)


def extract_hrefs(page: LexborHTMLParser, url: Url) -> tuple[str, ...]:
    """Return the distinct URLs that `page` links to, in order and without fragments."""
    if any(map(_is_nofollow, page.tags("meta"))):
        return ()
    base_url = get_base_url(page, url)
    directory_url = base_url.origin + base_url.path.rpartition("/")[0] + "/"
    # Lookup by tag name is several times faster than by selector.
    anchors = page.css("a, area") if page.tags("area") else page.tags("a")
    hrefs = [anchor.attrs.get("href") for anchor in anchors]
    hrefs += _list_frame_references(page, base_url, url.origin)
    targets = []
    for reference in dict.fromkeys([href.partition("#")[0] for href in hrefs if href is not None]):
        # These resolve to the same URL from every page in a directory.
        is_path = reference[:1].isalnum() or reference.startswith((".", "/"))
        if (
            is_path
            and len(reference) < _MAX_CACHED_LENGTH
            and not _has_scheme_without_host(reference)
        ):
            targets.append(_resolve_cached(reference, directory_url))
        else:
            targets.append(_resolve_reference(reference, base_url.href))
    return tuple(dict.fromkeys(filter(None, targets)))


def _list_frame_references(page: LexborHTMLParser, base_url: Url, origin: str) -> list[str]:
    """Return the frames on `origin`, whose links are the page's too, and inline frames' links."""
    references = []
    for frame in (*page.tags("frame"), *page.tags("iframe")):
        if html := frame.attrs.get("srcdoc"):
            references += [unescape(href) for href in _INLINE_FRAME_HREF.findall(html)]
        elif source := frame.attrs.get("src") or frame.attrs.get("data-src"):
            target = Url.try_parse(source, base_url)
            if target and target.origin == origin:
                references.append(source)
    return references


def _is_nofollow(meta: LexborNode) -> bool:
    if (meta.attrs.get("name") or "").lower() != "robots":
        return False
    directives = (meta.attrs.get("content") or "").lower().replace(",", " ").split()
    return "nofollow" in directives or "none" in directives


def _has_scheme_without_host(reference: str) -> bool:
    """Return True for a reference like "http:?q", which resolves to the page itself."""
    return ":" in reference and "://" not in reference


def _resolve_reference(reference: str, base_url: str) -> str:
    target = Url.try_parse(reference, Url(base_url, base_url))
    return target.without_fragment if target and len(target.href) <= MAX_LENGTH else ""


_resolve_cached = lru_cache(maxsize=8192)(_resolve_reference)
