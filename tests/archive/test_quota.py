import random

import pytest

from pws_desktop.core.url import Url
from tests.sample_pages import build_article


@pytest.fixture
def serve_large_page(site):
    """Return a function that serves a page with an incompressible 100 kB image."""

    def serve_page(name):
        site.put(f"/{name}.png", random.Random(name).randbytes(100_000), "image/png")
        return site.put(f"/{name}", build_article(name, f'<img src="{name}.png">'))

    return serve_page


@pytest.fixture
def result_urls(pws, create_engine, serve_large_page):
    """The URLs that an engine returns for the Energy domain, in rank order."""
    urls = [serve_large_page(f"page{letter}") for letter in "abcde"]
    create_engine("one", urls)
    pws.run_json("domain", "add", "Energy")
    return urls


def get_saved_urls(pws):
    return {url for url, page in pws.get_pages().items() if page["kept"]}


def test_seeding_saves_top_results_within_quota(pws, result_urls):
    pws.run_json("settings", "--budget-mb", 0.25)
    pages = pws.run_json("start", "Energy")
    assert get_saved_urls(pws) == set(result_urls[:2])
    assert [page["error"] for page in pages] == [None] * 5
    assert pws.run_json("settings")[0]["used_mb"] <= 0.25


def test_lower_quota_evicts_lowest_retention_pages_and_keeps_urls(pws, result_urls):
    pws.run_json("start", "Energy")
    pws.run_json("settings", "--budget-mb", 0.35)
    assert get_saved_urls(pws) == set(result_urls[:3])
    assert pws.get_pages()[result_urls[4]]["state"] == "unfetched"
    assert pws.search_urls("pagee")[0] == result_urls[4]
    assert pws("check").exit_code == 0


def test_visited_page_is_evicted_after_higher_ranked_pages(space, pws, result_urls):
    pws.run_json("start", "Energy")
    space.pages.record_visit(space.pages.require_by_url(Url.parse(result_urls[4])).id)
    pws.run_json("settings", "--budget-mb", 0.15)
    assert get_saved_urls(pws) == {result_urls[4]}


def test_liked_pinned_imported_and_gone_pages_are_not_evicted(pws, site, result_urls, tmp_path):
    pws.run_json("start", "Energy")
    pws.run_json("rate", result_urls[1], 8)
    pws.run_json("page", "pin", result_urls[2])
    (tmp_path / "list.txt").write_text(result_urls[3])
    pws.run_json("import", tmp_path / "list.txt", "--no-fetch")
    del site.routes["/pagee"]
    pws("refresh", result_urls[4])
    pws.run_json("settings", "--budget-mb", 0.01)
    assert get_saved_urls(pws) == set(result_urls[1:])


def test_only_manual_saves_proceed_when_protected_pages_fill_quota(
    pws, site, serve_large_page, result_urls
):
    pws.run_json("settings", "--budget-mb", 0.05)
    manual_urls = [serve_large_page("first"), serve_large_page("second")]
    pws.run_json("add", *manual_urls)
    assert "budget is full" in pws("start", "Energy").stderr
    assert get_saved_urls(pws) == set(manual_urls)
    assert "/pagea" not in site.requested_paths


def test_shared_image_is_stored_once_and_survives_page_deletion(
    space, save_page, clock, site, serve_large_page
):
    first = save_page(serve_large_page("first"))
    save_page(site.put("/second", build_article("Second", '<img src="first.png">')))
    assert space.quota.get_usage().used_bytes < 110_000
    space.pages.remove([first.id])
    clock.advance(days=31)
    space.quota.apply_quota()
    assert space.quota.get_usage().used_bytes > 100_000


def test_eviction_takes_deleted_pages_before_live_copies(pws, serve_large_page, result_urls):
    pws.run_json("start", "Energy")
    deleted = [serve_large_page(f"deleted{index}") for index in range(4)]
    pws.run_json("add", *deleted)
    pws.run_json("page", "remove", *deleted)
    pws.run_json("settings", "--budget-mb", 0.65)
    assert get_saved_urls(pws) == set(result_urls)
    # Three of the four free enough bytes.
    assert [pws("page", "restore", url).exit_code for url in deleted].count(0) == 1


def test_eviction_takes_old_versions_before_current_copies(pws, site, result_urls):
    pws.run_json("start", "Energy")
    site.put("/new.png", random.Random("new").randbytes(100_000), "image/png")
    site.put("/pagea", build_article("pagea", 'Revised <img src="new.png">'))
    assert pws.run_json("refresh", result_urls[0])[0]["versions"] == 2
    pws.run_json("settings", "--budget-mb", 0.55)
    assert get_saved_urls(pws) == set(result_urls)
    assert pws.get_pages()[result_urls[0]]["versions"] == 1
    assert "Revised" in pws("show", result_urls[0]).stdout
    assert pws("check").exit_code == 0


def test_deleted_page_frees_storage_after_thirty_days(
    space, save_page, clock, pws, serve_large_page
):
    page = save_page(serve_large_page("first"))
    space.pages.remove([page.id])
    clock.advance(days=29)
    space.quota.apply_quota()
    assert space.quota.get_usage().used_bytes > 100_000
    clock.advance(days=2)
    space.quota.apply_quota()
    assert space.quota.get_usage().used_bytes == 0
    assert pws("page", "restore", page.url).exit_code == 1
    assert pws("check").exit_code == 0
