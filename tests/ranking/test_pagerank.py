import networkx
import numpy as np
import pytest
from scipy.sparse import csr_array

from pws_desktop.models.links import serialize_links
from pws_desktop.models.rank_vectors import RankVector
from pws_desktop.ranking.link_graph import LinkGraph
from pws_desktop.ranking.pagerank import compute_pagerank


def compute_networkx_ranks(graph, teleport=None):
    personalization = None if teleport is None else dict(enumerate(teleport))
    ranks = networkx.pagerank(graph, personalization=personalization, tol=1e-12, max_iter=1000)
    return [ranks[node] for node in sorted(graph)]


@pytest.mark.parametrize("edge_count", [0, 40, 600])
def test_ranks_match_networkx_with_weights_dangling_pages_and_topics(edge_count):
    graph, rng = (
        networkx.gnm_random_graph(80, edge_count, 1, directed=True),
        np.random.default_rng(1),
    )
    for edge in graph.edges.values():
        edge["weight"] = rng.integers(1, 5)
    links = csr_array(networkx.to_numpy_array(graph))
    topics = rng.random((80, 3)) < 0.1
    assert compute_pagerank(links) == pytest.approx(compute_networkx_ranks(graph), abs=1e-5)
    for ranks, topic in zip(compute_pagerank(links, topics).T, topics.T, strict=True):
        assert ranks == pytest.approx(compute_networkx_ranks(graph, topic), abs=1e-5)


def test_empty_graph_has_no_ranks_and_empty_topic_is_uniform():
    assert compute_pagerank(csr_array((0, 0))).size == 0
    assert LinkGraph([], {}, []).compute_serialized_vector(None) == b""
    assert list(compute_pagerank(csr_array((2, 2)), np.zeros(2))) == [0.5, 0.5]


def test_equivalent_urls_are_one_link():
    equivalent_urls = ["http://a.test/x", "http://a.test/%78#top", "http://a.test/x?utm_source=b"]
    assert (
        serialize_links(equivalent_urls)
        == serialize_links(equivalent_urls[:1])
        != serialize_links(["http://a.test/y"])
    )


def test_site_wide_navigation_link_does_not_outrank_cited_page():
    urls = [f"http://a.test/{number}" for number in range(400)]
    pages = [(number, url, None, "a.test") for number, url in enumerate(urls)]
    imprint, cited = 0, 1
    links = [
        (
            n,
            serialize_links(
                [urls[imprint], urls[2 + n * 7 % 398], *([] if n % 3 else [urls[cited]])]
            ),
        )
        for n in range(400)
    ]
    ranks = RankVector.from_bytes(
        LinkGraph(pages, {}, [links]).compute_serialized_vector(None)
    ).ranks
    assert ranks[cited] > ranks[imprint]
