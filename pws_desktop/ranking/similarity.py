"""Page similarity, centered on the mean page of the space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack  # type: ignore[import-untyped, unused-ignore]

from pws_desktop.models.interests import KeywordFeedback
from pws_desktop.ranking.array_file import NamedArrays
from pws_desktop.ranking.corpus import Corpus
from pws_desktop.ranking.latent_topics import compute_latent_topics
from pws_desktop.text.terms import serialize_keyword_terms
from pws_desktop.text.vectors import (
    BoolArray,
    FloatArray,
    IndexArray,
    SparseMatrix,
    compute_cosines,
    deserialize_embeddings,
    select_top_indexes,
)

# Weight of embeddings in the similarity, and of latent topics in the remainder. Fitted on
# encyclopedia articles, where changing either by 0.1 moves mean average precision by under 0.01.
_EMBEDDING_WEIGHT = 0.3
_LATENT_TOPIC_WEIGHT = 0.25
# The mean page is smoothed with this many zero vectors. In a tiny space it would otherwise equal
# the user's topic.
_SMOOTHING_PAGES = 10
# Limits how much a weak term similarity is amplified when imputing an embedding score.
_MAX_IMPUTATION_RATIO = 2.0
# In spaces of 4 to 30 encyclopedia articles, few pages on other topics reach this.
_MIN_SIMILARITY = 0.04


@dataclass(frozen=True, slots=True)
class FeatureRows:
    """One row per page or keyword set. `dense` is the latent topics, then the centered
    embedding.
    """

    terms: SparseMatrix
    dense: FloatArray

    def __getitem__(self, rows: IndexArray) -> FeatureRows:
        return FeatureRows(self.terms[rows], self.dense[rows])

    def __add__(self, other: FeatureRows) -> FeatureRows:
        return FeatureRows(
            vstack([self.terms, other.terms], "csr"), np.vstack([self.dense, other.dense])
        )


class Similarity:
    """A weighted sum of term, latent topic and embedding cosines over one corpus."""

    def __init__(self, corpus: Corpus, arrays: NamedArrays | None = None) -> None:
        """`arrays` are the result of `to_arrays` for the same `corpus`."""
        self.corpus = corpus
        self._arrays = arrays = arrays or _compute_arrays(corpus)
        self._latent_topics = arrays["themes"]
        self._mean_terms, self._mean_embedding = arrays["usual_terms"], arrays["usual_embedding"]
        embedding_weight = _EMBEDDING_WEIGHT if corpus.has_embedding.any() else 0.0
        topic_weight = (
            _LATENT_TOPIC_WEIGHT * (1 - embedding_weight) if self._latent_topics.size else 0.0
        )
        self._term_weight = 1 - embedding_weight - topic_weight
        self._topic_scale, self._embedding_scale = topic_weight**0.5, embedding_weight**0.5

    def to_arrays(self) -> NamedArrays:
        return self._arrays

    def get_page_features(self, rows: IndexArray) -> FeatureRows:
        corpus = self.corpus
        return self._build_features(
            corpus.terms[rows], self._latent_topics[rows], corpus.embeddings[rows]
        )

    def get_keyword_features(self, keyword_sets: Sequence[KeywordFeedback]) -> FeatureRows:
        return self._build_features(
            self.corpus.build_term_rows(
                [serialize_keyword_terms(keywords.words) for keywords in keyword_sets]
            ),
            # A few keywords are too little to estimate latent topics from.
            np.zeros((len(keyword_sets), self._latent_topics.shape[1]), np.float32),
            deserialize_embeddings([keywords.embedding for keywords in keyword_sets]),
        )

    def compute_matrix(self, points: FeatureRows, others: FeatureRows) -> FloatArray:
        mean_terms = self._mean_terms
        terms: FloatArray = compute_cosines(points.terms, others.terms) + mean_terms @ mean_terms
        terms -= (points.terms @ mean_terms)[:, None] + others.terms @ mean_terms
        return self._term_weight * terms + compute_cosines(points.dense, others.dense)

    def score_all_pages(
        self, points: FeatureRows, weights: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each page's weighted term and embedding similarity to `points`."""
        corpus, weights = self.corpus, weights.astype(np.float32)
        terms = points.terms.T @ weights - weights.sum() * self._mean_terms
        latent_topics, embedding = np.split(weights @ points.dense, [self._latent_topics.shape[1]])
        term_scores = self._term_weight * (corpus.terms @ terms - self._mean_terms @ terms)
        term_scores += self._topic_scale * (self._latent_topics @ latent_topics)
        if not embedding.any():
            return term_scores, np.zeros_like(term_scores)
        embedding_scores = corpus.embeddings @ embedding - self._mean_embedding @ embedding
        embedding_scores *= self._embedding_scale
        # The embedding score of a page without an embedding is imputed from its term score.
        has_embedding = corpus.has_embedding
        term_deviation = term_scores[has_embedding].std()
        imputation_ratio = (
            min(embedding_scores[has_embedding].std() / term_deviation, _MAX_IMPUTATION_RATIO)
            if term_deviation
            else 0.0
        )
        return term_scores, np.where(
            has_embedding, embedding_scores, imputation_ratio * term_scores
        )

    def find_similar(self, page_id: int, limit: int) -> dict[int, float]:
        """Return up to `limit` other pages that are similar to `page_id`, best first."""
        rows = self.corpus.get_row_indices([page_id])
        if rows[0] < 0 or is_empty_row(page := self.get_page_features(rows))[0]:
            return {}
        scores = np.add(*self.score_all_pages(page, np.ones(1)))
        scores[rows] = 0
        top_rows = select_top_indexes(scores, limit)
        top_rows = top_rows[scores[top_rows] >= _MIN_SIMILARITY]
        return dict(zip(self.corpus.ids[top_rows].tolist(), scores[top_rows].tolist(), strict=True))

    def _build_features(
        self, terms: SparseMatrix, latent_topics: FloatArray, embeddings: FloatArray
    ) -> FeatureRows:
        centered = (embeddings - self._mean_embedding) * embeddings.any(axis=1, keepdims=True)
        return FeatureRows(
            terms, np.hstack([self._topic_scale * latent_topics, self._embedding_scale * centered])
        )


def _compute_arrays(corpus: Corpus) -> NamedArrays:
    embedded_count = int(corpus.has_embedding.sum())
    return {
        "themes": compute_latent_topics(corpus.terms),
        "usual_terms": corpus.terms.sum(axis=0) / (len(corpus) + _SMOOTHING_PAGES),
        "usual_embedding": corpus.embeddings.sum(axis=0) / (embedded_count + _SMOOTHING_PAGES),
    }


def is_empty_row(points: FeatureRows) -> BoolArray:
    """Return a mask of the rows of `points` that have no features."""
    result: BoolArray = (points.terms.sum(axis=1) == 0) & ~points.dense.any(axis=1)
    return result
