import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from pws_desktop.core.errors import ErrorCode, OperationCancelled
from pws_desktop.models.http import NetworkPolicy, RequestPurpose
from pws_desktop.network.limits import RequestLimits
from pws_desktop.network.rate_limiter import compute_delay, parse_retry_after


@pytest.mark.parametrize(
    ("host", "purpose", "crawl_delay", "seconds"),
    [
        ("a.test", RequestPurpose.API, 0, 1),
        ("a.test", RequestPurpose.PAGE, 5, 5),
        ("a.test", RequestPurpose.PAGE, 9999, 30),
        ("a.test", RequestPurpose.PAGE, float("nan"), 1),
        ("a.test", RequestPurpose.ASSET, 0, 0.05),
        ("localhost", RequestPurpose.PAGE, 5, 0),
        ("::1", RequestPurpose.ASSET, 0, 0),
    ],
)
def test_delay_depends_on_host_and_purpose(host, purpose, crawl_delay, seconds):
    assert compute_delay(host, purpose, crawl_delay, NetworkPolicy(), RequestLimits()) == seconds


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("7", 7), ("Tue, 01 Jan 2030 00:02:00 GMT", 120), ("-1", 0), ("²", 0), ("soon", 0)],
)
def test_retry_after_accepts_seconds_or_date(value, seconds):
    assert parse_retry_after(value, datetime(2030, 1, 1, tzinfo=UTC)) == seconds


def test_concurrent_requests_are_spaced_and_wait_is_excluded_from_timeout(create_client, site):
    client = create_client(total_timeout=0.25)
    client.update_policy(loopback_delay=0.1)
    start = time.monotonic()
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(client.get, [site.origin] * 5))
    assert all(
        request.received_at - start >= 0.1 * index for index, request in enumerate(site.requests)
    )


def test_assets_and_robots_do_not_delay_pages_and_cancel_ends_wait(client, site):
    client.update_policy(loopback_delay=600)
    client.get(site.put("/"), RequestPurpose.PAGE)
    client.get(site.put("/a.png"), RequestPurpose.ASSET)
    threading.Timer(0.05, client.cancel_event.set).start()
    with pytest.raises(OperationCancelled):
        client.get(site.origin, RequestPurpose.PAGE)
    assert site.requested_paths == ["/robots.txt", "/", "/a.png"]


def test_reduced_delay_releases_waiting_request(client, site):
    client.update_policy(loopback_delay=600)
    client.get(site.put("/"))
    threading.Timer(0.05, lambda: client.update_policy(loopback_delay=0)).start()
    assert client.get(site.origin).status == 200


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_transient_status_is_retried_twice_then_returned(client, site, status):
    assert client.get(site.put("/", status=status)).status == status
    assert len(site.requests) == 3


def test_short_retry_after_is_awaited(client, site):
    def respond_unavailable(request):
        site.put("/")
        request.send_reply(status=503, headers={"Retry-After": 1})

    assert client.get(site.add_route("/", respond_unavailable)).status == 200
    assert site.requests[1].received_at - site.requests[0].received_at >= 1


def test_long_retry_after_throttles_only_that_origin(client, site, create_site):
    assert client.get(site.put("/", status=429, headers={"Retry-After": 290})).status == 429
    error = client.get_error(site.put("/next"))
    assert (error.code, error.detail, site.requested_paths) == (
        ErrorCode.THROTTLED,
        "in 5 min",
        ["/"],
    )
    other_site = create_site()
    client.grant_origins(other_site.origin)
    assert client.get(other_site.put("/")).status == 200
