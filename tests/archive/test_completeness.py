"""Tests for versions that lack assets or content, and for their retries."""

import json
import threading

import pytest

from pws_desktop.app import Space
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.url import Url
from pws_desktop.models.completeness import MissingContent
from pws_desktop.models.pages import PageState
from tests.feed_fixtures import serve_feed
from tests.sample_pages import build_article, build_page

SHELL = "<title>App</title><p>Loading…</p><script src=app.js></script>"


def get_entry(space, url):
    return space.pages.list_entries([space.pages.require_by_url(Url.parse(url)).id])[0]


def test_throttled_images_all_arrive_through_retries(space, save_page, run_jobs, clock, site):
    quota, lock = [4], threading.Lock()

    def serve_image(request):
        with lock:
            quota[0] -= 1
            status = 200 if quota[0] >= 0 else 429
        request.send_reply(request.path, "image/png", status)

    site.add_route("/a.png", serve_image)
    images = "".join(f'<img src="/a.png?{index}">' for index in range(12))
    page = save_page(url := site.put("/story", build_article("Story", images)))
    for missing_count in (8, 4):
        entry = get_entry(space, url)
        assert entry.state is PageState.INCOMPLETE
        assert entry.page.completeness.missing_asset_count == missing_count
        quota[0] = 4
        clock.advance(seconds=20)
        run_jobs()
    entry = get_entry(space, url)
    assert (entry.state, entry.page.version.id) == (PageState.FRESH, page.version.id)
    assert len(space.shared.store.page_versions.get_assets(page.version.id)) == 12
    assert site.requested_paths.count("/story") == 1


def test_retries_back_off_and_stop(space, save_page, run_jobs, clock, site):
    site.put("/a.png", status=500)
    save_page(url := site.put("/story", build_article("Story", '<img src="/a.png">')))
    run_jobs()
    assert site.requested_paths.count("/a.png") == 1
    for _attempt in range(10):
        clock.advance(hours=5)
        run_jobs()
    assert site.requested_paths.count("/a.png") == 9
    assert get_entry(space, url).state is PageState.INCOMPLETE


def test_commands_report_missing_assets_until_refresh_gets_them(space, pws, site):
    site.put("/a.png", status=500)
    html = build_article("Story", '<img src="/a.png"><img src="/deleted.png">')
    result = pws("add", url := site.put("/story", html), "--json")
    assert "incomplete (1 asset is missing)" in result.stderr
    assert (result.records[0]["state"], result.records[0]["missing_assets"]) == ("incomplete", 1)
    assert "incomplete" in pws("pages").stdout
    assert "1 asset is missing" in pws("show", url).stdout
    assert pws.run_json("job", "list")[0]["failed"] == 1
    assert space.refresher.estimate_domain_freshness(None).fresh_fraction == 0
    site.put("/a.png", b"pixels", "image/png")
    [record] = pws.run_json("refresh")
    assert (record["state"], record["missing_assets"], record["versions"]) == ("fresh", 0, 1)


def test_unrendered_shell_is_incomplete_until_retry(space, save_page, run_jobs, clock, site):
    page = save_page(url := site.put("/app", SHELL))
    assert page.completeness.missing_content is MissingContent.RENDERING
    site.put("/app", build_article("Tides"))
    clock.advance(seconds=20)
    run_jobs()
    entry = get_entry(space, url)
    assert (entry.state, entry.page.title, entry.page.version_count) == (
        PageState.FRESH,
        "Tides",
        1,
    )


def test_browser_failure_is_reported_and_shell_is_incomplete(space_directory, site):
    def fail_to_launch(*_arguments):
        raise ItemError(ErrorCode.CHILD_PROCESS, "no display")

    url = Url.parse(site.put("/app", SHELL))
    with Space(space_directory, browser_factory=fail_to_launch) as space:
        job_id = space.save_service.save_urls([url])
        space.job_runner.run(
            lambda task: task(), threading.Event(), only_job_id=job_id, until_idle=True
        )
        entry = get_entry(space, url.href)
    assert (entry.state, entry.page.error.detail) == (PageState.INCOMPLETE, "no display")


def test_article_without_later_page_is_incomplete_and_never_replaces_whole(pws, site):
    url = site.put("/story", build_article("Marsh", '<a rel=next href="?page=2">Next</a>'))
    site.put("/story?page=2", status=500)
    assert pws.run_json("add", url, exit_code=1)[0]["missing_content"] == "next_page"
    first_page = site.routes["/story"]
    site.put("/story", build_page("Error", "Something went wrong."))
    assert pws.run_json("refresh", exit_code=1)[0]["title"] == "Marsh"
    site.add_route("/story", first_page)
    site.put("/story?page=2", build_article("Marsh", "The curlew returns."))
    [record] = pws.run_json("refresh")
    assert (record["state"], record["versions"]) == ("fresh", 1)
    site.put("/story?page=2", status=500)
    pws.run_json("refresh", "--all", exit_code=1)
    assert pws.search_urls("curlew") == [url]


@pytest.mark.parametrize("rules", ["Disallow: /", "Allow: /"])
def test_feed_text_is_saved_if_page_is_refused(pws, site, rules):
    site.put("/robots.txt", f"User-agent: *\n{rules}", "text/plain")
    url = site.put("/a", status=403)
    text = f"&lt;p&gt;{'The tide turns. ' * 60}A curlew calls.&lt;/p&gt;"
    item = f"<item><title>Marsh</title><link>{url}</link><description>{text}</description></item>"
    pws.run_json("feed", "add", serve_feed(site, item))
    pws("run", "--until-idle")
    [record] = pws.run_json("show", url)
    assert (record["kept"], record["missing_content"]) == (True, "page")
    assert "curlew" in record["text"]
    assert pws.search_urls("curlew") == [url]
    assert ("/a" in site.requested_paths) == (rules == "Allow: /")


def test_stack_exchange_body_is_saved_if_question_is_refused(space, pws, site):
    url = site.put("/questions/1", status=403)
    body = f"<p>{'Why does it fail? ' * 60}</p><pre>import curlew</pre>"
    items = [{"link": url, "title": "Import fails", "body": body}]
    site.put("/2.3/search/advanced", json.dumps({"items": items}), "application/json")
    pws.run_json("engine", "add", "se", "--kind", "stackexchange", "--url", site.origin)
    pws.run_json("domain", "add", "Imports")
    pws.run_json("start", "Imports")
    assert pws.search_urls("curlew") == [url]
    assert space.pages.require_by_url(Url.parse(url)).version.source == "syndicated"
