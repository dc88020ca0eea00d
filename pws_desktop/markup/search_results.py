"""Extracts results from any search page: the best-scoring group of similar titled links."""

import base64
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import Url
from pws_desktop.markup.encoding import parse_html
from pws_desktop.markup.nesting import MAX_STORED_DEPTH
from pws_desktop.models.engines import EngineResult
from pws_desktop.text.sanitization import sanitize_line

# Ten times the text length of a summary, to allow for markup.
_MAX_SNIPPET_LENGTH = 4000
# Summaries are extracted only for the best groups, which keeps the time linear.
_MAX_GROUPS = 8
# A menu entry is a word or two, such as "Terms of service".
_MAX_MENU_TEXT_LENGTH = 20

_INLINE_TAG = re.compile(
    r"a|abbr|b|bdi|code|em|font|i|img|mark|small|span|strong|su[bp]|time|u|wbr"
)
_IGNORED_TAGS = {
    "script",
    "style",
    "noscript",
    "svg",
    "button",
    "select",
    "textarea",
    "cite",
    "nav",
}
_BOILERPLATE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "menu", "tablist"}
_NAME_ATTRIBUTES = ("class", "id", "rel", "data-type", "data-layout", "data-testid")
_BOILERPLATE_NAME = re.compile(
    r"(?<![a-z0-9])(ads?|advert[a-z]*|sponsored|promoted|related|pagination|pager|breadcrumbs?"
    r"|navbar|sidebar)(?![a-z0-9])"
)
# "has-sidebar" and "sidebar-layout" name wrappers of the whole page.
_WRAPPER_NAME = re.compile(r"(?<![a-z])(has|no|with)[-_]|layout|content-sidebar")
_AD_LABEL = re.compile(r"Ads?|Advertisement|Sponsored|Promoted|Anzeige|Gesponsert|Annonce")
_TITLE_NAME = re.compile(r"title|heading", re.IGNORECASE)
_DISPLAYED_URL = re.compile(r"\(?(https?://|www\.)\S*$|\S+ ?›")
_SEARCH_PARAMETERS = {"q", "query", "s", "search"}
# "http" in base64, after the version prefix that some engines add.
_BASE64_URL = re.compile(r"\w{0,2}(aHR0c[\w+/-]+)=*", re.ASCII)


@dataclass(eq=False, slots=True)
class _FlatElement:
    """An element whose text is `runs[start:end]`."""

    tag: str
    class_name: str
    parent: _FlatElement | None
    path_hash: int
    start: int
    end: int = 0
    block: _FlatElement | None = None
    link: _FlatElement | None = None
    heading: _FlatElement | None = None
    href: str | None = None
    is_in_item: bool = False


@dataclass(frozen=True, slots=True)
class _TextRun:
    text: str
    block: _FlatElement | None
    is_ad_label: bool


@dataclass(frozen=True, slots=True)
class _TitledLink:
    element: _FlatElement
    url: Url
    title: str
    title_end: int
    is_offsite: bool


def extract_search_results(html: str, url: Url) -> list[EngineResult]:
    """Return the results in document order, or [] if `html` has no result list."""
    tree = parse_html(html, MAX_STORED_DEPTH)
    base_tag = tree.css_first("base[href]")
    base_url = Url.try_parse(base_tag.attrs.sget("href"), url) if base_tag else None
    runs, anchors = _flatten_tree(tree.body)
    groups: dict[Hashable, list[_TitledLink]] = defaultdict(list)
    for anchor in anchors:
        if link := _create_titled_link(anchor, runs, url, base_url or url):
            groups[_get_group_key(anchor)].append(link)
    best_groups = sorted(groups.values(), key=_score_group, reverse=True)[:_MAX_GROUPS]
    result_lists = (_to_results(group, runs) for group in best_groups)
    return next(filter(None, result_lists), [])


def extract_snippet_text(html: str) -> str:
    """Return the text of a title or summary that an engine sent as HTML."""
    runs, _anchors = _flatten_tree(LexborHTMLParser(html[:_MAX_SNIPPET_LENGTH]).body)
    return sanitize_line(" ".join(_iter_block_texts(runs)))


def _flatten_tree(body: LexborNode | None) -> tuple[list[_TextRun], list[_FlatElement]]:
    """Return the text runs and links outside boilerplate, without recursion."""
    runs: list[_TextRun] = []
    anchors: list[_FlatElement] = []
    stack = [(_FlatElement("body", "", None, 0, 0), body.iter(include_text=True))] if body else []
    while stack:
        parent, children = stack[-1]
        if (node := next(children, None)) is None:
            parent.end = len(runs)
            stack.pop()
        elif node.is_text_node or node.tag == "br":
            text = node.text_content or " "
            # An ad label stands alone, whereas a highlighted "Ad" is part of a sentence.
            is_label = bool(_AD_LABEL.fullmatch(text.strip())) and not _is_in_sentence(node)
            runs.append(_TextRun(text, parent.block, is_label))
        elif node.is_element_node and not _is_boilerplate(node, parent):
            element = _create_element(node, parent, len(runs))
            if element.link is element:
                anchors.append(element)
            stack.append((element, node.iter(include_text=True)))
    return runs, anchors


def _create_element(node: LexborNode, parent: _FlatElement, start: int) -> _FlatElement:
    tag, classes = node.tag or "", node.attrs.sget("class")
    class_name = re.sub(r"\d", "", "".join(classes.split()[:1]))
    element = _FlatElement(tag, class_name, parent, hash((parent.path_hash, tag)), start)
    element.block = parent.block if _INLINE_TAG.fullmatch(tag) else element
    element.is_in_item = parent.is_in_item or tag in ("article", "li", "main", "section")
    element.link = parent.link
    if tag == "a" and not parent.link:
        element.link, element.href = element, node.attrs.get("href")
    # A heading may contain a link or be inside it. Inside, a title class suffices.
    if re.fullmatch("h[1-6]", tag) or node.attrs.get("role") == "heading":
        element.heading = element
        if parent.link:
            parent.link.heading = element
    elif parent.link and not parent.link.heading and _TITLE_NAME.search(classes):
        parent.link.heading = element
    else:
        element.heading = parent.heading
    return element


def _is_boilerplate(node: LexborNode, parent: _FlatElement) -> bool:
    attributes = node.attrs
    if node.tag in _IGNORED_TAGS or "hidden" in attributes or "data-text-ad" in attributes:
        return True
    if node.tag == "aside" or (node.tag in ("header", "footer") and not parent.is_in_item):
        return True
    if attributes.get("role") in _BOILERPLATE_ROLES:
        return True
    if "display:none" in attributes.sget("style").replace(" ", ""):
        return True
    names = (
        " ".join(attributes.sget(attribute_name) for attribute_name in _NAME_ATTRIBUTES)
        .lower()
        .split()
    )
    return node.tag != "main" and any(
        _BOILERPLATE_NAME.search(name) and not _WRAPPER_NAME.search(name) for name in names
    )


def _is_in_sentence(text_node: LexborNode) -> bool:
    parent = text_node.parent
    if parent is None or not _INLINE_TAG.fullmatch(parent.tag or ""):
        return False
    neighbours = (text_node.prev, text_node.next, parent.prev, parent.next)
    return any(node and (node.text_content or "").strip() for node in neighbours)


def _create_titled_link(
    anchor: _FlatElement, runs: list[_TextRun], page_url: Url, base_url: Url
) -> _TitledLink | None:
    url = Url.try_parse(anchor.href, base_url) if anchor.href else None
    if url is None:
        return None
    url = _unwrap_redirect(url, page_url)
    heading = anchor.heading
    title_element = heading if heading and heading.link is anchor else anchor
    title = sanitize_line(
        " ".join(_iter_block_texts(runs[title_element.start : title_element.end]))
    )
    if not title or _is_another_search(url, page_url):
        return None
    if not heading and (_DISPLAYED_URL.match(title) or _is_in_running_text(anchor, runs)):
        return None
    return _TitledLink(anchor, url, title, title_element.end, url.site != page_url.site)


def _is_in_running_text(anchor: _FlatElement, runs: list[_TextRun]) -> bool:
    """Return whether words precede `anchor`. A rank or a bullet may precede a title."""
    preceding_runs = runs[max(0, anchor.start - 3) : anchor.start]
    return any(
        run.block is anchor.block and any(map(str.isalpha, run.text)) for run in preceding_runs
    )


def _parse_query_parameters(url: Url) -> dict[str, str]:
    pairs = (
        pair.partition("=") for pair in url.without_fragment.partition("?")[2].split("&") if pair
    )
    return {name: unquote(value) for name, _equals, value in pairs}


def _unwrap_redirect(url: Url, page_url: Url) -> Url:
    """Return the target of the engine's redirect URL. Other sites' URLs are unchanged."""
    if url.host.split(".")[-2:] != page_url.host.split(".")[-2:]:
        return url
    for value in _parse_query_parameters(url).values():
        if encoded := _BASE64_URL.fullmatch(value):
            try:
                value = base64.urlsafe_b64decode(encoded[1] + "==").decode()
            except ValueError:
                continue
        target = Url.try_parse(value)
        if target and (target.origin, target.path) != (page_url.origin, page_url.path):
            return target
    return url


def _is_another_search(url: Url, page_url: Url) -> bool:
    """Detect pagination and related searches. `/?s=words` may have results at `/?p=7`."""
    if (url.origin, url.path) != (page_url.origin, page_url.path):
        return False
    names = _parse_query_parameters(url).keys()
    return (
        not names
        or bool(names & _SEARCH_PARAMETERS)
        or names == _parse_query_parameters(page_url).keys()
    )


def _get_group_key(anchor: _FlatElement) -> Hashable:
    """Return a key shared by similar links. Headings match at any depth, as engines nest
    results.
    """
    if anchor.heading:
        return anchor.heading.tag, anchor.class_name
    # The classes of list items often alternate.
    parent_class = anchor.parent.class_name if anchor.parent and anchor.parent.tag != "li" else ""
    return anchor.path_hash, parent_class, anchor.class_name


def _score_group(group: list[_TitledLink]) -> int:
    """Score a group. A heading outweighs any plain link, and offsite links count double."""
    weights = {
        link.url.key: (10 + min(len(link.title), 20))
        * (3 if link.element.heading else 1)
        * (2 if link.is_offsite else 1)
        for link in group
    }
    return sum(weights.values())


def _to_results(group: list[_TitledLink], runs: list[_TextRun]) -> list[EngineResult]:
    """Return the group's results, or [] if it looks like a menu."""
    results: dict[str, EngineResult] = {}
    plausible_count = 0
    for link, item, next_start in _iter_items(group, len(runs)):
        surrounding_runs = runs[item.start : link.element.start] + runs[link.title_end : item.end]
        if link.url.key in results or any(run.is_ad_label for run in surrounding_runs):
            continue
        # In a flat list, the summary follows the item instead of being inside it.
        summary = _select_summary(runs[link.title_end : item.end]) or _select_summary(
            runs[item.end : next_start]
        )
        results[link.url.key] = EngineResult(link.url, link.title, summary)
        has_long_text = len(link.title + summary) > _MAX_MENU_TEXT_LENGTH
        plausible_count += bool(
            link.element.heading or has_long_text or (link.is_offsite and " " in link.title)
        )
    min_results = 2 if group[0].element.heading else 3
    return (
        list(results.values())
        if len(results) >= min_results and 2 * plausible_count > len(results)
        else []
    )


def _iter_items(
    group: list[_TitledLink], end: int
) -> Iterator[tuple[_TitledLink, _FlatElement, int]]:
    """Yield each link, its largest ancestor without another link, and the next item's start."""
    lower_bounds = [0, *(link.element.end for link in group[:-1])]
    upper_bounds = [*(link.element.start for link in group[1:]), end]
    items = []
    for link, lower_bound, upper_bound in zip(group, lower_bounds, upper_bounds, strict=True):
        item = link.element
        while item.parent and lower_bound <= item.parent.start and item.parent.end <= upper_bound:
            item = item.parent
        items.append(item)
    starts = [*(item.start for item in items[1:]), end]
    for link, item, next_start in zip(group, items, starts, strict=True):
        yield link, item, min(next_start, item.parent.end if item.parent else end)


def _select_summary(runs: list[_TextRun]) -> str:
    return max(
        (text for text in _iter_block_texts(runs) if not _DISPLAYED_URL.match(text)),
        key=len,
        default="",
    )


def _iter_block_texts(runs: list[_TextRun]) -> Iterator[str]:
    for _block, members in groupby(runs, lambda run: run.block):
        yield sanitize_line("".join(run.text for run in members))
