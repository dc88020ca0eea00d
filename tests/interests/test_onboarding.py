import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.interests.ratings import select_top_concepts
from pws_desktop.interests.taxonomy import list_children, load_builtin_concepts
from pws_desktop.models.interests import TopicKey, TopicKind


def rate_concepts(space, **values):
    return space.ratings.rate_topics({TopicKey(TopicKind.CONCEPT, n): v for n, v in values.items()})


def list_suggested_concepts(**ratings):
    return [concept.name for concept in select_top_concepts(ratings, load_builtin_concepts())]


def test_taxonomy_has_at_least_150_concepts_with_keywords():
    assert len(load_builtin_concepts()) >= 150
    assert all(len(concept.keywords) >= 2 for concept in load_builtin_concepts().values())


def test_every_top_level_category_has_children():
    assert list_children(load_builtin_concepts(), None)
    assert all(
        list_children(load_builtin_concepts(), category.name)
        for category in list_children(load_builtin_concepts(), None)
    )


def test_concept_can_have_multiple_parents(space):
    assert set(space.taxonomy.get_by_title(" computer VISION ").parents) == {
        "Vision",
        "Computer science",
    }


def test_unknown_concept_error_includes_name(space):
    with pytest.raises(PwsError, match="Phrenology"):
        space.taxonomy.get_by_title("Phrenology")


def test_concept_ratings_rank_pages_without_page_ratings(space, pages):
    rate_concepts(space, Football=9, Astronomy=1)
    order = pages.list_ranked_names()
    assert set(order[:3]) == {"cup", "derby", "keeper"}
    assert set(order[-3:]) == {"comets", "galaxies", "moons"}


def test_repeating_onboarding_replaces_ratings_and_is_undoable(space, pages):
    rate_concepts(space, Football=9, Astronomy=1)
    before = pages.get_scores()
    change = rate_concepts(space, Football=None, Astronomy=10)
    assert space.ratings.get_topic_ratings(TopicKind.CONCEPT) == {"Astronomy": 10}
    assert set(pages.list_ranked_names()[:3]) == {"comets", "galaxies", "moons"}
    space.ratings.delete_topic_ratings(change)
    assert pages.get_scores() == before


def test_strongest_interests_are_suggested_in_order():
    assert list_suggested_concepts(Football=7, Gardening=10, Physics=6, Sport=0) == [
        "Gardening",
        "Football",
    ]


def test_liked_subcategory_replaces_its_parent_in_suggestions():
    assert list_suggested_concepts(Science=10, Astronomy=8, Sport=9, Football=5) == [
        "Sport",
        "Astronomy",
    ]


def test_at_most_six_domains_are_suggested():
    assert (
        len(
            select_top_concepts(dict.fromkeys(load_builtin_concepts(), 10), load_builtin_concepts())
        )
        == 6
    )
    assert list_suggested_concepts() == []


def test_rating_of_deleted_concept_is_ignored(space, pages):
    rate_concepts(space, Phrenology=10)
    assert pages.list_ranked_names() == list(pages.ids)
    assert list_suggested_concepts(Phrenology=10) == []
