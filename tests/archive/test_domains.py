import pytest

from tests.sample_pages import build_article


@pytest.fixture
def domain_graph(pws):
    """Solar has the parents Energy and Physics. Wind has the parent Energy."""
    pws.run_json("domain", "add", "Energy")
    pws.run_json("domain", "add", "Physics")
    pws.run_json("domain", "add", "Solar", "--parent", "Energy", "--parent", "physics")
    pws.run_json("domain", "add", "Wind", "--parent", "Energy")


def get_parents_by_name(pws):
    return {domain["name"]: domain["parents"] for domain in pws.run_json("domain", "list")}


def test_keywords_are_split_trimmed_and_deduplicated(pws):
    [domain] = pws.run_json("domain", "add", "Energy", "--keywords", " heat  pump,solar; solar,")
    assert domain["keywords"] == ["heat pump", "solar"]


def test_page_is_listed_under_every_ancestor_domain(pws, domain_graph, site):
    url = site.put("/a", build_article("Panels"))
    assert pws.run_json("add", url, "--domain", "Solar")[0]["domains"] == ["Solar"]
    listing = {name: list(pws.get_pages("--domain", name)) for name in get_parents_by_name(pws)}
    assert listing == {"Energy": [url], "Physics": [url], "Solar": [url], "Wind": []}


def test_page_in_two_children_counts_once_for_parent(space, pws, domain_graph, site):
    url = site.put("/a", build_article("Panels"))
    pws.run_json("add", url, "--domain", "Solar")
    pws.run_json("page", "file", url, "--domain", "Wind")
    assert space.pages.count_by_domain()[space.domains.get_by_name("Energy").id] == 1
    assert pws.run_json("page", "unfile", url, "--domain", "Solar")[0]["domains"] == ["Wind"]


@pytest.mark.parametrize("parent", ["Energy", "Solar"])
def test_cycle_rejects_entire_edit(pws, domain_graph, parent):
    before = get_parents_by_name(pws)
    result = pws("domain", "edit", "Energy", "--parent", parent, "--name", "Power")
    assert (result.exit_code, get_parents_by_name(pws)) == (1, before)
    assert "inside itself" in result.stderr


def test_domain_can_be_renamed_and_moved_to_root(pws, domain_graph):
    pws.run_json("domain", "edit", "Solar", "--name", "Sun", "--no-parent")
    assert get_parents_by_name(pws) == {"Energy": [], "Physics": [], "Sun": [], "Wind": ["Energy"]}


@pytest.mark.parametrize("name", ["ENERGY", " ", "x" * 201], ids=["taken", "blank", "long"])
def test_invalid_name_is_rejected(pws, domain_graph, name):
    assert pws("domain", "add", name).exit_code == 1
    assert len(get_parents_by_name(pws)) == 4


def test_delete_removes_only_orphaned_children_and_is_undoable(pws, domain_graph, site):
    url = site.put("/a", build_article("Turbines"))
    pws.run_json("add", url, "--domain", "Wind")
    before = get_parents_by_name(pws)
    pws.run_json("domain", "remove", "Energy")
    assert get_parents_by_name(pws) == {"Physics": [], "Solar": ["Physics"]}
    assert pws.get_pages()[url]["domains"] == []
    pws.run_json("domain", "restore", "Energy")
    assert get_parents_by_name(pws) == before
    assert pws.get_pages()[url]["domains"] == ["Wind"]


def test_restore_that_creates_cycle_is_rejected(pws, domain_graph):
    pws.run_json("domain", "add", "Cells", "--parent", "Solar", "--parent", "Wind")
    pws.run_json("domain", "remove", "Solar")
    pws.run_json("domain", "edit", "Physics", "--parent", "Cells")
    assert "inside itself" in pws("domain", "restore", "Solar").stderr
    assert "Solar" not in get_parents_by_name(pws)


def test_domains_with_same_name_are_distinguished_by_path(space, pws):
    space.domains.ensure_paths([("Work", "News"), ("Home", "News")])
    assert get_parents_by_name(pws).keys() == {"Work", "Home", "Work/News", "Home/News"}
    assert "could be any of: Work/News, Home/News" in pws("pages", "--domain", "News").stderr
    assert pws.run_json("domain", "edit", "home/news", "--keywords", "x")[0]["parents"] == ["Home"]


def test_domain_deleted_by_path_is_restored_by_path(space, pws):
    space.domains.ensure_paths([("Work", "News"), ("Home", "News")])
    before = get_parents_by_name(pws)
    pws.run_json("domain", "remove", "Work/News")
    pws.run_json("domain", "restore", "Work/News")
    assert get_parents_by_name(pws) == before
