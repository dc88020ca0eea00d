"""Extracts an article from a saved page, a feed item, or both."""

import logging
import re
from collections.abc import Mapping, Sequence
from copy import replace

from msgspec import Struct, field
from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.errors import ItemError
from pws_desktop.core.url import Url
from pws_desktop.formats.articles.body import (
    extract_fragment_blocks,
    extract_main_blocks,
    split_text_blocks,
)
from pws_desktop.formats.articles.figures import find_figures
from pws_desktop.formats.articles.html import parse_article_page
from pws_desktop.formats.articles.locations import extract_locations
from pws_desktop.formats.articles.metadata import (
    ArticleMetadata,
    format_byline,
    parse_keywords,
    to_comparison_key,
)
from pws_desktop.markup.composition import get_base_url, inline_frames, parse_composed_html
from pws_desktop.markup.encoding import decode_resource, parse_html
from pws_desktop.markup.text_extraction import detect_document_type, extract_document
from pws_desktop.models.articles import Article, BlockKind, TextBlock
from pws_desktop.models.feeds import FeedItem
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.text.sanitization import sanitize_line

_MAX_HTML_LENGTH = 3_000_000
_SUMMARY_LENGTH = 320
_MIN_SUMMARY_LENGTH = 80
# A byline, a date or a repeated headline appears within this many blocks.
_HEAD_BLOCK_COUNT = 5
_MAX_CREDIT_LENGTH = 100
_SENTENCE_END = re.compile(r"""[.!?]["'”’»)]*(?=\s+[^a-z]|$)|[。！？][」”]?""")
_ABBREVIATION = re.compile(
    r"(\b(\w|Mrs?|Ms|Dr|St|Jr|Sr|Sen|Rep|Gov|Gen|Lt|Col|Sgt|Prof|No|vs|Inc|Corp|Co|Jan|Feb|Aug"
    r"|Sept?|Oct|Nov|Dec)|\.)\.$"
)
_STANDFIRST_SELECTOR = "h1 + *, header p, header h2, " + ", ".join(
    f"[class*={name} i]" for name in ("standfirst", "subtitle", "subhead", "dek", "chapo", "lead")
)
_TIMESTAMP = re.compile(r"\b20\d\d\b.*\d:\d\d|^(\w+, )?\w+ \d\d?, 20\d\d$")
_CREDIT = re.compile(r"(by|posted|published|updated|last (updated|modified))\b", re.IGNORECASE)

_log = logging.getLogger(__name__)


class ArticleDraft(Struct, frozen=True):
    """An article with its candidate images as (URL, caption) pairs, best first."""

    article: Article = field(name="article")
    images: tuple[tuple[Url, str], ...] = field(name="pictures", default=())


def extract_article(
    page: Resource | None,
    item: FeedItem | None,
    *,
    url: Url,
    title: str,
    summary: str,
    frames: Mapping[str, Resource] | None = None,
) -> ArticleDraft:
    """Extract an article. `title` and `summary` are fallbacks for missing values."""
    if page and (article := parse_article_page(page)):
        return ArticleDraft(article)
    item = item or FeedItem(url, "")
    for source, entry in ((page, item), (None, item), (None, replace(item, content=""))):
        try:
            return _build_draft(source, entry, url, title, summary, frames or {})
        except ItemError:
            continue
        # A parser failure must not fail the edition.
        except Exception:
            _log.exception("No article could be read from %s", url.href)
    return ArticleDraft(
        Article(url.href, sanitize_line(title) or url.site, summary=sanitize_line(summary))
    )


def _build_draft(
    page: Resource | None,
    item: FeedItem,
    url: Url,
    title: str,
    summary: str,
    frames: Mapping[str, Resource],
) -> ArticleDraft:
    is_html = page is not None and detect_document_type(page) is DocumentType.HTML
    tree = parse_composed_html(decode_resource(page)[:_MAX_HTML_LENGTH] if page and is_html else "")
    page_url = page.url if page else url
    metadata = ArticleMetadata(tree, url)
    images = find_figures(tree, metadata, get_base_url(tree, page_url), item.image_url)
    standfirst = _find_standfirst(tree, metadata)
    body = (
        extract_main_blocks(inline_frames(tree, page_url, frames), page_url)
        if is_html
        else split_text_blocks(extract_document(page).text)
        if page
        else []
    )
    if item.content:
        content = parse_html(item.content[:_MAX_HTML_LENGTH])
        images = images or find_figures(content, metadata, item.url, None)
        body = max(
            body,
            extract_fragment_blocks(content, item.url),
            key=lambda blocks: len(_join_blocks(blocks)),
        )
    headline = (
        metadata.strip_site_name(sanitize_line(item.title)) or metadata.get_title(title) or url.site
    )
    author = metadata.get_author() or format_byline([item.author])
    repeated_texts = [
        headline,
        metadata.get_title(title),
        *metadata.headings[:1],
        *(text for _url, text in images),
    ]
    body = _remove_repeated_blocks(body, repeated_texts, author)
    locations = extract_locations(metadata, body)
    descriptions = [
        *metadata.get_descriptions(),
        sanitize_line(item.summary, 1000),
        sanitize_line(summary),
    ]
    descriptions = [
        text for text in descriptions if to_comparison_key(text) not in to_comparison_key(headline)
    ]
    article_summary = _build_summary(descriptions, body)
    lead = standfirst if standfirst in descriptions else ""
    if len(body) > 1 and _is_lead(body[0], descriptions):
        lead = body[0].text
    body = [
        block
        for block in body
        if not lead or block.image_url or to_comparison_key(block.text) != to_comparison_key(lead)
    ]
    if to_comparison_key(lead) in to_comparison_key(_join_blocks(body[:_HEAD_BLOCK_COUNT])):
        lead = ""
    article = Article(
        url.href,
        headline,
        kicker=metadata.get_kicker(),
        lead=lead,
        summary=article_summary,
        body=tuple(body),
        author=author,
        date=metadata.get_date() or item.published_at,
        keywords=parse_keywords([*item.keywords, *metadata.get_keywords()]),
        locations=locations,
        publisher=metadata.get_publisher(),
        language=metadata.get_language(),
    )
    return ArticleDraft(article, images)


def _join_blocks(blocks: Sequence[TextBlock]) -> str:
    return " ".join(block.text for block in blocks if block.kind is not BlockKind.FIGURE)


def _remove_repeated_blocks(
    body: list[TextBlock], repeated_texts: Sequence[str], author: str
) -> list[TextBlock]:
    keys = set(filter(None, map(to_comparison_key, repeated_texts)))

    def is_credit(text: str) -> bool:
        has_author = bool(author) and to_comparison_key(author) in to_comparison_key(text)
        is_short_line = len(text) < _MAX_CREDIT_LENGTH and not text.endswith((".", "?", "!", ":"))
        return is_short_line and bool(has_author or _CREDIT.match(text) or _TIMESTAMP.search(text))

    return [
        block
        for index, block in enumerate(body)
        if block.kind in {BlockKind.FIGURE, BlockKind.TABLE, BlockKind.CODE}
        or (
            to_comparison_key(block.text) not in keys
            and not (index < _HEAD_BLOCK_COUNT and is_credit(block.text))
        )
    ]


def _find_standfirst(tree: LexborHTMLParser, metadata: ArticleMetadata) -> str:
    """Return the page's description if the page also shows it as a separate line."""
    visible_keys = {
        to_comparison_key(node.text()[:1000]) for node in tree.css(_STANDFIRST_SELECTOR)[:50]
    }
    short_descriptions = (
        text for text in metadata.get_descriptions() if len(text) <= _SUMMARY_LENGTH
    )
    return next(
        (text for text in short_descriptions if to_comparison_key(text) in visible_keys), ""
    )


def _is_lead(block: TextBlock, descriptions: Sequence[str]) -> bool:
    """Return whether `block` has the same text as one of `descriptions`."""
    return (
        not block.image_url
        and len(block.text) <= _SUMMARY_LENGTH
        and to_comparison_key(block.text) in map(to_comparison_key, descriptions)
    )


def _build_summary(descriptions: Sequence[str], body: Sequence[TextBlock]) -> str:
    prose = [b for b in body if b.kind is BlockKind.PARAGRAPH and _SENTENCE_END.search(b.text)]
    opening = _join_blocks(prose[:4] or body[:4])
    complete_texts = list(filter(None, map(_truncate_to_sentences, [*descriptions, opening])))
    long_enough = (text for text in complete_texts if len(text) >= _MIN_SUMMARY_LENGTH)
    fallback = next(filter(None, [*complete_texts, *descriptions, opening]), "")
    if len(fallback) > 2 * _SUMMARY_LENGTH or (
        not complete_texts and len(fallback) > _SUMMARY_LENGTH
    ):
        fallback = fallback[:_SUMMARY_LENGTH].rsplit(" ", 1)[0] + "…"
    return next(long_enough, fallback)


def _truncate_to_sentences(text: str) -> str:
    """Return the whole sentences that fit a summary, or else a slightly longer first one."""
    ends = [
        end.end()
        for end in _SENTENCE_END.finditer(text[: 3 * _SUMMARY_LENGTH])
        if end.end() <= 2 * _SUMMARY_LENGTH
        and not _ABBREVIATION.search(text[max(0, end.start() - 6) : end.start() + 1])
    ]
    ends_within_limit = [end for end in ends if end <= _SUMMARY_LENGTH]
    return text[: max(ends_within_limit or ends[:1] or [0])]
