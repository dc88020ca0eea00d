"""Measure how often a shared domain is suggested to users of the same or another topic.

python -m tests.benchmarks.sharing DATA
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.domains import split_keywords
from pws_desktop.models.pages import NewPage
from tests.benchmarks.corpora import read_documents

ROUNDS, SHARED_PAGE_COUNT = 4, 6
# Values are (has a domain with the topic's keywords, number of liked pages).
RECIPIENTS = {"keywords": (True, 0), "keywords, 3 likes": (True, 3), "3 likes only": (False, 3)}


def create_user(space, name, keywords, paths):
    """Add a user who likes `paths`, with a domain unless `keywords` is None."""
    user_services = space.get_user_services(space.users.add(name))
    domain_id = None if keywords is None else user_services.domains.add("Mine", keywords).id
    pages = [
        NewPage(Url.parse(f"https://example.test/{path.name}"), page.title, page.text[:4000])
        for path, page in zip(paths, read_documents((None, path) for path in paths), strict=True)
    ]
    user_services.ratings.rate_pages(user_services.pages.register_pages(pages, domain_id), 9)
    return user_services, domain_id


def run_round(directory, topics, seed, results):
    """Run one round. Sharers have no keywords, so identical keywords cannot cause a match."""
    rng, recipients = random.Random(seed), []
    with TemporaryDirectory() as temp_directory, Space(Path(temp_directory)) as space:
        for topic in topics:
            name = topic["name"]
            paths = [
                directory / "site" / item
                for item in rng.sample(topic["relevant"], SHARED_PAGE_COUNT + 3)
            ]
            sharer, domain_id = create_user(space, name, (), paths[:SHARED_PAGE_COUNT])
            sharer.sharing.share_domain(domain_id)
            for kind, (has_keywords, like_count) in RECIPIENTS.items():
                keywords = split_keywords(topic["keywords"]) if has_keywords else None
                user_services, _id = create_user(
                    space, f"{name} {kind}", keywords, paths[SHARED_PAGE_COUNT:][:like_count]
                )
                recipients.append((kind, name, user_services))
        for kind, name, user_services in recipients:
            sharer_names = {
                sharer_name
                for item in user_services.suggestions.list_suggestions()
                for sharer_name in item.user_names
            }
            for topic in topics:
                results[kind, topic["name"] == name].append(topic["name"] in sharer_names)


def main(data_directory):
    directory, results = data_directory / "encyclopedia", defaultdict(list)
    topics = json.loads((directory / "topics.json").read_text())
    for seed in range(ROUNDS):
        run_round(directory, topics, seed, results)
    for kind in RECIPIENTS:
        same_topic, other_topic = results[kind, True], results[kind, False]
        print(
            f"{kind}: like {sum(same_topic)}/{len(same_topic)} ({mean(same_topic):.0%}),"
            f" other {sum(other_topic)}/{len(other_topic)} ({mean(other_topic):.1%})"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
