"""Recognizes an article that continues on further pages, and joins them into one document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import Url
from pws_desktop.markup.composition import get_base_url
from pws_desktop.markup.encoding import decode_resource, parse_html
from pws_desktop.markup.srcset import rewrite_srcset
from pws_desktop.models.page_versions import Resource

_PAGE_WORD = r"(?:pages?|paged|pagina|página|seite|part|teil|partie|pg|p)"
# What follows an article's URL in the URL of its second page: /2, -2.html, ?page=2, /seite-2.
_SECOND_PAGE_SUFFIX = re.compile(
    rf"(?:(?:/|\.\w{{3,5}})?[?&]{_PAGE_WORD}=2|[/_,.-](?:{_PAGE_WORD}[/_-]?)?0?2(?:/|\.\w{{3,5}})?)",
    re.IGNORECASE,
)
_FIRST_PAGE_SUFFIX = re.compile(rf"[?&/_-]{_PAGE_WORD}[=/_-]?1/?$|\.\w{{3,5}}$|/$", re.IGNORECASE)
_NEXT_LINK_HINT = re.compile(rb"""rel=["']?next""")
_NEXT_PAGE_TEXT = re.compile(
    r"\b(?:next page|continued?|page \d+|nächste seite|weiterlesen|page suivante|página siguiente"
    r"|pagina successiva|volgende pagina|następna strona|следующая страница)\b|次のページ|下一页",
    re.IGNORECASE,
)
_PAGE_NUMBER_LABEL = re.compile(
    rf"\b{_PAGE_WORD}\.? ?\d+(?: ?(?:/|of|von|sur|de) ?\d+)?|\(\d+(?: ?/ ?\d+)?\)|\b\d+ ?/ ?\d+\b"
    r"|\bcontinued\b|\d+ページ目?|第\d+页",
    re.IGNORECASE,
)
_MANUAL_PATH = re.compile(r"(?:chapter|chap|ch|section|lesson|kapitel|chapitre)[/_-]?\d", re.I)
_BOILERPLATE_TAGS = frozenset({"nav", "aside", "footer", "noscript"})
_PAGER_SELECTOR = (
    "nav, a[rel~=next i], a[rel~=prev i], [class*=pagination i], [class*=pager i], .page-links"
)
# The content element is the innermost one with this fraction of the page's paragraph text.
_MIN_CONTENT_FRACTION = 0.7
# A page with this many linked headings or <article> elements is a listing or a thread.
_MIN_LISTING_ITEMS = 3
_MAX_LINK_DENSITY = 0.3
_MIN_PROSE_LENGTH = 100
_URL_ATTRIBUTES = ("href", "src", "poster", "data", "data-src", "data-original", "data-lazy-src")


def may_be_paginated(page: Resource, links: Iterable[str], *, check_next_links: bool) -> bool:
    """A test that needs no parse. `links` are the page's, and False is conclusive."""
    stem = _get_url_stem(page.url)
    return any(link.startswith(stem) and _is_second_page(link, stem) for link in links) or (
        check_next_links and _NEXT_LINK_HINT.search(page.body) is not None
    )


def find_second_page(page: Resource, *, check_next_links: bool) -> Url | None:
    """Return the URL where the article `page` seems to continue. `append_page` verifies it."""
    tree = parse_html(decode_resource(page))
    if _find_article_content(tree) is None or _MANUAL_PATH.search(page.url.path):
        return None
    stem = _get_url_stem(page.url)
    for url, text, is_next in _iter_links(tree, page.url):
        has_next_text = _NEXT_PAGE_TEXT.search(text) is not None
        if _is_second_page(url.without_fragment, stem):
            if is_next or has_next_text or text == "2":
                return url
        elif check_next_links and is_next and has_next_text:
            return url
    return None


def append_page(
    article: Resource, continuation: Resource, page_number: int
) -> tuple[Resource, Url | None] | None:
    """Return `article` extended by `continuation`, and the URL of the page after that.

    Return None if `continuation` is another document, such as a manual's next chapter.
    """
    tree, next_tree = (parse_html(decode_resource(page)) for page in (article, continuation))
    content, next_content = _find_content(tree), _find_content(next_tree)
    is_numbered = continuation.url.href.startswith(_get_url_stem(article.url))
    if not (content and next_content and _has_same_title(tree, next_tree, is_numbered)):
        return None
    next_url = _find_following_page(next_tree, continuation.url, page_number)
    base_url = get_base_url(next_tree, continuation.url)
    known_texts = {_get_text(node) for node in tree.css("p, h1")}
    # Innermost nodes first, because removing a node frees its descendants.
    for node in reversed(next_content.css(f"p, h1, script, aside, footer, {_PAGER_SELECTOR}")):
        text = _get_text(node)
        is_new_paragraph = node.tag == "p" and (not text or text not in known_texts)
        if node != next_content and not is_new_paragraph:
            node.decompose()
    if not any(_get_text(node) for node in next_content.css("p")):
        return None
    for node in next_content.css("*"):
        _resolve_urls(node, base_url)
    for node in reversed(content.css(_PAGER_SELECTOR)):
        if node != content and len(_get_text(node)) < _MIN_PROSE_LENGTH:
            node.decompose()
    marker = f'<hr data-pws-continued="{escape(continuation.url.href)}">'
    content.inner_html = f"{content.inner_html}{marker}{next_content.inner_html}"
    body = (tree.html or "").encode(errors="replace")
    return Resource(article.url, "text/html;charset=utf-8", body), next_url


def _get_url_stem(url: Url) -> str:
    return _FIRST_PAGE_SUFFIX.sub("", url.without_fragment)


def _is_second_page(href: str, stem: str) -> bool:
    return href.startswith(stem) and _SECOND_PAGE_SUFFIX.fullmatch(href, len(stem)) is not None


def _find_following_page(tree: LexborHTMLParser, url: Url, page_number: int) -> Url | None:
    prefix, number, suffix = url.without_fragment.rpartition(str(page_number))
    numbered_href = f"{prefix}{page_number + 1}{suffix}" if number else ""
    links = list(_iter_links(tree, url))
    numbered = (target for target, _text, _next in links if target.href == numbered_href)
    return next(numbered, None) or next(
        (target for target, text, is_next in links if is_next and _NEXT_PAGE_TEXT.search(text)),
        None,
    )


def _iter_links(tree: LexborHTMLParser, url: Url) -> Iterator[tuple[Url, str, bool]]:
    """Yield the URL, text and rel=next status of each link to another page of this origin."""
    base_url = get_base_url(tree, url)
    for node in tree.css("a[href], link[rel~=next i]"):
        target = Url.try_parse((node.attrs.get("href") or "").partition("#")[0], base_url)
        if target and target.origin == url.origin and target.key != url.key:
            yield target, _get_text(node), "next" in (node.attrs.get("rel") or "").lower().split()


def _get_text(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def _find_content(tree: LexborHTMLParser) -> LexborNode | None:
    """Return the innermost element that holds most of the paragraph text."""
    lengths = Counter[int]()
    longest_ancestors: list[LexborNode] = []
    longest_length = total_length = 0
    for paragraph in tree.css("p"):
        ancestors, node = [], paragraph.parent
        while node is not None:
            ancestors.append(node)
            node = node.parent
        if any(ancestor.tag in _BOILERPLATE_TAGS for ancestor in ancestors):
            continue
        length = len(_get_text(paragraph))
        total_length += length
        lengths.update(dict.fromkeys((ancestor.mem_id for ancestor in ancestors), length))
        if length > longest_length:
            longest_ancestors, longest_length = ancestors, length
    min_length = _MIN_CONTENT_FRACTION * total_length
    return next((node for node in longest_ancestors if lengths[node.mem_id] >= min_length), None)


def _find_article_content(tree: LexborHTMLParser) -> LexborNode | None:
    """Like `_find_content`, but None for a listing or a forum thread."""
    if (content := _find_content(tree)) is None:
        return None
    length = len(_get_text(content))
    link_length = sum(len(_get_text(link)) for link in content.css("a[href]"))
    item_count = max(
        len(content.css(":is(h2, h3, h4) a[href]:not([href^='#']), a[href] :is(h2, h3, h4)")),
        len(content.css("article")),
    )
    is_prose = length >= _MIN_PROSE_LENGTH and link_length <= _MAX_LINK_DENSITY * length
    return content if is_prose and item_count < _MIN_LISTING_ITEMS else None


def _has_same_title(tree: LexborHTMLParser, other: LexborHTMLParser, is_numbered: bool) -> bool:
    """Compare titles and headlines without page numbers. A numbered URL needs only one match."""
    matches = []
    for selector in ("title", "h1"):
        first, second = (
            re.findall(r"\w+", _PAGE_NUMBER_LABEL.sub("", _get_text(page.css_first(selector))))
            for page in (tree, other)
        )
        if first and second:
            matches.append(first == second or (is_numbered and second[: len(first)] == first))
    return (any(matches) or not matches) if is_numbered else bool(matches) and all(matches)


def _resolve_urls(node: LexborNode, base_url: Url) -> None:
    def resolve_url(reference: str) -> str:
        url = None if reference.startswith("#") else Url.try_parse(reference, base_url)
        return url.href if url else reference

    for name, value in node.attributes.items():
        if value and name in _URL_ATTRIBUTES:
            node.attrs[name] = resolve_url(value)
        elif value and name.endswith("srcset"):
            node.attrs[name] = rewrite_srcset(value, resolve_url)
