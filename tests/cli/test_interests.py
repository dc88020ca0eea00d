import json

import pytest

from tests.sample_pages import build_page

TEXTS = {
    "Comets": "A telescope shows the comet as it passes a planet on its orbit round the star.",
    "Bread": "This recipe for baking bread needs flour, butter and a hot oven.",
    "Cup": "The football league ended with a late goal by the striker.",
    "Moons": "A moon keeps its orbit round a planet, as a small telescope shows.",
    "Cake": "A cake recipe: beat butter with sugar and flour, then use the oven.",
    "Derby": "The striker missed a goal in the football derby, and the league is open.",
}


@pytest.fixture
def served_urls(site):
    return {title: site.put(f"/{title}", build_page(title, text)) for title, text in TEXTS.items()}


@pytest.fixture
def saved_urls(pws, served_urls):
    pws.run_json("add", *served_urls.values())
    return served_urls


def get_titles(records):
    return [record["title"] for record in records]


def test_rate_reorders_pages_and_unrate_restores_order(pws, saved_urls):
    before = pws.run_json("pages", "--order", "interest")
    [rated] = pws.run_json("rate", saved_urls["Cake"], 9)
    assert (rated["url"], rated["rating"]) == (saved_urls["Cake"], 9)
    pws.run_json("rate", saved_urls["Comets"], 1)
    order = get_titles(pws.run_json("pages", "--order", "interest"))
    assert (order[:2], order[-2:]) == (["Cake", "Bread"], ["Moons", "Comets"])
    for title in ("Cake", "Comets"):
        assert pws.run_json("unrate", saved_urls[title])[0]["rating"] is None
    assert pws.run_json("pages", "--order", "interest") == before


@pytest.mark.parametrize("value", ["11", "-1", "7.5", "high", ""])
def test_invalid_rating_is_usage_error(pws, value):
    assert pws("rate", "https://example.test/", value).exit_code == 2


@pytest.mark.parametrize("command", [["rate", "9"], ["unrate"], ["why"], ["similar"]])
def test_unknown_page_error_names_url(pws, command):
    result = pws(command[0], "https://example.test/lost", *command[1:])
    assert result.exit_code == 1
    assert "example.test/lost is not in this space" in result.stderr


def test_why_reports_rated_page_and_word_weights(pws, saved_urls):
    assert "Nothing has been learned" in pws("why", saved_urls["Bread"]).stdout
    pws.run_json("rate", saved_urls["Cake"], 9)
    pws.run_json("rate", saved_urls["Cup"], 0)
    [liked], [disliked] = (
        pws.run_json("why", saved_urls["Bread"]),
        pws.run_json("why", saved_urls["Derby"]),
    )
    assert disliked["score"] < 0.5 < liked["score"]
    assert (liked["reasons"][0]["url"], disliked["reasons"][0]["url"]) == (
        saved_urls["Cake"],
        saved_urls["Cup"],
    )
    assert liked["words"]["flour"] > 0 > disliked["words"]["striker"]
    assert "+ It is like “Cake”, which you rated 9" in pws("why", saved_urls["Bread"]).stdout


def test_why_reports_concept_rating(pws, saved_urls):
    pws.run_json("interests", "concept", "astronomy", 10)
    assert "+ It is about Astronomy" in pws("why", saved_urls["Moons"]).stdout
    concept_ratings = {
        concept["name"]: concept["value"] for concept in pws.run_json("interests", "list")
    }
    assert (concept_ratings["Astronomy"], concept_ratings["Football"]) == (10, 5)


def test_similar_works_without_ratings_and_excludes_other_topics(pws, saved_urls):
    assert get_titles(pws.run_json("similar", saved_urls["Moons"])) == ["Comets"]


def test_learned_words_are_listed_overridden_and_reset(pws, saved_urls):
    def get_words():
        return {word["word"]: word for word in pws.run_json("interests", "words")}

    assert get_words() == {}
    pws.run_json("rate", saved_urls["Cake"], 9)
    learned = get_words()
    assert learned["butter"]["weight"] > 0
    assert "the" not in learned
    pws.run_json("interests", "word", "butter", 0)
    assert get_words()["butter"] == {"word": "butter", "weight": -1, "overridden": True}
    pws.run_json("interests", "word", "butter", "auto")
    assert get_words() == learned


def test_reset_can_be_undone_once(pws, saved_urls):
    unrated_pages = pws.run_json("pages")
    pws.run_json("rate", saved_urls["Cake"], 9)
    rated_pages = pws.run_json("pages")
    pws.run_json("interests", "reset")
    assert pws.run_json("pages") == unrated_pages
    pws.run_json("interests", "reset", "--undo")
    assert pws.run_json("pages") == rated_pages
    assert pws("interests", "reset", "--undo").exit_code == 1


def test_start_breaks_engine_count_ties_by_interest(pws, create_engine, served_urls):
    def add_engine(name, *result_titles):
        results = [
            {"url": served_urls[title], "title": title, "content": TEXTS[title]}
            for title in result_titles
        ]
        engine = create_engine(name, served_urls.values())
        engine.put("/search", json.dumps({"results": results}), "application/json")

    pws.run_json("add", served_urls["Cake"], served_urls["Cup"])
    pws.run_json("rate", served_urls["Cake"], 10)
    pws.run_json("rate", served_urls["Cup"], 0)
    pws.run_json("domain", "add", "Weekend")
    add_engine("one", "Comets", "Moons", "Bread", "Derby")
    add_engine("two", "Derby")
    pages = pws.run_json("start", "Weekend", "--keep", 2)
    assert get_titles(pages)[:2] == ["Derby", "Bread"]
    assert [page["kept"] for page in pages] == [True, True, False, False]


def test_model_install_fails_in_offline_mode(pws, site, tmp_path, monkeypatch):
    monkeypatch.setenv("PWS_MODEL_DIR", str(tmp_path / "models"))
    # huggingface_hub reads HF_ENDPOINT only at import time.
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", site.origin)
    pws.run_json("settings", "--offline")
    result = pws("model", "install")
    assert result.exit_code == 1
    assert "offline switch" in result.stderr
    assert site.requested_paths == []
    assert not (tmp_path / "models").exists()
