"""Fixed-width hashed features of pages and links, for a crawl's open vocabulary."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass

import numpy as np

from pws_desktop.text.terms import RECORD_FIELDS
from pws_desktop.text.vectors import (
    EMBEDDING_DIMENSIONS,
    BoolArray,
    FloatArray,
    IndexArray,
    deserialize_embeddings,
    normalize_rows,
)

# Terms are hashed into this many columns. A few hundred pages fill under 10% of them.
HASH_COLUMNS = 1 << 18
_RECORD_DTYPE = np.dtype(RECORD_FIELDS)
# Regularization against overfitting to single pages.
_RIDGE_PENALTY = 1.0


@dataclass(frozen=True, slots=True)
class WeightVector:
    """One weight per hashed term column, and one per embedding dimension."""

    terms: FloatArray
    embedding: FloatArray


@dataclass(frozen=True, slots=True)
class HashedTexts:
    """One row per text: zero-padded term columns and weights, and an embedding."""

    columns: IndexArray
    weights: FloatArray
    embeddings: FloatArray
    has_embedding: BoolArray

    @classmethod
    def from_serialized(
        cls, terms: Sequence[bytes], embeddings: Sequence[bytes | None], width: int
    ) -> HashedTexts:
        size = width * _RECORD_DTYPE.itemsize
        padded = b"".join(serialized[:size].ljust(size, b"\0") for serialized in terms)
        records = np.frombuffer(padded, _RECORD_DTYPE).reshape(len(terms), width)
        return cls(
            (records["key"] % HASH_COLUMNS).astype(np.int32),
            np.log1p(records["count"], dtype=np.float32),
            deserialize_embeddings(embeddings),
            np.array([embedding is not None for embedding in embeddings], bool),
        )

    @classmethod
    def create_zeros(
        cls, row_count: int, width: int, dimensions: int = EMBEDDING_DIMENSIONS
    ) -> HashedTexts:
        return cls(
            np.zeros((row_count, width), np.int32),
            np.zeros((row_count, width), np.float32),
            np.zeros((row_count, dimensions), np.float32),
            np.zeros(row_count, bool),
        )

    @classmethod
    def from_parts(cls, parts: Sequence[HashedTexts], width: int = 1) -> HashedTexts:
        """Concatenate `parts`. `width` applies only if `parts` is empty."""
        if not parts:
            return cls.from_serialized([], [], width)
        return cls(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))

    def __getitem__(self, rows: IndexArray | slice) -> HashedTexts:
        return HashedTexts(
            self.columns[rows], self.weights[rows], self.embeddings[rows], self.has_embedding[rows]
        )

    def __setitem__(self, rows: IndexArray, texts: HashedTexts) -> None:
        for target, source in zip(self._arrays, texts._arrays, strict=True):
            target[rows] = source

    def apply_idf(self, idf: FloatArray) -> HashedTexts:
        """Return the rows with unit-length TF-IDF weights."""
        return replace(self, weights=normalize_rows(self.weights * idf[self.columns]))

    def drop_embeddings(self) -> HashedTexts:
        return replace(self, embeddings=self.embeddings[:, :0])

    def to_binary(self) -> HashedTexts:
        return replace(self, weights=np.sign(self.weights))

    def compute_row_means(self, values: FloatArray) -> FloatArray:
        """Return each row's mean of the per-term `values`."""
        result: FloatArray = (values * (self.weights > 0)).sum(axis=1) / self.term_counts
        return result

    @property
    def term_counts(self) -> FloatArray:
        """Each row's number of terms, at least 1."""
        result: FloatArray = np.maximum(np.count_nonzero(self.weights, axis=1), 1.0)
        return result

    def score_terms(self, weight_vector: WeightVector) -> FloatArray:
        result: FloatArray = np.einsum("ij,ij->i", weight_vector.terms[self.columns], self.weights)
        return result

    def score_embeddings(self, weight_vector: WeightVector) -> FloatArray:
        result: FloatArray = np.einsum("ij,j->i", self.embeddings, weight_vector.embedding)
        return result

    def project_onto(self, weight_vector: WeightVector) -> dict[str, FloatArray]:
        return {
            "words": self.score_terms(weight_vector),
            "meaning": self.score_embeddings(weight_vector),
        }

    def sum_rows(self, row_weights: FloatArray) -> WeightVector:
        terms = np.zeros(HASH_COLUMNS, np.float32)
        row_weights = row_weights.astype(np.float32)
        np.add.at(terms, self.columns.ravel(), (self.weights * row_weights[:, None]).ravel())
        return WeightVector(terms, np.einsum("i,ij->j", row_weights, self.embeddings))

    def compute_mean(self, row_weights: FloatArray, smoothing: float = 1e-6) -> WeightVector:
        """Return the weighted mean row, shrunk towards zero by `smoothing` extra zero rows."""
        return self.sum_rows(row_weights / (np.abs(row_weights).sum() + smoothing))

    def fit_weights(self, values: FloatArray) -> WeightVector:
        """Return the ridge weights that predict the centered `values` from the rows."""
        centered_values = values - values.sum() / max(1, len(values))
        presence = self.to_binary()
        terms = presence.sum_rows(centered_values).terms
        terms /= presence.sum_rows(np.ones(len(values))).terms + _RIDGE_PENALTY
        rows = self.embeddings[self.has_embedding]
        if not rows.size:
            return WeightVector(terms, np.zeros(rows.shape[1], np.float32))
        rows = rows - rows.sum(axis=0) / max(1, len(rows))
        gram = rows @ rows.T + _RIDGE_PENALTY * np.eye(len(rows))
        coefficients = np.linalg.solve(gram, centered_values[self.has_embedding])
        return WeightVector(terms, (coefficients @ rows).astype(np.float32))

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.columns, self.weights, self.embeddings, self.has_embedding


@dataclass(frozen=True, slots=True)
class LinkTexts:
    """One row per link: its anchor text, surrounding text and word suffixes."""

    names: HashedTexts
    contexts: HashedTexts
    shapes: HashedTexts

    def __getitem__(self, rows: IndexArray) -> LinkTexts:
        return LinkTexts(self.names[rows], self.contexts[rows], self.shapes[rows])

    def __setitem__(self, rows: IndexArray, source: LinkTexts) -> None:
        self.names[rows], self.contexts[rows] = source.names, source.contexts
        self.shapes[rows] = source.shapes
