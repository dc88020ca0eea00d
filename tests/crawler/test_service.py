"""Crawls of loopback sites, through the CLI and the service API."""

import gzip
import itertools
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.crawls import CrawlPlan, SkipReason, StopReason

SOLAR_TEXT = "Solar panels turn sunlight into power, and a battery stores it for the evening. "
BREAD_TEXT = "Knead the dough, let the sourdough loaf rise, and bake the bread in a hot oven. "


def build_page(title, text, links=()):
    anchors = "".join(f'<p>Read on: <a href="{href}">{words}</a></p>' for href, words in links)
    return f"<title>{title}</title><main><h1>{title}</h1><p>{text}</p>{anchors}</main>"


def build_link_page(title, *hrefs):
    return build_page(title, f"All about {title}.", [(href, "more") for href in hrefs])


def set_catch_all_route(site, handler):
    """Route every unregistered path except robots.txt and the sitemap to `handler`."""

    class Routes(dict):
        def get(self, path):
            is_excluded = path in ("/robots.txt", "/sitemap.xml")
            return super().get(path) or (None if is_excluded else handler)

    site.routes = Routes(site.routes)


def list_requested_pages(site):
    return [path for path in site.requested_paths if path not in ("/robots.txt", "/sitemap.xml")]


@pytest.fixture
def run_crawl(space, run_jobs):
    def run_to_completion(start, **options):
        starts = (Url.parse(start),) if start else ()
        started_crawl = space.crawler.start(CrawlPlan(starts, include_assets=False, **options))
        run_jobs(started_crawl.job_id)
        return space.crawler.get(started_crawl.id)

    return run_to_completion


@pytest.fixture
def two_topic_site(site):
    """Two linked series of pages, one per topic, with cross-links between them."""
    for topic, text, other in (("solar", SOLAR_TEXT, "bread"), ("bread", BREAD_TEXT, "solar")):
        words = {"solar": "solar panels and battery", "bread": "baking sourdough bread"}
        for n in range(30):
            links = [(f"/{other}/{n}", words[other])]
            links += [(f"/{topic}/{(2 * n + k) % 30}", words[topic]) for k in (1, 2)]
            site.put(
                f"/{topic}/{n}", build_page(f"{topic} {n}", f"{text * 3} note{topic}{n}", links)
            )
    return site


def build_script_page(html, frame=""):
    return f"<title>App</title>{frame}<main id=app></main><script>app.innerHTML = '{html}'</script>"


def test_empty_script_page_is_rendered_and_its_links_followed(pws, site):
    site.put("/", build_link_page("Home", "/app", "/plain"))
    app = site.put(
        "/app", build_script_page("Bioluminescence lights the bay. <a href=/deep>On</a>")
    )
    deep, _plain = (
        site.put("/deep", build_link_page("Okapi")),
        site.put("/plain", build_link_page("Bison")),
    )
    assert len(pws.run_json("crawl", "--from", site.origin, "--same-site", "--no-assets")) == 4
    assert pws.search_urls("bioluminescence") == [app]
    assert pws.search_urls("okapi") == [deep]


def test_script_page_with_static_links_is_rendered_by_later_job(pws, site):
    site.put("/", build_link_page("Home", "/app"))
    app = site.put(
        "/app", build_script_page("Bioluminescence lights the bay.", "<a href=/>Home</a>")
    )
    pws.run_json("crawl", "--from", site.origin, "--same-site")
    assert site.requested_paths.count("/app") == 1
    pws.run_json("run", "--until-idle")
    assert pws.search_urls("bioluminescence") == [app]


def test_browser_rendering_respects_host_delay(pws, site):
    request_times = []
    site.put("/", build_link_page("Home", "/app", "/a", "/b"))
    site.put("/app", build_script_page("Bioluminescence lights the bay on warm nights."))
    site.put("/a", build_link_page("Aardvark"))
    site.put("/b", build_link_page("Bison"))

    class Routes(dict):
        def get(self, path):
            if path in self:
                request_times.append(time.monotonic())
            return super().get(path)

    site.routes = Routes(site.routes)
    pws.run_json("crawl", "--from", site.origin, "--same-site", "--no-assets", "--delay", 0.6)
    assert len(request_times) == 5
    assert min(later - earlier for earlier, later in itertools.pairwise(request_times)) > 0.3


def test_highlighted_code_is_searchable(run_crawl, pws, site):
    code = '<pre><span class="k">import</span> <span class="nn">okapi</span></pre>'
    start = site.put("/", build_page("Code", code))
    run_crawl(start, same_site=True)
    assert pws.search_urls('"import okapi"') == [start]


def test_site_crawl_includes_sitemap_and_is_immediately_searchable(pws, site, create_site):
    other_site = create_site()
    site.put(
        "/",
        build_link_page("Home", "/a", "/a#part", "/missing", "/logo.png", other_site.origin + "/x"),
    )
    site.put("/a", build_link_page("Aardvark", "/", "/b?utm_source=x"))
    site.put("/b", build_link_page("Bison"))
    site.put("/orphan", build_link_page("Okapi"))
    site.put("/robots.txt", f"Sitemap: {site.origin}/maps.xml", "text/plain")
    site.put("/maps.xml", "<sitemapindex><sitemap><loc>/map.gz</loc></sitemap></sitemapindex>")
    sitemap_xml = f"<urlset><url><loc> {site.origin}/orphan </loc></url><url><loc>/a</loc></url>"
    site.put("/map.gz", gzip.compress(sitemap_xml.encode()), "application/gzip")
    records = pws.run_json("crawl", "--from", site.origin + "/", "--same-site", "--no-assets")
    assert [(record["title"], record["kept"]) for record in records] == [
        *(("Home", True), ("Aardvark", True), ("", False), ("Bison", True), ("Okapi", True))
    ]
    assert "404" in records[2]["error"]
    assert pws.search_urls("okapi") == [site.origin + "/orphan"]
    assert not other_site.requested_paths


def test_page_limit_includes_start_urls_and_missing_start_fails(pws, two_topic_site):
    start = two_topic_site.origin + "/solar/0"
    assert len(pws.run_json("crawl", "--from", start, "--pages", "7", "--strategy", "breadth")) == 7
    assert len(list_requested_pages(two_topic_site)) == 7
    [failed_record] = pws.run_json("crawl", "--from", two_topic_site.origin + "/no", exit_code=1)
    assert "gone" in failed_record["error"]


def test_domain_crawl_stays_on_topic_and_records_link_paths(space, run_crawl, two_topic_site):
    domain = space.domains.add("Solar", ("solar", "panels", "battery"))
    finished_crawl = run_crawl(
        two_topic_site.origin + "/solar/0", domain_id=domain.id, max_pages=45
    )
    records = space.crawler.list_records(finished_crawl.id)
    assert sum("/solar/" in record.frontier_entry.url for record in records[:25]) >= 22
    assert {record.is_on_topic for record in records if "/bread/" in record.frontier_entry.url} == {
        False
    }
    assert (
        space.pages.count_by_domain()[domain.id]
        == space.pages.count_by_domain()[None]
        == finished_crawl.report.on_topic_count
    )
    link_path = space.crawler.get_referrer_path(finished_crawl.id, records[20])
    assert link_path[0].title == "solar 0"
    assert all(
        b.frontier_entry.source_url == a.frontier_entry.url
        for a, b in itertools.pairwise(link_path)
    )


def test_rating_reprioritizes_running_crawl(space, site, run_jobs):
    for kind, text in (
        ("roof", "tiles rafters chimney gutter"),
        ("boat", "sail mast harbour keel"),
    ):
        for n in range(40):
            site.put(
                f"/{kind}/{n}",
                build_page(f"Solar {text}", f"{SOLAR_TEXT} {text * 5} note{kind}{n}"),
            )
    links = [(f"/roof/{n}", "solar tiles rafters chimney gutter") for n in range(40)]
    links += [(f"/boat/{n}", "solar sail mast harbour keel") for n in range(40)]
    starts = [
        site.put("/", build_page("Solar", SOLAR_TEXT, links)),
        f"{site.origin}/roof/0",
        f"{site.origin}/boat/0",
    ]
    domain = space.domains.add("Solar", ("solar", "panels"))
    plan = CrawlPlan(tuple(map(Url.parse, starts)), domain.id, 40, include_assets=False, delay=0.1)
    started_crawl = space.crawler.start(plan)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_jobs, started_crawl.job_id)
        while (
            len(records := space.crawler.list_records(started_crawl.id)) < 8 and not running.done()
        ):
            time.sleep(0.02)
        favoured, other = sorted(
            ("roof", "boat"), key=lambda k: k not in records[-1].frontier_entry.url
        )
        for kind, value in ((favoured, 0), (other, 10)):
            space.ratings.rate_pages(
                space.pages.get_ids([Url.parse(f"{site.origin}/{kind}/0")]), value
            )
    assert all(
        other in record.frontier_entry.url
        for record in space.crawler.list_records(started_crawl.id)[-8:]
    )


def test_overdue_scheduled_crawl_runs_once_and_fetches_new_pages(
    space, run_crawl, two_topic_site, save_page, clock, run_jobs
):
    domain = space.domains.add("Solar", ("solar", "panels", "battery"))
    save_page(two_topic_site.origin + "/solar/0", domain.id)
    first = run_crawl(None, domain_id=domain.id, max_pages=14, interval=timedelta(hours=1))
    clock.advance(hours=5)
    run_jobs()
    second, _first = space.crawler.list_crawls()
    before, after = ({f.title for f in space.crawler.list_records(c.id)} for c in (first, second))
    assert len(after - before) == 14 - len(second.plan.start_urls) > 0
    assert (space.crawler.get(first.id).next_run_at, second.next_run_at > clock()) == (None, True)


def test_cancelled_crawl_resumes_without_refetching(space, two_topic_site, pws):
    cancel_event, handler = threading.Event(), two_topic_site.routes["/solar/9"]
    two_topic_site.add_route("/solar/9", lambda request: (cancel_event.set(), handler(request)))
    plan = CrawlPlan(
        (Url.parse(two_topic_site.origin + "/solar/0"),), same_site=True, include_assets=False
    )
    started_crawl = space.crawler.start(plan)
    with ThreadPoolExecutor(2) as pool:
        space.job_runner.run(pool.submit, cancel_event, only_job_id=started_crawl.job_id)
    saved = {record.frontier_entry.url for record in space.crawler.list_records(started_crawl.id)}
    space.close()
    two_topic_site.requests.clear()
    assert len({record["url"] for record in pws.run_json("crawl", "--resume")}) == 60
    assert not saved & {two_topic_site.origin + path for path in two_topic_site.requested_paths}


def test_crawl_stops_at_time_limit(run_crawl, two_topic_site):
    finished_crawl = run_crawl(
        two_topic_site.origin + "/solar/0", time_limit=timedelta(seconds=0.5), delay=0.2
    )
    assert finished_crawl.report.stop_reason is StopReason.TIME_LIMIT
    assert finished_crawl.report.fetched_count < 10


def test_robots_wildcards_apply_and_disallowed_urls_do_not_count(run_crawl, site):
    rules = "User-agent: *\nDisallow: /docs/\nAllow: /docs/public/\nDisallow: /*.pdf$"
    site.put("/robots.txt", rules, "text/plain")
    site.put("/", build_link_page("Home", "/a.pdf", "/docs/secret", "/docs/public/a"))
    site.put("/docs/public/a", build_link_page("Public"))
    finished_crawl = run_crawl(site.origin + "/", same_site=True, max_pages=2)
    assert list_requested_pages(site) == ["/", "/docs/public/a"]
    assert finished_crawl.report.skipped_links[SkipReason.ROBOTS][0] == 2


def serve_nested_page(request):
    request.send_reply(build_page("Solar", SOLAR_TEXT, [("deeper/", "solar panels")]))


def serve_unique_nested_page(request):
    request.send_reply(
        build_page("Solar", SOLAR_TEXT + secrets.token_hex(), [("deeper/", "solar panels")])
    )


def serve_calendar(request):
    number = int(parse_qs(urlsplit(request.path).query).get("m", ["24300"])[0])
    name = time.strftime("%B", (2000, number % 12 + 1, 1, 0, 0, 0, 0, 1, 0))
    links = [(f"/events?m={number + step}", "next") for step in (1, -1)]
    request.send_reply(build_page(f"{name} {number // 12}", "No events this month.", links))


def create_token_handler(name):
    def handle_request(request):
        links = [(f"/{path}?{name}=a1{secrets.token_hex(8)}", path) for path in "abc"]
        request.send_reply(build_page("Shop", f"This is {urlsplit(request.path).path}", links))

    return handle_request


def serve_redirect_loops(request):
    if request.path == "/":
        request.send_reply(build_link_page("Home", *(f"/loop/{n}" for n in range(100))))
    else:
        request.send_reply("", status=302, headers={"Location": request.path})


@pytest.mark.parametrize(
    ("handler", "trap", "max_fetches"),
    [
        (serve_nested_page, SkipReason.SAME_PAGE, 2),
        (serve_unique_nested_page, SkipReason.ENDLESS_PATH, 4),
        (serve_calendar, SkipReason.CALENDAR, 8),
        (create_token_handler("PHPSESSID"), SkipReason.SESSION_IDS, 4),
        (create_token_handler("v"), SkipReason.SESSION_IDS, 14),
        (serve_redirect_loops, SkipReason.FAILING, 12),
    ],
)
def test_crawler_trap_is_detected_within_few_fetches(run_crawl, site, handler, trap, max_fetches):
    set_catch_all_route(site, handler)
    report = run_crawl(site.origin + "/", same_site=True).report
    assert report.fetched_count <= max_fetches
    assert trap in report.skipped_links
    assert site.origin in report.lines[-1]


def test_pagination_and_token_like_ids_are_not_traps(run_crawl, site):
    ids = [f"/item?id={n}x{secrets.token_hex(8)}" for n in range(12)]
    for number, path in enumerate(ids):
        site.put(path, build_page("Item", "Sold out" if 4 < number < 10 else f"Item {number}"))
    for number in range(40):
        site.put(f"/p/{number}", build_link_page(f"Page {number}", f"/p/{(number + 1) % 40}", *ids))
    assert run_crawl(site.origin + "/p/0", same_site=True).report.fetched_count == 52


def test_links_and_redirects_to_ungranted_private_origin_are_skipped(run_crawl, site, create_site):
    private = create_site()
    site.add_redirect("/out", private.origin + "/b")
    site.put("/", build_link_page("Home", private.origin + "/a", "/out"))
    report = run_crawl(site.origin + "/").report
    assert (private.requested_paths, report.skipped_links[SkipReason.PRIVATE][0]) == ([], 2)


def test_decompression_bomb_is_reported_and_crawl_continues(pws, site):
    bomb = gzip.compress(b"<p>" + bytes(60_000_000), 1)
    site.put("/bomb", bomb, headers={"Content-Encoding": "gzip"})
    site.put("/", build_link_page("Home", "/bomb", "/next"))
    site.put("/next", build_link_page("Next"))
    records = pws.run_json("crawl", "--from", site.origin + "/", "--same-site")
    assert [record["kept"] for record in records] == [True, False, True]
    assert "too large" in records[1]["error"]
