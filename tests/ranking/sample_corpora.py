"""Generated pages on four topics, and corpora built from them."""

import random

from pws_desktop.ranking.corpus import Corpus, PageVectors
from pws_desktop.text.terms import serialize_page_terms
from pws_desktop.text.tokenizer import build_index_entry

TOPIC_VOCABULARIES = {
    "birds": "sparrow nest plumage feather beak migration wing eggs songbird flock perch chick",
    "trains": "railway locomotive station track steam carriage signal freight gauge diesel tunnel",
    "baking": "flour dough oven yeast bread butter sugar knead crust pastry loaf recipe",
    "stars": "planet orbit telescope galaxy comet nebula eclipse asteroid moon solar gravity",
}


def generate_topic_texts(pages_per_topic):
    """Return texts by page ID. `page_id // 100` is the topic index: 0 birds, 1 trains, etc."""
    rng = random.Random(1)
    return {
        100 * topic_index + number: " ".join(rng.sample(vocabulary.split(), 7))
        for topic_index, vocabulary in enumerate(TOPIC_VOCABULARIES.values())
        for number in range(pages_per_topic)
    }


def get_topic(page_id):
    return list(TOPIC_VOCABULARIES)[page_id // 100]


def build_corpus(texts, embedder=None):
    return Corpus(
        PageVectors(
            page_id,
            serialize_page_terms(build_index_entry("", text)),
            embedder and embedder.embed_page("", text),
        )
        for page_id, text in texts.items()
    )
