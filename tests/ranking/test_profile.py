from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.models.interests import (
    KeywordFeedback,
    PageRating,
    PageVisits,
    UserFeedback,
    WordWeight,
)
from pws_desktop.ranking.profile import build_profile
from pws_desktop.ranking.similarity import Similarity
from tests.ranking.sample_corpora import build_corpus, generate_topic_texts, get_topic

TEXTS = generate_topic_texts(6)
SIMILARITY = Similarity(build_corpus(TEXTS))
YEAR = timedelta(days=365)


def rank_pages(*ratings, similarity=SIMILARITY, **kwargs):
    return build_profile(similarity, UserFeedback(ratings, **kwargs)).rank_pages()


def compute_topic_mean(topic, scores, excluded_ids=()):
    return np.mean(
        [s for i, s in scores.items() if get_topic(i) == topic and i not in excluded_ids]
    )


@pytest.mark.parametrize("ratings", [(), (PageRating(0, 5),), (PageRating(9999, 9),)])
def test_uninformative_feedback_yields_no_profile(ratings):
    assert build_profile(SIMILARITY, UserFeedback(ratings)) is None


@pytest.mark.parametrize("pages_per_topic", [2, 6, 60])
def test_one_like_boosts_its_topic_at_any_corpus_size(pages_per_topic):
    order = list(
        rank_pages(
            PageRating(100, 9),
            similarity=Similarity(build_corpus(generate_topic_texts(pages_per_topic))),
        )
    )
    assert order[0] == 100
    assert set(map(get_topic, order[:pages_per_topic])) == {"trains"}


def test_one_dislike_demotes_its_topic():
    order = list(rank_pages(PageRating(100, 1)))
    assert order[-1] == 100
    assert set(map(get_topic, order[-6:])) == {"trains"}


def test_disliked_page_ranks_last_despite_similar_liked_pages():
    assert (
        list(rank_pages(PageRating(0, 10), PageRating(1, 10), PageRating(2, 10), PageRating(3, 1)))[
            -1
        ]
        == 3
    )


def test_scores_are_monotonic_in_rating():
    scores = rank_pages(
        PageRating(0, 10), PageRating(100, 7), PageRating(200, 3), PageRating(300, 0)
    )
    means = [
        compute_topic_mean(s, scores, {0, 100, 200, 300})
        for s in ("birds", "trains", "baking", "stars")
    ]
    assert means == sorted(means, reverse=True)


def test_strong_interest_does_not_suppress_second_interest():
    similarity = Similarity(build_corpus(generate_topic_texts(60)))
    order = list(
        rank_pages(*(PageRating(i, 9) for i in (0, 1, 2, 3, 4, 200)), similarity=similarity)
    )
    assert set(map(get_topic, order[:120])) == {"birds", "baking"}


def test_visits_weigh_less_than_rating():
    scores = rank_pages(PageRating(0, 8), visits=(PageVisits(100, 50),))
    assert (
        compute_topic_mean("birds", scores)
        > compute_topic_mean("trains", scores)
        > compute_topic_mean("baking", scores)
    )


@pytest.mark.parametrize("discount", [{"age": YEAR}, {"weight": 0.3}])
def test_old_or_low_weight_feedback_counts_less(discount):
    full_scores = rank_pages(PageRating(0, 9), PageRating(100, 9))
    discounted_scores = rank_pages(PageRating(0, 9, **discount), PageRating(100, 9))
    assert (
        compute_topic_mean("baking", discounted_scores)
        < compute_topic_mean("birds", discounted_scores)
        < compute_topic_mean("birds", full_scores)
    )


def test_long_inactivity_does_not_erase_profile():
    assert rank_pages(PageRating(0, 9, 5 * YEAR)) == rank_pages(PageRating(0, 9))
    scores = rank_pages(PageRating(0, 9, 5 * YEAR), visits=(PageVisits(100),))
    assert compute_topic_mean("birds", scores, {0}) > compute_topic_mean("trains", scores, {100})


def test_keywords_boost_and_demote_their_topics():
    liked = KeywordFeedback("Space", ("planets", "orbit", "galaxies"))
    disliked = KeywordFeedback("Food", ("bread", "oven", "unheard"), preference=-1)
    order = list(rank_pages(keywords=(liked, disliked)))
    assert (get_topic(order[0]), get_topic(order[-1])) == ("stars", "baking")


def test_learned_words_use_spelling_from_pages():
    profile = build_profile(SIMILARITY, UserFeedback((PageRating(100, 9), PageRating(200, 0))))
    words = profile.list_top_words(TEXTS[page_id] for page_id in profile.training_page_ids)
    assert {word.word for word in words if word.weight > 0} == set(TEXTS[100].split())
    assert {word.word for word in words if word.weight < 0} == set(TEXTS[200].split())


def test_word_override_changes_ranking():
    feedback = UserFeedback((PageRating(0, 9),))
    top = build_profile(SIMILARITY, feedback).list_top_words([TEXTS[0]])[0]
    containing_ids = {i for i, text in TEXTS.items() if top.word in text.split()} - {0}
    before = rank_pages(PageRating(0, 9))
    overridden_scores = rank_pages(PageRating(0, 9), overrides={top.word: 0})
    assert list(overridden_scores) != list(before)
    assert all(0.5 <= overridden_scores[i] < before[i] for i in containing_ids)
    assert (
        set(list(rank_pages(PageRating(0, 9), overrides={top.word: -1}))[-len(containing_ids) :])
        == containing_ids
    )
    assert rank_pages(PageRating(0, 9), overrides={top.word: top.weight}) == pytest.approx(before)


def test_override_alone_yields_profile_and_is_listed():
    profile = build_profile(SIMILARITY, UserFeedback(overrides={"comets": 1, "unheard": 0}))
    assert "comet" in TEXTS[next(iter(profile.rank_pages()))]
    assert profile.list_top_words([]) == [
        WordWeight("comets", 1, True),
        WordWeight("unheard", 0, True),
    ]


def test_explanation_lists_words_and_rated_page():
    profile = build_profile(SIMILARITY, UserFeedback((PageRating(0, 9), PageRating(100, 9))))
    interest = profile.explain_score(101, TEXTS[101])
    assert interest.score == profile.rank_pages()[101]
    assert interest.from_words > 0 == interest.from_rating
    assert [influence.source for influence in interest.contributions] == [PageRating(100, 9)]
    assert interest.words[0].word in TEXTS[101]


def test_page_missing_from_corpus_has_neutral_score():
    profile = build_profile(SIMILARITY, UserFeedback((PageRating(0, 9),)))
    assert list(profile.rank_pages([100, 9999, 1])) == [1, 9999, 100]
    assert profile.explain_score(9999, "").score == 0.5


def test_most_similar_returns_only_same_topic():
    assert set(SIMILARITY.find_similar(200, 20)) == {201, 202, 203, 204, 205}
    assert SIMILARITY.find_similar(9999, 20) == {}


def test_hundreds_of_identical_pages_have_valid_scores():
    similarity = Similarity(build_corpus(dict.fromkeys(range(300), "the same words")))
    assert next(iter(rank_pages(PageRating(7, 9), similarity=similarity))) == 7


def test_embeddings_relate_pages_without_shared_words(embedder):
    texts = {
        1: "The puppy barked and wagged its tail.",
        2: "Interest rates and the bond market.",
        3: "Training of dogs to walk on a leash.",
        4: "Der Zug fährt heute leider nicht nach München, sondern endet bereits hier.",
    }
    scores = rank_pages(PageRating(1, 9), similarity=Similarity(build_corpus(texts, embedder)))
    assert list(scores) == [1, 3, 4, 2]


@given(
    st.lists(st.sampled_from(["", "the", "nest", "nest wing", "oven", "東京"]), max_size=14),
    st.dictionaries(st.integers(0, 14), st.integers(0, 10), max_size=5),
    st.dictionaries(st.sampled_from(["", "nest", "the", "a b"]), st.floats(-1, 1), max_size=2),
)
def test_scores_are_between_0_and_1_for_any_input(texts, values, overrides):
    similarity = Similarity(build_corpus(dict(enumerate(texts))))
    ratings = tuple(PageRating(*rating) for rating in values.items())
    keywords = (KeywordFeedback("Birds", ("nest",)), KeywordFeedback("Nothing", ()))
    similarity.find_similar(0, 5)
    if profile := build_profile(
        similarity, UserFeedback(ratings, (PageVisits(1),), keywords, overrides)
    ):
        assert all(0 < score < 1 for score in profile.rank_pages().values())
        profile.explain_score(0, "nest")
        profile.list_top_words(texts)
