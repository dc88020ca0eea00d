"""Fixtures for news sites with RSS feeds on loopback."""

import threading
from datetime import UTC, datetime
from email.utils import format_datetime
from html import escape
from random import Random

import pytest

from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.feeds import SubscriptionOptions

TOPICS = {
    "solar": "solar panels inverter battery roof sunlight grid tariff kilowatt installer",
    "bread": "bread sourdough oven flour starter crust dough baker yeast loaf",
    "birds": "birds heron nest feather migration wetland ringing plumage estuary owl",
}


def generate_topic_paragraphs(topic, seed):
    """Return paragraphs about `topic`, with pseudo-words that are unique to `seed`."""
    rng = Random(seed)
    names = ["".join(rng.choices("aeioubdgklmnprst", k=8)) for _ in range(14)]
    words = TOPICS[topic].split() + names * 2
    sentences = (f"The {' and the '.join(rng.sample(words, 5))}." for _ in range(18))
    return [" ".join(next(sentences) for _ in range(3)) for _ in range(6)]


class NewsSite:
    def __init__(self, site, name):
        self.site, self.name, self.items = site, name, []
        self.feed_url = site.add_route(
            "/feed", lambda request: request.send_reply(self._build_rss(), "text/xml")
        )

    def publish_article(self, title, topic="solar", *, seed=None, opening="", published_at=None):
        paragraphs = [opening, *generate_topic_paragraphs(topic, seed or f"{self.name} {title}")]
        body = "".join(f"<p>{escape(text)}</p>" for text in paragraphs if text)
        page = f"<title>{escape(title)}</title><article><h1>{escape(title)}</h1>{body}</article>"
        url = self.site.put(f"/story/{len(self.items)}", page)
        self.items.append((title, url, published_at or datetime.now(UTC)))
        return url

    def _build_rss(self):
        items = "".join(
            f"<item><title>{escape(title)}</title><link>{url}</link>"
            f"<pubDate>{format_datetime(published_at)}</pubDate></item>"
            for title, url, published_at in self.items
        )
        return f"<rss version='2.0'><channel><title>{self.name}</title>{items}</channel></rss>"


@pytest.fixture
def create_news_site(create_site):
    return lambda name: NewsSite(create_site(), name)


@pytest.fixture
def subscribe_to_feed(space, run_jobs):
    """Return a function that subscribes to a `NewsSite` and fetches its articles."""

    def subscribe(news_site, user_space=space, **options):
        user_space.feeds.add(
            Url.parse(news_site.feed_url), SubscriptionOptions(**options), threading.Event()
        )
        run_jobs()

    return subscribe


@pytest.fixture
def build_stories_by_title(space):
    """Return a function that builds an edition and maps each title to its story."""

    def build_stories(user_space=space, **options):
        edition = user_space.edition_builder.get_or_build_today(Progress(), **options)
        articles = user_space.edition_exporter.get_articles(edition)
        return {articles[story.article_id].title: story for story in edition.stories}

    return build_stories
