"""Parses a page into the tree that a browser displays, with shadow roots and frames in place."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import Url
from pws_desktop.markup.encoding import decode_resource, parse_html
from pws_desktop.markup.nesting import MAX_DEPTH
from pws_desktop.models.page_versions import Resource

_SHADOW_ROOT_TAG = "pws-shadow-root"
# Chromium's MHTML captures have "shadowmode", and its first implementation had "shadowroot".
_SHADOW_ATTRIBUTE = re.compile(r"\sshadow(?:rootmode|root|mode)\s*=", re.IGNORECASE)
_TEMPLATE_TAG = re.compile(r"<(/?)template(?=[\s/>])([^<>]*)", re.IGNORECASE)
_MAX_FRAME_DEPTH = 3
_MAX_FRAME_COUNT = 30
_MAX_SHADOW_ROOT_COUNT = 2000


def parse_composed_html(html: str, max_depth: int = MAX_DEPTH) -> LexborHTMLParser:
    """Parse `html`, turning declarative shadow roots into elements and filling their slots."""
    exposed_html = _expose_shadow_roots(html)
    tree = parse_html(exposed_html, max_depth)
    if exposed_html is not html:
        # Moving a node copies it, so descendants are composed before their ancestors.
        for root in reversed(tree.tags(_SHADOW_ROOT_TAG)[:_MAX_SHADOW_ROOT_COUNT]):
            _fill_slots(root)
    return tree


def _expose_shadow_roots(html: str) -> str:
    """Rename shadow root templates, because the content of a template is outside the tree."""
    open_tags: list[str] = []

    def rename_tag(match: re.Match[str]) -> str:
        if match[1]:
            return f"</{open_tags.pop() if open_tags else 'template'}"
        open_tags.append(_SHADOW_ROOT_TAG if _SHADOW_ATTRIBUTE.search(match[2]) else "template")
        return f"<{open_tags[-1]}{match[2]}"

    renamed_html = _TEMPLATE_TAG.sub(rename_tag, html)
    return html if len(renamed_html) == len(html) else renamed_html


def _fill_slots(root: LexborNode) -> None:
    if (host := root.parent) is None:
        return
    slots = {slot.attrs.get("name") or "": slot for slot in reversed(root.css("slot"))}
    filled_slots = {}
    for child in list(host.iter(include_text=True)):
        name = (child.attrs.get("slot") or "") if child.is_element_node else ""
        if child.mem_id != root.mem_id and (slot := slots.get(name)) is not None:
            if child.is_element_node or (child.text_content or "").strip():
                filled_slots[name] = slot
            slot.insert_before(child)
            child.decompose(recursive=False)
    # A filled slot does not display its fallback content.
    for slot in filled_slots.values():
        slot.decompose(recursive=False)


def get_base_url(tree: LexborHTMLParser, page_url: Url) -> Url:
    """Return the URL against which the references in `tree` resolve."""
    hrefs = (node.attrs.get("href") for node in tree.tags("base"))
    return Url.try_parse(next(filter(None, hrefs), ""), page_url) or page_url


def inline_frames(
    tree: LexborHTMLParser, page_url: Url, assets: Mapping[str, Resource]
) -> LexborHTMLParser:
    """Return `tree` with each frame replaced by its `srcdoc`, or by its document in `assets`."""
    return _inline_frames(tree, page_url, assets, {page_url.href}, 0)


def _inline_frames(
    tree: LexborHTMLParser,
    page_url: Url,
    assets: Mapping[str, Resource],
    visited_sources: set[str],
    depth: int,
) -> LexborHTMLParser:
    is_frameset = tree.body is None or tree.body.tag == "frameset"
    if depth >= _MAX_FRAME_DEPTH or not (frames := tree.tags("frame" if is_frameset else "iframe")):
        return tree
    base_url = get_base_url(tree, page_url)
    composed_tree = LexborHTMLParser(tree.head.html or "") if is_frameset and tree.head else tree
    for frame in frames:
        html = frame.attrs.get("srcdoc") or ""
        url = None if html else Url.try_parse(frame.attrs.get("src") or "", base_url)
        asset = url and (assets.get(url.href) or assets.get(url.without_fragment))
        source = url.href if url else html
        if source in visited_sources or len(visited_sources) > _MAX_FRAME_COUNT:
            continue
        if asset and "html" in asset.mime_type:
            html = decode_resource(asset)
        if not html:
            continue
        visited_sources.add(source)
        frame_url = asset.url if asset else base_url
        content = _inline_frames(
            parse_composed_html(html), frame_url, assets, visited_sources, depth + 1
        )
        _resolve_references(content, get_base_url(content, frame_url))
        section = composed_tree.create_node("section")
        section.inner_html = (content.body.inner_html or "") if content.body else ""
        if is_frameset and composed_tree.body:
            composed_tree.body.insert_child(section)
        else:
            frame.insert_before(section)
    return composed_tree


def _resolve_references(tree: LexborHTMLParser, base_url: Url) -> None:
    for tag, attribute in (("a", "href"), ("img", "src")):
        for node in tree.tags(tag):
            reference = node.attrs.get(attribute)
            if reference and (url := Url.try_parse(reference, base_url)):
                node.attrs[attribute] = url.href
