"""Fetch the page URLs that a site lists in its sitemaps."""

import threading
from collections import deque

from pws_desktop.core.errors import ItemError
from pws_desktop.core.url import Url
from pws_desktop.formats.sitemaps import extract_sitemap_urls, parse_sitemap
from pws_desktop.models.http import Request
from pws_desktop.network.http_client import HttpClient

_MAX_SITEMAPS = 50


def fetch_sitemap_urls(
    http_client: HttpClient,
    start_url: Url,
    max_urls: int,
    delay: float | None,
    cancel_event: threading.Event,
) -> list[Url]:
    """Return up to `max_urls` page URLs. Sitemaps that fail to load are skipped."""

    def fetch_body(url: Url) -> bytes:
        try:
            response = http_client.get(Request(url, delay=delay), cancel_event)
            response.raise_for_status()
        except ItemError as error:
            # An outage on this machine does not show that the site has no sitemap.
            if error.info.is_offline_error and url.origin == start_url.origin:
                raise
            return b""
        return response.body

    declared_sitemaps = extract_sitemap_urls(
        fetch_body(Url.parse(f"{start_url.origin}/robots.txt")), start_url
    )
    queue = deque(declared_sitemaps or [Url.parse(f"{start_url.origin}/sitemap.xml")])
    page_urls, seen = list[Url](), set[Url]()
    while queue and len(page_urls) < max_urls and len(seen) < _MAX_SITEMAPS:
        if (url := queue.popleft()) not in seen and url.site == start_url.site:
            seen.add(url)
            urls, is_index = parse_sitemap(fetch_body(url), url)
            (queue if is_index else page_urls).extend(urls)
    return page_urls[:max_urls]
