from datetime import UTC, datetime, timedelta

import pytest

from pws_desktop.archive.staleness import (
    Staleness,
    get_configured_interval,
    get_staleness,
    parse_cache_headers,
)
from pws_desktop.core.url import Url
from pws_desktop.models.domains import Domain
from pws_desktop.models.pages import CacheHeaders, Page

FETCHED_AT = datetime(2020, 1, 1, tzinfo=UTC)
URL = Url.parse("https://example.org/")
DAY = timedelta(days=1)
IN_AN_HOUR, IN_A_YEAR = "Wed, 01 Jan 2020 01:00:00 GMT", "Fri, 01 Jan 2021 00:00:00 GMT"


@pytest.mark.parametrize(
    ("headers", "interval", "days", "expected"),
    [
        ({"cache-control": "max-age=60"}, 9 * DAY, 1, Staleness.PAST_MAX_AGE),
        ({"cache-control": "max-age=60", "expires": IN_A_YEAR}, None, 1, Staleness.PAST_MAX_AGE),
        ({"cache-control": "No-Store"}, None, 0, Staleness.PAST_MAX_AGE),
        ({"cache-control": "max-age=999999", "expires": "0"}, None, 1, Staleness.UNDER_MIN_AGE),
        ({"cache-control": "max-age=999999"}, DAY, 2, Staleness.PAST_INTERVAL),
        ({"cache-control": 's-maxage=0, no-cache="set-cookie"'}, None, 0, Staleness.FRESH),
        ({"expires": IN_AN_HOUR}, 9 * DAY, 1, Staleness.EXPIRED),
        ({"expires": "0"}, None, 0, Staleness.EXPIRED),
        ({"expires": IN_A_YEAR}, DAY, 2, Staleness.PAST_INTERVAL),
        ({}, 3 * DAY, 2, Staleness.FRESH),
        ({}, None, 365, Staleness.PAST_INTERVAL),
    ],
)
def test_staleness_checks_max_age_then_expires_then_interval(headers, interval, days, expected):
    hints = parse_cache_headers(headers, FETCHED_AT, CacheHeaders())
    page = Page(1, URL, "", "", FETCHED_AT, checked_at=FETCHED_AT, cache_headers=hints)
    assert get_staleness(page, interval, FETCHED_AT + days * DAY) is expected


def test_page_interval_overrides_shortest_domain_interval():
    domains = {key: Domain(key, "", "", refresh_interval=key * DAY) for key in (2, 5)}
    assert (
        get_configured_interval(Page(1, URL, "", "", FETCHED_AT, domain_ids=(5, 2)), domains)
        == 2 * DAY
    )
    page = Page(1, URL, "", "", FETCHED_AT, refresh_interval=9 * DAY, domain_ids=(5, 2))
    assert get_configured_interval(page, domains) == 9 * DAY
