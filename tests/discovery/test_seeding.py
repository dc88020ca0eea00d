from urllib.parse import parse_qs, urlsplit

import pytest

from tests.sample_pages import build_article


@pytest.fixture
def urls(site, pws):
    pws.run_json("domain", "add", "Energy", "--keywords", "solar, wind")
    return [site.put(f"/{name}", build_article(name)) for name in "abcde"]


def list_queries(engine):
    searches = (urlsplit(path) for path in engine.requested_paths if path.startswith("/search"))
    return [parse_qs(search.query)["q"][0] for search in searches]


def get_engine_states(pws):
    return {engine["name"]: engine["state"] for engine in pws.run_json("engine", "list")}


def test_result_from_two_engines_ranks_first(pws, create_engine, urls):
    a, b, c, d, e = urls
    create_engine("one", [a, b, e])
    create_engine("two", [c, d, e + "?utm_source=two"])
    pages = pws.run_json("start", "Energy")
    assert pages[0]["title"] == "e"
    assert {page["title"] for page in pages[1:3]} == {"a", "c"}
    assert [(page["kept"], page["domains"]) for page in pages] == [(True, ["Energy"])] * 5


def test_only_named_engines_are_queried_with_keywords(pws, create_engine, urls):
    first_engine, second_engine = create_engine("one", urls[:1]), create_engine("two", urls[1:])
    assert len(pws.run_json("start", "Energy", "--engine", "one")) == 1
    assert (list_queries(first_engine), list_queries(second_engine)) == (["solar wind"], [])
    assert get_engine_states(pws) == {"one": "ok", "two": "ready"}


def test_disabled_engine_is_queried_only_when_named(pws, create_engine, urls):
    engine = create_engine("one", urls)
    pws.run_json("engine", "off", "one")
    assert "No search engine is turned on" in pws("start", "Energy").stderr
    assert list_queries(engine) == []
    assert len(pws.run_json("start", "Energy", "--engine", "one", "--keep", 0)) == 5


def test_results_beyond_save_limit_are_not_fetched(pws, site, create_engine, urls):
    create_engine("one", urls)
    pages = pws.run_json("start", "Energy", "--keep", 2)
    assert [page["url"] for page in pages] == urls
    assert [page["state"] for page in pages] == ["fresh"] * 2 + ["unfetched"] * 3
    assert set(site.requested_paths) == {"/robots.txt", "/a", "/b"}


def test_broken_top_result_is_replaced_by_next(pws, site, create_engine, urls):
    create_engine("one", urls)
    del site.routes["/a"], site.routes["/c"]
    pages = {
        page["url"]: page for page in pws.run_json("start", "Energy", "--keep", 2, exit_code=1)
    }
    assert [pages[url]["kept"] for url in urls] == [False, True, False, True, False]
    assert "gone" in pages[urls[0]]["error"]


def test_reseeding_fetches_no_page_twice(pws, site, create_engine, urls):
    create_engine("one", urls)
    pws.run_json("start", "Energy", "--keep", 2)
    pages = pws.run_json("start", "Energy", "--keep", 3)
    assert sum(page["kept"] for page in pages) == 3
    assert sorted(path for path in site.requested_paths if path != "/robots.txt") == [
        "/a",
        "/b",
        "/c",
    ]


@pytest.mark.parametrize(
    ("response", "state"),
    [
        ({"status": 403}, "blocked"),
        ({"status": 429, "headers": {"Retry-After": "600"}}, "throttled"),
        ({"body": '{"results": [', "content_type": "application/json"}, "failed"),
    ],
)
def test_engine_failure_is_reported_and_isolated(pws, create_engine, urls, response, state):
    create_engine("good", urls[:1])
    create_engine("bad").put("/search", **response)
    result = pws("start", "Energy", "--json")
    assert (result.exit_code, [page["kept"] for page in result.records]) == (1, [True])
    assert "pws: bad: " in result.stderr
    assert get_engine_states(pws) == {"good": "ok", "bad": state}


def test_throttled_engine_is_not_retried_or_reported_as_empty(pws, create_engine, urls):
    engine = create_engine("one")
    engine.put("/search", status=429, headers={"Retry-After": "600"})
    for _attempt in range(2):
        error_message = pws("start", "Energy").stderr
        assert "throttling" in error_message
        assert "found nothing" not in error_message
    assert len(list_queries(engine)) == 1


def test_empty_result_is_not_an_error(pws, create_engine, urls):
    create_engine("one")
    result = pws("start", "Energy")
    assert result.exit_code == 0
    assert "found nothing" in result.stderr


def test_result_does_not_grant_its_private_origin(pws, site, create_engine, urls):
    create_engine("one").put(
        "/search", f'{{"results": [{{"url": "{urls[0]}"}}]}}', "application/json"
    )
    [page] = pws.run_json("start", "Energy", exit_code=1)
    assert "private address" in page["error"]
    assert site.requested_paths == []


def test_selected_engines_are_queried_again_after_one_week(
    space, run_jobs, clock, pws, create_engine, urls
):
    chosen, other = create_engine("chosen", urls[:1]), create_engine("other", urls)
    space.domains.add("Never started")
    run_jobs(
        space.domain_seeder.seed_domain(
            space.domains.get_by_name("Energy").id, [space.engines.get_by_name("chosen")]
        )
    )
    chosen.put("/search", f'{{"results": [{{"url": "{urls[1]}"}}]}}', "application/json")
    clock.advance(days=6)
    run_jobs()
    assert len(list_queries(chosen)) == 1
    clock.advance(days=2)
    run_jobs()
    run_jobs()
    assert (list_queries(chosen), list_queries(other)) == (["solar wind"] * 2, [])
    assert {url: page["kept"] for url, page in pws.get_pages().items()} == {
        urls[0]: True,
        urls[1]: False,
    }


def test_offline_seeding_completes_when_online(pws, create_engine, urls):
    create_engine("one", urls)
    pws.run_json("settings", "--offline")
    assert "offline switch" in pws("start", "Energy", "--keep", 2).stderr
    pws.run_json("settings", "--no-offline")
    pws.run_json("run", "--until-idle")
    assert [page["kept"] for page in pws.get_pages().values()] == [True] * 2 + [False] * 3
