"""Parses sitemaps, and the sitemap URLs in robots.txt."""

import re
import zlib

from pws_desktop.core.compression import decompress_if_gzip
from pws_desktop.core.url import Url
from pws_desktop.markup.entities import unescape_html

# The sitemap protocol's limits for one file.
_MAX_BYTES, _MAX_URLS = 52_428_800, 50_000
# Not an XML parser, since one unescaped ampersand must not discard the whole sitemap.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?([^<>]{1,8192}?)(?:\]\]>)?\s*+</loc>")
_SITEMAP_DIRECTIVE = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)


def extract_sitemap_urls(robots: bytes, base_url: Url) -> list[Url]:
    raw_urls = _SITEMAP_DIRECTIVE.findall(robots.decode("utf-8-sig", "replace"))
    return [url for text in raw_urls if (url := Url.try_parse(text, base_url))]


def parse_sitemap(body: bytes, base_url: Url) -> tuple[list[Url], bool]:
    """Return the URLs in `body`, and whether it is a sitemap index."""
    try:
        body = decompress_if_gzip(body, _MAX_BYTES)
    except zlib.error:
        return [], False
    text = body.decode("utf-8-sig", "replace")
    if text.lstrip().startswith("http"):
        raw_urls = text.split()
    else:
        # Decode only entities that end in a semicolon: "&copy=1" is a parameter.
        raw_urls = [
            re.sub(r"&#?\w+;", lambda e: unescape_html(e[0]), raw_url)
            for raw_url in _LOCATION.findall(text)
        ]
    urls = (Url.try_parse(raw_url.strip(), base_url) for raw_url in raw_urls[:_MAX_URLS])
    return list(filter(None, urls)), "<sitemapindex" in text[:2000]
