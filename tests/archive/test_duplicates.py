import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage, PageOrder
from tests.sample_pages import build_article, build_page, generate_paragraphs

STORY = ["The moon pulls the sea.", *generate_paragraphs("story", 10)]


@pytest.fixture
def original_url(site):
    return site.put("/original", build_page("Tides", *STORY))


@pytest.fixture
def mirror_url(create_site):
    return create_site().put("/print", build_page("Tides (print)", *STORY, menu="Another masthead"))


@pytest.fixture
def saved_duplicates(pws, original_url, mirror_url):
    pws.run_json("add", original_url)
    pws.run_json("add", mirror_url)


def get_duplicate_of_by_url(pws):
    return {url: record["duplicate_of"] for url, record in pws.get_pages().items()}


def test_mirror_is_marked_duplicate_of_older_page_and_stays_saved(
    pws, saved_duplicates, original_url, mirror_url
):
    assert get_duplicate_of_by_url(pws) == {original_url: None, mirror_url: original_url}
    assert pws.get_pages()[mirror_url]["kept"]
    assert pws.search_urls("moon") == [original_url]


def test_excerpt_is_duplicate_of_full_page_regardless_of_order(pws, site, original_url):
    excerpt = site.put("/excerpt", build_page("Tides", *STORY[:8]))
    pws.run_json("add", excerpt)
    pws.run_json("add", original_url)
    assert get_duplicate_of_by_url(pws) == {original_url: None, excerpt: original_url}


def test_different_articles_in_same_template_are_not_duplicates(pws, site):
    pws.run_json("add", *(site.put(f"/{name}", build_article(name)) for name in "abc"))
    assert set(get_duplicate_of_by_url(pws).values()) == {None}


def test_unmarked_duplicate_is_not_marked_again(
    space, pws, saved_duplicates, original_url, mirror_url
):
    pws.run_json("page", "unfold", mirror_url)
    pws.run_json("add", mirror_url, original_url)
    assert set(pws.search_urls("moon")) == {original_url, mirror_url}
    space.duplicates.include_in_grouping(space.pages.get_ids([Url.parse(mirror_url)]))
    assert get_duplicate_of_by_url(pws)[mirror_url] == original_url


def test_mirror_is_promoted_when_original_is_deleted(
    pws, saved_duplicates, original_url, mirror_url
):
    pws.run_json("page", "remove", original_url)
    assert (get_duplicate_of_by_url(pws), pws.search_urls("moon")) == (
        {mirror_url: None},
        [mirror_url],
    )


def test_diverged_pages_are_no_longer_duplicates(
    pws, site, saved_duplicates, original_url, mirror_url
):
    site.put("/original", build_page("Tides", *generate_paragraphs("rewritten", 10)))
    pws.run_json("refresh", original_url)
    assert get_duplicate_of_by_url(pws) == {original_url: None, mirror_url: None}


def test_engine_ranks_of_duplicates_are_combined(
    space, pws, site, create_engine, original_url, mirror_url
):
    other_urls = [site.put(f"/{name}", build_article(name)) for name in "ab"]
    create_engine("one", [other_urls[0], original_url])
    create_engine("two", [other_urls[1], mirror_url])
    domain = space.domains.add("Sea")
    best = pws.run_json("start", "Sea")[0]
    assert best["url"] in (original_url, mirror_url)
    assert best["duplicate_of"] is None
    assert (
        len(
            space.duplicates.group_duplicates(
                space.page_ranking.rank_pages(domain.id, PageOrder.INTEREST)
            )
        )
        == 3
    )


def test_duplicate_of_is_a_parsed_url(space):
    urls = [Url.parse(f"https://Example.test/{name}") for name in ("original", "mirror")]
    original_id, mirror_id = space.pages.register_pages([NewPage(url) for url in urls])
    with space._store.write():
        space._store.duplicates.mark_duplicate(mirror_id, original_id)
    assert space.pages.require_by_url(urls[1]).duplicate_of.href == "https://example.test/original"
