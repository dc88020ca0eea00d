"""Extract the visible content of a page, by which two versions of it are compared."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from hashlib import sha256

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.errors import ItemError
from pws_desktop.core.url import Url
from pws_desktop.markup.blocks import split_blocks
from pws_desktop.markup.composition import get_base_url, inline_frames, parse_composed_html
from pws_desktop.markup.encoding import decode_resource
from pws_desktop.markup.figures import iter_ancestors
from pws_desktop.markup.inline_text import detach_nodes
from pws_desktop.markup.nesting import MAX_STORED_DEPTH
from pws_desktop.markup.text_extraction import detect_document_type, extract_document
from pws_desktop.models.page_versions import DocumentType, Resource

# A class such as "has-ads" or "sticky-footer" is often set on a wrapper of the whole page.
_MAX_BOILERPLATE_RATIO = 0.5
_MAX_SHORT_TEXT_LENGTH = 200
_MAX_CLOCK_LENGTH = 80
# A restaurant's menu has the class "menu" too, but is not made of links.
_MIN_MENU_LINK_SHARE = 0.8
# Menu items are labels; longer links are headlines.
_MAX_MENU_ITEM_LENGTH = 25

_SECTION_TAGS = {"article", "main", "aside", "section", "blockquote", "figure", "li"}
_DATA_TAGS = {"table", "dl", "li", "article", "main"}
_CANDIDATES = "nav, footer, header, [class], [id], [role], [aria-label]"
_INVISIBLE = "script:not([type^='math/']), style, template, noscript, input[type=hidden i]"
_CLOCK_CANDIDATES = "div, p, aside, span, time"
_ADVERT_NAME = re.compile(
    r"(?:^|\s)(?!(?:has|no|with|is)[-_])(?:\S*[-_])?"
    r"(?:ads?|adverts?|advertis(?:ement|ing)s?|adsbygoogle|adslot|adunit|sponsor(?:ed)?|dfp"
    r"|taboola|outbrain)(?![a-z]|[-_](?:title|price|description|details?|list|listing|item)\b)"
)
_CLOCK_NAME = re.compile(r"clock|countdown|(?:current|local|server)[-_]?(?:time|date)")
_FOOTER_NAME = re.compile(r"(?:^|\s)(?:(?:site|page|global|main)[-_]?)?footer(?:\s|$)")
_MENU_NAME = re.compile(r"menu|(?<![a-z])(?:top|main|site|sub)?nav|breadcrumb|masthead")
# A substring of each name above. Most elements have none, and skip the slower patterns.
_NAME_HINT = re.compile(
    r"(?<![a-z])ad|sponsor|dfp|taboola|outbrain|clock|count|time|date|foot|menu|nav|crumb|mast"
)

_TIME = r"(?<![\d:])\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]\.?m\b\.?)?"
_TIME_OF_DAY = re.compile(_TIME, re.IGNORECASE)
_BARE_TIME = re.compile(rf"(?:\d{{4}}-\d\d-\d\d[ T])?{_TIME}\s?(?:Z|UTC|GMT)?", re.IGNORECASE)
_CLOCK_LINE = re.compile(
    r"\W*(?:(?:page |last )?(?:generated|rendered|updated|refreshed|loaded)|it is(?: now)?"
    r"|(?:the )?(?:current|local|server) time|(?:the )?time (?:is )?now|now)"
    r"(?:[\W\d]|\b(?:at|on|is|now|utc|gmt)\b|(?<=\d)[tz]|[ap]\.?m\b|\b(?-i:[A-Z][A-Za-z]{2,8})\b)*+",
    re.IGNORECASE,
)
_RELATIVE_TIME = re.compile(
    r"\b(?:(?:\d+|an?) ?(?:s|m|h|d|(?:sec|second|min|minute|hr|hour|day|week|month|year)s?) ago"
    r"|just now|vor \d+ (?:Sekunde|Minute|Stunde|Tage?)n?"
    r"|il y a \d+ (?:seconde|minute|heure|jour)s?)\b",
    re.IGNORECASE,
)
# These differ between requests, and do not change what the URL refers to.
_VOLATILE_PARAMETER = re.compile(
    r"(?<=[?&;])(?:\w*(?:sess(?:ion)?_?id|token|nonce|csrf)|sid|session|_|_?ts|timestamp|cb|rand"
    r"|(?:x-amz-[\w-]+)|expires|signature|sig)=[^&;?]*[&;]?",
    re.IGNORECASE,
)


class Difference(Enum):
    NONE = auto()
    BOILERPLATE = auto()  # Only adverts, clocks, menus or footers differ.
    CONTENT = auto()


@dataclass(frozen=True, slots=True)
class _Extract:
    """Normalized text and URLs of a page, with and without its boilerplate."""

    content: str
    visible: str


def compare_pages(old: Resource, new: Resource) -> Difference:
    """Classify the change from `old` to `new`. An unreadable page differs in content."""
    try:
        before, after = _extract_page(old), _extract_page(new)
    except ItemError:
        return Difference.CONTENT
    if _mask_timestamps(before.content) != _mask_timestamps(after.content):
        return Difference.CONTENT
    is_identical = before.visible.split() == after.visible.split()
    return Difference.NONE if is_identical else Difference.BOILERPLATE


def extract_content(page: Resource) -> str:
    """Return the text of `page` without boilerplate, then its title and link and image URLs."""
    return _extract_page(page).content


def _extract_page(page: Resource) -> _Extract:
    medium = detect_document_type(page)
    if medium is not DocumentType.HTML:
        text, digest = extract_document(page).text, sha256(page.body).hexdigest()
        # A scanned PDF has no text to compare.
        return _Extract(text if text.strip() else digest, digest)
    html = decode_resource(page)
    tree = parse_composed_html(html, MAX_STORED_DEPTH)
    if (body := tree.body) is None or body.tag == "frameset":
        return _Extract(html, html)
    tree = inline_frames(tree, page.url, {})
    detach_nodes(_select(body, _INVISIBLE))
    normalize_url = cache(partial(_normalize_url, get_base_url(tree, page.url)))
    visible = _serialize(tree.clone(), normalize_url)
    text_length = _measure_text(body)
    detach_nodes(
        [node for node in _select(body, _CANDIDATES) if _is_boilerplate(node, text_length)]
    )
    if _TIME_OF_DAY.search(visible):
        detach_nodes([node for node in _select(body, _CLOCK_CANDIDATES) if _is_clock(node)])
    return _Extract(_serialize(tree, normalize_url), visible)


def _serialize(tree: LexborHTMLParser, normalize_url: Callable[[str], str]) -> str:
    """Return the text, title and URLs of `tree`, which is modified in place."""
    title = tree.css_first("title")
    title_text = title.text() if title else ""
    for node in tree.css("img[alt], input"):
        labels = (node.attrs.get(name) for name in ("alt", "value", "placeholder"))
        node.insert_before(f" {next(filter(None, labels), '')} ")
    text = "\n".join(block.text for block in split_blocks(tree).blocks)
    references = [link.attrs.get("href") for link in tree.css("a[href]:not([href^='#'])")]
    references += [
        image.attrs.get("data-src") or image.attrs.get("src")
        for image in tree.css("img:not([width='1'], [width='0'])")
    ]
    urls = filter(None, map(normalize_url, filter(None, references)))
    return "\n\n".join([text, title_text, "\n".join(urls)])


def _normalize_url(base_url: Url, reference: str) -> str:
    """Resolve `reference`, and drop its tracking and session parameters."""
    if reference.startswith(("mailto:", "tel:")):
        return reference
    url = Url.try_parse(reference, base_url)
    return _VOLATILE_PARAMETER.sub("", url.key).rstrip("?&;") if url else ""


def _mask_timestamps(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if not _is_clock_line(line))
    return _RELATIVE_TIME.sub("", " ".join(lines)).split()


def _is_clock_line(line: str) -> bool:
    is_short = len(line) <= _MAX_CLOCK_LENGTH
    return bool(is_short and _TIME_OF_DAY.search(line) and _CLOCK_LINE.fullmatch(line))


def _is_clock(node: LexborNode) -> bool:
    """Whether `node` is an unlabelled time of day. In a table, list or sentence, that is data."""
    child = node.first_child
    if child is None or child.next is not None or child.is_element_node:
        return False
    text = node.text().strip()
    if not _BARE_TIME.fullmatch(text) or _has_ancestor(node, _DATA_TAGS):
        return False
    # A short container, such as "Departure 10:30", labels the time.
    parent = node.parent
    if parent is None or parent.tag == "body":
        return True
    return _measure_text(parent) <= len(text)


def _is_boilerplate(node: LexborNode, page_text_length: int) -> bool:
    role = node.attrs.get("role")
    name = f"{node.attrs.get('class') or ''} {node.attrs.get('id') or ''}".lower()
    name = name if _NAME_HINT.search(name) else ""
    tag = node.tag
    is_landmark = tag == "nav" or role in {"navigation", "menubar", "contentinfo"}
    is_advert = _ADVERT_NAME.search(name) or node.attrs.get("aria-label") == "Advertisement"
    is_footer = tag == "footer" or _FOOTER_NAME.search(name)
    is_menu = tag == "header" or role in {"banner", "menu"} or _MENU_NAME.search(name)
    is_clock = _CLOCK_NAME.search(name)
    if not (is_landmark or is_advert or is_footer or is_menu or is_clock):
        return False
    # An unclosed <nav> or <footer> contains the rest of the page.
    if _select(node, "main, article h1"):
        return False
    if is_landmark or (is_footer and not _has_ancestor(node, _SECTION_TAGS)):
        return True
    length = _measure_text(node)
    if length > max(_MAX_BOILERPLATE_RATIO * page_text_length, _MAX_SHORT_TEXT_LENGTH):
        return False
    if is_clock and length <= _MAX_CLOCK_LENGTH and _TIME_OF_DAY.search(node.text()):
        return True
    return bool(is_advert or (is_menu and _is_link_menu(node, length)))


def _is_link_menu(node: LexborNode, text_length: int) -> bool:
    lengths = [_measure_text(link) for link in _select(node, "a")]
    if not lengths or (node.tag == "header" and _has_ancestor(node, _SECTION_TAGS)):
        return False
    return (
        _MIN_MENU_LINK_SHARE * text_length <= sum(lengths) <= _MAX_MENU_ITEM_LENGTH * len(lengths)
    )


def _measure_text(node: LexborNode) -> int:
    return sum(map(len, node.text().split()))


def _has_ancestor(node: LexborNode, tags: set[str]) -> bool:
    return any(ancestor.tag in tags for ancestor in iter_ancestors(node))


def _select(node: LexborNode, selector: str) -> list[LexborNode]:
    """Return the descendants of `node` that match `selector`, each once."""
    matches = {match.mem_id: match for match in node.css(selector)}
    matches.pop(node.mem_id, None)
    return list(matches.values())
