"""Restoring damaged, incremental and format-1 backups."""

import lzma
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest

from pws_desktop.core.progress import Progress
from tests.backup_helpers import FORMAT_1_PATH, corrupt_version, write_format_1_backups
from tests.sample_pages import build_article
from tests.space_fixtures import CliRunner

PAGE_BYTES = 4096


@pytest.fixture
def urls(pws, site):
    addresses = [
        site.put(f"/{word}", build_article(word, f"About {word}.")) for word in ("moon", "gale")
    ]
    pws.run_json("domain", "add", "Sea")
    pws.run_json("add", *addresses, "--domain", "Sea")
    return addresses


@pytest.fixture
def backup(pws, urls, tmp_path):
    pws.run_json("backup", path := tmp_path / "nightly.zip")
    return path


def get_kept_flags(pws):
    return {url: page["kept"] for url, page in pws.get_pages().items()}


def zero_root_page(database, name):
    with closing(sqlite3.connect(database)) as connection:
        [(number,)] = connection.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = ?", [name]
        )
    with database.open("rb+") as file:
        file.seek((number - 1) * PAGE_BYTES)
        file.write(bytes(PAGE_BYTES))


def test_restore_salvages_backup_with_flipped_bit(pws, other_pws, urls, backup):
    corrupt_version(backup, pws.directory / "space.db", urls[0])
    outcome = other_pws("restore", backup)
    assert outcome.exit_code == 1
    assert all(text in outcome.stderr for text in ("1 copy is missing", "checksum", urls[0]))
    assert urls[1] not in outcome.stderr
    assert get_kept_flags(other_pws) == {urls[0]: False, urls[1]: True}
    assert other_pws("check").exit_code == 0
    assert other_pws.run_json("refresh", "--unfetched")[0]["kept"]


def test_partial_restore_takes_damaged_copy_from_replaced_space(pws, urls, backup):
    corrupt_version(backup, pws.directory / "space.db", urls[0])
    assert "nothing was changed" in pws("restore", backup).stderr
    assert "Restored all" in pws("restore", backup, "--partial").stderr
    assert get_kept_flags(pws) == dict.fromkeys(urls, True)
    assert pws("check").exit_code == 0


def test_restore_falls_back_to_older_version(pws, other_pws, site, urls):
    site.put("/moon", build_article("moon", "A wholly new eclipse report."))
    pws.run_json("refresh", urls[0])
    corrupt_version(database := pws.directory / "space.db", database, urls[0])
    assert "1 copy is missing" in other_pws("restore", database).stderr
    assert other_pws.get_pages()[urls[0]]["versions"] == 1
    assert other_pws.search_urls("eclipse") == []
    other_pws.run_json("refresh", urls[0])
    assert other_pws.search_urls("eclipse") == [urls[0]]


@pytest.mark.parametrize("small", [False, True])
def test_restore_reads_archive_without_central_directory(space, other_pws, urls, tmp_path, small):
    space.backups.create_backup(path := tmp_path / "out.zip", Progress(), metadata_only=small)
    path.write_bytes(path.read_bytes()[:-200])
    assert other_pws("restore", path).exit_code == 1
    assert get_kept_flags(other_pws) == dict.fromkeys(urls, True)


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize(
    ("name", "is_loss"),
    [("page_pinned", False), ("fulltext_data", False), ("user", True), ("domain", True)],
)
def test_restore_salvages_corrupt_btree(pws, other_pws, urls, tmp_path, name, is_loss, is_format_1):
    database = pws.directory / "space.db"
    if is_format_1:
        (database := tmp_path / "old.db").write_bytes(lzma.decompress(FORMAT_1_PATH.read_bytes()))
    with closing(sqlite3.connect(database)) as connection:
        version_column = "copy_id" if is_format_1 else "version_id"
        expected = connection.execute(f"SELECT id, url, {version_column} FROM page").fetchall()
    zero_root_page(database, "reader" if is_format_1 and name == "user" else name)
    outcome = other_pws("restore", database)
    assert (outcome.exit_code, f"“{name}”" in outcome.stderr) == (is_loss, is_loss), outcome.stderr
    assert other_pws("check").exit_code == 0
    with closing(sqlite3.connect(other_pws.directory / "space.db")) as connection:
        assert connection.execute("SELECT id, url, version_id FROM page").fetchall() == expected
    assert other_pws.get_pages()


def test_backup_of_corrupt_btree_can_be_restored(pws, other_pws, urls, tmp_path):
    zero_root_page(pws.directory / "space.db", "domain")
    assert "damaged" in pws("backup", tmp_path / "out.zip").stderr
    assert "domain" in other_pws("restore", tmp_path / "out.zip").stderr
    assert get_kept_flags(other_pws) == dict.fromkeys(urls, True)


def test_daily_backup_holds_new_copies_and_survives_renewal_of_full_backup(
    space, pws, other_pws, run_jobs, clock, site, urls
):
    def run_next_day(days=1):
        clock.advance(days=days)
        run_jobs()
        return space.backups.directory / f"small-{clock().date()}.zip"

    run_jobs()
    run_next_day()
    pws.run_json("add", later := site.put("/later", build_article("Later", "An eclipse.")))
    small_path = run_next_day()
    with zipfile.ZipFile(small_path) as archive:
        database = archive.extract("incremental.db", other_pws.directory.parent)
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT count(*) FROM blob WHERE data != x''").fetchone() == (2,)
    # The budget evicts the copies that only the first full backup holds.
    pws.run_json("page", "unpin", *urls)
    pws.run_json("settings", "--budget-mb", 0.000001)
    assert get_kept_flags(pws) == {urls[0]: False, urls[1]: False, later: True}
    for _renewal in range(2):
        os.utime(space.backups.directory / "full.zip", (0, 0))
        run_next_day()
    assert (space.backups.directory / "retained.zip").exists()

    other_pws.run_json("restore", small_path)
    assert get_kept_flags(other_pws) == dict.fromkeys([*urls, later], True)
    assert (other_pws.search_urls("eclipse"), other_pws.search_urls("moon")) == ([later], [urls[0]])
    assert other_pws("check").exit_code == 0


def test_damaged_full_backup_is_renewed_next_day(space, pws, other_pws, run_jobs, clock, urls):
    run_jobs()
    clock.advance(days=1)
    run_jobs()
    corrupt_version(
        full_path := space.backups.directory / "full.zip", pws.directory / "space.db", urls[0]
    )
    clock.advance(days=1)
    run_jobs()
    other_pws.run_json("restore", full_path)
    assert get_kept_flags(other_pws) == dict.fromkeys(urls, True)


@pytest.mark.parametrize("index", [0, 1], ids=["full", "small"])
def test_format_1_backup_restores_whole(other_pws, tmp_path, index):
    original = CliRunner(tmp_path / "original")
    original.directory.mkdir()
    (original.directory / "space.db").write_bytes(lzma.decompress(FORMAT_1_PATH.read_bytes()))
    other_pws.run_json("restore", write_format_1_backups(tmp_path / "legacy")[index])
    assert other_pws("check").exit_code == 0
    assert get_kept_flags(other_pws) == get_kept_flags(original)
    for url in original.get_pages():
        assert other_pws("versions", url, "--json") == original("versions", url, "--json")
    for command in ("domain", "watch", "board", "site", "reader"):
        assert other_pws.run_json(command, "list") == original.run_json(command, "list")
    assert other_pws.search_urls("midnight") == original.search_urls("midnight") != []
    assert not list(other_pws.directory.rglob("format-1*"))


def test_format_1_small_backup_alone_counts_missing_copies(other_pws, tmp_path):
    full_path, small_path = write_format_1_backups(tmp_path / "legacy")
    full_path.unlink()
    outcome = other_pws("restore", small_path)
    assert (outcome.exit_code, "2 copies are missing" in outcome.stderr) == (1, True), (
        outcome.stderr
    )
    assert len(other_pws.get_pages()) == 3
