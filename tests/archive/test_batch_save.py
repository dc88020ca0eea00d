"""Tests for the crawler's save path: fetch without storing, then store in batches."""

import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pws_desktop.archive.downloader import PageRequest
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.url import Url
from tests.sample_pages import build_article, build_page, generate_paragraphs

CANCEL_EVENT = threading.Event()


@pytest.fixture
def fetch_page(space):
    def download_page(page_url, delay=None):
        url = Url.parse(page_url)
        space.settings.allow_origins([url])
        page = space.shared.store.pages.find_by_url(url)
        request = PageRequest(url, page, CANCEL_EVENT, include_assets=False, delay=delay)
        return space.page_downloader.download_page(request)

    return download_page


@pytest.fixture
def save_batch(space, fetch_page):
    def save_urls(*page_urls):
        downloads = [(Url.parse(page_url), fetch_page(page_url)) for page_url in page_urls]
        return space.page_writer.save_batch(downloads, None)

    return save_urls


def test_links_are_unique_http_urls_in_document_order(fetch_page, site):
    hrefs = ["b#x", "b#y", "mailto:a@example.org", "../c", "?q=1", "", "//example.org/d"]
    html = "".join(f'<a href="{href}">link</a>' for href in hrefs)
    html += '<a name="top"></a><map><area href="e"></map><!-- <a href="hidden"> -->'
    for name in ("one", "two"):
        page_path = f"/docs/{name}"
        expected = [
            "/docs/b",
            "/c",
            f"{page_path}?q=1",
            page_path,
            "http://example.org/d",
            "/docs/e",
        ]
        links = fetch_page(site.put(page_path, html)).analysis.links
        assert [link.removeprefix(site.origin) for link in links] == expected


def test_links_resolve_against_base_and_nofollow_removes_all(fetch_page, site):
    base_url_page = site.put("/a", '<base href="/docs/"><a href="b">link</a>')
    nofollow_page = site.put(
        "/b", '<meta name="Robots" content="noindex,NOFOLLOW"><a href="c">link</a>'
    )
    assert fetch_page(base_url_page).analysis.links == (site.origin + "/docs/b",)
    assert fetch_page(nofollow_page).analysis.links == ()


def test_batch_is_immediately_searchable_and_allows_repeated_url(save_batch, pws, site):
    tides, bees = (
        site.put("/a", build_article("Tides", "The moon.")),
        site.put("/b", build_article("Bees")),
    )
    first, second, repeated = save_batch(tides, bees, tides)
    assert first == repeated != second
    assert pws.search_urls("moon") == [tides]
    assert pws.get_pages()[tides]["versions"] == 1
    pws.run_json("check")


def test_batch_skips_deleted_page_and_stores_others(space, save_batch, pws, site):
    deleted_url, new_url = (
        site.put("/a", build_article("Tides")),
        site.put("/b", build_article("Bees")),
    )
    space.pages.remove(save_batch(deleted_url))
    assert save_batch(deleted_url, new_url)[0] == ErrorInfo(ErrorCode.DELETED)
    assert list(pws.get_pages()) == [new_url]


def test_page_over_quota_is_rolled_back_and_smaller_page_is_stored(space, save_batch, pws, site):
    space.settings.update(quota_mb=0.1)
    noise = random.Random(1).randbytes(150_000).hex()
    large, small = (
        site.put("/a", f"<p>Large<!-- {noise} -->"),
        site.put("/b", build_article("Bees")),
    )
    assert save_batch(large, small)[0] == ErrorInfo(ErrorCode.QUOTA_EXCEEDED)
    assert list(pws.get_pages()) == [small]
    pws.run_json("check")


def test_soft_error_page_is_rejected_when_valid_version_exists(save_batch, fetch_page, site):
    save_batch(url := site.put("/a", build_article("Tides", generate_paragraphs(1))))
    site.put("/a", build_page("Not found", "<p>This page does not exist.</p>"))
    with pytest.raises(ItemError, match="in place of the page"):
        fetch_page(url)


def test_duplicates_in_batch_are_marked_later(space, save_batch, pws, site):
    original, mirror = (
        site.put(path, build_article("Tides", generate_paragraphs(1))) for path in ("/a", "/b")
    )
    save_batch(original, mirror)
    pws.run_json("run", "--until-idle")
    assert pws.get_pages()[mirror]["duplicate_of"] == original


def test_request_delay_applies_on_loopback_and_after_robots_txt(fetch_page, site):
    start_time = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(fetch_page, [site.put(p, build_article(p)) for p in ("/a", "/b")], [0.2, 0.2])
        )
    assert len(site.requested_paths) == 3
    assert time.monotonic() - start_time >= 0.4


def test_crawl_killed_three_times_stays_consistent_and_completes(pws, site):
    names = ["".join(chr(97 + int(digit)) for digit in str(n)) for n in range(300)]
    for number, name in enumerate(names):
        links = "".join(f'<a href="/{target}">on</a>' for target in names[number + 1 : number + 12])
        site.put(f"/{name}", build_page(name, f"<p>{generate_paragraphs(number)}</p>{links}"))
    arguments = ["crawl", "--from", f"{site.origin}/a", "--pages", "999", "--no-assets"]
    rng = random.Random(1)
    for _kill in range(3):
        kill_after_requests = len(site.requested_paths) + rng.randint(55, 85)
        with subprocess.Popen(pws.build_command(*arguments), stdout=subprocess.DEVNULL) as crawl:
            while len(site.requested_paths) < kill_after_requests and crawl.poll() is None:
                time.sleep(0.002)
            crawl.kill()
        assert crawl.returncode < 0
        pws.run_json("check")
        arguments = ["crawl", "--resume"]
    assert sum(record["kept"] for record in pws.run_json(*arguments)) == len(names)
    pws.run_json("check")
