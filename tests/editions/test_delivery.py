"""Tests for the daily schedule, edition delivery and the edition commands."""

from datetime import time, timedelta

import pytest

from pws_desktop.models.editions import EditionFormat, EditionSettings
from pws_desktop.models.mail import MailAccount


@pytest.fixture
def subscribed_site(create_news_site, subscribe_to_feed):
    news_site = create_news_site("Post")
    news_site.publish_article("Dam <b>opens</b>")
    subscribe_to_feed(news_site)
    return news_site


@pytest.fixture
def night_clock(clock):
    """Set the clock to 03:00 tomorrow."""
    clock.now = (clock.now + timedelta(days=1)).astimezone().replace(hour=3)


def test_missed_days_produce_one_edition_with_latest_stories(
    space, subscribed_site, night_clock, clock, run_jobs, tmp_path
):
    space.edition_settings.save(
        EditionSettings(
            delivery_time=time(6), output_directory=str(tmp_path), output_format=EditionFormat.TEXT
        )
    )
    run_jobs()
    assert not space.edition_builder.list_editions()
    subscribed_site.publish_article("Overnight", opening="It happened while everybody was asleep.")
    clock.advance(days=3, hours=5)
    run_jobs()
    run_jobs()
    [file] = tmp_path.glob("*.txt")
    assert len(space.edition_builder.list_editions()) == 1
    assert "everybody was asleep" in file.read_text()


def test_failed_delivery_is_retried_without_duplicates(
    space, subscribed_site, night_clock, clock, run_jobs, create_mail_server, tmp_path
):
    mail_server, output_directory = create_mail_server(), tmp_path / "out"
    space.mailer.set_account(MailAccount("127.0.0.1", "reader@example.org", mail_server.port))
    output_directory.mkdir()
    space.edition_settings.save(
        EditionSettings(send_by_mail=True, output_directory=str(output_directory))
    )
    output_directory.rmdir()
    clock.advance(hours=4)
    run_jobs()
    assert str(output_directory) in space.edition_settings.get_delivery_state().error_message
    output_directory.mkdir()
    for _retry in range(3):
        clock.advance(minutes=15)
        run_jobs()
    [message] = mail_server.messages
    assert "Dam <b>opens</b>" in message.get_body(["plain"]).get_content()
    assert (
        len(list(output_directory.glob("*.epub"))),
        space.edition_settings.get_delivery_state().error_message,
    ) == (1, "")


def test_broken_feed_is_reported_and_edition_is_built(
    pws, subscribed_site, create_news_site, tmp_path
):
    broken = create_news_site("Wire")
    pws.run_json("feed", "add", broken.feed_url)
    broken.site.put("/feed", "Sorry", status=404)
    pws("feed", "refresh")
    [built] = pws.run_json("edition", "build", "--format", "html", "--out", tmp_path / "today.html")
    assert [(s["title"], s["section"]) for s in built["stories"]] == [("Dam <b>opens</b>", "Post")]
    assert "“Wire” is broken" in (tmp_path / "today.html").read_text()


def test_empty_edition_shows_notice_and_is_rebuilt_same_day(pws, create_news_site, tmp_path):
    command = "edition", "build", "--out", tmp_path / "today.txt"
    assert pws.run_json(*command)[0]["stories"] == []
    assert "no news" in (tmp_path / "today.txt").read_text().lower()
    news_site = create_news_site("Post")
    url = news_site.publish_article("At last")
    pws.run_json("feed", "add", news_site.feed_url)
    assert [story["url"] for story in pws.run_json(*command)[0]["stories"]] == [url]


def test_editions_are_per_user_and_removed_user_is_restorable(pws, subscribed_site, tmp_path):
    assert pws.run_json("reader", "add", "../Guest") == [{"name": "../Guest"}]
    assert pws("reader", "add", "../guest").exit_code == 1
    built = pws.run_json("edition", "build", "--all-readers", "--out", tmp_path / "all")
    assert [len(edition["stories"]) for edition in built] == [1, 0]
    assert len(list((tmp_path / "all").glob("*.html"))) == 2
    pws.run_json("reader", "remove", "default")
    assert pws.run_json("feed", "list") == []
    assert pws("reader", "remove", "../Guest").exit_code == 1
    pws.run_json("reader", "restore", "default")
    assert len(pws.run_json("edition", "list")) == 1
