"""Clusters pages, and finds the terms that distinguish each cluster."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy  # type: ignore[import-untyped, unused-ignore]

from pws_desktop.ranking.similarity import Similarity, is_empty_row
from pws_desktop.text.vectors import FloatArray, IndexArray, SparseMatrix, select_top_indexes

_MIN_CLUSTER_SIZE = 4
_MAX_CLUSTERS = 8
_MAX_TERMS = 40
# Clustering is quadratic. Pages beyond this sample are assigned to the most similar cluster.
_SAMPLE_PAGES = 1200
# Minimum similarity above the mean within a cluster. Tuned on encyclopedia articles.
_MIN_COHESION = 0.02


@dataclass(frozen=True, slots=True)
class PageCluster:
    """`page_ids` are ordered by typicality, and the `terms` keys by distinctiveness."""

    page_ids: tuple[int, ...]
    terms: tuple[int, ...]


def find_clusters(similarity: Similarity, page_ids: list[int]) -> list[PageCluster]:
    """Return the clusters of `page_ids`, largest first. Outliers are in no cluster."""
    corpus = similarity.corpus
    rows = np.sort(corpus.get_row_indices(page_ids))
    rows = rows[rows >= 0]
    rows = rows[~is_empty_row(similarity.get_page_features(rows))]
    if len(rows) < 2 * _MIN_CLUSTER_SIZE:
        return []
    points = similarity.get_page_features(rows)
    sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLE_PAGES]
    similarities = similarity.compute_matrix(points[sample], points[sample])
    mean_similarity = np.add(
        *similarity.score_all_pages(points[sample], np.full(len(sample), 1 / len(sample)))
    )[rows]
    # Double centering removes the similarity that the whole domain shares.
    groups = _cluster_by_linkage(
        similarities
        - mean_similarity[sample]
        - mean_similarity[sample, None]
        + mean_similarity[sample].mean()
    )
    if not groups:
        return []

    def compute_group_similarity(group: IndexArray) -> FloatArray:
        members = sample[group]
        mean = np.add(
            *similarity.score_all_pages(points[members], np.full(len(group), 1 / len(group)))
        )
        result: FloatArray = (
            mean[rows]
            - mean_similarity
            - mean_similarity[members].mean()
            + mean_similarity[sample].mean()
        )
        return result

    scores = np.array([compute_group_similarity(group) for group in groups])
    assignments = np.where(scores.max(axis=0) >= _MIN_COHESION, scores.argmax(axis=0), -1)
    clusters = []
    for cluster_index, cluster_scores in enumerate(scores):
        members = np.flatnonzero(assignments == cluster_index)
        if _MIN_CLUSTER_SIZE <= len(members) < len(rows):
            members = members[select_top_indexes(cluster_scores[members], len(members))]
            terms = corpus.keys[_find_distinctive_terms(points.terms, members)]
            clusters.append(
                PageCluster(tuple(corpus.ids[rows[members]].tolist()), tuple(terms.tolist()))
            )
    return sorted(
        (candidate for candidate in clusters if candidate.terms),
        key=lambda cluster: -len(cluster.page_ids),
    )


def _cluster_by_linkage(similarities: FloatArray) -> list[IndexArray]:
    """Cluster by average linkage, merging only while similarity is above the mean."""
    max_similarity = float(similarities.max())
    tree = hierarchy.linkage(
        max_similarity - similarities[np.triu_indices(len(similarities), 1)], "average"
    )
    labels = hierarchy.fcluster(tree, max_similarity - _MIN_COHESION, "distance")
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    large_groups: list[IndexArray] = [group for group in groups if len(group) >= _MIN_CLUSTER_SIZE]
    return sorted(large_groups, key=len, reverse=True)[:_MAX_CLUSTERS]


def _find_distinctive_terms(terms: SparseMatrix, members: IndexArray) -> IndexArray:
    """Return the columns with high weight in `members`, frequent there and rare elsewhere."""
    member_terms, other_count = terms[members], terms.shape[0] - len(members)
    document_frequency = (member_terms > 0).sum(axis=0)
    frequency_margin = (
        document_frequency / len(members)
        - ((terms > 0).sum(axis=0) - document_frequency) / other_count
    )
    scores = member_terms.sum(axis=0) * frequency_margin * (document_frequency > 1)
    best = select_top_indexes(scores, _MAX_TERMS)
    result: IndexArray = best[scores[best] > 0]
    return result
