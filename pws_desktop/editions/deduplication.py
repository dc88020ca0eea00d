"""Group articles from different sources that report the same story."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pws_desktop.editions.inverted_index import StoryCandidate, get_excerpt
from pws_desktop.models.articles import Article
from pws_desktop.ranking.corpus import Corpus, PageVectors
from pws_desktop.text.terms import is_significant_term, serialize_page_terms
from pws_desktop.text.tokenizer import build_index_entry, tokenize_stems
from pws_desktop.text.vectors import compute_cosines

# Reports of the same event mostly score above this, and different events on one topic below it.
_SIMILARITY_THRESHOLD = 0.45
# Terms in every document have zero IDF, so pad a small corpus with empty documents.
_PADDING_DOCUMENT_COUNT = 3
# A subject is the most frequent term, or a title term with at least this fraction of its count.
_MIN_SUBJECT_RATIO = 0.5
_MIN_SUBJECT_COUNT = 5
# Two articles differ if each uses the other's subject at a lower rate, and one of them rarely does.
# Fitted on encyclopedia articles of one kind, and on news reports of one event.
_MAX_MENTION_RATIO = 0.75
_MAX_RARE_MENTION_RATIO = 0.2
_MAX_TEXT_LENGTH = 20_000
_NUMBERS = re.compile(r"\d+")


def group_duplicates(candidates: Sequence[StoryCandidate]) -> list[list[StoryCandidate]]:
    """Return groups in input order. Members are similar to the first, not transitively."""
    terms = [
        _compute_terms(candidate.article.title, get_excerpt(candidate.article))
        for candidate in candidates
    ]
    corpus = Corpus(
        PageVectors(*pair) for pair in enumerate([*terms, *[b""] * _PADDING_DOCUMENT_COUNT])
    )
    similarities = compute_cosines(corpus.terms, corpus.terms)
    groups: dict[int, list[StoryCandidate]] = {}
    leader_by_url: dict[str, int] = {}
    for index, candidate in enumerate(candidates):
        row = similarities[index, :index]
        similar_indexes = sorted(
            np.flatnonzero(row >= _SIMILARITY_THRESHOLD).tolist(), key=lambda other: -row[other]
        )
        joinable = (
            other
            for other in similar_indexes
            if other in groups and _can_join_group(candidate, groups[other])
        )
        leader = leader_by_url.setdefault(
            candidate.original_url or candidate.article.url, next(joinable, index)
        )
        groups.setdefault(leader, []).append(candidate)
    return list(groups.values())


def _can_join_group(candidate: StoryCandidate, group: Sequence[StoryCandidate]) -> bool:
    """Reject a second article from the same source, and "Part 2" against "Part 1"."""
    title, leader_title = candidate.article.title, group[0].article.title
    is_sequel = title != leader_title and _NUMBERS.sub("", title) == _NUMBERS.sub("", leader_title)
    if is_sequel or any(other.source == candidate.source for other in group):
        return False
    # In a small edition, IDF cannot discount the vocabulary that a whole topic shares.
    article, leader = candidate.article, group[0].article
    ratios = _compute_mention_ratio(article, leader), _compute_mention_ratio(leader, article)
    return max(ratios) > _MAX_MENTION_RATIO or min(ratios) > _MAX_RARE_MENTION_RATIO


def _compute_mention_ratio(article: Article, other: Article) -> float:
    """Return the rate of `article`'s subject in `other`, as a fraction of its rate in `article`."""
    counts, other_counts = _count_terms(article), _count_terms(other)
    top_count, second_count = [*(count for _term, count in counts.most_common(2)), 0, 0][:2]
    title_terms, other_title_terms = tokenize_stems(article.title), tokenize_stems(other.title)
    ratios = (
        other_counts[term] / max(other_counts.total(), 1) * counts.total() / count
        for term, count in counts.items()
        if count >= _MIN_SUBJECT_COUNT
        and term not in other_title_terms
        and (
            count > second_count
            or (term in title_terms and count >= _MIN_SUBJECT_RATIO * top_count)
        )
    )
    return min(ratios, default=1)


def _count_terms(article: Article) -> Counter[str]:
    texts = (article.title, article.lead or article.summary, *(b.text for b in article.body))
    return _count_text_terms("\n".join(texts)[:_MAX_TEXT_LENGTH])


@lru_cache(maxsize=256)
def _count_text_terms(text: str) -> Counter[str]:
    return Counter(filter(is_significant_term, tokenize_stems(text)))


@lru_cache(maxsize=2048)
def _compute_terms(title: str, excerpt: str) -> bytes:
    return serialize_page_terms(build_index_entry(title, excerpt))
