import threading
from datetime import timedelta
from xml.etree import ElementTree

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.articles import Location
from pws_desktop.models.feeds import SubscriptionOptions
from tests.feed_fixtures import build_rss_item, serve_feed


@pytest.fixture
def site(create_site):
    return create_site()


def add_subscription(space, feed_url, **options):
    return space.feeds.add(Url.parse(feed_url), SubscriptionOptions(**options), threading.Event())


def test_entries_are_immediately_searchable_and_run_fetches_articles(pws, site):
    site.put("/robots.txt", "User-agent: *\nDisallow: /feed", "text/plain")
    page = site.put("/a", "<title>Ferry</title><p>The catamaran sails at noon every day.")
    [added] = pws.run_json("feed", "add", serve_feed(site, build_rss_item("Ferry", "/a")))
    assert (added["title"], added["entries"], site.requested_paths) == (
        "Harbour News",
        1,
        ["/feed"],
    )
    assert pws.search_urls("ferry") == [page]
    assert pws("run", "--until-idle").exit_code == 0
    assert pws.search_urls("catamaran") == [page]


@pytest.mark.parametrize(
    "build_entry",
    [
        lambda n: build_rss_item("Same", f"/{n}", "one"),
        lambda n: build_rss_item(f"Item {n}", "/log", f"https://a.example/log#{n}"),
        lambda n: build_rss_item("Same", "/log", f"log#{n}"),
        lambda n: build_rss_item(f"Item {n}", f"/log#{n}"),
        lambda n: build_rss_item(f"Item {n}", "/log"),
        lambda n: build_rss_item(f"Item {n}"),
    ],
)
def test_entries_sharing_guid_or_link_become_one_page_each(pws, site, build_entry):
    assert (
        pws.run_json("feed", "add", serve_feed(site, *map(build_entry, range(3))))[0]["entries"]
        == 3
    )
    serve_feed(site, *map(build_entry, range(3)), title="Renamed")
    pws.run_json("feed", "refresh")
    assert len(pws.get_pages()) == 3
    serve_feed(site, *map(build_entry, range(1, 4)))
    pws.run_json("feed", "refresh")
    assert len(pws.get_pages()) == 4


def test_entry_with_changed_guid_or_title_is_not_new(pws, site):
    pws.run_json(
        "feed",
        "add",
        serve_feed(site, build_rss_item("A", "/a", "1"), build_rss_item("B", "/b", "2")),
    )
    serve_feed(site, build_rss_item("A", "/a", "9"), build_rss_item("B, mended", "/b", "2"))
    pws.run_json("feed", "refresh")
    assert len(pws.get_pages()) == 2


def test_shared_feed_is_polled_with_one_conditional_request(space, site, clock, run_jobs):
    feed_url, start = serve_feed(site, build_rss_item("Tide")), clock()
    add_subscription(space, feed_url)
    other_user = space.get_user_services(space.users.add("Second"))
    clock.advance(minutes=1)
    add_subscription(other_user, feed_url, location=Location("Porto"), is_must_read=True)
    site.requests.clear()
    run_jobs()
    assert not site.requests
    clock.advance(days=1)
    run_jobs()
    assert ["if-none-match" in request.headers for request in site.requests] == [True]
    since = start + timedelta(seconds=30)
    [new_entry] = other_user.feeds.list_received_entries(since)
    assert (new_entry.location, new_entry.is_must_read) == (Location("Porto"), True)
    assert not space.feeds.list_received_entries(since)


def test_broken_feed_reports_error_backs_off_and_recovers(space, site, clock, run_jobs):
    add_subscription(space, serve_feed(site, build_rss_item("Tide")))
    site.put("/feed", "<html>For sale")
    delays = []
    for _day in range(2):
        clock.advance(days=1)
        run_jobs()
        delays.append(space.feeds.list_subscriptions()[0].feed.due_at - clock())
    assert delays[1] > delays[0]
    assert space.feeds.list_errors() == [
        ("Harbour News", "This cannot be read as a feed (it is a web page)")
    ]
    serve_feed(site, build_rss_item("Tide"))
    clock.advance(days=1)
    run_jobs()
    assert not space.feeds.list_errors()


@pytest.mark.parametrize(("status", "path"), [(301, "/new"), (302, "/feed")])
def test_only_permanent_redirect_updates_feed_url(pws, site, status, path):
    pws.run_json("feed", "add", serve_feed(site, build_rss_item("A", "/a")))
    site.add_redirect("/feed", serve_feed(site, build_rss_item("A", "/a"), path="/new"), status)
    assert pws.run_json("feed", "refresh")[0]["url"] == site.origin + path


def test_feed_redirected_to_existing_feed_is_merged(pws, site):
    new = serve_feed(site, build_rss_item("B", "/b"), path="/new")
    pws.run_json("feed", "add", serve_feed(site, build_rss_item("A", "/a")), new)
    site.add_redirect("/feed", new, 308)
    pws.run_json("feed", "refresh")
    assert [feed["url"] for feed in pws.run_json("feed", "list")] == [new]


def test_autodiscovery_finds_feed_without_granting_private_origin(pws, site, create_site):
    other_site = create_site()
    feed_url = serve_feed(site, build_rss_item("A", other_site.put("/a", "Private")))
    link = '<html><link rel=alternate type="application/rss+xml" href="{}">'
    assert pws.run_json("feed", "add", site.put("/", link.format("feed")))[0]["url"] == feed_url
    pws("run", "--until-idle")
    assert (
        "private" in pws("feed", "add", site.put("/b", link.format(serve_feed(other_site)))).stderr
    )
    assert not other_site.requests


def test_only_newest_backlog_entries_are_fetched(space, site, run_jobs):
    backlog = [
        build_rss_item(f"E{n}", f"/e{n}", date=f"Mon, 01 Jan {1980 + n} 10:00 GMT")
        for n in range(40)
    ]
    add_subscription(space, serve_feed(site, *backlog))
    run_jobs()
    assert {path for path in site.requested_paths if "/e" in path} == {
        f"/e{n}" for n in range(10, 40)
    }


def test_opml_round_trips_without_granting_private_origin(pws, other_pws, site, tmp_path):
    input_path, output_path = tmp_path / "in.opml", tmp_path / "out.opml"
    feed_url = serve_feed(site, build_rss_item("A", "/a")) + "?a=1&b=2"
    input_path.write_text(
        f'<opml><body><outline text="Sea"><outline text="Ports"><outline xmlUrl="{feed_url}"/>'
        "</outline></outline></body></opml>"
    )
    assert pws.run_json("import", input_path, "--no-fetch") == [{"added": 1, "skipped": 0}]
    assert pws.run_json("import", input_path) == [{"added": 0, "skipped": 1}]
    [feed] = pws.run_json(
        "feed", "edit", feed_url, "--title", '<"&>', "--must-read", "--town", "Faro"
    )
    assert (feed["url"], feed["domain"]) == (feed_url, "Ports")
    pws("export", "opml", output_path)
    assert ElementTree.parse(output_path).find("body/outline/outline/outline").get("text") == '<"&>'
    assert "private" in other_pws("import", output_path).stderr
    [imported_feed] = other_pws.run_json("feed", "list")
    assert all(
        imported_feed[key] == feed[key] for key in ("url", "title", "domain", "place", "must_read")
    )
    assert not site.requests


def test_site_description_list_works_as_feed(pws, site):
    def serve_notices(*numbers):
        rows = "".join(f'<li><a href="/n{n}">Notice number {n}</a></li>' for n in numbers)
        return site.put("/", f"<title>Notices</title><h1>Notices</h1><ul>{rows}</ul>")

    result = pws(
        "site", "learn", "Notices", serve_notices(1, 2, 3), "--list", "notice=li:first-child a"
    )
    assert result.exit_code == 0, result.stderr
    assert pws.run_json("feed", "add", "--site", "Notices")[0]["entries"] == 3
    serve_notices(4, 1, 2)
    pws.run_json("feed", "refresh")
    assert len(pws.run_json("feed", "entries", "Notices")) == 4
    pws("feed", "remove", "Notices")
    assert (pws.run_json("feed", "list"), len(pws.get_pages())) == ([], 4)
