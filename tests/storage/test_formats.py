"""Databases of every released format open without data loss.

`formats/generate.py` defines their contents.
"""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pws_desktop.core.paths import DATABASE_NAME
from tests.space_fixtures import CliRunner

RELEASED_VERSIONS = [1]


def extract_database(version, directory):
    compressed_path = Path(__file__).parent / "formats" / f"version-{version}.db.xz"
    directory.mkdir()
    (directory / DATABASE_NAME).write_bytes(lzma.decompress(compressed_path.read_bytes()))
    return directory


def read_schema(directory):
    """Describe tables by their columns and keys, since ALTER TABLE leaves other SQL text."""
    schema = {}
    with closing(sqlite3.connect(directory / DATABASE_NAME)) as database:
        for kind, name, sql in database.execute(
            "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'"
        ):
            if kind != "table" or "VIRTUAL" in sql:
                schema[name] = sql.replace('"', "").split()
                continue
            schema[name] = [
                sorted(database.execute(query, [name]))
                for query in (
                    'SELECT name, type, "notnull", pk FROM pragma_table_info(?)',
                    'SELECT "table", "from", "to", on_delete FROM pragma_foreign_key_list(?)',
                    "SELECT wr FROM pragma_table_list(?)",
                )
            ] + ["AUTOINCREMENT" in sql]
    return schema


@pytest.fixture(params=RELEASED_VERSIONS)
def released_pws(request, tmp_path):
    return CliRunner(extract_database(request.param, tmp_path / "stored"))


def select_values(records, *keys):
    return [tuple(record[key] for key in keys) for record in records]


def test_migrated_schema_equals_new_schema(released_pws, space_directory):
    released_pws.run_json("pages")
    assert read_schema(released_pws.directory) == read_schema(space_directory)


def test_released_format_preserves_domains_pages_and_engines(released_pws, tmp_path):
    assert released_pws("check").exit_code == 0
    assert select_values(
        released_pws.run_json("domain", "list"), "name", "keywords", "parents"
    ) == [
        ("Sea", ["harbour", "boats"], []),
        ("Tides", ["tide"], ["Sea"]),
    ]
    pages = released_pws.run_json("pages")
    assert sorted(select_values(pages, "title", "versions", "domains", "rating", "pinned")) == [
        ("Knots", 1, ["Sea"], None, False),
        ("Spring tides", 2, ["Tides"], 9, True),
        ("The pier reopens", 0, ["Sea"], None, False),
    ]
    [tides_url] = released_pws.search_urls('"water is at midnight"')
    edits = select_values(released_pws.run_json("diff", tides_url), "edit", "text")
    assert edits[1:3] == [("removed", "noon. "), ("added", "midnight. ")]
    released_pws.run_json("export", "page", tides_url, tmp_path / "tides.html")
    assert "text/css" in (tmp_path / "tides.html").read_text()
    assert select_values(released_pws.run_json("crawls", "list"), "name", "fetched") == [("Sea", 1)]
    assert select_values(released_pws.run_json("engine", "list"), "name", "kind") == [
        ("Own", "searxng")
    ]
    assert ("Mooring",) in select_values(released_pws.run_json("dictionary", "list"), "name")


def test_released_format_preserves_watches_and_boards(released_pws):
    assert select_values(released_pws.run_json("site", "list"), "name", "fields") == [
        ("Ferry", ["fare"])
    ]
    assert select_values(released_pws.run_json("watch", "list"), "watch", "when") == [
        ("Cheap", "fare < 20")
    ]
    assert select_values(released_pws.run_json("watch", "history", "Cheap"), "number") == [
        (42,),
        (18,),
    ]
    assert select_values(released_pws.run_json("alert", "list"), "lines") == [
        (["fare: 42 → 18, below 20"],)
    ]
    [tile] = released_pws.run_json("board", "show", "Quay")
    assert tile["fields"] == {"fare": [{"fare": "18"}]}


def test_released_format_preserves_users_and_editions(released_pws, tmp_path):
    assert select_values(released_pws.run_json("reader", "list"), "name") == [
        ("default",),
        ("Guest",),
    ]
    assert select_values(released_pws.run_json("feed", "list"), "title", "entries") == [
        ("Harbour News", 1)
    ]
    assert select_values(released_pws.run_json("sharing"), "domains") == [(["Sea"],)]
    output_path = tmp_path / "edition.txt"
    [edition] = released_pws.run_json(
        "edition", "build", "--id", 1, "--format", "text", "--out", output_path
    )
    assert len(edition["stories"]) == 3
    assert "A bowline holds a boat" in output_path.read_text()
