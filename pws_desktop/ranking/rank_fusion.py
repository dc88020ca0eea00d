"""Ranks search results by BM25, embedding similarity and, slightly, user interest."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from pws_desktop.models.interests import QueryEmbedding
from pws_desktop.ranking.corpus import Corpus
from pws_desktop.ranking.profile import NEUTRAL_INTEREST
from pws_desktop.text.vectors import (
    BoolArray,
    FloatArray,
    IndexArray,
    compute_cosines,
    deserialize_embeddings,
    select_top_indexes,
)

# Equal weights. On the CACM abstracts, 0.4 and 0.6 score within 0.01 of it.
_EMBEDDING_WEIGHT = 0.5
# Not fitted: extreme interest or dislike changes a score by 10%, which only breaks near ties.
_INTEREST_WEIGHT = 0.2

# Minimum cosine of a page with none of the query words. Synonyms mostly reach 0.37, while the best
# unrelated page is near 0.25 and rises with the corpus size.
_MIN_COSINE = 0.32
_MIN_COSINE_PER_LOG10_PAGES = 0.015
# Unknown words match pages with a similar spelling, reaching 0.42 among thousands of pages.
_UNKNOWN_WORD_MARGIN = 0.16
# Not fitted. Excludes pages on adjacent topics when a page on the topic exists.
_MIN_FRACTION_OF_BEST = 0.8

# Relevant pages resemble each other, so the top scores are smoothed over nearest neighbors. Fitted
# on the CACM abstracts, where it gains about 0.01 nDCG@10.
_SMOOTHING_POOL_SIZE = 120
_NEIGHBOR_COUNT = 8
_SELF_WEIGHT = 3.0
_NEIGHBOR_EMBEDDING_WEIGHT = 0.3


def fuse_rankings(
    corpus: Corpus,
    matches: Mapping[int, float],
    query_embedding: QueryEmbedding | None = None,
    allowed_ids: Collection[int] | None = None,
    interests: FloatArray | None = None,
) -> dict[int, float]:
    """Return BM25 `matches` and semantically similar `allowed_ids`, best first.

    `interests` are the scores of a profile over `corpus`.
    """
    ids = np.fromiter(matches, np.int64)
    rows = corpus.get_row_indices(ids)
    scores: FloatArray = np.fromiter(matches.values(), float)
    scores /= scores.max(initial=0) or 1
    if query_embedding is not None and corpus.has_embedding.any():
        similarities = compute_cosines(
            corpus.embeddings, deserialize_embeddings([query_embedding.embedding])
        )[:, 0]
        if allowed_ids is not None:
            similarities *= np.isin(corpus.ids, np.fromiter(allowed_ids, np.int64))
        min_cosine = _compute_min_cosine(len(corpus), query_embedding.vocabulary_coverage)
        max_cosine = max(float(similarities.max()), min_cosine)
        similar_rows = np.flatnonzero(
            similarities >= max(min_cosine, _MIN_FRACTION_OF_BEST * max_cosine)
        )
        similar_rows = similar_rows[~np.isin(similar_rows, rows)]
        ids, rows = np.append(ids, corpus.ids[similar_rows]), np.append(rows, similar_rows)
        scores = _blend_scores(
            np.append(scores, np.zeros(len(similar_rows))),
            similarities[rows].clip(min=0) / max_cosine,
            corpus.has_embedding[rows] & (rows >= 0),
        )
    in_corpus = np.flatnonzero(rows >= 0)
    pool = in_corpus[select_top_indexes(scores[in_corpus], _SMOOTHING_POOL_SIZE)]
    # The top score is not smoothed, or a search for a page by its title would demote that page.
    scores[pool[1:]] = _blend_neighbor_scores(corpus, rows[pool], scores[pool])[1:]
    if interests is not None:
        scores[in_corpus] *= 1 + _INTEREST_WEIGHT * (interests[rows[in_corpus]] - NEUTRAL_INTEREST)
    if len(matches) == 1:
        # The only page that contains the words ranks first.
        scores[0] = scores.max()
    order = select_top_indexes(scores, len(scores))
    return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))


def _compute_min_cosine(page_count: int, vocabulary_coverage: float) -> float:
    size_margin = _MIN_COSINE_PER_LOG10_PAGES * math.log10(page_count)
    return _MIN_COSINE + size_margin + _UNKNOWN_WORD_MARGIN * (1 - vocabulary_coverage)


def _blend_scores(
    term_scores: FloatArray, embedding_scores: FloatArray, has_embedding: BoolArray
) -> FloatArray:
    """Blend both scores, imputing missing `embedding_scores` from `term_scores`."""
    shortfall = 1 - term_scores
    peers = has_embedding & (term_scores > 0)
    bonus = (embedding_scores - term_scores)[peers] @ shortfall[peers]
    rate = np.clip(bonus / (shortfall[peers] @ shortfall[peers] or 1), 0, 1)
    embedding_scores = np.where(has_embedding, embedding_scores, term_scores + rate * shortfall)
    return (1 - _EMBEDDING_WEIGHT) * term_scores + _EMBEDDING_WEIGHT * embedding_scores


def _blend_neighbor_scores(corpus: Corpus, rows: IndexArray, scores: FloatArray) -> FloatArray:
    """Average each score with its neighbors'. A page without similar pages is unchanged."""
    if len(rows) <= _NEIGHBOR_COUNT:
        return scores
    terms, embeddings = corpus.terms[rows], corpus.embeddings[rows]
    similarities = compute_cosines(terms, terms)
    both_embedded = np.outer(corpus.has_embedding[rows], corpus.has_embedding[rows])
    similarities += (
        both_embedded
        * _NEIGHBOR_EMBEDDING_WEIGHT
        * (compute_cosines(embeddings, embeddings).clip(min=0) - similarities)
    )
    np.fill_diagonal(similarities, 0)
    similarities[similarities < np.sort(similarities)[:, [-_NEIGHBOR_COUNT]]] = 0
    smoothed: FloatArray = (_SELF_WEIGHT * scores + similarities @ scores) / (
        _SELF_WEIGHT + similarities.sum(axis=1)
    )
    return smoothed
