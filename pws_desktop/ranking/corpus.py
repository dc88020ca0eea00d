"""The pages of a space as a TF-IDF matrix and an embedding matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array  # type: ignore[import-untyped, unused-ignore]

from pws_desktop.ranking.array_file import NamedArrays
from pws_desktop.text.terms import RECORD_FIELDS
from pws_desktop.text.vectors import (
    FloatArray,
    IndexArray,
    SparseMatrix,
    deserialize_embeddings,
    normalize_sparse_rows,
)

_RECORD_DTYPE = np.dtype(RECORD_FIELDS)
# A term in this many pages has half weight: names and typos would otherwise dominate a vector
# without relating it to any other. Gains 0.02 mean average precision on encyclopedia articles.
_RARE_TERM_PAGES = 3


@dataclass(frozen=True, slots=True)
class PageVectors:
    """A page's serialized terms, and its embedding if it has one."""

    page_id: int
    terms: bytes
    embedding: bytes | None = None


class Corpus:
    """A TF-IDF matrix with one row per page, in ID order, and one column per term."""

    def __init__(self, pages: Iterable[PageVectors]) -> None:
        ordered = sorted(pages, key=lambda page: page.page_id)
        self.ids: IndexArray = np.array([page.page_id for page in ordered], np.int64)
        keys, counts, row_offsets = _deserialize_terms([page.terms for page in ordered])
        self.keys, columns, document_frequency = _build_vocabulary(keys)
        idf = np.log(len(ordered) / document_frequency)
        self._term_weights = (
            idf * document_frequency / (document_frequency + _RARE_TERM_PAGES)
        ).astype(np.float32)
        self.terms: SparseMatrix = self._build_tfidf_matrix(columns, counts, row_offsets)
        self.embeddings: FloatArray = deserialize_embeddings([page.embedding for page in ordered])
        self.has_embedding = np.array([page.embedding is not None for page in ordered], bool)

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> Self:
        """Create a corpus from the result of `to_arrays`, without copying."""
        corpus = cls([])
        corpus.ids, corpus.keys = arrays["ids"], arrays["keys"]
        corpus._term_weights = arrays["term_weights"]
        corpus.embeddings, corpus.has_embedding = arrays["embeddings"], arrays["embedded"]
        parts = arrays["weights"], arrays["columns"], arrays["starts"]
        corpus.terms = csr_array(parts, shape=(len(corpus.ids), len(corpus.keys)))
        # A corrupt column index would make scipy access memory out of bounds.
        corpus.terms.check_format(full_check=True)
        return corpus

    def to_arrays(self) -> dict[str, Any]:
        return {
            "ids": self.ids,
            "keys": self.keys,
            "term_weights": self._term_weights,
            "embeddings": self.embeddings,
            "embedded": self.has_embedding,
            "weights": self.terms.data,
            "columns": self.terms.indices,
            "starts": self.terms.indptr,
        }

    def __len__(self) -> int:
        return len(self.ids)

    def get_row_indices(self, page_ids: Iterable[int]) -> IndexArray:
        """Return the row index of each of `page_ids`, or -1 if it is absent."""
        is_array = isinstance(page_ids, np.ndarray)
        return _find_indices(
            self.ids, np.asarray(page_ids) if is_array else np.fromiter(page_ids, int)
        )

    def get_column_indices(self, keys: Iterable[int]) -> IndexArray:
        """Return the column index of each of the term `keys`, or -1 if it is absent."""
        return _find_indices(self.keys, np.fromiter(keys, np.uint32))

    def build_term_rows(self, serialized: Sequence[bytes]) -> SparseMatrix:
        """Return TF-IDF rows for external texts, such as keywords, dropping unknown terms."""
        keys, counts, row_offsets = _deserialize_terms(serialized)
        columns = _find_indices(self.keys, keys)
        is_known = columns >= 0
        known_offsets = np.concatenate([[0], np.cumsum(is_known)])
        return self._build_tfidf_matrix(
            columns[is_known], counts[is_known], known_offsets[row_offsets]
        )

    def _build_tfidf_matrix(
        self, columns: IndexArray, counts: IndexArray, row_offsets: IndexArray
    ) -> SparseMatrix:
        weights = (1 + np.log(counts, dtype=np.float32)) * self._term_weights[columns]
        parts = weights, columns.astype(np.int32), row_offsets.astype(np.int32)
        return normalize_sparse_rows(csr_array(parts, shape=(len(row_offsets) - 1, len(self.keys))))


def _deserialize_terms(serialized: Sequence[bytes]) -> tuple[IndexArray, IndexArray, IndexArray]:
    records = np.frombuffer(b"".join(serialized), _RECORD_DTYPE)
    row_offsets = np.cumsum([0, *map(len, serialized)]) // _RECORD_DTYPE.itemsize
    return records["key"], records["count"], row_offsets


def _build_vocabulary(keys: IndexArray) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return the sorted distinct `keys`, each key's index among them, and their counts."""
    # Each key is tagged with its index, because a sort is several times faster than np.unique's
    # argsort.
    tagged = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)
    tagged.sort()
    distinct, counts = np.unique((tagged >> np.uint64(32)).astype(np.uint32), return_counts=True)
    indices = np.empty(len(keys), np.int32)
    indices[tagged.astype(np.uint32)] = np.repeat(np.arange(len(distinct), dtype=np.int32), counts)
    return distinct, indices, counts


def _find_indices(sorted_values: IndexArray, values: IndexArray) -> IndexArray:
    if not len(sorted_values):
        return np.full(len(values), -1)
    indices = np.searchsorted(sorted_values, values).clip(max=len(sorted_values) - 1)
    return np.where(sorted_values[indices] == values, indices, -1)
