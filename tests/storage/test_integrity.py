import sqlite3
from contextlib import closing

import pytest

from tests.sample_pages import build_article


@pytest.fixture
def saved_url(pws, site):
    page_url = site.put("/a", build_article("Tides", "The moon pulls."))
    pws.run_json("add", page_url)
    return page_url


def execute_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("UPDATE blob SET data = zeroblob(length(data))", "copy is damaged: http://127.0.0.1"),
        ("DELETE FROM blob", "refer to rows that are missing"),
        ("DELETE FROM page_version", "copy is missing"),
        ("DELETE FROM index_entry", "index does not match"),
        ("UPDATE index_entry SET data = x'00'", "index is damaged"),
        ("DELETE FROM fulltext_data WHERE id > 10", "damaged"),
        ("UPDATE counter SET value = 1", "count of bytes"),
    ],
)
def test_check_reports_each_kind_of_corruption(pws, saved_url, statement, expected_message):
    assert pws("check").exit_code == 0
    execute_sql(pws.directory / "space.db", statement)
    result = pws("check")
    assert result.exit_code == 1
    assert expected_message in result.stderr


def test_check_fails_on_truncated_database(pws, saved_url):
    path = pws.directory / "space.db"
    path.write_bytes(path.read_bytes()[:-20_000])
    result = pws("check")
    assert result.exit_code == 1
    assert "damaged" in result.stderr


def test_corrupt_blob_is_reported_and_repaired_by_saving_same_content(pws, saved_url):
    execute_sql(pws.directory / "space.db", "UPDATE blob SET data = zeroblob(7)")
    execute_sql(
        pws.directory / "space.db", "UPDATE counter SET value = 14 WHERE name = 'BLOB_BYTES'"
    )
    assert "copy is damaged" in pws("show", saved_url).stderr
    pws.run_json("add", saved_url + "?again")
    assert pws.run_json("show", saved_url)[0]["text"].startswith("The moon pulls.")
    assert pws("check").exit_code == 0


def test_refresh_adds_valid_version_after_corrupt_one(pws, site, saved_url):
    execute_sql(pws.directory / "space.db", "UPDATE blob SET data = zeroblob(length(data))")
    pws.run_json(
        "add", *(other_urls := [site.put(f"/{name}", build_article(name)) for name in "bcdefg"])
    )
    for name in "abcdefg":
        site.put(f"/{name}", build_article(name, "Revised."))
    pws.run_json("refresh", "--all")
    assert pws.run_json("show", saved_url)[0]["text"].startswith("Revised.")
    assert [page["versions"] for page in pws.run_json("show", *other_urls)] == [2] * 6


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [("PRAGMA user_version = 99", "format 99"), ("PRAGMA application_id = 1", "not a space’s")],
)
def test_newer_or_foreign_database_is_rejected_unmodified(pws, statement, expected_message):
    execute_sql(path := pws.directory / "space.db", statement)
    before = path.read_bytes()
    assert expected_message in pws("pages").stderr
    assert path.read_bytes() == before
