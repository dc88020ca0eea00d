import pytest


def get_concepts(pws):
    return {concept.pop("name"): concept for concept in pws.run_json("dictionary", "list")}


def test_new_concept_supports_multiple_parents_and_domain_derivation(pws):
    pws.run_json("dictionary", "add", "Owls", "--parent", "birds", "--parent", "Conservation")
    assert get_concepts(pws)["Owls"] == {"keywords": ["Owls"], "parents": ["Birds", "Conservation"]}
    pws.run_json("domain", "add", "Owls")
    assert pws.run_json("domain", "enlarge", "Owls")[0]["name"] == "Birds + Conservation"


def test_renamed_concept_preserves_children_and_rating_and_frees_name(pws):
    pws.run_json("interests", "concept", "Vision", 9)
    pws.run_json("dictionary", "edit", "Vision", "--name", "Sight")
    pws.run_json("dictionary", "add", "Vision", "--keywords", "plans")
    ratings = {concept["name"]: concept["value"] for concept in pws.run_json("interests", "list")}
    assert (ratings["Sight"], ratings["Vision"]) == (9, 5)
    assert "Sight" in get_concepts(pws)["Computer vision"]["parents"]


def test_interests_follow_edited_keywords(pws, pages):
    pws.run_json("interests", "concept", "Gardening", 10)
    pws.run_json(
        "dictionary", "edit", "Gardening", "--keywords", "astronomy, galaxy, planet, telescope"
    )
    assert set(pages.list_ranked_names()[:3]) == {"comets", "galaxies", "moons"}


def test_delete_preserves_concept_with_another_parent(pws):
    removed_names = {
        concept["name"] for concept in pws.run_json("dictionary", "remove", "Computer science")
    }
    assert removed_names == {"Computer science", "Compilers", "Distributed systems"}
    assert get_concepts(pws)["Computer vision"]["parents"] == ["Vision"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("edit", "Science", "--parent", "Computer vision"), "inside itself"),
        (("edit", "Science", "--parent", "Science"), "inside itself"),
        (("edit", "Science", "--name", "physics"), "already has"),
        (("add", "BIRDS"), "already has"),
        (("add", " "), "A name must"),
        (("add", "Owls", "--keywords", "x" * 2000), "at most"),
        (("add", "Owls", "--parent", "Nowhere"), "Nowhere"),
        (("undo",), "no edit"),
    ],
)
def test_invalid_edit_is_rejected_and_changes_nothing(pws, arguments, reason):
    before = get_concepts(pws)
    result = pws("dictionary", *arguments)
    assert (result.exit_code, reason in result.stderr, get_concepts(pws)) == (1, True, before)


def test_edits_and_reset_are_undone_in_reverse_order(pws):
    states = [get_concepts(pws)]
    for edit in (("remove", "Science"), ("edit", "Birds", "--no-parent"), ("reset",)):
        pws.run_json("dictionary", *edit)
        states.append(get_concepts(pws))
    assert states.pop() == states[0]
    for state in reversed(states):
        pws.run_json("dictionary", "undo")
        assert get_concepts(pws) == state
