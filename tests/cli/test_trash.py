"""Removals and replacements are reported, and can be undone for 30 days."""

import shlex

import pytest

from tests.sample_pages import build_article

PAGE = "<title>Fare</title><h1>Ferry</h1><p>Price: <b id=price>{price}</b></p><p id=note>Daily</p>"
FEED = """<rss version="2.0"><channel><title>News</title>
<item><title>Story</title><link>{url}</link></item></channel></rss>"""


@pytest.fixture
def run(pws):
    def run_command(*arguments):
        outcome = pws(*arguments)
        assert outcome.exit_code == 0, outcome.stderr
        return outcome.stderr

    return run_command


@pytest.fixture
def learn(run, site):
    url = site.put("/fare", PAGE.format(price=42))
    return lambda field: run("site", "learn", "Fare", url, "--value", f"{field}=#price")


@pytest.fixture
def stocked_board(run, learn, site):
    """Board B shows the watches Alerting and Quiet, each with two values in its history."""
    learn("price")
    run("board", "add", "B")
    for name, rule in (("Alerting", "changed"), ("Quiet", "never")):
        run("watch", "add", name, "--site", "Fare", "--when", rule)
        run("board", "tile", "B", "--watch", name)
    run("watch", "check")
    site.put("/fare", PAGE.format(price=43))
    run("watch", "check")


def get_state(pws):
    boards, watches = pws.run_json("board", "list"), pws.run_json("watch", "list")
    return {
        "tiles": {
            board["name"]: [
                (tile["tile"], tile["watch"], tile["area"])
                for tile in pws.run_json("board", "show", board["name"])
            ]
            for board in boards
        },
        "history": {
            record["watch"]: pws.run_json("watch", "history", record["watch"]) for record in watches
        },
        "alerts": pws.run_json("alert", "list"),
        "sites": pws.run_json("site", "list"),
    }


def get_undo_arguments(report):
    return shlex.split(report.rpartition("days: pws ")[2])


def get_fields(pws):
    return {record["name"]: record["fields"] for record in pws.run_json("site", "list")}


@pytest.mark.usefixtures("stocked_board")
@pytest.mark.parametrize(
    ("command", "expected_texts", "undo_command"),
    [
        ("board remove B", ["Tiles: 2", "with it: “Quiet”", "history: 2"], "board restore B"),
        ("board untile B 2", ["a tile", "with it: “Quiet”", "history: 2"], "board restore B"),
        ("watch remove Alerting", ["history: 2", "Alerts: 1", "“B”"], "watch restore Alerting"),
        ("site remove Fare", ["“price”", "“Alerting”, “Quiet”"], "site restore Fare"),
    ],
)
def test_removal_is_reported_and_undone(pws, run, command, expected_texts, undo_command):
    state = get_state(pws)
    report = run(*command.split())
    assert [text for text in expected_texts if text not in report] == []
    assert get_undo_arguments(report) == undo_command.split()
    assert get_state(pws) != state
    assert "Restored" in run(*undo_command.split())
    assert get_state(pws) == state
    repeated = pws(*undo_command.split())
    assert (repeated.exit_code, "not among the recently deleted" in repeated.stderr) == (1, True)


@pytest.mark.usefixtures("stocked_board")
def test_restore_keeps_items_that_reused_the_name(pws, run):
    run("board", "remove", "B")
    run("board", "add", "B")
    run("watch", "add", "Quiet", "--site", "Fare")
    assert "“B 2”" in run("board", "restore", "B")
    tiles = {board["name"]: board["tiles"] for board in pws.run_json("board", "list")}
    assert tiles == {"B": [], "B 2": ["Alerting", "Quiet 2"]}
    assert len(pws.run_json("watch", "history", "Quiet 2")) == 2


@pytest.mark.usefixtures("stocked_board")
@pytest.mark.parametrize("order", [1, -1])
def test_tile_of_deleted_watch_survives_board_removal(pws, run, order):
    state = get_state(pws)
    run("watch", "remove", "Alerting")
    run("board", "remove", "B")
    for group, name in [("board", "B"), ("watch", "Alerting")][::order]:
        run(group, "restore", name)
    restored_state = get_state(pws)
    assert {tile[1] for tile in restored_state["tiles"]["B"]} == {"Alerting", "Quiet"}
    assert restored_state["history"] == state["history"]


@pytest.mark.usefixtures("stocked_board")
def test_restoring_tile_keeps_tile_that_reused_its_number(pws, run):
    run("board", "untile", "B", 2)
    run("board", "tile", "B", "--watch", "Alerting")
    run("board", "rename", "B", "C")
    run("board", "restore", "C")
    tiles = sorted(tile[:2] for tile in get_state(pws)["tiles"]["C"])
    assert tiles == [(1, "Alerting"), (2, "Alerting"), (3, "Quiet")]


def test_site_restore_cycles_through_replaced_versions(pws, run, learn):
    assert learn("first") == learn("first") == ""
    assert "Replaced the previous version of “Fare”. Fields: “first”" in learn("second")
    learn("third")
    for expected_field in ("second", "first", "third", "second"):
        assert "Replaced" in run("site", "restore", "Fare")
        assert get_fields(pws) == {"Fare": [expected_field]}


def test_site_import_replaces_nothing(pws, run, learn, tmp_path):
    learn("first")
    run("site", "export", "Fare", tmp_path / "fare.json")
    learn("second")
    run("site", "import", tmp_path / "fare.json")
    assert get_fields(pws) == {"Fare": ["second"], "Fare 2": ["first"]}


@pytest.mark.parametrize("by_url", [False, True])
def test_feed_restore_keeps_settings_and_entries(pws, run, site, by_url):
    story_url = site.put("/story", build_article("Story"))
    url = site.put("/feed", FEED.format(url=story_url), "application/rss+xml")
    run("feed", "add", url, "--title", "My news", "--must-read")
    feeds = pws.run_json("feed", "list")
    report = run("feed", "remove", url)
    assert "history: 1" in report
    assert pws.run_json("feed", "list") == []
    run(*(["feed", "restore", url] if by_url else get_undo_arguments(report)))
    assert pws.run_json("feed", "list") == feeds
    assert [page["url"] for page in pws.run_json("feed", "entries")] == [story_url]


def test_engine_removal_and_replacement_are_undone(pws, run, site):
    add_command = ("engine", "add", "Mine", "--kind", "searxng", "--url")
    run(*add_command, f"{site.origin}/first")
    run("engine", "off", "Mine")
    engines = pws.run_json("engine", "list")
    for command in (("engine", "remove", "Mine"), (*add_command, f"{site.origin}/second")):
        run(*get_undo_arguments(run(*command)))
        assert pws.run_json("engine", "list") == engines


def test_page_domain_and_reader_removals_are_in_trash(pws, run, site):
    urls = [site.put(f"/{title}", build_article(title)) for title in ("Alpha", "Beta")]
    run("add", *urls)
    run("domain", "add", "Parent", "--keywords", "parent")
    run("domain", "add", "Child", "--keywords", "child", "--parent", "Parent")
    run("reader", "add", "Ann")
    assert "And 1 more page." in run("page", "remove", *urls)
    assert "with it: “Child”" in run("domain", "remove", "Parent")
    assert "pws reader restore Ann" in run("reader", "remove", "Ann")
    items = pws.run_json("trash", "list")[:3]
    assert [item["kind"] for item in items] == ["reader", "domain", "page"]
    run("trash", "restore", *(item["id"] for item in items))
    assert set(pws.get_pages()) == set(urls)
    assert len(pws.run_json("domain", "list")) == len(pws.run_json("reader", "list")) == 2


def test_reader_cannot_restore_board_of_another_reader(pws, run):
    run("reader", "add", "Ann")
    run("board", "add", "B")
    run("board", "remove", "B")
    assert pws("--reader", "Ann", "board", "restore", "B").exit_code == 1


@pytest.mark.usefixtures("stocked_board")
@pytest.mark.parametrize(("day_count", "expected_status"), [(29, 0), (31, 1)])
def test_removals_expire_after_30_days(pws, run, clock, run_jobs, day_count, expected_status):
    removals = (("watch", "Alerting"), ("board", "B"), ("site", "Fare"))
    for group, name in removals:
        run(group, "remove", name)
    clock.advance(days=day_count)
    run_jobs()
    statuses = [pws(group, "restore", name).exit_code for group, name in removals]
    assert statuses == [expected_status] * 3
