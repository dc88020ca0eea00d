"""Measure how many dead links `pws import --rescue` recovers from a mock Wayback Machine.

dead_links.py ARTICLES [MORE_PAGES…]

ARTICLES is a directory of real HTML pages. Each becomes the good capture of one bookmark whose host
does not resolve, with one of the capture histories below. Every other bookmark has no title, and
every third has an opaque path. Further bookmarks have only parked, spam or error captures. The
mock answers 4 of every 50 requests in a row with HTTP 429, and the client's delays are removed.
A link is rescued if the stored body is the real page. The detector of parked pages and spam is also
run on every page of ARTICLES and MORE_PAGES, none of which it should reject.
"""

import html
import random
import re
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))

from pws_desktop.app import Space
from pws_desktop.archive.analysis import analyze_page
from pws_desktop.archive.parked_pages import detect_dead_domain
from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import Resource
from tests.loopback import LoopbackSite
from tests.space_fixtures import CliRunner
from tests.wayback.dead_pages import ERROR_PAGES, PARKED_PAGES, SPAM_PAGES, build_dead_page
from tests.wayback_fixtures import MockWayback, install_dead_dns

HISTORIES = ("plain", "variant", "redirect", "soft_404", "parked", "spam", "gap", "broken")
BOOKMARK_TIME = int(datetime(2018, 6, 1, tzinfo=UTC).timestamp())
CONTENT_TYPE = "text/html; charset=utf-8"


def add_dead_captures(mock, url, years, templates, rng):
    for year in years:
        for month in (2, 5, 8, 11):
            body = build_dead_page(rng.choice(list(templates.values())), Url.parse(url).host)
            mock.add_capture(url, f"{year}{month:02}", f"{body}<!-- {year}{month} -->")


def add_history(mock, history, url, body, rng):
    good_url = url
    if history == "variant":
        good_url = url.replace("https://", "http://www.") + "/"
        mock.add_capture(url, 2018, status=301, location=good_url)
    elif history == "redirect":
        good_url = url.replace(".test/", ".test/archive/")
        mock.add_capture(url, 2018, status=301, location=good_url)
        mock.add_capture(url, 2021, status=404)
    elif history == "broken":
        mock.add_capture(url, 2018, "unreadable", is_broken=True)
    elif history == "gap":
        add_dead_captures(mock, url, (2010, 2017, 2018), PARKED_PAGES, rng)
    elif templates := {"soft_404": ERROR_PAGES, "parked": PARKED_PAGES, "spam": SPAM_PAGES}.get(
        history
    ):
        add_dead_captures(mock, url, range(2015, 2026), templates, rng)
    mock.add_capture(good_url, 2013, body, content_type=CONTENT_TYPE)


def analyze_file(path):
    page = Resource(Url.parse("https://real.test/page"), CONTENT_TYPE, path.read_bytes())
    return page, analyze_page(page, with_assets=False).document


def run_benchmark(directory, pages):
    mock, rng, links = MockWayback(LoopbackSite()), random.Random(1), []
    mock.throttled_indexes = {index for index in range(10**6) if index % 50 >= 46}
    for index, (page, document) in enumerate(pages):
        slug = "-".join(re.findall("[a-z]+", document.title.lower())[:6]) if index % 3 else ""
        url, history = f"https://site{index}.test/{slug or index}", rng.choice(HISTORIES)
        add_history(mock, history, url, page.body, rng)
        links.append((url, document.title if index % 2 else "", history, page.body))
    for index, template in enumerate((PARKED_PAGES | SPAM_PAGES | ERROR_PAGES).values()):
        url = f"https://lost{index}.test/{index}"
        add_dead_captures(mock, url, (2018,), {"": template}, rng)
        links.append((url, "", "no good capture", None))
    bookmarks = directory / "bookmarks.html"
    bookmarks.write_text(
        "<!DOCTYPE NETSCAPE-Bookmark-file-1><meta charset=utf-8><DL>"
        + "".join(
            f'<DT><A HREF="{url}" ADD_DATE="{BOOKMARK_TIME}">{html.escape(title)}</A>'
            for url, title, _history, _body in links
        ),
        encoding="utf-8",
    )
    pws = CliRunner(directory / "space")
    pws("rescue", "--service", mock.site.origin)
    stderr = pws("import", str(bookmarks), "--rescue").stderr
    outcomes = Counter()
    with Space(pws.directory) as space:
        for url, _title, history, body in links:
            version = space.pages.require_by_url(Url.parse(url)).version
            stored_body = version and space.shared.store.page_versions.get_body(version.id).body
            outcome = (
                "rescued" if version and stored_body == body else "wrong" if version else "none"
            )
            outcomes[history, outcome] += 1
            if body and outcome != "rescued":
                print(
                    history,
                    outcome,
                    [line for line in stderr.splitlines() if f"{url}: " in line][-1],
                )
    for (history, outcome), count in sorted(outcomes.items()):
        print(f"{history}: {outcome} {count}")
    for outcome in ("rescued", "wrong"):
        print(outcome, sum(count for key, count in outcomes.items() if key[1] == outcome))
    print(f"of {len(pages)} links with a good capture, and {len(links)} in all")


def main():
    page_sets = [
        [analyze_file(path) for path in sorted(Path(name).glob("*.html"))] for name in sys.argv[1:]
    ]
    all_pages = [item for pages in page_sets for item in pages]
    rejected = [
        document.title
        for page, document in all_pages
        if detect_dead_domain(page, document, page.url, "")
    ]
    print(f"real pages rejected as parked or spam: {len(rejected)} of {len(all_pages)}", rejected)
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as monkeypatch:
        install_dead_dns(monkeypatch)
        run_benchmark(Path(directory), page_sets[0])


if __name__ == "__main__":
    main()
