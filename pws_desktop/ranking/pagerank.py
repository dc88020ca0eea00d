"""PageRank by power iteration, for one teleport vector or for many at once."""

import numpy as np

from pws_desktop.text.vectors import FloatArray, SparseMatrix

# Brin and Page's value.
DAMPING = 0.85
# Convergence threshold: the L1 change per iteration of ranks that sum to 1.
TOLERANCE = 1e-6
# The change shrinks by at least DAMPING per iteration, so it is then below rounding error.
_MAX_ITERATIONS = 250


def compute_pagerank(
    links: SparseMatrix, teleport: FloatArray | None = None, tolerance: float = TOLERANCE
) -> FloatArray:
    """Return each page's PageRank. `links[a, b]` is the weight of the link from a to b.

    `teleport` weights the restart distribution, which also applies at pages without links. It is
    one vector or one per column, and the result has its shape. All zeros means uniform.
    """
    node_count = links.shape[0]
    weights = np.ones(node_count) if teleport is None else np.asarray(teleport, float)
    if not weights.size:
        return weights
    weights = np.where(weights.any(axis=0), weights, 1.0)
    teleport_probabilities = weights / weights.sum(axis=0)
    in_links = links.astype(float, copy=False).T
    out_weights = in_links.T @ np.ones(node_count)
    transition_scale = np.divide(
        DAMPING, out_weights, out=np.zeros(node_count), where=out_weights > 0
    )
    if teleport_probabilities.ndim > 1:
        transition_scale = transition_scale[:, None]
    ranks: FloatArray = teleport_probabilities
    for _iteration in range(_MAX_ITERATIONS):
        previous_ranks, ranks = ranks, in_links @ (ranks * transition_scale)
        ranks += (1 - ranks.sum(axis=0)) * teleport_probabilities
        if np.abs(ranks - previous_ranks).sum(axis=0).max() < tolerance:
            break
    return ranks
