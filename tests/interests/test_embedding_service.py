import sqlite3
from contextlib import closing

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.interests import TopicKey, TopicKind
from pws_desktop.models.pages import PageOrder
from tests.sample_pages import build_page

INFARCTION = (
    "A myocardial infarction occurs when a clot blocks a coronary artery. The patient feels pain"
    " in the chest, and the cardiac muscle dies unless the flow of blood is restored."
)
TEXTS = {
    "Infarction": INFARCTION,
    "Bread": "Knead the flour with water and yeast, and bake the loaf in a hot oven.",
    "Comets": "A comet grows a tail of dust and gas when its orbit takes it near the sun.",
    "Football": "The striker scored twice, and the club went to the top of the league.",
    "Generics": "In C# the compiler checks the type arguments of a generic class.",
    "Pointers": "In C the compiler lets a program add a number to a pointer.",
}


@pytest.fixture
def install_model(model_directory, monkeypatch):
    return lambda: monkeypatch.setenv("PWS_MODEL_DIR", str(model_directory.parent))


@pytest.fixture
def save_pages(pws, site):
    def add_pages(**texts):
        urls = [site.put(f"/{title}", build_page(title, text)) for title, text in texts.items()]
        pws.run_json("add", *urls)

    return add_pages


@pytest.fixture
def _embedded(pws, save_pages, install_model):
    install_model()
    save_pages(**TEXTS)
    pws.run_json("run", "--until-idle")


def search_titles(pws, query, *arguments):
    return [url.rpartition("/")[2] for url in pws.search_urls(query, *arguments)]


def test_search_finds_synonym_after_pages_are_embedded(pws, save_pages, install_model):
    save_pages(**TEXTS)
    pws.run_json("run", "--until-idle")
    assert search_titles(pws, "heart attack") == []
    install_model()
    assert search_titles(pws, "heart attack") == []
    assert search_titles(pws, "clot") == ["Infarction"]
    pws.run_json("run", "--until-idle")
    assert search_titles(pws, "heart attack") == ["Infarction"]


@pytest.mark.usefixtures("_embedded")
def test_nonsense_and_unrelated_queries_find_nothing(pws):
    for query in ("xqzvk", "blorptang frizzlewick", "mortgage rates", "?!"):
        assert search_titles(pws, query) == []


@pytest.mark.usefixtures("_embedded")
def test_operators_and_domains_filter_semantic_results(pws, site):
    assert search_titles(pws, "heart attack site:127.0.0.1")[0] == "Infarction"
    assert "Infarction" not in search_titles(pws, "heart attack -clot")
    for query_filter in ("site:example.test", "added:<2000"):
        assert search_titles(pws, f"heart attack {query_filter}") == []
    assert search_titles(pws, '"heart attack"') == search_titles(pws, "heart AND attack") == []
    pws.run_json("domain", "add", "Kitchen")
    pws.run_json("page", "file", f"{site.origin}/Bread", "--domain", "Kitchen")
    assert search_titles(pws, "heart attack", "--domain", "Kitchen") == []


@pytest.mark.usefixtures("_embedded")
def test_deleted_page_is_excluded_from_semantic_search(pws, site):
    pws.run_json("page", "remove", f"{site.origin}/Infarction")
    assert search_titles(pws, "heart attack") == []


@pytest.mark.usefixtures("_embedded")
def test_c_sharp_is_not_c(pws):
    assert (search_titles(pws, "C#"), search_titles(pws, "C")) == (["Generics"], ["Pointers"])


@pytest.mark.usefixtures("_embedded")
def test_exact_match_ranks_above_semantic_matches(pws, site, save_pages):
    save_pages(
        Marathon="Runners eat pasta on the eve of the race, at an inn called the Cardiology."
    )
    pws.run_json("run", "--until-idle")
    pws.run_json("rate", f"{site.origin}/Marathon", 0)
    pws.run_json("rate", f"{site.origin}/Infarction", 10)
    assert search_titles(pws, "cardiology") == ["Marathon", "Infarction"]


@pytest.mark.usefixtures("_embedded")
def test_german_page_is_not_penalized_for_language(pws, save_pages):
    save_pages(
        Sternwarte="Mit dem Hubble sehen Forscher ferne Galaxien, denn Hubble kreist über der"
        " Lufthülle. Deshalb liefert Hubble besonders scharfe Aufnahmen.",
        Telescopes="The Hubble telescope is one of many that watch the stars and galaxies from"
        " space, far above the air that blurs the view from the ground.",
    )
    assert search_titles(pws, "Hubble") == ["Sternwarte", "Telescopes"]
    pws.run_json("run", "--until-idle")
    assert search_titles(pws, "Hubble")[:2] == ["Sternwarte", "Telescopes"]


@pytest.mark.usefixtures("_embedded")
def test_changed_page_is_embedded_again(pws, site):
    site.put(
        "/Infarction", build_page("Loans", "The bank lends money for a house, and takes interest.")
    )
    pws.run_json("refresh", "--all")
    assert search_titles(pws, "heart attack") == []
    pws.run_json("run", "--until-idle")
    assert (search_titles(pws, "heart attack"), search_titles(pws, "mortgage")) == (
        [],
        ["Infarction"],
    )


@pytest.mark.usefixtures("_embedded")
def test_concept_rating_boosts_page_without_its_keywords(space, site):
    space.ratings.rate_topics({TopicKey(TopicKind.CONCEPT, "Astronomy"): 10})
    comets = space.pages.require_by_url(Url.parse(f"{site.origin}/Comets"))
    assert next(iter(space.page_ranking.rank_pages(None, PageOrder.INTEREST))) == comets.id


def test_model_handles_empty_space_and_empty_page(pws, site, install_model):
    install_model()
    pws.run_json("run", "--until-idle")
    assert pws.search_urls("heart attack") == []
    pws.run_json("add", url := site.put("/blank", "<html></html>"))
    pws.run_json("run", "--until-idle")
    pws.run_json("rate", url, 9)
    assert (pws.search_urls("heart attack"), list(pws.get_pages())) == ([], [url])


def test_corrupt_version_does_not_block_embedding_other_pages(pws, save_pages, install_model):
    save_pages(Damaged="The moon pulls the tides.")
    with closing(sqlite3.connect(pws.directory / "space.db")) as database, database:
        database.execute("UPDATE blob SET data = zeroblob(length(data))")
    save_pages(**TEXTS)
    install_model()
    pws.run_json("run", "--until-idle")
    assert search_titles(pws, "heart attack") == ["Infarction"]


@pytest.mark.usefixtures("_embedded")
def test_keyword_search_works_with_corrupt_model(pws, model_directory, tmp_path, monkeypatch):
    corrupt_directory = tmp_path / "models" / model_directory.name
    corrupt_directory.mkdir(parents=True)
    for file in filter(lambda path: path.is_file(), model_directory.iterdir()):
        (corrupt_directory / file.name).write_bytes(bytes(file.stat().st_size))
    monkeypatch.setenv("PWS_MODEL_DIR", str(corrupt_directory.parent))
    assert search_titles(pws, "clot") == ["Infarction"]
    pws.run_json("interests", "concept", "Football", 10)
    assert pws.run_json("pages")[0]["title"] == "Football"
