"""Tests for the on-disk corpus, with its size threshold lowered to five pages."""

import time

import pytest

from pws_desktop.app import Space
from pws_desktop.interests import corpus_cache
from pws_desktop.models.pages import PageOrder


@pytest.fixture(autouse=True)
def low_corpus_threshold(monkeypatch):
    monkeypatch.setattr(corpus_cache, "LARGE_SPACE_PAGE_COUNT", 5)
    monkeypatch.setattr(corpus_cache, "_MAX_REBUILD_TIME_FRACTION", 1)
    monkeypatch.setattr(corpus_cache, "_IDLE_SECONDS", 0)


def list_corpus_files(space):
    return list((space.directory / "cache").glob("*.corpus"))


def get_scores_after_reopen(space, pages):
    with Space(space.directory, clock=space._clock) as reopened_space:
        return pages.map_scores_to_names(
            reopened_space.page_ranking.rank_pages(None, PageOrder.INTEREST)
        )


def test_stored_corpus_scores_equal_in_memory_scores(space, pages, monkeypatch):
    pages.rate_page("comets", 9)
    scores = pages.get_scores()
    [file] = list_corpus_files(space)
    mtime_ns = file.stat().st_mtime_ns
    assert get_scores_after_reopen(space, pages) == scores
    assert file.stat().st_mtime_ns == mtime_ns
    monkeypatch.setattr(corpus_cache, "LARGE_SPACE_PAGE_COUNT", 1000)
    assert get_scores_after_reopen(space, pages) == scores


@pytest.mark.parametrize("remaining_fraction", [0, 0.01, 0.9])
def test_truncated_corpus_is_rebuilt(space, pages, remaining_fraction):
    pages.rate_page("comets", 9)
    scores = pages.get_scores()
    [file] = list_corpus_files(space)
    content = file.read_bytes()
    file.unlink()
    file.write_bytes(content[: int(remaining_fraction * len(content))])
    assert get_scores_after_reopen(space, pages) == scores
    assert file.read_bytes() == content


def test_ranking_works_when_corpus_cannot_be_written(space, pages):
    (space.directory / "cache").write_text("in the way")
    space.corpus_cache.run_maintenance()
    pages.rate_page("comets", 9)
    assert set(pages.list_ranked_names()[:3]) == {"comets", "galaxies", "moons"}


def test_command_waits_for_new_pages_to_be_scored(space, pages):
    pages.rate_page("comets", 9)
    pages.list_ranked_names()
    pages.add_page("planets", "A telescope shows the comet and a planet in orbit round the star.")
    assert pages.list_ranked_names()[1] == "planets"
    assert len(list_corpus_files(space)) == 1


def test_background_mode_lists_new_page_immediately_and_scores_it_later(space, pages):
    space.corpus_cache.run_maintenance()
    pages.rate_page("comets", 9)
    pages.list_ranked_names()
    pages.add_page("planets", "A telescope shows the comet and a planet in orbit round the star.")
    assert pages.list_ranked_names().index("planets") > 1
    revision, deadline = space.page_ranking.get_revision(), time.monotonic() + 60
    while space.page_ranking.get_revision() == revision and time.monotonic() < deadline:
        space.corpus_cache.run_maintenance()
        time.sleep(0.01)
    space.corpus_cache.run_maintenance()
    assert pages.list_ranked_names()[1] == "planets"


def test_deleted_page_is_hidden_before_corpus_rebuild(space, pages):
    space.corpus_cache.run_maintenance()
    pages.rate_page("comets", 9)
    pages.list_ranked_names()
    space.pages.remove([pages.ids["moons"]])
    assert "moons" not in pages.list_ranked_names()
    assert set(pages.map_scores_to_names(space.search.search_pages("telescope").ranked_pages)) == {
        "comets",
        "galaxies",
    }
