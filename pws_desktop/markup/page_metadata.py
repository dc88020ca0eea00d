"""Reads a page's title and description, and the kind of page that it declares itself to be."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.url import Url

_FORUM_URL = re.compile(
    r"//(?:forums?|community|discuss\w*)\.|/(?:forums?|threads?|t|questions|discussions?)/"
    r"|/r/\w+/comments/|/(?:viewtopic|showthread)\b|/topic/\d|/item\?id="
)
_FORUM_GENERATOR = re.compile(r"discourse|vbulletin|phpbb|xenforo|mybb|flarum|nodebb", re.I)
_PRODUCT_URL = re.compile(r"/(?:products?|dp|p|ip|itm)/[^/]")
_LISTING_URL = re.compile(r"/(?:collections?|categor(?:y|ies)|c|tags?|shop|browse|search)(?:/|$)")
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


@dataclass(frozen=True, slots=True)
class PageMetadata:
    title: str = ""
    description: str = ""
    is_forum: bool = False
    is_product: bool = False
    is_listing: bool = False


def read_page_metadata(tree: LexborHTMLParser, page_url: Url) -> PageMetadata:
    values: dict[str, str] = {}
    for meta in tree.tags("meta"):
        attributes = meta.attributes
        if content := " ".join((attributes.get("content") or "").split()):
            for key in ("name", "property"):
                values.setdefault((attributes.get(key) or "").lower(), content)
    links = (link.attributes for link in tree.tags("link"))
    canonical_url = next((link.get("href") for link in links if link.get("rel") == "canonical"), "")
    url = canonical_url or values.get("og:url") or page_url.href
    page_type = values.get("og:type", "").lower()
    generator = values.get("generator", "")
    is_product = page_type in {"product", "og:product", "product.item"} or bool(
        page_type != "article" and _PRODUCT_URL.search(url)
    )
    return PageMetadata(
        _choose_title(tree, values, page_url),
        values.get("description") or values.get("og:description", ""),
        is_forum=bool(_FORUM_URL.search(url) or _FORUM_GENERATOR.match(generator)),
        is_product=is_product,
        is_listing=page_type == "product.group"
        or bool(page_type != "article" and _LISTING_URL.search(url)),
    )


def _choose_title(tree: LexborHTMLParser, values: dict[str, str], page_url: Url) -> str:
    """Return the `title` element's text, or the headline if that text only names the site."""
    titles = (
        node.text()
        for node in tree.tags("title")
        if node.parent is not None and node.parent.tag in {"head", "body"}
    )
    title = " ".join(next(titles, "").split())
    site_names = (values.get("og:site_name", ""), values.get("application-name", ""), page_url.site)
    site_keys = {"", *map(_to_key, site_names)}
    if _to_key(title) not in site_keys:
        return title
    headings = [" ".join(node.text().split()) for node in tree.tags("h1")[:5]]
    declared_titles = [values.get("og:title", ""), values.get("twitter:title", "")]
    # A home page declares the site's name as its own title, and its heading is a slogan.
    if title and (page_url.path == "/" and not page_url.href.count("?")):
        headings = []
    candidates = [*declared_titles, *headings]
    fallback = title or next(filter(None, candidates), "")
    return next((text for text in candidates if _to_key(text) not in site_keys), fallback)


def _to_key(text: str) -> str:
    return _NON_ALPHANUMERIC.sub("", text.casefold().removeprefix("the ")) or text
