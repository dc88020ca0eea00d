"""Tests for assigning users to workers and for the planner's three steps."""

from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.editions.cluster.placement import WorkerInfo, assign_workers
from pws_desktop.editions.cluster.planner import RenderRequest, build_plan
from pws_desktop.models.articles import Location
from pws_desktop.models.system_load import SystemLoad

WORKER_LOCATIONS = {
    "munich": Location("Munich", "Bavaria", "Germany"),
    "nantes": Location("Nantes", "Pays de la Loire", "France"),
    "rennes": Location("Rennes", "Brittany", "France"),
}
ARTICLE_SIZES = dict.fromkeys(range(6), 10_000)


def build_servers(*names, **loads):
    return [
        WorkerInfo(
            name, name, WORKER_LOCATIONS[name], loads.get(name, SystemLoad()), name == "munich"
        )
        for name in names or WORKER_LOCATIONS
    ]


def compute_plan(required_articles=None, **loads):
    """Return the renderer of each server, and the article transfers."""
    required_articles = required_articles or dict.fromkeys(WORKER_LOCATIONS, ARTICLE_SIZES)
    orders = [
        RenderRequest(WORKER_LOCATIONS[name], frozenset(keys))
        for name, keys in required_articles.items()
    ]
    render_plan = build_plan(build_servers(**loads), orders, ARTICLE_SIZES)
    return (
        {item.server.name: item.renderer.name for item in render_plan.assignments},
        [
            (item.source.name, item.target.name, set(item.article_ids))
            for item in render_plan.transfers
        ],
    )


def assign_server_names(locations, candidates):
    return [
        server.name
        for server in assign_workers([Location(*location) for location in locations], candidates)
    ]


def test_paris_user_is_assigned_to_rennes_not_munich():
    assert assign_server_names(
        [("Paris", "Île-de-France", "France")], build_servers("munich", "rennes")
    ) == ["rennes"]


def test_assignment_prefers_town_region_country_then_main_server():
    locations = [("NANTES",), ("Brest", "brittany", "France"), ("Rennes", "Quebec", "Canada"), ()]
    assert assign_server_names(locations, build_servers()) == [
        "nantes",
        "rennes",
        "munich",
        "munich",
    ]


def test_equally_near_workers_are_assigned_round_robin():
    assert (
        assign_server_names([("Lyon", "", "France")] * 4, build_servers())
        == ["nantes", "rennes"] * 2
    )
    assert assign_server_names([()] * 3, [WorkerInfo("a", "a"), WorkerInfo("b", "b")]) == [
        "a",
        "b",
        "a",
    ]


def test_articles_come_from_least_loaded_server_that_has_them():
    required_articles = {"nantes": {0, 1}, "rennes": {1, 2}}
    renderers, transfers = compute_plan(required_articles, munich=SystemLoad(traffic=5e6))
    assert all(name == renderer for name, renderer in renderers.items())
    assert transfers == [
        ("munich", "nantes", {0, 1}),
        ("nantes", "rennes", {1}),
        ("munich", "rennes", {2}),
    ]


def test_least_loaded_server_renders_for_busy_one_and_receives_missing_articles():
    required_articles = {"nantes": {0, 1}, "rennes": {1, 2}}
    renderers, transfers = compute_plan(
        required_articles,
        rennes=SystemLoad(other_cpu_fraction=0.95),
        munich=SystemLoad(other_cpu_fraction=0.5),
    )
    assert renderers["rennes"] == "nantes"
    assert transfers == [("munich", "nantes", {0, 1}), ("munich", "nantes", {2})]


def test_network_bound_server_renders_locally_and_sends_nothing():
    renderers, transfers = compute_plan(
        nantes=SystemLoad(traffic=12e6),
        rennes=SystemLoad(own_cpu_cores=1),
        munich=SystemLoad(other_cpu_fraction=0.6),
    )
    assert (renderers["nantes"], renderers["rennes"]) == ("nantes", "munich")
    assert {source for source, *_rest in transfers} == {"munich"}


def test_planned_work_can_saturate_server():
    orders = [RenderRequest(WORKER_LOCATIONS["rennes"], frozenset(ARTICLE_SIZES))]
    for count, renderer in ((10, "rennes"), (5000, "munich")):
        render_plan = build_plan(
            build_servers(rennes=SystemLoad(other_cpu_fraction=0.7)), orders * count, ARTICLE_SIZES
        )
        assert render_plan.assignments[-1].renderer.name == renderer


def test_main_server_renders_when_all_are_saturated():
    renderers, transfers = compute_plan(
        **dict.fromkeys(WORKER_LOCATIONS, SystemLoad(other_cpu_fraction=1))
    )
    assert (set(renderers.values()), transfers) == ({"munich"}, [])


@given(
    st.fixed_dictionaries(
        dict.fromkeys(
            WORKER_LOCATIONS, st.builds(SystemLoad, st.floats(0, 1), traffic=st.floats(0, 2e7))
        )
    ),
    st.lists(
        st.builds(
            RenderRequest,
            st.sampled_from([*WORKER_LOCATIONS.values()]),
            st.frozensets(st.integers(0, 5)),
        )
    ),
)
def test_plan_transfers_only_available_articles_and_renders_each_edition_once(loads, orders):
    render_plan = build_plan(build_servers(**loads), orders, ARTICLE_SIZES)
    articles_by_server = {
        item: set(ARTICLE_SIZES if item == render_plan.main else ())
        for item in build_servers(**loads)
    }
    for item in render_plan.transfers:
        assert item.article_ids <= articles_by_server[item.source] - articles_by_server[item.target]
        articles_by_server[item.target] |= item.article_ids
    jobs = [
        (index, item.renderer) for item in render_plan.assignments for index in item.edition_indexes
    ]
    assert sorted(index for index, _renderer in jobs) == list(range(len(orders)))
    assert all(
        orders[index].article_ids <= articles_by_server[renderer] for index, renderer in jobs
    )
