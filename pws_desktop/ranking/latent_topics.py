"""Latent topics, which relate pages on one subject that share few words."""

import numpy as np

from pws_desktop.text.vectors import FloatArray, SparseMatrix, normalize_rows

# On 1,500 to 4,600 encyclopedia articles, 64 and 100 topics all ranked within 0.02.
_TOPIC_COUNT = 64
_SAMPLE_PAGES = 2000
_ITERATIONS = 3
# With fewer pages, a topic would represent little more than one page.
_MIN_PAGES = 3 * _TOPIC_COUNT
# Eigenvalues below this fraction of the largest are rounding errors.
_MIN_RELATIVE_EIGENVALUE = 1e-5


def compute_latent_topics(terms: SparseMatrix) -> FloatArray:
    """Return a unit row per page, by latent semantic analysis of a sample of `terms`."""
    has_terms = np.diff(terms.indptr) > 0
    nonempty_rows = np.flatnonzero(has_terms)
    if len(nonempty_rows) < _MIN_PAGES:
        return np.zeros((len(has_terms), 0), np.float32)
    # Seeded, so that the scores are deterministic.
    rng = np.random.default_rng(0)
    sample = terms[rng.permutation(nonempty_rows)[:_SAMPLE_PAGES]]
    basis = rng.standard_normal((sample.shape[0], _TOPIC_COUNT), np.float32)
    for _iteration in range(_ITERATIONS):
        basis = _to_orthonormal(sample @ (sample.T @ basis))
    topics: FloatArray = terms @ _to_orthonormal(sample.T @ basis)
    topics[has_terms] -= topics[has_terms].mean(axis=0)
    return normalize_rows(topics)


def _to_orthonormal(columns: FloatArray) -> FloatArray:
    eigenvalues, eigenvectors = np.linalg.eigh(columns.T @ columns)
    is_significant = eigenvalues > _MIN_RELATIVE_EIGENVALUE * eigenvalues.max(initial=0)
    result: FloatArray = columns @ (
        eigenvectors[:, is_significant] / np.sqrt(eigenvalues[is_significant])
    )
    return result
