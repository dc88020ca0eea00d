"""Parses RSS, RDF and Atom by element name, because sites mix the formats.

feedparser is not used: on real feeds it takes over twice as long with its sanitizer off, and seven
times with it on, which leaves no room for the speed target of a refresh in docs/benchmarks.md.
"""

import re
from collections import defaultdict
from functools import lru_cache
from html import escape

from lxml import etree

from pws_desktop.core.url import Url
from pws_desktop.formats.feeds.entries import build_entry, check_entry_count, extract_summary_text
from pws_desktop.markup.entities import unescape_html
from pws_desktop.models.feeds import FeedEntry, ParsedFeed
from pws_desktop.text.sanitization import sanitize_line

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
# Substrings of namespace URIs, because sites misspell the full URI. The core namespaces come last.
_NAMESPACE_PREFIXES = {
    "purl.org/dc/": "dc:",
    "modules/content": "content:",
    "yahoo.com/mrss": "media:",
    "itunes.com": "itunes:",
    "feedburner": "feedburner:",
    "/atom": "",
    "purl.org/rss/1.0": "",
    "netscape.com": "",
    "userland.com": "",
    "harvard.edu": "",
}
_ENTITY = re.compile(r"&#?\w{1,32};")
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|webp|gif|avif)(?:$|\?)", re.IGNORECASE)

_Element = etree._Element
_ChildrenByName = dict[str, list[_Element]]


def parse_xml_feed(root: _Element, url: Url) -> ParsedFeed:
    root_children = _group_children(root)
    channel = next(iter(root_children.get("channel", ())), root)
    channel_children = _group_children(channel)
    base_url = (
        _resolve_base_url(channel, _resolve_base_url(root, url))
        if channel is not root
        else _resolve_base_url(root, url)
    )
    author = _format_authors(channel_children) if channel is root else ""
    entry_elements = [
        element
        for element in root.iter("{*}item", "{*}entry", "{*}ITEM")
        if _normalize_tag(str(element.tag)) in ("item", "entry")
    ]
    check_entry_count(len(entry_elements))
    feed_entries = (
        _parse_entry(entry, _resolve_base_url(entry, base_url), author) for entry in entry_elements
    )
    return ParsedFeed(
        sanitize_line(_get_title(channel_children)),
        tuple(filter(None, feed_entries)),
        _find_link(channel_children, base_url),
    )


def _parse_entry(entry: _Element, base_url: Url, feed_author: str) -> FeedEntry | None:
    children = _group_children(entry)
    for group in children.get("media:group", ()):
        children = _group_children(group) | children
    guid = _get_text(children, "guid", "id") or entry.get(_RDF_ABOUT, "")
    is_permalink = all(
        node.get("isPermaLink", "").lower() != "false" for node in children.get("guid", ())
    )
    link = _find_link(children, base_url) or (Url.try_parse(guid) if is_permalink else None)
    return build_entry(
        link=link,
        base_url=base_url,
        guid=guid,
        title=_get_title(children),
        summary=_get_html(
            children, "description", "summary", "dc:description", "media:description"
        ),
        content=_get_html(children, "content:encoded", "content", "itunes:summary"),
        author=_format_authors(children) or feed_author,
        date=_get_text(
            children, "pubdate", "published", "dc:date", "issued", "updated", "modified"
        ),
        keywords=(
            node.get("label") or node.get("term") or node.text or ""
            for node in children.get("category", []) + children.get("dc:subject", [])
        ),
        image=_find_image(children),
    )


@lru_cache(maxsize=1024)
def _normalize_tag(tag: str) -> str:
    namespace, _brace, name = tag.lower().rpartition("}")
    prefixes = (prefix for part, prefix in _NAMESPACE_PREFIXES.items() if part in namespace)
    return (next(prefixes, "other:") if namespace else "") + name


def _group_children(element: _Element) -> _ChildrenByName:
    children = defaultdict(list)
    for child in element:
        children[_normalize_tag(str(child.tag))].append(child)
    return children


def _resolve_base_url(element: _Element, parent_url: Url) -> Url:
    declared_base = element.get(_XML_BASE)
    return (Url.try_parse(declared_base, parent_url) if declared_base else None) or parent_url


def _get_all_text(element: _Element) -> str:
    return ("".join(map(str, element.itertext())) if len(element) else element.text or "").strip()


def _get_text(children: _ChildrenByName, *names: str) -> str:
    for name in names:
        for element in children.get(name, ()):
            if text := _get_all_text(element):
                return text
    return ""


def _get_title(children: _ChildrenByName) -> str:
    if any("html" in node.get("type", "") for node in children.get("title", ())):
        return extract_summary_text(_get_html(children, "title"))
    # Many feeds double-escape titles. Anything that looks like a tag is literal text.
    text = _get_text(children, "title", "dc:title", "media:title", "itunes:title")
    return _ENTITY.sub(lambda entity: unescape_html(entity[0]), text)


def _get_html(children: _ChildrenByName, *names: str) -> str:
    for name in names:
        for element in children.get(name, ()):
            text = element.text or ""
            if len(element):
                serialized_children = (
                    etree.tostring(child, encoding="unicode") for child in element
                )
                return escape(text) + "".join(serialized_children)
            if text := text.strip():
                return escape(text) if element.get("type") in ("text", "text/plain") else text
    return ""


def _find_link(children: _ChildrenByName, base_url: Url) -> Url | None:
    links = children.get("feedburner:origlink", []) + children.get("link", [])
    for link in sorted(links, key=lambda node: "html" not in node.get("type", "html")):
        reference = (link.get("href") or link.text or "").strip()
        is_alternate = reference and link.get("rel", "alternate") == "alternate"
        if is_alternate and (url := Url.try_parse(reference, _resolve_base_url(link, base_url))):
            return url
    return None


def _format_authors(children: _ChildrenByName) -> str:
    authors = (
        children.get("dc:creator") or children.get("author") or children.get("itunes:author", [])
    )
    return ", ".join(
        filter(
            None,
            (_get_text(_group_children(node), "name") or _get_all_text(node) for node in authors),
        )
    )


def _find_image(children: _ChildrenByName) -> str:
    for name in ("media:content", "enclosure", "link", "media:thumbnail", "itunes:image"):
        for element in children.get(name, ()):
            reference = element.get("url") or element.get("href") or ""
            kind = element.get("medium") or element.get("type") or ""
            is_image = kind.startswith("image") or name.endswith(("thumbnail", "image"))
            if reference and (is_image or (name != "link" and _IMAGE_FILE.search(reference))):
                return reference
    return ""
