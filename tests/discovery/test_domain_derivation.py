from urllib.parse import parse_qs, urlsplit

import pytest

from pws_desktop.discovery.taxonomy_paths import build_proposal
from pws_desktop.models.domain_derivation import DerivationDirection
from tests.discovery.topic_pages import add_topic_pages
from tests.sample_pages import build_article


def get_parents_by_name(pws):
    return {domain["name"]: domain["parents"] for domain in pws.run_json("domain", "list")}


def list_edges(pws):
    return [
        (edge["parent"], edge["child"], edge["path"]) for edge in pws.run_json("domain", "edges")
    ]


def test_enlarge_follows_both_parent_concepts(pws, site, create_engine):
    url = site.put("/a", build_article("Seeing machines"))
    engines = [create_engine("one", [url]), create_engine("two", [url])]
    pws.run_json("domain", "add", "computer vision")
    [derived_domain] = pws.run_json("domain", "enlarge", "computer vision")
    keywords_by_concept = {
        concept["name"]: concept["keywords"] for concept in pws.run_json("dictionary", "list")
    }
    assert derived_domain["name"] == "Computer science + Vision"
    assert set(derived_domain["keywords"]) == {
        *keywords_by_concept["Computer science"],
        *keywords_by_concept["Vision"],
    }
    label = "Computer science → Computer vision; Vision → Computer vision"
    assert list_edges(pws) == [(derived_domain["name"], "computer vision", label)]
    for engine in engines:
        [search] = (path for path in engine.requested_paths if path.startswith("/search"))
        assert {"algorithm", "retina"} <= set(parse_qs(urlsplit(search).query)["q"][0].split())
    assert pws.get_pages("--domain", derived_domain["name"])[url]["kept"]


def test_enlarge_can_target_grandparent(pws):
    pws.run_json("domain", "add", "Computer vision")
    result = pws("domain", "enlarge", "computer vision", "--to", "computing", "--json")
    assert (result.exit_code, result.records[0]["name"]) == (0, "Computing")
    assert "No search engine" in result.stderr
    assert list_edges(pws)[0][2] == "Computing → Computer science → Computer vision"


def test_refine_follows_path_to_descendant(pws):
    pws.run_json("domain", "add", "Computing")
    [derived_domain] = pws.run_json("domain", "refine", "Computing", "--to", "Compilers")
    assert (derived_domain["parents"], derived_domain["keywords"][0]) == (["Computing"], "compiler")
    assert list_edges(pws)[0][2] == "Computing → Computer science → Compilers"


def test_combined_domain_can_be_refined_along_either_parent(pws):
    pws.run_json("domain", "add", "Computer vision")
    [combined_domain] = pws.run_json("domain", "enlarge", "Computer vision")
    assert pws.run_json("domain", "refine", combined_domain["name"], "--to", "Compilers")


def test_domain_is_matched_to_concept_by_keywords(pws):
    pws.run_json("domain", "add", "My roof", "--keywords", "solar, panels, battery")
    pws.run_json("domain", "enlarge", "My roof")
    assert list_edges(pws) == [
        ("Energy and climate", "My roof", "Energy and climate → Solar power")
    ]


def test_domain_without_concept_is_derived_from_user_keywords(pws):
    pws.run_json("domain", "add", "Zither")
    assert "not in the dictionary" in pws("domain", "enlarge", "Zither").stderr
    pws.run_json("domain", "enlarge", "Zither", "--keywords", "lute, harp", "--name", "Strings")
    pws.run_json("domain", "refine", "Zither", "--keywords", "Tuning")
    assert get_parents_by_name(pws) == {"Zither": ["Strings"], "Strings": [], "Tuning": ["Zither"]}


@pytest.mark.parametrize("verb", ["enlarge", "refine"])
def test_unreachable_concept_is_rejected_with_valid_choices(pws, verb):
    pws.run_json("domain", "add", "Computer science")
    result = pws("domain", verb, "Computer science", "--to", "Birds")
    assert result.exit_code == 1
    assert ("Computing" if verb == "enlarge" else "Compilers") in result.stderr
    assert list(get_parents_by_name(pws)) == ["Computer science"]


def test_existing_domain_is_linked_unless_it_creates_cycle(pws):
    pws.run_json("domain", "add", "science", "--keywords", "mine")
    pws.run_json("domain", "add", "Physics")
    assert pws.run_json("domain", "enlarge", "Physics")[0]["keywords"] == ["mine"]
    result = pws("domain", "enlarge", "science", "--keywords", "Physics")
    assert "inside itself" in result.stderr
    assert get_parents_by_name(pws) == {"science": [], "Physics": ["science"]}


def test_preview_changes_nothing_and_no_start_queries_no_engine(pws, create_engine):
    engine = create_engine("one")
    pws.run_json("domain", "add", "Physics")
    [preview] = pws.run_json("domain", "enlarge", "Physics", "--preview")
    assert (preview["path"], preview["engines"]) == ("Science → Physics", ["one"])
    assert list_edges(pws) == []
    pws.run_json("domain", "enlarge", "Physics", "--no-start")
    assert (engine.requested_paths, get_parents_by_name(pws)["Physics"]) == ([], ["Science"])


def test_offline_derivation_creates_domain_and_defers_seeding(pws, space, site, create_engine):
    engine = create_engine("one", [site.put("/a", build_article("Atoms"))])
    pws.run_json("domain", "add", "Physics")
    space.settings.update(offline=True)
    result = pws("domain", "enlarge", "Physics", "--json")
    assert (result.exit_code, result.records[0]["name"], engine.requested_paths) == (
        0,
        "Science",
        [],
    )
    assert "waits" in result.stderr
    space.settings.update(offline=False)
    pws.run_json("run", "--until-idle")
    assert len(pws.get_pages("--domain", "Science")) == 1


def test_edge_label_survives_adding_another_parent(pws):
    for name in ("Physics", "School"):
        pws.run_json("domain", "add", name)
    pws.run_json("domain", "enlarge", "Physics")
    pws.run_json("domain", "edit", "Physics", "--parent", "Science", "--parent", "School")
    assert {label for *_ends, label in list_edges(pws)} == {"", "Science → Physics"}


@pytest.mark.parametrize("direction", DerivationDirection)
@pytest.mark.parametrize("name", ["New", "Old"])
def test_undo_restores_graph_and_cancels_seeding(space, create_engine, direction, name):
    create_engine("one")
    origin, _old = space.domains.add("Origin"), space.domains.add("Old")
    before = space.domains.get_all()
    proposal = build_proposal({}, origin, direction, name=name, keywords=["word"])
    derivation = space.domain_derivation.derive_domain(proposal, space.engines.list_engines())
    space.domain_derivation.undo(derivation)
    assert (space.domains.get_all(), space.jobs.list_jobs(open_only=True)) == (before, [])
    assert (
        space.domain_derivation.derive_domain(proposal, undone=derivation).domain.id
        == derivation.domain.id
    )


def test_clusters_are_named_by_keywords_and_accepting_adds_pages(pws, space):
    add_topic_pages(space, space.domains.add("Reading").id)
    suggestions = pws.run_json("domain", "suggest", "Reading")
    assert [suggestion["pages"] for suggestion in suggestions] == [6, 6, 6]
    [sky] = (suggestion for suggestion in suggestions if "telescope" in suggestion["keywords"])
    assert "Milky Way" in sky["keywords"]
    [derived_domain] = pws.run_json("domain", "suggest", "Reading", "--accept", sky["number"])
    assert (derived_domain["name"], derived_domain["parents"]) == (sky["name"], ["Reading"])
    assert ["/sky" in url for url in pws.get_pages("--domain", derived_domain["name"])] == [
        True
    ] * 6
    assert len(pws.run_json("domain", "suggest", "Reading")) == 2


def test_domain_with_few_pages_has_no_suggestions(pws):
    pws.run_json("domain", "add", "Empty")
    assert pws.run_json("domain", "suggest", "Empty") == []
    assert "no suggestion 1" in pws("domain", "suggest", "Empty", "--accept", 1).stderr
