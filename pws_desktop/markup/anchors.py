"""Extracts each link's anchor text, surrounding text and boilerplate status."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import Url
from pws_desktop.markup.encoding import decode_resource, parse_html
from pws_desktop.models.page_versions import Resource
from pws_desktop.text.sanitization import sanitize_line

_MAX_ANCHORS = 3000
_TEXT_LENGTH = 100
_CONTEXT_LENGTH = 100
_INVISIBLE_TAGS = ["script", "style", "noscript", "template", "svg", "select"]
_BOILERPLATE_TAGS = {"nav", "footer", "aside"}
_BOILERPLATE_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav(?:bar|box|igation|header|footer)?|menu|footer|masthead|breadcrumbs?"
    r"|sidebar|share|sharing|social|cookies?|banner|contentinfo|complementary)(?:$|[\s_-])",
    re.IGNORECASE,
)
_CONTENT_TAGS = {"main", "body", "html"}
_NOFOLLOW_REL = re.compile("nofollow|sponsored|ugc", re.IGNORECASE)
# A class such as "has-sidebar" also appears on wrappers of the whole page.
_MAX_BOILERPLATE_RATIO = 0.5
# Unicode noncharacters that delimit each link in the page's text.
_START_MARKER, _END_MARKER = "\ufdd0", "\ufdd1"
_MARKER = re.compile(f"{_START_MARKER}(\\d{{1,4}}){_START_MARKER}|{_END_MARKER}")


@dataclass(frozen=True, slots=True)
class Anchor:
    """A link's text and context. `is_boilerplate` marks menu, footer and nofollow links."""

    text: str = ""
    text_before: str = ""
    text_after: str = ""
    is_boilerplate: bool = False


def extract_anchors(page: Resource) -> dict[str, Anchor]:
    """Return the best anchor for each URL (without fragment), in document order."""
    tree = parse_html(decode_resource(page))
    tree.strip_tags(_INVISIBLE_TAGS)
    base_tag = tree.css_first("base[href]")
    base_url = (base_tag and Url.try_parse(base_tag.attrs.get("href") or "", page.url)) or page.url
    nodes = tree.css("a[href]")[:_MAX_ANCHORS]
    boilerplate = _BoilerplateDetector(tree)
    boilerplate_flags = [
        bool(_NOFOLLOW_REL.search(n.attrs.get("rel") or "")) or n in boilerplate for n in nodes
    ]
    anchors: dict[str, Anchor] = {}
    for index, (before, text, after) in _extract_link_contexts(tree, nodes).items():
        node = nodes[index]
        if (url := Url.try_parse(node.attrs.get("href") or "", base_url)) is None:
            continue
        text = sanitize_line(text.strip() or _get_fallback_text(node), _TEXT_LENGTH)
        anchor, existing_anchor = (
            Anchor(text, before, after, boilerplate_flags[index]),
            anchors.get(url.without_fragment),
        )
        if existing_anchor is None or _rank_anchor(anchor) > _rank_anchor(existing_anchor):
            anchors[url.without_fragment] = anchor
    return anchors


def _rank_anchor(anchor: Anchor) -> tuple[bool, bool]:
    return not anchor.is_boilerplate, bool(anchor.text)


def _get_fallback_text(link: LexborNode) -> str:
    image = link.css_first("img[alt]")
    alt = image.attrs.get("alt") if image else ""
    return alt or link.attrs.get("aria-label") or link.attrs.get("title") or ""


def _extract_link_contexts(
    tree: LexborHTMLParser, links: list[LexborNode]
) -> dict[int, tuple[str, str, str]]:
    """Return the text before, inside and after each link, in one pass over the page."""
    for index, link in enumerate(links):
        link.insert_before(f"{_START_MARKER}{index}{_START_MARKER}")
        link.insert_after(_END_MARKER)
    marked_text = " ".join(tree.body.text(separator=" ").split()) if tree.body else ""
    first, *segments = _MARKER.split(marked_text)
    text = "".join([first, *segments[1::2]])
    contexts, start = {}, len(first)
    for marker, segment in zip(segments[::2], segments[1::2], strict=True):
        end = start + len(segment)
        if marker is not None and int(marker) < len(links):
            before = text[max(0, start - _CONTEXT_LENGTH) : start]
            contexts[int(marker)] = before, segment, text[end : end + _CONTEXT_LENGTH]
        start = end
    return contexts


class _BoilerplateDetector:
    """Tests whether a link is in navigation, a footer or other site boilerplate."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._max_text_length = _MAX_BOILERPLATE_RATIO * _get_text_length(tree.body)
        self._cache: dict[int, bool] = {}

    def __contains__(self, link: LexborNode) -> bool:
        visited_ids, is_inside = [], False
        node = link.parent
        while node is not None and node.tag not in _CONTENT_TAGS:
            if node.mem_id in self._cache:
                is_inside = self._cache[node.mem_id]
                break
            visited_ids.append(node.mem_id)
            if is_inside := self._is_boilerplate(node):
                break
            node = node.parent
        self._cache.update(dict.fromkeys(visited_ids, is_inside))
        return is_inside

    def _is_boilerplate(self, node: LexborNode) -> bool:
        if node.tag in _BOILERPLATE_TAGS:
            return True
        if node.tag == "header":
            # A teaser's headline often has its own <header>.
            return node.css_first("nav, ul") is not None
        names = " ".join(node.attrs.get(name) or "" for name in ("class", "id", "role"))
        return (
            bool(_BOILERPLATE_NAME.search(names)) and _get_text_length(node) < self._max_text_length
        )


def _get_text_length(node: LexborNode | None) -> int:
    return len(node.text(strip=True)) if node else 0
