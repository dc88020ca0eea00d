"""Pure functions that cluster shared domains and match them to a user's interests."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx
import numpy as np
from scipy.sparse import csr_array  # type: ignore[import-untyped, unused-ignore]

from pws_desktop.models.sharing import MAX_TERM_WEIGHT, TermSummary
from pws_desktop.text.tokenizer import tokenize_stems
from pws_desktop.text.vectors import (
    BoolArray,
    FloatArray,
    SparseMatrix,
    compute_cosines,
    normalize_sparse_rows,
    select_top_indexes,
)

# Minimum cosine of two summaries of similar interests. See docs/sharing.md for the measurements.
SIMILARITY_THRESHOLD = 0.15
# The lower threshold for the members of a cluster whose centroid matches the interest.
_CLUSTER_MEMBER_THRESHOLD = 0.1
# Keeps the graph sparse when many domains are similar.
_MAX_NEIGHBOURS = 8


@dataclass(frozen=True, slots=True)
class InterestMatch:
    """A shared domain and its best-matching interest, as list indexes."""

    shared_index: int
    interest_index: int
    similarity: float


def compute_similarities(
    summaries: Sequence[TermSummary], others: Sequence[TermSummary]
) -> FloatArray:
    rows = _build_matrix([*summaries, *others])
    return compute_cosines(rows[: len(summaries)], rows[len(summaries) :])


def match_interests(
    shared_summaries: Sequence[TermSummary], interests: Sequence[TermSummary]
) -> list[InterestMatch]:
    if not shared_summaries or not interests:
        return []
    rows = _build_matrix([*shared_summaries, *interests])
    shared_rows, interest_rows = rows[: len(shared_summaries)], rows[len(shared_summaries) :]
    similarities, matches = (
        compute_cosines(shared_rows, interest_rows)
        * _compute_keyword_overlap(shared_summaries, interests),
        [],
    )
    for members in _find_clusters(shared_rows):
        centroid = normalize_sparse_rows(
            csr_array(np.ones((1, len(members)))) @ shared_rows[members]
        )
        thresholds = np.where(
            compute_cosines(centroid, interest_rows)[0] >= SIMILARITY_THRESHOLD,
            _CLUSTER_MEMBER_THRESHOLD,
            SIMILARITY_THRESHOLD,
        )
        for member in members:
            scores = similarities[member] * (similarities[member] >= thresholds)
            if scores.any():
                matches.append(InterestMatch(member, int(scores.argmax()), float(scores.max())))
    return matches


def _compute_keyword_overlap(
    shared_summaries: Sequence[TermSummary], interests: Sequence[TermSummary]
) -> BoolArray:
    """Where both summaries have keywords, require one to be among the other's terms.

    In a small corpus, a site's boilerplate would otherwise score as high as its topic.
    """
    shared_keywords, interest_keywords = (
        [
            {word: weight for word, weight in summary.items() if weight == MAX_TERM_WEIGHT}
            for summary in summaries
        ]
        for summaries in (shared_summaries, interests)
    )
    both_have_keywords = np.outer(
        list(map(bool, shared_keywords)), list(map(bool, interest_keywords))
    )
    has_overlap: BoolArray = ~both_have_keywords | (
        compute_similarities(shared_keywords, interests)
        + compute_similarities(shared_summaries, interest_keywords)
        > 0
    )
    return has_overlap


def _find_clusters(rows: SparseMatrix) -> list[list[int]]:
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(range(rows.shape[0]))
    for index, row in enumerate(compute_cosines(rows, rows)):
        for other in select_top_indexes(row, _MAX_NEIGHBOURS + 1).tolist():
            if other != index and row[other] >= SIMILARITY_THRESHOLD:
                graph.add_edge(index, other, weight=float(row[other]))
    return sorted(
        sorted(community) for community in networkx.community.louvain_communities(graph, seed=0)
    )


def _build_matrix(summaries: Sequence[TermSummary]) -> SparseMatrix:
    """Return unit rows over the stems of `summaries`, independent of the local index."""
    columns: dict[str, int] = {}
    weights, column_indexes, row_offsets = list[int](), list[int](), [0]
    for summary in summaries:
        stemmed = {
            term: weight for word, weight in summary.items() for term in tokenize_stems(word)
        }
        column_indexes += (columns.setdefault(term, len(columns)) for term in stemmed)
        weights += stemmed.values()
        row_offsets.append(len(column_indexes))
    parts = (
        np.array(weights, np.float32),
        np.array(column_indexes, np.int32),
        np.array(row_offsets, np.int32),
    )
    return normalize_sparse_rows(csr_array(parts, shape=(len(summaries), max(len(columns), 1))))
