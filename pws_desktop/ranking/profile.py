"""A user's interest in every page, with explanations, recomputed from their feedback.

The terms of the rated pages, weighted by their ratings, are the co-keywords of "Holmes". With an
open vocabulary they need no separate list: they are part of the profile's vector.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from pws_desktop.models.interests import (
    FeedbackContribution,
    InterestBreakdown,
    KeywordFeedback,
    UserFeedback,
    WordWeight,
)
from pws_desktop.ranking.corpus import Corpus
from pws_desktop.ranking.ridge_regression import RidgeModel, fit_model
from pws_desktop.ranking.similarity import Similarity
from pws_desktop.ranking.training_samples import build_training_samples, to_rating_target
from pws_desktop.text.terms import get_spellings_by_key
from pws_desktop.text.vectors import FloatArray, IndexArray, SparseMatrix, select_top_indexes

NEUTRAL_INTEREST = 0.5
# Learned scores reach about 1. Relative to that, a page's own rating dominates, and a word override
# lifts its pages among the highly rated.
_RATING_WEIGHT = 1.5
_OVERRIDE_WEIGHT = 0.8
# The component sum that maps to a score of 0.75.
_HALF_SATURATION = 0.3


@dataclass(frozen=True, slots=True)
class InterestProfile:
    """A fitted profile. `scores` has an interest from 0 to 1 for each of `corpus.ids`."""

    scores: FloatArray
    _similarity: Similarity
    _model: RidgeModel
    _term_weights: FloatArray
    _overrides: Mapping[int, WordWeight]
    _override_scores: FloatArray
    _rating_scores: FloatArray

    @property
    def corpus(self) -> Corpus:
        return self._similarity.corpus

    def get_scores(self, page_ids: IndexArray) -> FloatArray:
        """Return the scores of `page_ids`. Pages that are not in the corpus are neutral."""
        scores: FloatArray = np.append(self.scores, [NEUTRAL_INTEREST])[
            self.corpus.get_row_indices(page_ids)
        ]
        return scores

    def rank_pages(self, page_ids: Iterable[int] | None = None) -> dict[int, float]:
        """Return `page_ids` (None for all) with their scores, best first."""
        ids = self.corpus.ids if page_ids is None else np.fromiter(page_ids, np.int64)
        scores = self.get_scores(ids)
        order = np.argsort(-scores, kind="stable")
        return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))

    @property
    def training_page_ids(self) -> list[int]:
        """The IDs of the training pages, by descending absolute weight."""
        samples = self._model.samples
        order = select_top_indexes(np.abs(self._model.weights[: len(samples)]), len(samples))
        sources = (samples[index].source for index in order)
        return [source.page_id for source in sources if not isinstance(source, KeywordFeedback)]

    def list_top_words(self, texts: Iterable[str], limit: int = 30) -> list[WordWeight]:
        """Return the top words of the keywords and of `texts`, plus all overridden words."""
        sources = (sample.source for sample in self._model.samples)
        keyword_words = [
            word
            for source in sources
            if isinstance(source, KeywordFeedback)
            for word in source.words
        ]
        weighted_words = self._find_top_words(
            self._term_weights, [*texts, *keyword_words], limit + len(self._overrides)
        )
        top_words = [word for word in weighted_words if not word.is_overridden][:limit]
        return sorted([*top_words, *self._overrides.values()], key=lambda word: -word.weight)

    def explain_score(self, page_id: int, text: str, limit: int = 6) -> InterestBreakdown:
        """Break down the score of `page_id`. `text` provides the unstemmed word forms."""
        similarity, model = self._similarity, self._model
        rows = similarity.corpus.get_row_indices([page_id])
        if rows[0] < 0:
            return InterestBreakdown(NEUTRAL_INTEREST, 0, 0, 0, 0, (), ())
        page = similarity.get_page_features(rows)
        amounts = np.zeros(len(model.samples))
        contributions = model.weights * similarity.compute_matrix(model.examples, page)[:, 0]
        # Dissimilarity to a disliked page is too weak a reason to report.
        np.add.at(
            amounts,
            model.sample_indices,
            np.where(contributions * model.weights > 0, contributions, 0),
        )
        components = (
            model.term_scores,
            model.embedding_scores,
            self._override_scores,
            self._rating_scores,
        )
        term_score, embedding_score, override_score, rating_score = (
            float(component[rows[0]]) for component in components
        )
        return InterestBreakdown(
            float(self.scores[rows[0]]),
            term_score,
            embedding_score,
            override_score,
            rating_score,
            tuple(
                self._find_top_words(page.terms.toarray()[0] * self._term_weights, [text], limit)
            ),
            tuple(
                FeedbackContribution(model.samples[index].source, float(amounts[index]))
                for index in select_top_indexes(np.abs(amounts), limit)
                if amounts[index]
            ),
        )

    def _find_top_words(
        self, column_scores: FloatArray, texts: Iterable[str], limit: int
    ) -> list[WordWeight]:
        """Return the words of `texts` with the largest absolute `column_scores`."""
        words_by_key = get_spellings_by_key(texts)
        keys = list(words_by_key)
        columns = self._similarity.corpus.get_column_indices(keys)
        strengths = np.abs(np.append(column_scores, [0])[columns])
        return [
            self._overrides.get(keys[index])
            or WordWeight(words_by_key[keys[index]], float(self._term_weights[columns[index]]))
            for index in select_top_indexes(strengths, limit)
            if strengths[index]
        ]


def build_profile(similarity: Similarity, feedback: UserFeedback) -> InterestProfile | None:
    """Return the profile for `feedback`, or None if it is unrelated to the corpus."""
    corpus = similarity.corpus
    model = fit_model(similarity, build_training_samples(feedback))
    rating_scores = np.zeros(len(corpus))
    rows = corpus.get_row_indices(rating.page_id for rating in feedback.ratings)
    rating_targets = np.array(
        [to_rating_target(rating) * rating.weight for rating in feedback.ratings]
    )
    rating_scores[rows[rows >= 0]] = _RATING_WEIGHT * rating_targets[rows >= 0]
    overrides = {
        key: WordWeight(word, weight, is_overridden=True)
        for word, weight in feedback.overrides.items()
        for key in get_spellings_by_key([word])
    }
    if not (model.samples or overrides or rating_scores.any()):
        return None

    term_weights = model.examples.terms.T @ model.weights
    term_weights /= np.abs(term_weights).max(initial=0) or 1
    learned_scores = (model.term_scores + model.embedding_scores).astype(float)
    total_scores = learned_scores.copy()
    columns = corpus.get_column_indices(overrides)
    target_weights = np.array([word.weight for word in overrides.values()])[columns >= 0]
    columns = columns[columns >= 0]
    if len(columns):
        _apply_overrides(
            total_scores, corpus.terms[:, columns].tocsc(), term_weights[columns], target_weights
        )
        term_weights[columns] = target_weights
    override_scores = total_scores - learned_scores
    total_scores += rating_scores
    scores = NEUTRAL_INTEREST * (1 + total_scores / (np.abs(total_scores) + _HALF_SATURATION))
    return InterestProfile(
        scores, similarity, model, term_weights, overrides, override_scores, rating_scores
    )


def _apply_overrides(
    totals: FloatArray,
    columns: SparseMatrix,
    learned_weights: FloatArray,
    target_weights: FloatArray,
) -> None:
    """Adjust `totals` in place for the pages that contain each overridden word.

    Changing only the word's weight would have no visible effect: it is one of hundreds in a page's
    vector, and the latent topics and embedding repeat its signal.
    """
    for index, (old_weight, new_weight) in enumerate(
        zip(learned_weights, target_weights, strict=True)
    ):
        span = slice(*columns.indptr[index : index + 2])
        rows, weights = columns.indices[span], columns.data[span]
        presence = np.sqrt(weights / (weights.max() or 1))
        # Removing learned weight moves a score towards neutral, never past it. Any excess is added.
        retained_weight = np.clip(new_weight, min(old_weight, 0), max(old_weight, 0))
        totals[rows] *= 1 - presence * abs(old_weight - retained_weight) * (
            totals[rows] * old_weight > 0
        )
        totals[rows] += _OVERRIDE_WEIGHT * presence * (new_weight - retained_weight)
