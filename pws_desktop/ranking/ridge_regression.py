"""Ridge regression over training samples, with self-training on similar unrated pages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pws_desktop.models.interests import KeywordFeedback
from pws_desktop.ranking.similarity import FeatureRows, Similarity, is_empty_row
from pws_desktop.ranking.training_samples import TrainingSample
from pws_desktop.text.vectors import FloatArray, IndexArray, select_top_indexes

# These three were fitted on encyclopedia articles, and lie on a plateau.
_RIDGE_PENALTY = 2.0
# Unrated pages that are pseudo-labelled per positive sample, in each iteration.
_PSEUDO_LABELS_PER_SEED = (4, 7)
# Preference of a seed for similar pages over high-scoring pages. With 0, the strongest of several
# interests dominates.
_SIMILARITY_EXPONENT = 0.35
# In a small space, even a page's near neighbors are on other topics.
_MAX_PSEUDO_LABEL_FRACTION = 0.1
# Below this, encyclopedia articles are rarely reliably on the same topic.
_MIN_SIMILARITY = 0.08

# These limit the latency of a rating change.
_MAX_SAMPLES = 200
_MAX_SEEDS = 40
_MAX_PSEUDO_LABELS = 80
_CANDIDATE_COUNT = 300


@dataclass(frozen=True, slots=True)
class RidgeModel:
    """Weighted examples, each with its index in `samples`, and the scores of all pages."""

    samples: tuple[TrainingSample, ...]
    examples: FeatureRows
    sample_indices: IndexArray
    weights: FloatArray
    term_scores: FloatArray
    embedding_scores: FloatArray


def fit_model(similarity: Similarity, samples: Sequence[TrainingSample]) -> RidgeModel:
    """Fit a model to `samples`, which must be sorted by descending weight."""
    usable_samples, sample_points, labelled_rows = _build_examples(similarity, samples)
    targets = np.array([sample.target for sample in usable_samples])
    sample_weights = np.array([sample.weight for sample in usable_samples])
    sample_gram = similarity.compute_matrix(sample_points, sample_points)

    def solve_ridge(
        examples: FeatureRows, sample_indices: IndexArray, gram: FloatArray
    ) -> RidgeModel:
        # Scaling by the square root of the weights is numerically stable for very small weights.
        sqrt_weights = np.sqrt(sample_weights[sample_indices])
        system = sqrt_weights[:, None] * gram * sqrt_weights + _RIDGE_PENALTY * np.eye(
            len(sqrt_weights)
        )
        weights = sqrt_weights * np.linalg.solve(system, sqrt_weights * targets[sample_indices])
        # A weak positive among strong ones must not get a negative coefficient.
        weights[weights * targets[sample_indices] < 0] = 0
        return RidgeModel(
            usable_samples,
            examples,
            sample_indices,
            weights,
            *similarity.score_all_pages(examples, weights),
        )

    identity_indices = np.arange(len(usable_samples))
    model = solve_ridge(sample_points, identity_indices, sample_gram)
    positive_indices = np.flatnonzero(targets > 0)
    seeds = positive_indices[select_top_indexes(sample_weights[positive_indices], _MAX_SEEDS)]
    max_pseudo_labels = min(
        _MAX_PSEUDO_LABELS, int(_MAX_PSEUDO_LABEL_FRACTION * len(similarity.corpus))
    )
    for labels_per_seed in _PSEUDO_LABELS_PER_SEED if len(seeds) and max_pseudo_labels else ():
        scores = model.term_scores + model.embedding_scores
        scores[labelled_rows] = 0
        rows = select_top_indexes(scores, _CANDIDATE_COUNT)
        candidates = similarity.get_page_features(rows)
        similarities = similarity.compute_matrix(sample_points[seeds], candidates)
        seed_indices, selected = _assign_pseudo_labels(
            similarities, scores[rows], min(max_pseudo_labels, labels_per_seed * len(seeds))
        )
        examples = sample_points + candidates[selected]
        new_similarities = similarity.compute_matrix(candidates[selected], examples)
        gram = np.vstack(
            [np.hstack([sample_gram, new_similarities[:, identity_indices].T]), new_similarities]
        )
        model = solve_ridge(examples, np.concatenate([identity_indices, seeds[seed_indices]]), gram)
    return model


def _build_examples(
    similarity: Similarity, samples: Sequence[TrainingSample]
) -> tuple[tuple[TrainingSample, ...], FeatureRows, IndexArray]:
    """Return the usable samples, their points, and the rows of all sampled pages."""
    keyword_samples = [
        (candidate, candidate.source)
        for candidate in samples
        if isinstance(candidate.source, KeywordFeedback)
    ][:_MAX_SAMPLES]
    page_samples = [
        (candidate, candidate.source.page_id)
        for candidate in samples
        if not isinstance(candidate.source, KeywordFeedback)
    ]
    rows = similarity.corpus.get_row_indices(page_id for _sample, page_id in page_samples)
    present_indices = np.flatnonzero(rows >= 0)[:_MAX_SAMPLES]
    selected = [
        *(page_samples[index][0] for index in present_indices),
        *(sample for sample, _words in keyword_samples),
    ]
    points = similarity.get_page_features(rows[present_indices])
    if keyword_samples:
        points += similarity.get_keyword_features(
            [keywords for _sample, keywords in keyword_samples]
        )
    nonempty_indices = np.flatnonzero(~is_empty_row(points))
    return (
        tuple(selected[index] for index in nonempty_indices),
        points[nonempty_indices],
        rows[rows >= 0],
    )


def _assign_pseudo_labels(
    similarities: FloatArray, scores: FloatArray, pick_count: int
) -> tuple[IndexArray, IndexArray]:
    """Let the seeds pick candidates round-robin. Return seed and candidate indices."""
    affinity = np.where(
        similarities >= _MIN_SIMILARITY, np.abs(similarities) ** _SIMILARITY_EXPONENT * scores, 0
    )
    seed_indices, candidate_indices = [], []
    for pick_index in range(pick_count):
        seed_index = pick_index % len(affinity)
        best = affinity[seed_index].argmax()
        if affinity[seed_index, best] > 0:
            affinity[:, best] = 0
            seed_indices.append(seed_index)
            candidate_indices.append(best)
    return np.array(seed_indices, int), np.array(candidate_indices, int)
