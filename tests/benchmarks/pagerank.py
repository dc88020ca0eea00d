"""Compare PageRank with networkx on 2 million edges, and time it in a 100,000-page space.

Usage: pagerank.py

The random graph has a fixed seed, 200,000 nodes and a skewed in-degree distribution. Each
implementation gets a prebuilt graph in its native format and the same tolerance. Times are CPU
times, best of three (networkx: best of two).
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import networkx
import numpy as np
from scipy.sparse import csr_array

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.links import hash_url_key
from pws_desktop.models.pages import NewPage
from pws_desktop.ranking.pagerank import TOLERANCE, compute_pagerank

EDGE_COUNT = 2_000_000


def time_call(function, rounds=3):
    times = []
    for _ in range(rounds):
        started = time.process_time()
        result = function()
        times.append(time.process_time() - started)
    return min(times), result


def generate_link_matrix(page_count):
    rng = np.random.default_rng(7)
    sources = rng.integers(0, page_count * 0.9, EDGE_COUNT, np.int32)
    targets = rng.permutation(page_count)[(page_count * rng.random(EDGE_COUNT) ** 2).astype(int)]
    return csr_array(
        (np.ones(EDGE_COUNT), (sources, targets.astype(np.int32))), shape=(page_count, page_count)
    )


def compare_with_networkx(page_count=200_000):
    links = generate_link_matrix(page_count)
    graph = networkx.from_scipy_sparse_array(links, create_using=networkx.DiGraph)
    pws_seconds, ranks = time_call(partial(compute_pagerank, links))
    # networkx multiplies `tol` by the node count.
    networkx_seconds, expected = time_call(
        partial(networkx.pagerank, graph, tol=TOLERANCE / page_count), 2
    )
    l1_error = np.abs(ranks - [expected[page] for page in range(page_count)]).sum()
    print(
        f"{links.nnz} edges: {pws_seconds:.3f} s, networkx {networkx_seconds:.2f} s,"
        f" {networkx_seconds / pws_seconds:.0f}x"
    )
    print(f"All differences together: {l1_error:.1e}")


def measure_in_space(directory, page_count=100_000):
    links = generate_link_matrix(page_count)
    urls = [Url.parse(f"https://site{page % 500}.test/{page}") for page in range(page_count)]
    hashes = np.array([hash_url_key(url.key) for url in urls], "V8")
    with Space(directory) as space:
        store, key_pages, domain = space._store, space.pagerank, space.domains.add("Some").id
        with store.write(Change.PAGES):
            store.pages.insert_pages(map(NewPage, urls), space._clock())
            store.pages.add_to_domain(domain, range(1, 5001))
            for page, targets in enumerate(np.split(links.indices, links.indptr[1:-1]), 1):
                store.links.put(page, hashes[targets].tobytes())
        results = {page: 1 / page for page in range(4950, 5950)}
        for name, function, rounds in (
            ("Read the links, and the first vector", key_pages.vectors.process_pending, 1),
            ("A domain's vector", key_pages.vectors.process_pending, 1),
            ("Added to a search", partial(key_pages.apply_search_boost, results, None), 3),
            ("Key pages of a domain of 5,000", partial(key_pages.rank_pages, domain), 3),
            ("Key pages of all", partial(key_pages.rank_pages, None), 3),
        ):
            print(f"{name}: {1000 * time_call(function, rounds)[0]:.1f} ms")


if __name__ == "__main__":
    compare_with_networkx()
    with tempfile.TemporaryDirectory() as temp_directory:
        measure_in_space(Path(temp_directory))
