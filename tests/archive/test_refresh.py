from copy import replace
from datetime import timedelta

import pytest

from pws_desktop.core.url import Url
from tests.sample_pages import build_article, build_page, generate_paragraphs

ARTICLE_HTML = build_article("Tides", "The moon pulls the sea.")


@pytest.fixture
def saved_url(pws, site):
    page_url = site.put("/story", ARTICLE_HTML)
    pws.run_json("add", page_url)
    return page_url


def refresh_all(pws, status=0):
    [record] = pws.run_json("refresh", "--all", exit_code=status)
    return record


def list_fetched_paths(site):
    return [path for path in site.requested_paths if path != "/robots.txt"]


def test_refresh_fetches_only_stale_pages_unless_all_requested(pws, site):
    cacheable_url = site.put(
        "/lasting", build_article("a"), headers={"Cache-Control": "max-age=3600"}
    )
    no_cache_url = site.put("/fleeting", build_article("b"), headers={"Cache-Control": "no-cache"})
    pws.run_json("add", cacheable_url, no_cache_url)
    site.requests.clear()
    assert [record["url"] for record in pws.run_json("refresh")] == [no_cache_url]
    assert list_fetched_paths(site) == ["/fleeting"]
    assert len(pws.run_json("refresh", "--all")) == 2


def test_refresh_is_conditional_and_http_304_marks_page_fresh(
    space, save_page, run_jobs, clock, site
):
    validators = {"ETag": '"v1"', "Last-Modified": "Tue, 15 Dec 2009 22:01:09 GMT"}
    saved_page = save_page(
        site.put("/a", ARTICLE_HTML, headers={**validators, "Cache-Control": "max-age=60"})
    )
    site.put("/a", status=304)
    for _round in range(2):
        clock.advance(minutes=2)
        assert space.refresher.list_due(None) == [saved_page.id]
        run_jobs(space.refresher.refresh_pages([saved_page.id]))
        request_headers = {name.lower(): value for name, value in site.requests[-1].headers.items()}
        assert [request_headers["if-none-match"], request_headers["if-modified-since"]] == list(
            validators.values()
        )
        [entry] = space.pages.list_entries([saved_page.id])
        assert (entry.state, entry.page.version_count) == ("fresh", 1)


def test_change_outside_main_text_creates_no_version(pws, site, saved_url):
    site.put(
        "/story", build_article("Tides", "The moon  pulls\nthe sea.", menu="Sale ends at noon")
    )
    assert refresh_all(pws)["versions"] == 1


def test_edit_creates_version_with_word_diff(pws, site, saved_url):
    assert "no version before it" in pws("diff", saved_url).stderr
    site.put("/story", build_article("Tides", "The sun pulls the sea."))
    assert refresh_all(pws)["versions"] == 2
    assert [version["version"] for version in pws.run_json("versions", saved_url)] == [1, 2]
    assert pws("diff", saved_url).stdout.startswith("The [-moon -]{+sun +}pulls the sea.")
    assert (pws.search_urls("sun"), pws.search_urls("moon")) == ([saved_url], [])


@pytest.mark.parametrize("status", [404, 410])
def test_missing_page_is_marked_gone_and_readable_until_it_returns(pws, site, saved_url, status):
    site.put("/story", "No more", status=status)
    [gone_record] = pws("refresh", "--all", "--json").records
    assert (gone_record["state"], gone_record["kept"], pws.search_urls("moon")) == (
        "gone",
        True,
        [saved_url],
    )
    site.put("/story", ARTICLE_HTML)
    [restored_record] = pws.run_json("refresh")
    assert (restored_record["state"], restored_record["error"], restored_record["versions"]) == (
        "fresh",
        None,
        1,
    )


def test_refresh_keeps_version_on_http_500(pws, site, saved_url):
    site.put("/story", "Oops", status=500)
    record = refresh_all(pws, status=1)
    assert (record["kept"], record["state"]) == (True, "fresh")
    assert "500" in record["error"]


def test_redirect_to_home_page_is_flagged_until_article_returns(pws, site, saved_url):
    site.add_redirect("/story", site.put("/", build_article("Welcome", "Zeppelin offers.")))
    assert "home page" in refresh_all(pws, status=1)["error"]
    assert (pws.search_urls("moon"), pws.search_urls("zeppelin")) == ([saved_url], [])
    site.put("/story", ARTICLE_HTML)
    record = refresh_all(pws)
    assert (record["error"], record["versions"], record["title"]) == (None, 1, "Tides")


SOFT_ERROR_PAGES = {
    "a blank page": "",
    "an error page": build_page("Tides", "Sorry, this page could not be found."),
    "a login page": build_page("Members", "Enter your details. <input type=password>"),
    "a consent page": build_page(
        "Before you continue", "We use cookies.", *generate_paragraphs("partners", 12)
    ),
    "a check for robots": build_page("Just a moment...", "Verify you are human."),
    "a nearly empty page": build_page("Seite", "Hoppla."),
}


@pytest.mark.parametrize("kind", SOFT_ERROR_PAGES)
def test_soft_error_page_never_replaces_version(pws, site, saved_url, kind):
    site.put("/story", SOFT_ERROR_PAGES[kind])
    record = refresh_all(pws, status=1)
    assert kind in record["error"]
    assert (record["title"], record["versions"], pws.search_urls("moon")) == (
        "Tides",
        1,
        [saved_url],
    )


REWRITES = {
    "every word new": build_page("Currents", *generate_paragraphs("new")),
    "cut to a quarter": build_page("Tides", generate_paragraphs("Tides")[0]),
    "a cookie banner added": build_article("Tides", "We use cookies. Accept all. Sign in."),
    "a long story about errors": build_page(
        "Why 404 means not found", *generate_paragraphs("errors", 12)
    ),
}


@pytest.mark.parametrize("kind", REWRITES)
def test_real_rewrite_creates_version(pws, site, saved_url, kind):
    site.put("/story", REWRITES[kind])
    assert refresh_all(pws)["versions"] == 2


def test_refresh_follows_moved_article(pws, site, saved_url):
    site.add_redirect("/story", site.put("/2020/story", build_article("Tides", "Revised.")), 301)
    record = refresh_all(pws)
    assert (record["url"], record["versions"]) == (saved_url, 2)


def test_failed_image_is_reused_from_previous_version(space, save_page, run_jobs, site):
    site.put("/p.png", "picture", "image/png")
    saved_page = save_page(site.put("/a", build_article("Tides", 'One <img src="p.png">')))
    del site.routes["/p.png"]
    site.put("/a", build_article("Tides", 'Two <img src="p.png">'))
    run_jobs(space.refresher.refresh_pages([saved_page.id]))
    newest, _oldest = space.viewer.list_versions(saved_page.id)
    assert b"data:image/png;base64,cGljdHVyZQ==" in space.viewer.render_single_file(newest)


def test_domain_interval_sets_schedule_and_missed_refreshes_run_once(
    space, save_page, run_jobs, clock, site
):
    news = space.domains.update(
        replace(space.domains.add("News"), refresh_interval=timedelta(hours=2))
    )
    save_page(site.put("/news", ARTICLE_HTML), news.id)
    counts = []
    for hours in (1, 1, 20, 0):
        clock.advance(hours=hours)
        run_jobs()
        counts.append(len(list_fetched_paths(site)))
    assert counts == [1, 2, 3, 3]


def test_domain_interval_applies_to_descendant_pages(space, save_page, run_jobs, clock, site):
    news = space.domains.update(
        replace(space.domains.add("News"), refresh_interval=timedelta(hours=2))
    )
    local = space.domains.add("Local", parent_ids=[news.id])
    saved_page = save_page(site.put("/news", ARTICLE_HTML), local.id)
    clock.advance(hours=3)
    assert space.refresher.list_due(news.id) == [saved_page.id]
    run_jobs()
    assert len(list_fetched_paths(site)) == 2


@pytest.fixture
def simulate_week(space, run_jobs, clock, site):
    """Save 14 pages; return a function that advances a week and lists the fetched paths."""
    run_jobs(
        space.save_service.save_urls(
            [Url.parse(site.put(f"/{n}", build_article(str(n)))) for n in range(14)]
        )
    )
    space.refresher.schedule_refreshes()

    def advance_week():
        site.requests.clear()
        for _half_day in range(14):
            clock.advance(hours=12)
            space.refresher.schedule_refreshes()
            for job in space.jobs.list_jobs(open_only=True):
                run_jobs(job.id)
        return list_fetched_paths(site)

    return advance_week


def test_schedule_allows_one_fetch_per_page_per_week_or_user_limit(space, simulate_week):
    assert len(simulate_week()) == 14
    space.settings.update(max_daily_refreshes=1)
    assert len(simulate_week()) == 7
    space.settings.update(max_daily_refreshes=0)
    assert simulate_week() == []


def test_schedule_prioritizes_frequently_changing_page(site, clock, simulate_week):
    site.add_route(
        "/0", lambda request: request.send_reply(build_article("0", f"As of {clock()}."))
    )
    fetched = simulate_week() + simulate_week() + simulate_week()
    assert fetched.count("/0") > max(fetched.count(f"/{number}") for number in range(1, 14))


def test_nothing_is_scheduled_while_offline(space, run_jobs, clock, simulate_week):
    space.settings.update(offline=True)
    clock.advance(days=7)
    run_jobs()
    assert space.jobs.list_jobs(open_only=True) == []


def test_estimated_freshness_decreases_over_time(space, save_page, clock, site):
    assert space.refresher.estimate_domain_freshness(None) is None
    save_page(site.put("/a", ARTICLE_HTML))
    assert space.refresher.estimate_domain_freshness(None).fresh_fraction == pytest.approx(1)
    clock.advance(days=30)
    estimate = space.refresher.estimate_domain_freshness(None)
    assert 0 < estimate.fresh_fraction < 0.9
    assert 0 < estimate.mean_age_days < 30
