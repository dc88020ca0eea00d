"""Summarize an interest as a few weighted words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from pws_desktop.models.pages import Page
from pws_desktop.models.sharing import MAX_SUMMARY_TERMS, MAX_TERM_WEIGHT, TermSummary
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store
from pws_desktop.text.terms import serialize_keyword_terms
from pws_desktop.text.tokenizer import stem_word, tokenize_words

MAX_SAMPLE_PAGES = 30
_EXCERPT_LENGTH = 4000
_TITLE_WEIGHT = 3
_MAX_WORD_LENGTH = 24
# Weight of the pages' top word, on the scale where a keyword has TOP_WEIGHT.
_MAX_PAGE_WORD_WEIGHT = 12


def get_public_title(page: Page) -> str:
    """Prefer the site's own title, since a user-edited title may be a private note."""
    return page.version.title if page.version else page.title


class InterestSummarizer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._get_word_counts = lru_cache(maxsize=1000)(self._count_words)

    def summarize_pages(self, keywords: Iterable[str], pages: Sequence[Page]) -> TermSummary:
        """Weight the words of `pages`. The index is not used: it includes notes and tags."""
        term_counts, spellings = Counter[str](), dict[str, str]()
        page_counts = Counter[str]()
        for page in pages[:MAX_SAMPLE_PAGES]:
            counts = self._get_word_counts(
                get_public_title(page), page.summary, page.version and page.version.id
            )
            for word, count in counts.items():
                spelling = spellings.setdefault(stem_word(word), word)
                term_counts[spelling] += count
                page_counts[spelling] += 1
        # A word in many pages scores higher than a word repeated in one page.
        term_scores = Counter(
            {
                word: page_counts[word] * math.log1p(term_count)
                for word, term_count in term_counts.items()
            }
        )
        shortlist = dict(term_scores.most_common(4 * MAX_SUMMARY_TERMS))
        total_pages, document_frequencies = (
            self._store.pages.count_pages(),
            self._store.search_index.count_words(shortlist),
        )
        tf_idf = {
            word: score
            * math.log(
                (total_pages + 1) / min(document_frequencies.get(word, 1), max(total_pages, 1))
            )
            for word, score in shortlist.items()
        }
        max_score = max(tf_idf.values(), default=0) or 1
        keyword_words = {
            stem_word(word): word
            for word in tokenize_words(" ".join(keywords))
            if serialize_keyword_terms([word])
        }
        weights = dict.fromkeys(keyword_words.values(), MAX_TERM_WEIGHT)
        for word in sorted(tf_idf, key=lambda word: (-tf_idf[word], word)):
            if stem_word(word) not in keyword_words and (
                weight := round(_MAX_PAGE_WORD_WEIGHT * tf_idf[word] / max_score)
            ):
                weights[word] = weight
        return dict(list(weights.items())[:MAX_SUMMARY_TERMS])

    def _count_words(self, title: str, summary: str, version_id: int | None) -> dict[str, int]:
        text = summary
        with suppress(CorruptBlobError):
            if version_id:
                text = self._store.page_versions.get_text(version_id)
        counts = Counter(
            tokenize_words(title) * _TITLE_WEIGHT + tokenize_words(text[:_EXCERPT_LENGTH])
        )
        return {
            word: count
            for word, count in counts.most_common(5 * MAX_SUMMARY_TERMS)
            if _is_ordinary_word(word)
        }


@lru_cache(maxsize=20_000)
def _is_ordinary_word(word: str) -> bool:
    """Return False for stop words, numbers and tokens that look like keys."""
    has_digit = any(map(str.isdigit, word))
    return len(word) <= _MAX_WORD_LENGTH and not has_digit and bool(serialize_keyword_terms([word]))
