"""Builds a graph from stored page links, and computes a topic's PageRank on it."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array  # type: ignore[import-untyped, unused-ignore]

from pws_desktop.models.links import LINK_HASH_SIZE, hash_url_key
from pws_desktop.ranking.pagerank import DAMPING, compute_pagerank
from pws_desktop.text.vectors import FloatArray, IndexArray, select_top_indexes

# Not fitted: a page linked from most of a site is in its menu, and those links total this weight.
_MENU_LINK_WEIGHT = 50
# A domain's vector holds its own pages and this many others, to bound disk use.
_MAX_EXTERNAL_PAGES = 2000

# ID, key, redirect target key and site.
PageKeyRow = tuple[int, str, str | None, str]


class LinkGraph:
    """The link graph of a space. A duplicate shares one node with its original."""

    def __init__(
        self,
        pages: Sequence[PageKeyRow],
        originals: Mapping[int, int],
        batches: Iterable[Sequence[tuple[int, bytes]]],
    ) -> None:
        """`pages` are sorted by ID. `batches` hold page IDs with their serialized links."""
        self._ids = np.array([page[0] for page in pages], np.int64)
        original_ids = [originals.get(page[0], page[0]) for page in pages]
        _unique_ids, first_indices, self._nodes = np.unique(
            original_ids, return_index=True, return_inverse=True
        )
        sites = np.unique([hash(page[3]) for page in pages], return_inverse=True)[1][first_indices]
        self._node_count = node_count = len(first_indices)
        sources, targets = self._build_edges(pages, batches)
        self._links = csr_array(
            (np.ones(len(sources)), (sources, targets)), shape=(node_count, node_count)
        )
        self._links.data = _compute_edge_weights(
            np.diff(self._links.indptr), self._links.indices, sites
        )

    def compute_serialized_vector(self, member_ids: Collection[int] | None) -> bytes:
        """Return the serialized `RankVector` that teleports to `member_ids` (None for all)."""
        is_included = (
            np.ones(len(self._ids), bool)
            if member_ids is None
            else np.isin(self._ids, [*member_ids])
        )
        if not is_included.any():
            return b""
        teleport = np.zeros(self._node_count)
        teleport[self._nodes[is_included]] = 1
        ranks = compute_pagerank(self._links, teleport)
        out_weights = self._links.sum(axis=1)
        link_ranks = DAMPING * (self._links.T @ (ranks / np.where(out_weights > 0, out_weights, 1)))
        # Relative to the topic's mean page, so that the result is independent of the space's size.
        relative_ranks = (link_ranks * teleport.sum())[self._nodes]
        ranks = ranks[self._nodes]
        external_indices = select_top_indexes(np.where(is_included, 0, ranks), _MAX_EXTERNAL_PAGES)
        is_included[external_indices[ranks[external_indices] > 0]] = True
        return b"".join(
            values[is_included].tobytes()
            for values in (self._ids, ranks, relative_ranks / (1 + relative_ranks))
        )

    def _build_edges(
        self, pages: Sequence[PageKeyRow], batches: Iterable[Sequence[tuple[int, bytes]]]
    ) -> tuple[IndexArray, IndexArray]:
        nodes = dict(zip(self._ids.tolist(), self._nodes.tolist(), strict=True))
        # A page's own URL takes precedence over another page's redirect to it.
        nodes_by_key = {page[2]: nodes[page[0]] for page in pages if page[2]}
        nodes_by_key |= {page[1]: nodes[page[0]] for page in pages}
        hashes = np.frombuffer(b"".join(map(hash_url_key, nodes_by_key)), ">u8").astype(np.uint64)
        order = np.argsort(hashes)
        hashes, hash_nodes = hashes[order], np.fromiter(nodes_by_key.values(), np.int32)[order]
        edges = [np.empty((2, 0), np.int32)]
        for batch in batches:
            rows = [
                (nodes[page_id], serialized) for page_id, serialized in batch if page_id in nodes
            ]
            if not rows:
                continue
            link_hashes = np.frombuffer(b"".join(row[1] for row in rows), ">u8").astype(np.uint64)
            counts = [len(row[1]) // LINK_HASH_SIZE for row in rows]
            sources = np.repeat(np.array([row[0] for row in rows], np.int32), counts)
            indices = np.searchsorted(hashes, link_hashes).clip(max=len(hashes) - 1)
            targets = hash_nodes[indices]
            is_edge = (hashes[indices] == link_hashes) & (sources != targets)
            edges.append(np.stack([sources[is_edge], targets[is_edge]]))
        sources, targets = np.concatenate(edges, axis=1)
        return sources, targets


def _compute_edge_weights(
    degrees: IndexArray, targets: IndexArray, sites: IndexArray
) -> FloatArray:
    """Return 1 for each link, and less for the menu links of a large site."""
    is_internal = np.repeat(sites, degrees) == sites[targets]
    internal_in_degrees = np.bincount(targets[is_internal], minlength=len(sites))
    linking_page_counts = np.bincount(sites, weights=degrees > 0)[sites]
    is_in_menu = (internal_in_degrees > _MENU_LINK_WEIGHT) & (
        internal_in_degrees > linking_page_counts / 2
    )
    target_weights = np.where(is_in_menu, _MENU_LINK_WEIGHT / internal_in_degrees.clip(min=1), 1.0)
    return np.where(is_internal, target_weights[targets], 1.0)
