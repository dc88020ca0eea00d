"""Serializes a page's most frequent terms with their counts."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping

from pws_desktop.models.documents import IndexEntry
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import is_unspaced, stem_word, tokenize_words

# 800 bytes per page. On encyclopedia articles, 128 and 256 terms rank within 0.02 of each other.
MAX_TERMS = 160
# Extra counts for the title and the lead, which state the topic. Fitted on the same articles.
_TITLE_BONUS = 6
_LEAD_BONUS = 3
_LEAD_TERMS = 100

# A term's key and its count.
_RECORD = struct.Struct("<IB")
RECORD_FIELDS = [("key", "<u4"), ("count", "u1")]
_MAX_COUNT = 255
_STOP_STEMS = frozenset(map(stem_word, STOP_WORDS))


def hash_term(term: str) -> int:
    """Hash `term`, so no vocabulary is stored. About two of 100,000 terms collide."""
    return zlib.crc32(term.encode())


def serialize_page_terms(entry: IndexEntry) -> bytes:
    body = entry.body.split()
    return _serialize_counts(
        Counter(entry.title.split() * _TITLE_BONUS + body[:_LEAD_TERMS] * _LEAD_BONUS + body)
    )


def serialize_keyword_terms(keywords: Iterable[str]) -> bytes:
    return _serialize_counts(Counter(map(stem_word, tokenize_words(" ".join(keywords)))))


def serialize_weighted_terms(weights: Mapping[str, int], max_terms: int) -> bytes:
    return _serialize_counts(Counter(weights), max_terms)


def get_spellings_by_key(texts: Iterable[str]) -> dict[int, str]:
    """Return the most common word in `texts` for each term key."""
    counts = Counter(word for text in texts for word in tokenize_words(text))
    return {hash_term(stem_word(word)): word for word, _count in reversed(counts.most_common())}


def _serialize_counts(counts: Counter[str], max_terms: int = MAX_TERMS) -> bytes:
    significant_terms = [
        (term, count) for term, count in counts.most_common() if is_significant_term(term)
    ]
    counts_by_key = {
        hash_term(term): min(count, _MAX_COUNT) for term, count in significant_terms[:max_terms]
    }
    return b"".join(_RECORD.pack(*record) for record in sorted(counts_by_key.items()))


def is_significant_term(term: str) -> bool:
    return term not in _STOP_STEMS and not term.isdigit() and (len(term) > 1 or is_unspaced(term))
