"""Check that optimized queries agree with full scans of all pages."""

import random

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.pages import NewPage, PageOrder


@pytest.fixture(params=range(3))
def domain_ids(space, request):
    """Domain IDs of a space with random memberships, pins, visits, duplicates and deletions."""
    rng, store = random.Random(request.param), space._store
    root_id = space.domains.add("Top").id
    domain_ids = [root_id, *(space.domains.add(name, (), [root_id]).id for name in "AB")]
    urls = (Url.parse(f"https://example.test/{number}") for number in range(40))
    page_ids = space.pages.register_pages([NewPage(url) for url in urls])
    with store.write(Change.PAGES):
        store.pages.update(page_ids[5:], kilobytes=20)
        for domain_id in domain_ids:
            store.pages.add_to_domain(domain_id, members := rng.sample(page_ids, 15))
            store.pages.set_engine_results(domain_id, "Engine", members[:4])
        for duplicate_id in rng.sample(page_ids[20:], 4):
            store.duplicates.mark_duplicate(duplicate_id, duplicate_id - 20)
    space.pages.set_pinned(rng.sample(page_ids, 3), True)
    space.pages.record_visit(rng.choice(page_ids))
    space.ratings.rate_pages(rng.sample(page_ids, 3), 1)
    space.pages.remove(rng.sample(page_ids, 5))
    return [None, *domain_ids]


def test_single_page_retention_matches_full_computation(space, domain_ids):
    for domain_id in domain_ids:
        expected = space.page_ranking.compute_retentions(domain_id)
        for entry in space.pages.list_entries(range(1, 41)):
            assert space.page_ranking.compute_page_retention(entry.page, domain_id) == expected.get(
                entry.page.id
            )


def test_access_probabilities_match_retentions(space, domain_ids):
    expected = {
        key: retention.access_probability
        for key, retention in space.page_ranking.compute_retentions(None).items()
    }
    assert space.page_ranking.compute_access_probabilities() == expected


def test_counts_and_rows_match_listings(space, domain_ids):
    for domain_id in domain_ids:
        newest = space.page_ranking.rank_pages(domain_id, PageOrder.ADDED)
        listing = space.page_ranking.rank_pages(domain_id, PageOrder.INTEREST)
        assert list(newest) == sorted(listing, reverse=True)
        assert space.pages.count_by_domain()[domain_id] == len(listing)
        assert space.duplicates.list_grouped_ids(listing) == list(
            space.duplicates.group_duplicates(listing)
        )
