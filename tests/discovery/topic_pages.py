"""Pages on three topics that have a summary and no saved content."""

import random

from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage

TOPIC_WORDS = {
    "sky": ["telescope", "Milky Way", "comet", "nebula"],
    "bread": ["sourdough", "flour", "oven", "yeast"],
    "boats": ["mainsail", "harbour", "keel", "anchor"],
}


def add_topic_pages(space, domain_id):
    rng = random.Random(0)
    pages = [
        NewPage(Url.parse(f"http://127.0.0.1/{name}{n}"), "Notes", ", ".join(rng.sample(words, 4)))
        for name, words in TOPIC_WORDS.items()
        for n in range(6)
    ]
    space.pages.register_pages(pages, domain_id)
