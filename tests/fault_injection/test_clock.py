"""After the clock moves back by days, no task stalls and none runs twice."""

from datetime import time, timedelta

import pytest

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.crawls import CrawlPlan
from pws_desktop.models.editions import EditionFormat, EditionSettings
from tests.feed_fixtures import serve_feed
from tests.sample_pages import build_article


@pytest.fixture
def rewind_clock(space, pws, clock, run_jobs):
    """Return a function that moves the clock back 5 days and runs all jobs twice."""
    pws.run_json("settings", "--delay", 0)
    clock.advance(minutes=1)

    def rewind_and_run_jobs():
        clock.advance(days=-5)
        run_jobs()
        run_jobs()
        assert pws("check").exit_code == 0

    return rewind_and_run_jobs


def test_page_with_refresh_interval_is_refreshed_once(pws, site, save_page, rewind_clock):
    save_page(
        url := site.put("/a", build_article("Tides"), headers={"Cache-Control": "max-age=60"})
    )
    pws.run_json("page", "every", "1h", url)
    rewind_clock()
    assert site.requested_paths.count("/a") == 2


def test_feed_in_backoff_is_polled_once(pws, site, rewind_clock):
    pws.run_json("feed", "add", feed_url := serve_feed(site))
    site.put("/feed", status=404)
    pws.run_json("feed", "refresh", feed_url, exit_code=1)
    site.requests.clear()
    rewind_clock()
    assert site.requested_paths.count("/feed") == 1


def test_recurring_crawl_runs_once(space, site, run_jobs, rewind_clock):
    start_url = Url.parse(site.put("/", build_article("Garden")))
    space.crawler.start(CrawlPlan((start_url,), max_pages=1, interval=timedelta(days=1)))
    run_jobs()
    rewind_clock()
    assert len(space.crawler.list_crawls()) == 2


def test_alert_pending_retry_is_sent_once(
    space, raise_alert, webhook_receiver, run_jobs, rewind_clock
):
    space.webhook.set_url(webhook_receiver.address)
    webhook_receiver.status = 500
    raise_alert("fare: 5", channels=[AlertChannel.WEBHOOK])
    run_jobs()
    webhook_receiver.status, webhook_receiver.posts = 204, []
    rewind_clock()
    assert len(webhook_receiver.posts) == 1


def test_one_edition_is_built_with_new_alerts(
    space, create_news_site, subscribe_to_feed, fare_site, run_jobs, tmp_path, rewind_clock
):
    news_site = create_news_site("Post")
    news_site.publish_article("Dam opens")
    subscribe_to_feed(news_site)
    edition_settings = EditionSettings(
        delivery_time=time(0), output_directory=str(tmp_path), output_format=EditionFormat.TEXT
    )
    space.edition_settings.save(edition_settings)
    run_jobs()
    fare_site.set_fare(43)
    rewind_clock()
    assert len(space.edition_builder.list_editions()) == len(list(tmp_path.glob("*.txt"))) == 2
    assert len(space.edition_settings.get_latest_edition().alerts) == 1


def test_failed_edition_delivery_is_retried(
    space, create_news_site, subscribe_to_feed, clock, run_jobs, tmp_path
):
    news_site = create_news_site("Post")
    news_site.publish_article("Dam opens")
    subscribe_to_feed(news_site)
    clock.now = (clock.now + timedelta(days=1)).astimezone().replace(hour=12)
    (output_directory := tmp_path / "out").mkdir()
    space.edition_settings.save(
        EditionSettings(
            delivery_time=time(6),
            output_directory=str(output_directory),
            output_format=EditionFormat.TEXT,
        )
    )
    output_directory.rmdir()
    run_jobs()
    output_directory.mkdir()
    # Earlier than the delivery hour, so that no new edition is due.
    clock.advance(days=-5, hours=-9)
    run_jobs()
    assert len(list(output_directory.iterdir())) == 1


def test_job_lease_is_held_until_owner_exits(space, site, run_jobs, rewind_clock):
    with Space(space.directory) as owner:
        owner.save_service.save_urls([Url.parse(site.put("/a", build_article("Tides")))], None)
        rewind_clock()
        assert not site.requests
    run_jobs()
    assert site.requested_paths.count("/a") == 1
