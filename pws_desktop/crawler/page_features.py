"""Extract page and link features for crawl scoring. Runs in a worker process."""

import re
from contextlib import suppress
from copy import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from msgspec import Struct, field

from pws_desktop.archive.analysis import PageAnalysis
from pws_desktop.core.errors import PwsError
from pws_desktop.markup.anchors import Anchor, extract_anchors
from pws_desktop.models.crawls import CrawlStrategy
from pws_desktop.models.documents import Document
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.text.terms import serialize_page_terms, serialize_weighted_terms
from pws_desktop.text.tokenizer import build_index_entry, tokenize_stems, tokenize_words

if TYPE_CHECKING:
    from pws_desktop.text.embedding import Embedder

MAX_NAME_TERMS = 8
MAX_CONTEXT_TERMS = 16
MAX_AFFIX_TERMS = 9
# The word adjacent to a link has this weight, decreasing by one per word.
_CONTEXT_WINDOW = 12
# Each embedding costs 1 ms and 384 stored bytes. Further links are scored by their words.
_MAX_EMBEDDED_LINKS = 100
_FILE_EXTENSION = re.compile(r"\.[a-z]{2,5}$", re.IGNORECASE)
# Runs of letters that are not part of an alphanumeric code such as a hash.
_PATH_WORD = re.compile(r"(?<![^\W_])[^\W\d_]+(?![^\W_])")
_MAX_PATH_WORDS = 10
_MIN_AFFIX_WORD_LENGTH = 4
# A page with less non-link text is a link list, so its links are its content.
_MIN_CONTENT_RATIO = 0.3


class LinkFeatures(Struct, frozen=True):
    """Features of a link. `name` holds the terms of its anchor text and URL."""

    anchor: str = field(name="anchor", default="")
    name: bytes = field(name="name", default=b"")
    context: bytes = field(name="context", default=b"")
    affixes: bytes = field(name="shape", default=b"")
    embedding: bytes | None = field(name="embedding", default=None)
    is_boilerplate: bool = field(name="is_aside", default=False)


class PageFeatures(Struct, frozen=True):
    """`link_features` has one entry per link, or is empty if the strategy ignores them."""

    links: tuple[str, ...] = field(name="links", default=())
    link_features: tuple[LinkFeatures, ...] = field(name="clues", default=())
    terms: bytes = field(name="terms", default=b"")
    embedding: bytes | None = field(name="embedding", default=None)


def extract_page_features(
    resource: Resource,
    analysis: PageAnalysis,
    *,
    strategy: CrawlStrategy,
    model_path: Path | None,
    has_topic: bool,
) -> PageFeatures:
    if not has_topic:
        return PageFeatures(analysis.links)
    document = analysis.document
    anchors = (
        extract_anchors(resource)
        if document.document_type is DocumentType.HTML and analysis.links
        else {}
    )
    content_text = _strip_link_lines(document.text, {anchor.text for anchor in anchors.values()})
    entry = (
        analysis.entry
        if content_text == document.text
        else build_index_entry(document.title, content_text)
    )
    embedding = (
        _embed_page(model_path, replace(document, text=content_text)) if model_path else None
    )
    page_features = PageFeatures(analysis.links, (), serialize_page_terms(entry), embedding)
    if strategy is CrawlStrategy.BREADTH or not analysis.links:
        return page_features
    # If the page has no embedding, the model cannot embed its links either.
    remaining_embeddings = (
        _MAX_EMBEDDED_LINKS if embedding and strategy is CrawlStrategy.BEST else 0
    )
    link_features = []
    for href in analysis.links:
        anchor = anchors.get(href, Anchor())
        features = extract_link_features(href, anchor)
        if model_path and remaining_embeddings and not anchor.is_boilerplate:
            remaining_embeddings -= 1
            features = replace(
                features, embedding=_embed_label(model_path, _build_link_label(href, anchor.text))
            )
        link_features.append(features)
    return replace(page_features, link_features=tuple(link_features))


def extract_link_features(href: str, anchor: Anchor) -> LinkFeatures:
    path = _get_path_words(href)
    name = dict.fromkeys(tokenize_stems(f"{anchor.text} {path}"), 1)
    context: dict[str, int] = {}
    for side in (reversed(tokenize_stems(anchor.text_before)), tokenize_stems(anchor.text_after)):
        for weight, term in zip(range(_CONTEXT_WINDOW, 0, -1), side, strict=False):
            context[term] = max(weight, context.get(term, 0))
    return LinkFeatures(
        anchor.text,
        serialize_weighted_terms(name, MAX_NAME_TERMS),
        serialize_weighted_terms(context, MAX_CONTEXT_TERMS),
        extract_affixes(f"{path} {anchor.text}", anchor.text[:1].islower()),
        is_boilerplate=anchor.is_boilerplate,
    )


def extract_affixes(
    text: str, is_lower_case: bool = False, max_terms: int = MAX_AFFIX_TERMS
) -> bytes:
    """Return word prefixes and suffixes, which relate "railway" to "railroad" without a model."""
    long_words = [word for word in tokenize_words(text) if len(word) >= _MIN_AFFIX_WORD_LENGTH]
    affixes = (affix for word in long_words for affix in (f"{word[:4]}-", f"-{word[-3:]}"))
    return serialize_weighted_terms(
        dict.fromkeys(["lower-case"] * is_lower_case + [*affixes], 1), max_terms
    )


def _strip_link_lines(text: str, link_texts: set[str]) -> str:
    """Remove the lines that are only a link, unless too little text would remain."""

    def is_link_line(line: str) -> bool:
        line = line.strip(" .")
        return line in link_texts or line.rpartition(": ")[2] in link_texts

    content_text = "\n".join(
        line for line in text.split("\n") if not line or not is_link_line(line)
    )
    return content_text if len(content_text) > _MIN_CONTENT_RATIO * len(text) else text


def _get_path_words(href: str) -> str:
    """Return the words of the last URL segment that has any; earlier ones are site-wide."""
    host, *segments = href.partition("://")[2].partition("?")[0].split("/")
    for segment in reversed(segments):
        segment_words = _PATH_WORD.findall(_FILE_EXTENSION.sub("", unquote(segment)))
        if segment_words and segment_words != ["index"]:
            return " ".join(segment_words[:_MAX_PATH_WORDS])
    return " ".join(_PATH_WORD.findall(host.removeprefix("www.").rpartition(".")[0]))


def _build_link_label(href: str, text: str) -> str:
    """Combine `text` with the words of `href` if they add information, as for "Read on"."""
    path = _get_path_words(href)
    in_text, in_path = set(tokenize_stems(text)), set(tokenize_stems(path))
    label = path if in_text <= in_path else text if in_path <= in_text else f"{text}, {path}"
    return label.lower()


def _embed_page(model_path: Path, document: Document) -> bytes | None:
    """Return None if the model is corrupt, so that the crawl continues with terms only."""
    with suppress(PwsError):
        return _load_embedder(model_path).embed_page(document.title, document.text)
    return None


@lru_cache(maxsize=20_000)
def _embed_label(model_path: Path, label: str) -> bytes | None:
    query_embedding = _load_embedder(model_path).embed_query(label)
    return query_embedding.embedding if query_embedding else None


def _load_embedder(model_path: Path) -> Embedder:
    # Imported lazily: it pulls in the storage package, which workers do not otherwise need.
    from pws_desktop.interests.embedding_service import load_embedder

    return load_embedder(model_path)
