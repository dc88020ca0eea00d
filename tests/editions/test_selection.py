"""Tests for the selection of an edition's stories and their sections."""

from collections import Counter
from copy import replace
from datetime import UTC, datetime, timedelta

import pytest

from pws_desktop.core.progress import Progress
from pws_desktop.editions.inverted_index import StoryCandidate
from pws_desktop.editions.selection import select_stories
from pws_desktop.models.articles import Article, Location, TextBlock
from pws_desktop.models.editions import EditionFormat, EditionSettings
from pws_desktop.models.locations import UserLocation
from tests.edition_fixtures import generate_topic_paragraphs

NOW = datetime(2030, 5, 5, tzinfo=UTC)
RENNES = UserLocation("Rennes", "Brittany", "France")


def build_candidate(number, source="a", *, title="", opening="", seed=None, weight=50, **overrides):
    body = tuple(map(TextBlock, [opening, *generate_topic_paragraphs("solar", seed or number)]))
    locations, keywords = overrides.pop("locations", ()), overrides.pop("keywords", ())
    article = Article(
        f"https://{source}.test/{number}",
        title or f"Story {number}",
        body=body,
        weight=weight,
        locations=locations,
        keywords=keywords,
    )
    return replace(
        StoryCandidate(number, number, article, source, source.upper(), NOW), **overrides
    )


def build_stories(candidates, length=25, *, earlier=(), domains=None, location=RENNES):
    selections = select_stories(candidates, earlier, domains or {}, location, length)
    return {selection.story.page_id: selection.story for selection in selections}


def test_high_weight_and_must_read_stories_override_interest():
    liked = [build_candidate(n, f"s{n}", interest=0.9) for n in range(1, 9)]
    forced = [
        build_candidate(20, interest=0.1, weight=90),
        build_candidate(21, interest=0.1, is_must_read=True),
    ]
    selected = build_stories(liked + forced, 4)
    assert (len(selected), next(iter(selected)), selected[20].is_lead, 21 in selected) == (
        4,
        20,
        True,
        True,
    )


def test_other_stories_rank_by_interest_then_recency():
    old = NOW - timedelta(days=5)
    candidates = [
        build_candidate(1, "a", published_at=old),
        build_candidate(2, "b"),
        build_candidate(3, "c", interest=0.9, published_at=old),
    ]
    assert set(build_stories(candidates, 2)) == {2, 3}


def test_source_share_is_capped_unless_it_is_the_only_source():
    prolific = [build_candidate(n, "loud", interest=0.9) for n in range(1, 41)]
    others = [build_candidate(100 + n, f"q{n % 3}", interest=0.3) for n in range(12)]
    assert Counter(key < 100 for key in build_stories(prolific + others, 12)) == {True: 4, False: 8}
    assert len(build_stories(prolific, 12)) == 12


def test_duplicate_story_appears_once_and_not_in_next_edition():
    duplicates = [
        build_candidate(n, s, title=f"Dam opens, says {s}", seed="dam")
        for n, s in enumerate("abc", 1)
    ]
    others = [build_candidate(n, "ab"[n % 2]) for n in range(4, 10)]
    selected = build_stories(duplicates[:2] + others)
    assert (2 in selected, selected[1].other_sources, len(selected)) == (
        False,
        (("B", "https://b.test/2"),),
        7,
    )
    assert set(build_stories(duplicates[2:] + others, earlier=duplicates[:1])) == set(range(4, 10))


@pytest.mark.parametrize("titles", [("Mars", "Venus"), ("The red planet", "Our hot neighbour")])
def test_articles_on_different_subjects_of_one_topic_are_separate_stories(titles):
    text = (
        "{0} is a rocky planet that orbits the Sun. Probes have mapped the surface of {0}, and "
        "measured the atmosphere of {0}. {0} is dry. {0} is old. "
        "Like {1}, {0} is named after a Roman deity."
    )
    candidates = []
    for number, names in enumerate([("Mars", "Venus"), ("Venus", "Mars")]):
        body = (TextBlock(text.format(*names)),) * 12
        article = Article(f"https://s{number}.test/", titles[number], body=body)
        candidates.append(build_candidate(number + 1, f"s{number}", article=article))
    assert set(build_stories(candidates)) == {1, 2}


def test_sections_nest_by_location_and_domain():
    candidates = [
        build_candidate(1, opening="The metro in Rennes has a new line."),
        build_candidate(2, locations=(Location(region="brittany"),), domain_path=("Energy",)),
        build_candidate(3, feed_location=Location(country="France")),
        build_candidate(
            4, domain_path=("Energy", "Solar"), opening="Across France, roofs are changing."
        ),
        build_candidate(5, keywords=("Heat pumps",)),
        build_candidate(6),
    ]
    selected = build_stories(candidates, domains={("Energy", "Heating"): ("heat pump", "boiler")})
    assert {key: story.section for key, story in selected.items()} == {
        1: ("France", "Brittany", "Rennes"),
        2: ("France", "Brittany"),
        3: ("France",),
        4: ("Energy", "Solar"),
        5: ("Energy", "Heating"),
        6: ("A",),
    }


def test_ambiguous_town_name_is_ignored_at_sentence_start():
    candidates = [
        build_candidate(1, opening="Reading the meter is easy, and reading it often pays."),
        build_candidate(2, opening="The council in Reading has voted."),
    ]
    selected = build_stories(candidates, location=UserLocation("Reading"))
    assert (selected[1].section, selected[2].section) == (("A",), ("Reading",))


def test_daily_edition_is_stable_and_next_has_only_new_stories(
    create_news_site, subscribe_to_feed, build_stories_by_title, clock
):
    news_site = create_news_site("Post")
    for number in range(5):
        news_site.publish_article(f"Story {number}")
    subscribe_to_feed(news_site)
    first = build_stories_by_title()
    late = create_news_site("Wire")
    late.publish_article("Late news")
    subscribe_to_feed(late)
    assert build_stories_by_title() == first
    assert len(first) == 5
    clock.advance(days=1)
    assert list(build_stories_by_title()) == ["Late news"]
    assert build_stories_by_title(rebuild=True) == {}


def test_rating_affects_only_that_users_next_edition(
    space, create_news_site, subscribe_to_feed, build_stories_by_title
):
    news_site, other_user = (
        create_news_site("Post"),
        space.get_user_services(space.users.add("Other")),
    )
    for number in range(10):
        for topic in ("bread", "birds"):
            news_site.publish_article(f"{topic} {number}", topic)
    for user, liked in ((space, "bread"), (other_user, "birds")):
        subscribe_to_feed(news_site, user)
        user.edition_settings.save(EditionSettings(story_count=6))
        for title, story in build_stories_by_title(user).items():
            user.ratings.rate_pages([story.page_id], 9 if liked in title else 1)
    assert {title.split()[0] for title in build_stories_by_title(space, rebuild=True)} == {"bread"}
    assert {title.split()[0] for title in build_stories_by_title(other_user, rebuild=True)} == {
        "birds"
    }


def test_old_edition_renders_after_pages_and_site_are_removed(
    space, create_news_site, subscribe_to_feed, build_stories_by_title, clock, run_jobs
):
    news_site = create_news_site("Post")
    news_site.publish_article(
        "Kept for good", opening="The first words of a story that is kept for good."
    )
    subscribe_to_feed(news_site)
    [story] = build_stories_by_title().values()
    news_site.site.stop()
    space.pages.remove([story.page_id])
    clock.advance(days=40)
    run_jobs()
    [(key, _at, _count)] = space.edition_builder.list_editions()
    assert b"The first words" in space.edition_exporter.render(
        space.edition_builder.get(key), EditionFormat.TEXT, Progress()
    )
