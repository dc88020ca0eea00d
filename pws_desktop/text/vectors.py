"""Unit vectors, cosine similarity, and serialization of embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.floating[Any]]
IndexArray = NDArray[np.integer[Any]]
SparseMatrix = Any  # A scipy.sparse.csr_array, which has no type annotations.

EMBEDDING_DIMENSIONS = 384
_ZERO_EMBEDDING = bytes(EMBEDDING_DIMENSIONS)
_EPSILON = 1e-9


def normalize_rows(rows: FloatArray) -> FloatArray:
    """Scale each row to unit length, in place. A zero row is unchanged."""
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), _EPSILON)[:, None]
    return rows


def normalize_sparse_rows(rows: SparseMatrix) -> SparseMatrix:
    norms = np.sqrt(rows.power(2).sum(axis=1))
    rows.data /= np.repeat(np.maximum(norms, _EPSILON), np.diff(rows.indptr))
    return rows


def compute_cosines(
    rows: FloatArray | SparseMatrix, others: FloatArray | SparseMatrix
) -> FloatArray:
    """Return the cosine of each unit vector in `rows` with each one in `others`."""
    product = rows @ others.T
    result: FloatArray = product if isinstance(product, np.ndarray) else product.toarray()
    return result


def select_top_indexes(values: FloatArray, count: int) -> IndexArray:
    """Return the indexes of the `count` highest `values`, in descending order."""
    indexes = np.arange(len(values))
    if 0 < count < len(values):
        indexes = np.sort(np.argpartition(-values, count)[:count])
    return indexes[np.argsort(-values[indexes], kind="stable")][:count]


def serialize_embedding(vector: FloatArray) -> bytes:
    """Quantize to one byte per dimension, which changes a cosine by less than 0.002."""
    scale = 127 / max(float(np.abs(vector).max()), _EPSILON)
    return np.rint(vector * scale).astype(np.int8).tobytes()


def deserialize_embeddings(serialized: Sequence[bytes | None]) -> FloatArray:
    """Return unit rows, with a zero row for each None."""
    joined = b"".join(embedding or _ZERO_EMBEDDING for embedding in serialized)
    return normalize_rows(
        np.frombuffer(joined, np.int8)
        .reshape(len(serialized), EMBEDDING_DIMENSIONS)
        .astype(np.float32)
    )
