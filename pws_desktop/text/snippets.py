"""Selects and highlights the passage of a page that best matches a search."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pws_desktop.models.queries import Phrase, Snippet
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import (
    MAX_WORD_LENGTH,
    fold_text,
    is_unspaced,
    stem_word,
    tokenize_words,
)

SNIPPET_LENGTH = 220
_LEADING_CONTEXT_LENGTH = 40
_WINDOW_LENGTH = 150
# Allows for runs of whitespace, which a snippet collapses.
_SOURCE_LENGTH = 4 * SNIPPET_LENGTH
# Enough matches to choose from, while bounding the time for a book-length text.
_MAX_MATCHES_PER_TERM = 100
_WORD_CORE = re.compile(r"\w(.*[\w#+])?")
# Stem endings that differ from the word: "dying" gives "die", "happy" gives "happi".
_VARIABLE_STEM_ENDING = re.compile(r"(?<=.)(ie|[eiy]|(?<=b)le?)$")
_ASCII = bytes(range(128))

# A match's offset, and the terms that it contains.
_TermMatch = tuple[int, frozenset[str]]


class Highlighter:
    """Builds snippets for one query. Only words with a term's prefix are analyzed."""

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        pairs = {pair for p in phrases for pair in zip(p.words, p.stems, strict=True)}
        significant_pairs = {pair for pair in pairs if pair[0] not in STOP_WORDS} or pairs
        self._stems = {stemmed for _word, stemmed in significant_pairs}
        self._prefixes = [p.words[-1] for p in phrases if p.is_prefix]
        self._unspaced = [word for word, _stem in significant_pairs if is_unspaced(word)]
        term_prefixes = {_VARIABLE_STEM_ENDING.sub("", stemmed) for stemmed in self._stems}.union(
            self._prefixes
        )
        self._prefix_pattern = re.compile("|".join(map(re.escape, term_prefixes)))
        self._patterns = [
            _compile_prefix_pattern(term_prefix)
            for term_prefix in term_prefixes
            if not term_prefix.startswith(tuple(term_prefixes - {term_prefix}))
        ]
        self._terms_cache: dict[str, frozenset[str]] = {}

    def build_snippet(self, text: str) -> Snippet:
        best_offset = _find_best_offset(self._find_matches(text))
        start = max(min(best_offset - _LEADING_CONTEXT_LENGTH, len(text) - SNIPPET_LENGTH), 0)
        if start and (space := re.search(r"\s", text[start - 1 : best_offset])):
            start += space.start()
        passage = " ".join(text[start : start + _SOURCE_LENGTH].split())
        end = SNIPPET_LENGTH
        if len(passage) > end and (last_space := passage.rfind(" ", end - 30, end)) > 0:
            end = last_space
        ellipsis = "…" if start else ""
        is_truncated = len(passage) > end or start + _SOURCE_LENGTH < len(text)
        snippet_text = ellipsis + passage[:end]
        return Snippet(
            snippet_text + ("…" if is_truncated else ""),
            tuple(self._iter_highlight_spans(snippet_text)),
        )

    def _find_matches(self, text: str) -> list[_TermMatch]:
        folded_text, resizing_characters = _fold_preserving_offsets(text)
        patterns = self._patterns
        if resizing_characters:
            patterns = [
                *patterns,
                re.compile(rf"(?<!\S)[^\s{resizing_characters}]*+[{resizing_characters}]\S*"),
            ]
        max_matches = _MAX_MATCHES_PER_TERM if len(self._stems) > 1 else 1
        terms_by_offset: dict[int, frozenset[str]] = {}
        for pattern in patterns:
            matches = (
                (match.start(), terms)
                for match in pattern.finditer(folded_text)
                if (terms := self._get_matching_terms(text[match.start() : match.end()]))
            )
            terms_by_offset.update(islice(matches, max_matches))
        return sorted(terms_by_offset.items())

    def _get_matching_terms(self, chunk: str) -> frozenset[str]:
        if (terms := self._terms_cache.get(chunk)) is None:
            chunk_words = (
                tokenize_words(chunk) if self._prefix_pattern.search(fold_text(chunk)) else []
            )
            matched_terms = self._stems.intersection(map(stem_word, chunk_words))
            if chunk_words and (self._prefixes or self._unspaced):
                matched_terms.update(
                    p for p in self._prefixes for word in chunk_words if word.startswith(p)
                )
                matched_terms.update(word for word in self._unspaced if word in chunk)
            terms = self._terms_cache[chunk] = frozenset(matched_terms)
        return terms

    def _iter_highlight_spans(self, passage: str) -> Iterator[tuple[int, int]]:
        end = -1
        for chunk in passage.split(" "):
            start, end = end + 1, end + 1 + len(chunk)
            cannot_match = chunk.isascii() and not self._prefix_pattern.search(chunk.lower())
            if cannot_match or not (terms := self._get_matching_terms(chunk)):
                continue
            if unspaced := [term for term in terms if is_unspaced(term)]:
                yield from (
                    (start + first, start + last)
                    for first, last in _iter_merged_spans(unspaced, chunk)
                )
            elif core := _WORD_CORE.search(passage, start, end):
                yield core.span()


def _compile_prefix_pattern(term_prefix: str) -> re.Pattern[str]:
    """Match from `term_prefix` to the next space. Starting with a literal is fastest."""
    literal = re.escape(term_prefix)
    starts_word = "" if is_unspaced(term_prefix) else f"(?<![a-z]{literal})"
    return re.compile(rf"{literal}{starts_word}\S{{0,{MAX_WORD_LENGTH}}}")


def _fold_preserving_offsets(text: str) -> tuple[str, str]:
    """Return `text` folded with unchanged offsets, and letters like ß that would shift them."""
    if text.isascii():
        return text.lower(), ""
    lower = text.encode(errors="replace").lower()
    folded_text, resizing_characters = lower.decode(), ""
    for character in sorted(set(lower.translate(None, _ASCII).decode())):
        folded = fold_text(character)
        if len(folded) == 1:
            folded_text = (
                folded_text.replace(character, folded) if folded != character else folded_text
            )
        elif character.isalpha() or not folded:
            resizing_characters += character
    return folded_text, resizing_characters


def _find_best_offset(matches: list[_TermMatch]) -> int:
    """Return the first offset followed by the most distinct terms in the shortest span."""
    best_offset, best_score = 0, (0, 0)
    for index, (start, window_terms) in enumerate(matches):
        last = start
        for offset, terms in islice(matches, index + 1, None):
            if offset - start > _WINDOW_LENGTH:
                break
            if not window_terms >= terms:
                window_terms, last = window_terms | terms, offset
        if (score := (len(window_terms), start - last)) > best_score:
            best_offset, best_score = start, score
    return best_offset


def _iter_merged_spans(terms: list[str], chunk: str) -> Iterator[tuple[int, int]]:
    """Yield the spans that overlapping character bigrams cover."""
    start = end = 0
    for match in re.finditer(f"(?=({'|'.join(map(re.escape, terms))}))", chunk):
        if match.start() > end:
            if end:
                yield start, end
            start = match.start()
        end = max(end, match.end(1))
    if end:
        yield start, end
