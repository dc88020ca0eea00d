import networkx
import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.pages import PageOrder
from tests.sample_pages import build_article

LINKS = {
    "owl": ["wren", "swift"],
    "wren": ["swift", "nowhere"],
    "swift": ["owl", "swift"],
    "oak": ["elm", "swift"],
    "ash": ["elm"],
    "elm": [],
}
BIRDS, TREES = ["owl", "wren", "swift"], ["oak", "ash", "elm"]


def build_linking_page(name, targets, lead=""):
    return build_article(
        name, lead + "".join(f"<a href='/{target}'>see</a> " for target in targets)
    )


@pytest.fixture
def linked_pages(pws, site):
    for domain, names in (("Birds", BIRDS), ("Trees", TREES)):
        pws("domain", "add", domain)
        urls = [
            site.put(f"/{name}", build_linking_page(name, LINKS[name], f"{domain} "))
            for name in names
        ]
        pws.run_json("add", *urls, "--domain", domain)


def compute_expected_ranks(topic=None):
    graph = networkx.DiGraph((a, b) for a in LINKS for b in LINKS[a] if b in LINKS and a != b)
    teleport = topic and dict.fromkeys(topic, 1)
    ranks = networkx.pagerank(graph, personalization=teleport, tol=1e-12, max_iter=1000)
    return pytest.approx({name: ranks[name] for name in topic or LINKS}, abs=1e-5)


def get_pagerank_scores(pws, *arguments):
    return {
        p["title"]: p["score"] for p in pws.run_json("pages", "--order", "pagerank", *arguments)
    }


def list_titles(space, listing):
    return [entry.page.title for entry in space.pages.list_entries(listing)]


def test_ranks_match_networkx_immediately_after_adding(pws, linked_pages):
    assert get_pagerank_scores(pws) == compute_expected_ranks()
    assert next(iter(get_pagerank_scores(pws))) == "swift"
    assert get_pagerank_scores(pws, "--domain", "Trees") == compute_expected_ranks(TREES)


def test_ranks_update_on_domain_change_removal_and_restore(pws, linked_pages, site):
    get_pagerank_scores(pws, "--domain", "Trees")
    pws.run_json("page", "file", f"{site.origin}/owl", "--domain", "Trees")
    assert get_pagerank_scores(pws, "--domain", "Trees") == compute_expected_ranks([*TREES, "owl"])
    pws("page", "remove", f"{site.origin}/swift")
    assert sum(get_pagerank_scores(pws).values()) == pytest.approx(1)
    pws("page", "restore", f"{site.origin}/swift")
    assert get_pagerank_scores(pws) == compute_expected_ranks()


def test_empty_space_and_empty_domain_list_nothing(pws):
    pws("domain", "add", "Birds")
    assert get_pagerank_scores(pws) == get_pagerank_scores(pws, "--domain", "Birds") == {}


def test_links_to_redirect_target_or_duplicate_count_for_its_page(space, site, save_page):
    site.put("/new", build_article("moved"))
    save_page(site.add_redirect("/old", "/new"))
    save_page(site.put("/first", build_article("twin")))
    save_page(site.put("/mirror", build_article("twin")))
    save_page(site.put("/fan", build_linking_page("fan", ["new", "mirror"])))
    listing = space.page_ranking.rank_pages(None, PageOrder.PAGERANK)
    *cited_ranks, citing_rank = listing.values()
    assert list_titles(space, listing)[-1] == "fan"
    assert cited_ranks == pytest.approx([1.425 * citing_rank] * 3, rel=1e-4)


def test_open_page_boosts_top_pages_of_its_domain(space, linked_pages, site):
    def list_titles_near(name):
        page = space.pages.require_by_url(Url.parse(f"{site.origin}/{name}"))
        return list_titles(space, space.pagerank.rank_pages(None, page))

    assert list_titles_near("ash").index("elm") < list_titles_near("owl").index("elm")


def test_stale_version_loses_up_to_half_of_rank(space, linked_pages, clock):
    fresh = space.page_ranking.rank_pages(None, PageOrder.PAGERANK)
    clock.advance(days=60)
    old = space.page_ranking.rank_pages(None, PageOrder.PAGERANK)
    assert all(0.5 * fresh[key] < old[key] < 0.8 * fresh[key] for key in fresh)


def test_rank_vectors_are_computed_when_idle_and_only_after_change(
    space, linked_pages, run_jobs, site
):
    owl = space.pages.require_by_url(Url.parse(f"{site.origin}/owl"))
    run_jobs()
    assert space.pagerank.is_ready(None, None)
    space.pages.set_pinned([owl.id], False)
    space.ratings.rate_pages([owl.id], 9)
    assert not space.pagerank.vectors.process_pending()


def test_pagerank_breaks_near_tie_in_search_and_is_explained(pws, site):
    urls = [site.put(f"/{name}", build_article(name, "Heron")) for name in ("one", "two")]
    pws.run_json("add", *urls)
    first, second = pws.search_urls("heron")
    pws.run_json(
        "add", site.put("/fan", build_linking_page("fan", [second.rpartition("/")[2]], "Egret "))
    )
    assert pws("run", "--until-idle").exit_code == 0
    assert pws.search_urls("heron") == [second, first]
    assert pws.search_urls("egret") == [f"{site.origin}/fan"]
    assert "as a key page" in pws("why", second).stdout
    assert "as a key page" not in pws("why", first).stdout


def test_deleting_versions_deletes_their_links(space, site, save_page):
    save_page(site.put("/cited", build_article("cited")))
    citing_page = save_page(site.put("/fan", build_linking_page("fan", ["cited"])))
    assert len(set(space.page_ranking.rank_pages(None, PageOrder.PAGERANK).values())) == 2
    space.pages.delete_versions(citing_page)
    assert len(set(space.page_ranking.rank_pages(None, PageOrder.PAGERANK).values())) == 1
