import pytest

from pws_desktop.app import Space
from pws_desktop.core.errors import PwsError
from pws_desktop.models.interests import TopicKey, TopicKind
from pws_desktop.models.pages import PageOrder

ASTRONOMY = {"comets", "galaxies", "moons"}
BAKING = {"bread", "cake", "pastry"}
FOOTBALL = {"cup", "derby", "keeper"}


def rate_word(space, word, value):
    return space.ratings.rate_topics({TopicKey(TopicKind.WORD, word): value})


def get_learned_words(space, domain=None):
    return {word.word: word for word in space.explainer.list_learned_words(domain and domain.id)}


def test_like_boosts_and_dislike_demotes_similar_pages(pages):
    pages.rate_page("pastry", 9)
    pages.rate_page("comets", 1)
    order = pages.list_ranked_names()
    assert (order[0], order[-1]) == ("pastry", "comets")
    assert (set(order[:3]), set(order[-3:])) == (BAKING, ASTRONOMY)


def test_higher_rating_boosts_more(pages):
    pages.rate_page("comets", 7)
    pages.rate_page("keeper", 10)
    assert {"cup", "derby"} < set(pages.list_ranked_names()[:4])


def test_only_latest_rating_of_page_counts(pages):
    pages.rate_page("bread", 10)
    pages.rate_page("bread", 0)
    assert set(pages.list_ranked_names()[-3:]) == BAKING


def test_undo_rating_restores_exact_scores(space, pages, clock):
    initial_scores = pages.get_scores()
    first = pages.rate_page("bread", 8)
    before = pages.get_scores()
    clock.advance(minutes=5)
    later = pages.rate_page("bread", 0) + pages.rate_page("cup", 10)
    assert pages.get_scores() != before
    space.ratings.delete_page_ratings(later)
    assert list(pages.get_scores().items()) == list(before.items())
    space.ratings.delete_page_ratings(first)
    assert list(pages.get_scores().items()) == list(initial_scores.items())


def test_reset_clears_feedback_and_undo_restores_exact_scores(space, pages):
    initial_scores = pages.get_scores()
    pages.rate_page("bread", 9)
    space.pages.record_visit(pages.ids["cup"])
    space.ratings.rate_topics({TopicKey(TopicKind.CONCEPT, "Astronomy"): 2})
    rate_word(space, "keeper", 10)
    trained_scores = pages.get_scores()
    space.ratings.reset()
    assert (pages.get_scores(), get_learned_words(space)) == (initial_scores, {})
    space.ratings.undo_reset()
    assert list(pages.get_scores().items()) == list(trained_scores.items())
    with pytest.raises(PwsError, match="no reset"):
        space.ratings.undo_reset()


def test_ranking_is_identical_after_reopening_space(space, pages, clock):
    pages.rate_page("bread", 9)
    pages.get_scores()
    pages.add_page("scones", "Scones of flour and butter need a hot oven.")
    with Space(space.directory, clock=clock) as reopened_space:
        assert (
            pages.map_scores_to_names(
                reopened_space.page_ranking.rank_pages(None, PageOrder.INTEREST)
            )
            == pages.get_scores()
        )
    assert "scones" in pages.list_ranked_names()[:4]


def test_deleted_page_is_excluded_from_listing_and_training(space, pages):
    pages.rate_page("bread", 9)
    before = pages.get_scores()
    space.pages.remove([pages.ids["bread"]])
    assert "bread" not in pages.get_scores()
    assert len(set(pages.get_scores().values())) == 1
    space.pages.restore_pages([pages.ids["bread"]])
    assert pages.get_scores() == before


def test_visit_weighs_less_than_mild_like(space, pages):
    space.pages.record_visit(pages.ids["keeper"])
    assert set(pages.list_ranked_names()[:3]) == FOOTBALL
    pages.rate_page("pastry", 7)
    order = pages.list_ranked_names()
    assert (order[0], set(order[-3:])) == ("pastry", ASTRONOMY)
    assert order.index("cake") < order.index("cup")


@pytest.mark.parametrize(("old", "new"), [(ASTRONOMY, BAKING), (BAKING, ASTRONOMY)])
def test_old_rating_decays_but_still_counts(pages, clock, old, new):
    pages.rate_page(min(old), 9)
    clock.advance(days=200)
    pages.rate_page(min(new), 9)
    unrated = [name for name in pages.list_ranked_names() if name not in (min(old), min(new))]
    assert set(unrated[:2]) < new
    assert set(unrated[2:4]) < old


def test_without_ratings_all_pages_are_listed_with_pinned_first(space, pages):
    assert pages.list_ranked_names() == list(pages.ids)
    space.pages.set_pinned([pages.ids["moons"]], True)
    assert pages.list_ranked_names()[0] == "moons"


def test_dislikes_alone_demote_their_topic(pages):
    pages.rate_page("comets", 0)
    assert set(pages.list_ranked_names()[-3:]) == ASTRONOMY


def test_neutral_rating_preserves_order(pages):
    before = pages.list_ranked_names()
    pages.rate_page("keeper", 5)
    assert pages.list_ranked_names() == before


def test_rating_empty_page_affects_only_that_page(space, pages):
    pages.add_page("blank")
    pages.rate_page("blank", 10)
    first, *other_scores = pages.get_scores().items()
    assert first[0] == "blank"
    assert len({score for _name, score in other_scores}) == 1
    assert space.ranker.find_similar(pages.ids["blank"], 5) == {}
    [entry] = space.pages.list_entries([pages.ids["blank"]])
    assert list(map(str, space.explainer.explain_page(entry, None).reasons)) == [
        "+ You rated it 10"
    ]


def test_empty_space_accepts_topic_ratings(space):
    space.ratings.rate_topics({TopicKey(TopicKind.CONCEPT, "Astronomy"): 10})
    rate_word(space, "comet", 10)
    assert space.page_ranking.rank_pages(None, PageOrder.INTEREST) == {}
    assert space.search.search_pages("comet").ranked_pages == {}
    assert list(get_learned_words(space)) == ["comet"]


def test_out_of_range_rating_is_rejected(pages):
    with pytest.raises(PwsError, match="from 0 to 10"):
        pages.rate_page("bread", 11)


def test_word_rating_moves_pages_containing_word(space, pages):
    rate_word(space, "Telescopes", 10)
    rate_word(space, "oven", 0)
    order = pages.list_ranked_names()
    assert (set(order[:3]), set(order[-3:])) == (ASTRONOMY, BAKING)
    assert {word.word: word.weight for word in get_learned_words(space).values()} == {
        "telescopes": 1,
        "oven": -1,
    }


def test_neutral_word_override_applies_until_cleared(space, pages):
    pages.rate_page("bread", 9)
    before = pages.get_scores()
    assert get_learned_words(space)["recipe"].weight > 0
    rate_word(space, "recipe", 5)
    assert (
        get_learned_words(space)["recipe"].weight,
        get_learned_words(space)["recipe"].is_overridden,
    ) == (0, True)
    assert before["cup"] < pages.get_scores()["cake"] < before["cake"]
    assert pages.get_scores()["pastry"] == before["pastry"]
    rate_word(space, "recipe", None)
    assert pages.get_scores() == before


def test_latest_rating_of_any_word_form_applies(space, pages):
    for word, value in (("oven", 0), ("ovens", 0), ("oven", 10)):
        rate_word(space, word, value)
    assert set(pages.list_ranked_names()[:3]) == BAKING


def test_multi_word_rating_is_rejected(space):
    with pytest.raises(PwsError, match="not a single word"):
        rate_word(space, "hot oven", 9)


def test_domain_ranking_prefers_its_own_ratings(space, pages):
    domain = space.domains.add("Weekend")
    pages.add_to_domain(domain, "bread", "cake", "moons", "cup")
    pages.rate_page("bread", 9)
    pages.rate_page("comets", 10)
    assert pages.list_ranked_names().index("moons") < pages.list_ranked_names().index("cake")
    assert pages.list_ranked_names(domain) == ["bread", "cake", "moons", "cup"]


def test_domain_ranks_keyword_matches_first(space, pages):
    domain = space.domains.add("Kitchen", ("flour", "oven"), ())
    pages.add_to_domain(domain, "comets", "cup", "pastry")
    assert pages.list_ranked_names(domain)[0] == "pastry"


def test_domain_rating_moves_its_topic_in_global_ranking(space, pages):
    domain = space.domains.add("Kitchen", ("flour", "oven"), ())
    assert set(pages.list_ranked_names()[:3]) == BAKING
    space.ratings.rate_topics({TopicKey(TopicKind.DOMAIN, str(domain.id)): 0})
    assert set(pages.list_ranked_names()[-3:]) == BAKING


@pytest.mark.parametrize("liked", ["cake", "moons"])
def test_interest_breaks_near_tie_in_search(space, pages, liked):
    pages.add_page("cake guide", "guide butter flour")
    pages.add_page("moons guide", "guide planet orbit")
    pages.rate_page(liked, 10)
    assert (
        next(iter(pages.map_scores_to_names(space.search.search_pages("guide").ranked_pages)))
        == f"{liked} guide"
    )
