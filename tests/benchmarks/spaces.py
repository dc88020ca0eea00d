"""Generates deterministic spaces of any size, written directly through the store.

A page has about 300 Zipf-distributed pseudo-words, a fifth of them from its topic's vocabulary, 20
links, and an embedding near its topic's centroid. Each of the 24 topics is a domain. The first
eight are children of the domain "Big", which therefore lists about 70% of the pages. "Small" always
has 200 pages. Pages have no assets and no duplicate detection sketches, but one in 100 is marked as
a duplicate.
"""

import shutil
from datetime import timedelta
from itertools import product

import numpy as np

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.documents import Document
from pws_desktop.models.links import hash_url_key
from pws_desktop.models.page_versions import DocumentType, PageSnapshot, Resource, VersionSource
from pws_desktop.models.pages import FetchHistory, NewPage
from pws_desktop.text.terms import serialize_page_terms
from pws_desktop.text.tokenizer import build_index_entry
from pws_desktop.text.vectors import EMBEDDING_DIMENSIONS, serialize_embedding

TOPIC_COUNT, BIG_DOMAIN_TOPIC_COUNT, WORDS_PER_TOPIC = 24, 8, 500
SMALL_DOMAIN_PAGE_COUNT, RATING_COUNT, LINKS_PER_PAGE = 200, 30, 20
BATCH_SIZE = 2000

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprtvz", "aiou")]
# In descending order of frequency.
WORDS = np.random.default_rng(1).permutation(
    np.array(["".join(parts) for parts in product(_SYLLABLES, repeat=3)], object)
)


def get_or_create_space(size, cache):
    """Return the directory of a space with `size` pages, generating it if not in `cache`."""
    directory, partial_directory = cache / str(size), cache / f"{size}.part"
    if not directory.exists():
        shutil.rmtree(partial_directory, ignore_errors=True)
        with Space(partial_directory) as space:
            _populate_space(space, size, np.random.default_rng(size))
        partial_directory.rename(directory)
    return directory


def _sample_zipf(rng, value_count, count):
    return (np.exp(rng.random(count) * np.log(value_count + 1)) - 1).astype(int)


def _populate_space(space, size, rng):
    store, now = space._store, space._clock()
    space.settings.update(offline=True)
    vocabularies = np.random.default_rng(2).integers(300, 30_000, (TOPIC_COUNT, WORDS_PER_TOPIC))
    centroids = np.random.default_rng(3).normal(size=(TOPIC_COUNT, EMBEDDING_DIMENSIONS))
    big, small = (space.domains.add(name).id for name in ("Big", "Small"))
    domains = [
        space.domains.add(
            f"Topic {n + 1}", WORDS[vocabulary[:3]], [big] * (n < BIG_DOMAIN_TOPIC_COUNT)
        ).id
        for n, vocabulary in enumerate(vocabularies)
    ]
    topics, hosts = _sample_zipf(rng, TOPIC_COUNT, size), _sample_zipf(rng, size // 20, size)
    urls = [Url.parse(f"https://site{host}.test/page/{n}") for n, host in enumerate(hosts)]
    hashes = np.array([hash_url_key(url.key) for url in urls], "V8")[rng.permutation(size)]
    for start in range(0, size, BATCH_SIZE):
        with store.write(Change.PAGES):
            entries = {}
            for n in range(start, min(start + BATCH_SIZE, size)):
                document = _generate_document(rng, vocabularies[topics[n]])
                page_id = _save_page(
                    store, urls[n], document, now - timedelta(days=300 * (1 - n / size))
                )
                entries[page_id] = build_index_entry(document.title, document.text)
                store.links.put(
                    page_id, np.unique(hashes[_sample_zipf(rng, size, LINKS_PER_PAGE)]).tobytes()
                )
            store.search_index.put_all(entries)
            store.vectors.put_terms(
                {key: serialize_page_terms(entry) for key, entry in entries.items()}
            )
            for page_id, vector_id in store.vectors.get_pending_vector_ids().items():
                embedding = centroids[topics[page_id - 1]] + 1.5 * rng.normal(
                    size=EMBEDDING_DIMENSIONS
                )
                store.vectors.put_embedding(vector_id, serialize_embedding(embedding))
    with store.write(Change.PAGES):
        for topic, domain_id in enumerate(domains):
            members = (np.flatnonzero(topics == topic) + 1).tolist()
            store.pages.add_to_domain(domain_id, members)
            store.pages.set_engine_results(domain_id, "Wikipedia", members[:20])
        store.pages.add_to_domain(
            small, (rng.choice(size, SMALL_DOMAIN_PAGE_COUNT, replace=False) + 1).tolist()
        )
        store.pages.update(range(7, size, 50), pinned=True)
        for page_id in range(100, size, 100):
            store.duplicates.mark_duplicate(page_id, page_id - 1)
    for n in rng.choice(size, RATING_COUNT, replace=False).tolist():
        space.ratings.rate_pages([n + 1], 2 if topics[n] % 3 == 2 else 9)
    while space.pagerank.vectors.process_pending():
        pass


def _generate_document(rng, vocabulary):
    length = 40 + int(rng.lognormal(5.3, 0.7))
    ranks = _sample_zipf(rng, len(WORDS), length)
    ranks[::5] = vocabulary[_sample_zipf(rng, WORDS_PER_TOPIC, len(ranks[::5]))]
    words = WORDS[ranks].tolist()
    title, text = " ".join(words[:6]).capitalize(), " ".join(words[6:])
    return Document(DocumentType.HTML, title, text, summary=text[:200])


def _save_page(store, url, document, timestamp):
    body = f"<!doctype html><title>{document.title}</title><p>{document.text}</p>".encode()
    snapshot = PageSnapshot(Resource(url, "text/html", body), VersionSource.FETCHED)
    [page_id] = store.pages.insert_pages(
        [NewPage(url, document.title, document.summary)], timestamp
    )
    store.pages.update(
        [page_id],
        version_id=store.page_versions.add(
            page_id, snapshot, document, timestamp, has_assets=False, fetched_at={}
        ),
        kilobytes=len(body) / 1024,
        checked_at=timestamp,
        attempted_at=timestamp,
        history=FetchHistory(success_count=1),
    )
    return page_id
