import pickle
import subprocess
import sys
from collections import Counter

import msgspec
import pytest

from pws_desktop.archive.analysis import analyze_page
from pws_desktop.core.executor import run_inline
from pws_desktop.core.url import Url
from pws_desktop.crawler.frontier import CrawlTopic, Frontier, RatedExample, describe_reason
from pws_desktop.crawler.page_features import PageFeatures, extract_page_features
from pws_desktop.crawler.scoring.link_table import MAX_ENTRIES
from pws_desktop.models.crawls import CrawlStrategy, FrontierEntry
from pws_desktop.models.page_versions import Resource

SITE_URL = "https://a.test/"
BIRD_TOPIC = CrawlTopic(("birds", "nest", "plumage"))
BIRD_TEXT = "Birds have feathers and bright plumage, and lay their eggs in a nest. " * 3
TAX_TEXT = "The income tax is paid by each firm on its yearly profit and wages. " * 3
FOCUSED_STRATEGIES = [
    strategy for strategy in CrawlStrategy if strategy is not CrawlStrategy.BREADTH
]


def build_features(text, links=(), *, strategy=CrawlStrategy.BEST, model=None, has_topic=True):
    items = "".join(f"<p><a href='{href}'>{label}</a>{' .' * 60}" for href, label in links)
    body = f"<html><body><p>{text}{' .' * 60}{items}".encode()
    page = Resource(Url.parse(SITE_URL), "text/html; charset=utf-8", body)
    analysis = analyze_page(page, with_assets=False)
    return extract_page_features(
        page, analysis, strategy=strategy, model_path=model, has_topic=has_topic
    )


def create_frontier(
    text, links, *, strategy=CrawlStrategy.BEST, topic=BIRD_TOPIC, model=None, admit_url=str
):
    frontier = Frontier(strategy, topic, admit_url, model, run_inline)
    start = build_features(text, links, strategy=strategy, model=model, has_topic=topic is not None)
    frontier.record_fetch(FrontierEntry(SITE_URL), start, SITE_URL)
    return frontier


def allow_any_host(_host):
    return True


def drain_frontier(frontier):
    return [
        entry.url.removeprefix(SITE_URL)
        for entry in iter(lambda: frontier.pop(allow_any_host), None)
    ]


@pytest.mark.parametrize("strategy", FOCUSED_STRATEGIES)
def test_on_topic_link_is_first_and_has_reasons(strategy):
    links = [("1", "Income tax"), ("2", "Birds of the coast"), ("3", "Football")]
    entry = create_frontier(BIRD_TEXT, links, strategy=strategy).pop(allow_any_host)
    assert (entry.url, entry.source_url, entry.anchor_text) == (
        SITE_URL + "2",
        SITE_URL,
        "Birds of the coast",
    )
    assert 0 < entry.priority <= 1
    assert entry.priority_components
    assert all(describe_reason(name) != name for name in entry.priority_components)


@pytest.mark.parametrize("topic", [BIRD_TOPIC, None])
@pytest.mark.parametrize("strategy", CrawlStrategy)
def test_start_urls_are_first_and_urls_are_unique(strategy, topic):
    links = [("1", "One"), ("2", "Two"), ("3", "Three"), ("/", "Home")]
    frontier = create_frontier(BIRD_TEXT, links, strategy=strategy, topic=topic)
    frontier.add(FrontierEntry(SITE_URL + "mapped", SITE_URL))
    frontier.add(FrontierEntry(SITE_URL + "2"))
    start = frontier.pop(allow_any_host)
    assert start.url == SITE_URL + "2"
    features = build_features(BIRD_TEXT, links, strategy=strategy, has_topic=topic is not None)
    frontier.record_fetch(start, features, SITE_URL + "3")
    assert len(frontier) == 2
    assert sorted(drain_frontier(frontier)) == ["1", "mapped"]


def test_breadth_first_preserves_link_order_and_skips_busy_host():
    links = [("1", "x"), ("https://b.test/", "x"), ("2", "birds")]
    frontier = create_frontier(BIRD_TEXT, links, strategy=CrawlStrategy.BREADTH)
    assert frontier.pop("b.test".__eq__).url == "https://b.test/"
    assert drain_frontier(frontier) == ["1", "2"]


def test_idle_host_is_used_only_for_high_priority_entry():
    links = [("1", "Birds"), ("https://b.test/1", "Birds")]
    frontier = create_frontier(BIRD_TEXT, links)
    off_topic_features = build_features(TAX_TEXT, [("https://b.test/2", "Wages")])
    frontier.record_fetch(
        FrontierEntry(SITE_URL + "tax", SITE_URL), off_topic_features, SITE_URL + "tax"
    )
    assert frontier.pop("b.test".__eq__).url == "https://b.test/1"
    assert frontier.pop("b.test".__eq__) is None
    assert drain_frontier(frontier) == ["1", "https://b.test/2"]


@pytest.mark.parametrize("strategy", FOCUSED_STRATEGIES)
def test_navigation_link_ranks_below_same_link_in_body(strategy):
    text = f"<nav><a href=1>Birds</a></nav>{' .' * 60}{BIRD_TEXT}"
    assert drain_frontier(create_frontier(text, [("2", "Birds")], strategy=strategy)) == ["2", "1"]


def test_admit_callback_is_called_once_per_link_and_applied():
    call_counts = Counter()

    def admit_url(href):
        call_counts[href] += 1
        return None if href.endswith("trap") else href.partition("?")[0]

    links = [("1?s=1", "One"), ("1?s=2", "One"), ("trap", "Birds")]
    frontier = create_frontier(BIRD_TEXT, links, admit_url=admit_url)
    frontier.record_fetch(
        FrontierEntry(SITE_URL + "2", SITE_URL), build_features(BIRD_TEXT, links), SITE_URL + "2"
    )
    assert drain_frontier(frontier) == ["1"]
    assert set(call_counts.values()) == {1}


@pytest.mark.parametrize("topic", [BIRD_TOPIC, CrawlTopic()])
def test_pages_are_classified_by_keywords_or_start_pages(topic):
    frontier = create_frontier(BIRD_TEXT, [], topic=topic)
    on_topic = frontier.record_fetch(
        FrontierEntry(SITE_URL + "1", SITE_URL), build_features(BIRD_TEXT + "Wrens"), SITE_URL + "1"
    )
    off_topic = frontier.record_fetch(
        FrontierEntry(SITE_URL + "2", SITE_URL), build_features(TAX_TEXT), SITE_URL + "2"
    )
    assert (on_topic.is_on_topic, off_topic.is_on_topic) == (True, False)
    assert 0 <= off_topic.interest < on_topic.interest <= 1


def test_keywords_stay_discriminative_after_many_single_mentions():
    frontier = create_frontier(TAX_TEXT, [], topic=CrawlTopic(("plumage",)))

    def classify_page(number, mentions):
        names = " ".join(f"name{number}x{index}" for index in range(300))
        url = f"{SITE_URL}{number}"
        return frontier.record_fetch(
            FrontierEntry(url, SITE_URL), build_features("plumage " * mentions + names), url
        )

    assert not any(classify_page(number, 1).is_on_topic for number in range(100))
    assert classify_page(100, 200).is_on_topic


def test_every_page_is_on_topic_without_topic():
    frontier = create_frontier("", [], topic=None)
    assessment = frontier.record_fetch(
        FrontierEntry(SITE_URL + "1", SITE_URL), PageFeatures(), SITE_URL + "1"
    )
    assert (assessment.interest, assessment.is_on_topic) == (None, True)


@pytest.mark.parametrize("strategy", FOCUSED_STRATEGIES)
@pytest.mark.parametrize(("target", "expected_first"), [(1, "2"), (-1, "1")])
def test_rating_reorders_queued_entries(strategy, target, expected_first):
    links = [("1", "Garden birds"), ("2", "Penguin birds"), ("3", "Tax")]
    frontier = create_frontier(BIRD_TEXT, links[:: int(target)], strategy=strategy)
    rated = build_features("The penguin swims. A penguin eats krill.")
    frontier.set_examples([RatedExample(SITE_URL + "p", rated.terms, None, target)])
    assert drain_frontier(frontier)[0] == expected_first


def test_full_frontier_drops_lowest_priority_entries():
    frontier = create_frontier(BIRD_TEXT, [("good", "Birds")])
    for page in range(5):
        links = tuple(f"https://h{page}-{link}.test/" for link in range(MAX_ENTRIES // 4))
        frontier.record_fetch(
            FrontierEntry(f"{SITE_URL}{page}", SITE_URL), PageFeatures(links), f"{SITE_URL}{page}"
        )
    assert MAX_ENTRIES // 2 < len(frontier) <= MAX_ENTRIES
    assert frontier.pop(allow_any_host).url == SITE_URL + "good"


def test_embedding_model_prioritizes_unseen_related_word(model_directory):
    links = [("1", "Mortgage"), ("2", "Sparrow"), ("3", "Tractor")]
    assert drain_frontier(create_frontier(BIRD_TEXT, links, model=model_directory))[0] == "2"


def test_non_latin_topic_is_matched_by_keywords(model_directory):
    links = [("1", "Налоги"), ("2", "Морские птицы")]
    text = "Птицы вьют гнёзда и несут яйца."
    assert (
        drain_frontier(
            create_frontier(text, links, topic=CrawlTopic(("птицы",)), model=model_directory)
        )[0]
        == "2"
    )


def test_corrupt_model_falls_back_to_keywords(tmp_path):
    assert (
        drain_frontier(create_frontier(BIRD_TEXT, [("1", "Tax"), ("2", "Birds")], model=tmp_path))[
            0
        ]
        == "2"
    )


def test_page_features_round_trip_through_msgpack_and_pickle(model_directory):
    features = build_features(BIRD_TEXT, [("1", "Wrens")], model=model_directory)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(features), type=PageFeatures) == features
    assert pickle.loads(pickle.dumps(features)) == features


def test_crawl_without_topic_does_not_import_numpy():
    code = (
        "import sys; from pws_desktop.crawler.frontier import Frontier, CrawlStrategy;"
        "Frontier(CrawlStrategy.BEST, None, str, None, None); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
