from datetime import UTC, datetime
from itertools import pairwise

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie
from pws_desktop.wayback import client
from tests.wayback.dead_pages import ERROR_PAGES, PARKED_PAGES, SPAM_PAGES, build_dead_page

URL = "https://bees.test/winter-feeding"
DEAD_PAGES = PARKED_PAGES | SPAM_PAGES | ERROR_PAGES


def build_article(marker, extra_html=""):
    paragraph = f"<p>Winter feeding keeps a colony alive until the willow flowers, {marker}.</p>"
    return f"<title>Winter feeding</title><article>{paragraph * 12}{extra_html}</article>"


@pytest.fixture
def import_links(pws, tmp_path):
    """Import bookmarks that were made in mid-2015."""

    def run_import(*urls, options=()):
        added_at = int(datetime(2015, 6, 1, tzinfo=UTC).timestamp())
        links = "".join(
            f'<DT><A HREF="{url}" ADD_DATE="{added_at}">Winter feeding</A>' for url in urls
        )
        path = tmp_path / "bookmarks.html"
        path.write_text(f"<!DOCTYPE NETSCAPE-Bookmark-file-1><DL>{links}</DL>")
        return pws("import", str(path), *options)

    return run_import


@pytest.fixture
def rescue_url(pws, import_links):
    def run_rescue(url=URL):
        import_links(url)
        result = pws("rescue", url)
        return result, pws.run_json("show", url)[0]

    return run_rescue


def test_nothing_is_sent_without_consent(wayback, pws, import_links):
    wayback.add_capture(URL, 2015, build_article("original"))
    assert f"pws rescue {URL}" in import_links(URL).stderr
    assert "pws rescue https://wasps.test/" in pws("add", "https://wasps.test/").stderr
    assert [record["url"] for record in pws.run_json("rescue")] == [URL, "https://wasps.test/"]
    pws("refresh")
    assert wayback.site.requests == []


def test_nearest_capture_is_saved_with_its_provenance(wayback, pws, rescue_url):
    for year in (2009, 2015, 2020):
        wayback.add_capture("http://www.bees.test:80/winter-feeding/", year, build_article(year))
    result, record = rescue_url()
    capture_url = "https://web.archive.org/web/20150101120000/http://www.bees.test/winter-feeding/"
    assert result.exit_code == 0
    assert "2015" in record["text"]
    assert (record["wayback"], record["state"]) == (capture_url, "gone")
    assert record["saved"].startswith("2015-01-01")
    assert capture_url in pws("show", URL).stdout
    assert pws.run_json("versions", URL)[0]["source"] == "wayback"
    assert pws.search_urls("willow") == [URL]
    assert pws.run_json("rescue") == []


def test_import_rescues_its_dead_links_on_request(wayback, pws, site, import_links):
    pws("add", "https://unrelated.test/")
    wayback.add_capture(URL, 2015, build_article("original"))
    import_links(URL, "https://lost.test/", options=["--rescue"])
    assert [url for url, record in pws.get_pages().items() if record["kept"]] == [URL]
    assert not any("unrelated" in path for path in wayback.site.requested_paths)


@pytest.mark.parametrize("name", DEAD_PAGES)
def test_dead_capture_is_never_saved(wayback, pws, rescue_url, name):
    wayback.add_capture(URL, 2015, build_dead_page(DEAD_PAGES[name], "bees.test"))
    result, record = rescue_url()
    assert "has no good copy" in result.stderr
    assert not record["kept"]
    wayback.add_capture(URL, 2008, build_article("original"))
    assert pws.run_json("rescue", "--all")[0]["saved"].startswith("2008")


def test_years_of_parked_captures_are_bisected(wayback, rescue_url):
    for year in range(1998, 2016):
        for month in range(1, 13):
            body = (
                build_article(f"{year}-{month}")
                if year < 2004
                else build_dead_page(PARKED_PAGES["for_sale"], f"b{year}{month}.test")
            )
            wayback.add_capture(URL, f"{year}{month:02}", body)
    assert "2003-12" in rescue_url()[1]["text"]
    assert len(wayback.site.requests) < 20


def test_captures_beyond_the_row_limit_are_found(wayback, rescue_url, monkeypatch):
    monkeypatch.setattr(client, "MAX_ROWS", 3)
    for year in range(2000, 2025):
        wayback.add_capture(URL, year, build_article(year))
    assert "2015" in rescue_url()[1]["text"]


def test_capture_by_new_domain_owner_is_not_preferred(wayback, rescue_url):
    wayback.add_capture(URL, 2015, "<title>Roofing</title>" + "<p>We repair slate roofs.</p>" * 40)
    wayback.add_capture(URL, 2010, build_article("original"))
    assert "original" in rescue_url()[1]["text"]


@pytest.mark.parametrize(
    ("target", "is_kept"), [("https://hive.test/feeding", True), ("https://bees.test/", False)]
)
def test_redirect_capture_is_followed_unless_to_home_page(wayback, rescue_url, target, is_kept):
    wayback.add_capture(URL, 2015, status=301, location=target)
    wayback.add_capture(target, 2016, build_article("moved"))
    assert rescue_url()[1]["kept"] is is_kept


def test_assets_come_from_the_archive_only(wayback, space, site, rescue_url, pws):
    live_image_url = site.put("/live.png", b"live", "image/png")
    space.settings.allow_origins([Url.parse(live_image_url)])
    html = f'<link rel=stylesheet href="/a.css"><img src="{live_image_url}"><img src=lost.png>'
    wayback.add_capture(URL, 2015, build_article("original", html))
    wayback.add_capture(
        "http://bees.test/a.css", 2014, "p{background:url(b.png)}", content_type="text/css"
    )
    wayback.add_capture("http://bees.test/b.png", 2016, b"archived", content_type="image/png")
    rescue_url()
    version = space.pages.require_by_url(Url.parse(URL)).version
    assets = space.shared.store.page_versions.get_assets(version.id)
    assert sorted(asset.body for asset in assets.values()) == [
        b"archived",
        b"p{background:url(b.png)}",
    ]
    assert version.completeness.missing_asset_count == 2
    pws("refresh", "--all")
    assert site.requests == []
    assert not any("live.png" in path for path in wayback.site.requested_paths)


def test_throttled_requests_are_retried(wayback, rescue_url):
    wayback.add_capture(URL, 2015, build_article("original"))
    wayback.throttled_indexes = range(4)
    assert rescue_url()[1]["kept"]


def test_queries_respect_the_rate_limit(wayback, rescue_url, monkeypatch):
    monkeypatch.setattr(client, "QUERY_DELAY", 0.2)
    rescue_url()
    [(first, second)] = pairwise(wayback.site.requests)
    assert second.received_at - first.received_at >= 0.1


def test_archive_failure_is_not_reported_as_missing_capture(wayback, rescue_url):
    wayback.add_capture(URL, 2015, build_article("original"), is_broken=True)
    result, record = rescue_url()
    assert "HTTP 500" in result.stderr
    assert "No site has this name" in record["error"]


@pytest.mark.parametrize(
    "url",
    [
        "https://wiki.internal/page",
        "https://nas/page",
        "https://bees.test/report?access_token=s3cr3tvalue",
        "https://bees.test/share/x9Kq2LmP7vRt4ZbW8nYc3DfH",
        "https://bees.test/account/orders",
        "https://members.test/minutes",
    ],
)
def test_private_login_or_keyed_address_is_never_sent(wayback, space, pws, rescue_url, url):
    space.credentials.update_cookies([Cookie("session", "1", "members.test")])
    assert "not sent" in rescue_url(url)[0].stderr
    pws("rescue", "--all")
    assert wayback.site.requests == []


@pytest.mark.parametrize("status", [401, 404])
def test_name_of_private_server_is_never_sent(wayback, site, pws, status):
    wayback.dns_records["wiki.corp.test"] = "127.0.0.1"
    url = site.put("/page", status=status).replace("127.0.0.1", "wiki.corp.test")
    pws("add", url)
    assert "not sent" in pws("rescue", url).stderr
    assert wayback.site.requests == []


def test_rescued_copy_survives_refresh_and_eviction(wayback, space, pws, rescue_url):
    wayback.add_capture(URL, 2015, build_article("original"))
    rescue_url()
    pws("refresh", "--all")
    store = space.shared.store
    with store.write():
        page_ids = space.pages.get_ids([Url.parse(URL)])
        store.pages.update(page_ids, imported=False, gone=False, pinned=False)
    pws("settings", "--budget-mb", "0.0001")
    assert "original" in pws.run_json("show", URL)[0]["text"]
