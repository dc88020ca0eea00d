"""Feed autodiscovery: finds the feeds that a web page links to."""

import re

from pws_desktop.core.url import Url
from pws_desktop.markup.encoding import decode_resource, parse_html
from pws_desktop.models.feeds import FeedLink
from pws_desktop.models.page_versions import Resource
from pws_desktop.text.sanitization import MAX_NAME_LENGTH, sanitize_line

_MAX_FEED_LINKS = 12
_FEED_TYPE = re.compile(r"(?:rss|atom|rdf)\+xml|feed\+json|text/xml", re.IGNORECASE)
_FEED_PATH = re.compile(r"(?:[/.](?:rss2?|atom|feeds?)(?:\.xml|\.json|/\w*)?|/index\.xml)$", re.I)
_FEED_START = re.compile(
    rb"\s*(?:<[?!][^>]*>\s*)*<(?:rss|feed|rdf:RDF)[\s>]|(?!\s*<)(?s:.{0,500})jsonfeed\.org"
)
_COMMENTS = re.compile(r"comments", re.IGNORECASE)


def discover_feeds(page: Resource) -> list[FeedLink]:
    """Return `page` if it is a feed, else its declared feeds, else feed-like links."""
    if _FEED_START.match(page.body) or (not page.body and _FEED_PATH.search(page.url.path)):
        return [FeedLink(page.url)]
    tree = parse_html(decode_resource(page))
    base_tag = tree.css_first("base[href]")
    base_url = (base_tag and Url.try_parse(base_tag.attributes["href"] or "", page.url)) or page.url
    feed_links: dict[Url, FeedLink] = {}
    for link in tree.css("link[href][rel~=alternate i], link[href][rel~=feed i]"):
        attributes = link.attributes
        mime_type, url = (
            attributes.get("type") or "",
            Url.try_parse(attributes["href"] or "", base_url),
        )
        is_json_feed = mime_type == "application/json" and url and _FEED_PATH.search(url.path)
        if url and (is_json_feed or _FEED_TYPE.search(mime_type) or attributes["rel"] == "feed"):
            feed_links.setdefault(
                url, FeedLink(url, sanitize_line(attributes.get("title") or "", MAX_NAME_LENGTH))
            )
    for anchor in [] if feed_links else tree.css("a[href]"):
        url = Url.try_parse(anchor.attributes["href"] or "", base_url)
        if url and url.site == page.url.site and _FEED_PATH.search(url.path):
            feed_links.setdefault(url, FeedLink(url, sanitize_line(anchor.text(), MAX_NAME_LENGTH)))
    ranked = sorted(
        feed_links.values(), key=lambda feed_link: bool(_COMMENTS.search(feed_link.url.href))
    )
    return ranked[:_MAX_FEED_LINKS]
