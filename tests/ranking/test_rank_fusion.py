import numpy as np
import pytest

from pws_desktop.ranking.rank_fusion import fuse_rankings
from tests.ranking.sample_corpora import build_corpus, generate_topic_texts

TEXTS = {
    1: "A myocardial infarction occurs when the flow of blood stops in a coronary artery.",
    2: "Sourdough is a bread that rises with wild yeast.",
    3: "The locomotive pulled the freight over the pass.",
    4: "Die Bäckerei verkauft jeden Morgen frisches Brot, gebacken mit Sourdough und Roggenmehl.",
    5: "The band played at the Sourdough Saloon until late in the night.",
    6: "",
}


@pytest.fixture(scope="module")
def corpus(embedder):
    return build_corpus(TEXTS, embedder)


def test_semantic_search_finds_only_related_page_without_shared_words(corpus, embedder):
    assert list(fuse_rankings(corpus, {}, embedder.embed_query("heart attack"))) == [1]


@pytest.mark.parametrize("query", ["xyzzyq", "zq81xk", "zebra", "saxophone", "東京", "?!"])
def test_nonsense_and_unrelated_queries_find_nothing(corpus, embedder, query):
    assert fuse_rankings(corpus, {}, embedder.embed_query(query)) == {}


def test_semantic_search_returns_only_allowed_pages(corpus, embedder):
    assert fuse_rankings(corpus, {}, embedder.embed_query("heart attack"), allowed_ids={2, 3}) == {}


def test_sole_keyword_match_ranks_first(corpus, embedder):
    assert list(fuse_rankings(corpus, {3: 1e-6}, embedder.embed_query("heart attack"))) == [3, 1]


def test_page_in_another_language_is_not_penalized(corpus, embedder):
    assert not corpus.has_embedding[3]
    order = list(
        fuse_rankings(corpus, {5: 1e-6, 4: 1e-6, 2: 1e-6}, embedder.embed_query("sourdough"))
    )
    assert order[-1] == 5


def test_interest_breaks_only_near_ties():
    corpus = build_corpus({1: "one", 2: "two", 3: "three"})
    interests = np.array([0.1, 0.9, 1.0])
    assert list(fuse_rankings(corpus, {1: 10, 2: 9.5, 3: 5}, interests=interests)) == [2, 1, 3]


def test_matches_without_scores_or_vectors_keep_order():
    texts = generate_topic_texts(50)
    matches = dict.fromkeys([9999, *reversed(texts)], 0.0)
    assert list(fuse_rankings(build_corpus(texts), matches)) == list(matches)
    assert list(fuse_rankings(build_corpus({}), {7: 2.0, 8: 1.0})) == [7, 8]


def test_result_similar_to_top_results_is_boosted():
    texts = generate_topic_texts(6)
    matches = dict.fromkeys(texts, 1.0) | dict.fromkeys(range(5), 9.0) | {100: 5.1, 5: 5.0}
    order = list(fuse_rankings(build_corpus(texts), matches))
    assert order.index(5) < order.index(100)
