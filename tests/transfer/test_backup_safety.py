"""Backups that are never replaced by a worse one, and that only their owner can read."""

import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from tests.backup_helpers import corrupt_version, write_format_1_backups
from tests.sample_pages import build_article
from tests.space_fixtures import CliRunner

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes.")

KILLED_BACKUP_SCRIPT = """
import os, sys, zipfile
from pws_desktop.cli.main import main
zipfile.ZipFile.close = lambda _archive: os._exit(9)
main(["--space", sys.argv[1], "backup", sys.argv[2]])
"""


@pytest.fixture
def url(pws, site):
    pws.run_json("add", address := site.put("/a", build_article("Tides", "The moon pulls.")))
    return address


@pytest.fixture
def nightly(pws, url, tmp_path):
    (tmp_path / "disk").mkdir()
    pws.run_json("backup", path := tmp_path / "disk" / "nightly.zip")
    return path


@pytest.mark.parametrize("content", [None, b"", b"S", bytes(500_000)], ids=["deleted", *"01z"])
@pytest.mark.parametrize("name", ["full.zip", "mine.bak"])
def test_lost_database_is_reported_as_damage(pws, url, content, name):
    (pws.directory / "backups").mkdir()
    pws.run_json("backup", backup := pws.directory / "backups" / name)
    expected, database = backup.read_bytes(), pws.directory / "space.db"
    database.unlink()
    if content is not None:
        database.write_bytes(content)
    for command in (
        ["check"],
        ["pages"],
        ["add", url],
        ["run", "--until-idle"],
        ["backup", backup],
    ):
        outcome = pws(*command)
        assert (outcome.exit_code, "damaged" in outcome.stderr) == (1, True), command
    assert backup.read_bytes() == expected
    pws.run_json("restore", backup)
    assert pws.search_urls("moon") == [url]


def test_one_byte_database_is_damaged_without_any_backup(pws):
    (pws.directory / "space.db").write_bytes(b"S")
    assert "damaged" in pws("check").stderr


def test_restore_discards_wal_of_deleted_database(pws, url, nightly):
    with closing(sqlite3.connect(pws.directory / "space.db")) as connection:
        with connection:
            connection.execute("UPDATE page SET title = 'Stale'")
        wal = (pws.directory / "space.db-wal").read_bytes()
    (pws.directory / "space.db").unlink()
    (pws.directory / "space.db-wal").write_bytes(wal)
    assert "damaged" in pws("pages").stderr
    pws.run_json("restore", nightly)
    assert pws.get_pages()[url]["title"] == "Tides"


@pytest.mark.parametrize("command", ["backup", "export json", "export warc", "export opml"])
def test_mistyped_space_overwrites_nothing(nightly, tmp_path, command):
    expected, mistyped = nightly.read_bytes(), CliRunner(tmp_path / "spcae")
    outcome = mistyped(*command.split(), nightly)
    assert (outcome.exit_code, "no space in" in outcome.stderr) == (1, True)
    assert nightly.read_bytes() == expected
    assert not mistyped.directory.exists()


@pytest.mark.parametrize(
    "command", ["check", "search moon", "edition build --format text --out out.txt"]
)
def test_reading_command_creates_no_space(tmp_path, command):
    outcome = CliRunner(tmp_path / "spcae")(*command.split())
    assert (outcome.exit_code, "no space in" in outcome.stderr) == (1, True)
    assert not (tmp_path / "spcae").exists()


@pytest.mark.parametrize("is_empty", [True, False])
def test_backup_of_another_space_is_not_replaced(other_pws, site, nightly, tmp_path, is_empty):
    if not is_empty:
        other_pws.run_json(
            "add", site.put("/b", build_article("B")), site.put("/c", build_article("C"))
        )
    legacy_path, _small_path = write_format_1_backups(tmp_path / "legacy")
    for path in (nightly, legacy_path):
        expected = path.read_bytes()
        assert "another space" in other_pws("backup", path).stderr
        assert path.read_bytes() == expected


def test_backup_replaces_older_backup_of_same_space(pws, other_pws, site, nightly):
    pws.run_json("add", site.put("/b", build_article("Later")))
    pws.run_json("backup", nightly)
    assert list(nightly.parent.iterdir()) == [nightly]
    other_pws.run_json("restore", nightly)
    assert len(other_pws.get_pages()) == 2


def test_backup_after_rollback_keeps_newer_backup(pws, other_pws, site, nightly):
    older = nightly.rename(nightly.with_name("older.zip"))
    pws.run_json("add", site.put("/b", build_article("Later")))
    pws.run_json("backup", nightly)
    pws.run_json("restore", older)
    outcome = pws("backup", nightly)
    [kept_path] = nightly.parent.glob("nightly-before-*.zip")
    assert (outcome.exit_code, str(kept_path) in outcome.stderr) == (0, True)
    other_pws.run_json("restore", kept_path)
    assert len(other_pws.get_pages()) == 2


def test_automatic_backup_of_empty_space_keeps_good_one(
    space, run_jobs, clock, save_page, site, tmp_path
):
    full_path, _small_path = write_format_1_backups(space.backups.directory)
    expected = full_path.read_bytes()
    save_page(site.put("/a", build_article("Tides")))
    run_jobs()
    clock.advance(days=8)
    run_jobs()
    assert expected in [path.read_bytes() for path in space.backups.directory.glob("full*.zip")]


def test_backup_of_damaged_space_goes_to_another_file(pws, other_pws, site, url, nightly):
    pws.run_json("add", later := site.put("/b", build_article("Later")))
    expected = nightly.read_bytes()
    corrupt_version(pws.directory / "space.db", pws.directory / "space.db", url)
    outcome = pws("backup", nightly)
    [damaged_path] = nightly.parent.glob("nightly-damaged-*.zip")
    assert (outcome.exit_code, str(damaged_path) in outcome.stderr) == (1, True)
    assert nightly.read_bytes() == expected
    assert url in other_pws("restore", damaged_path).stderr
    assert {key: page["kept"] for key, page in other_pws.get_pages().items()} == {
        url: False,
        later: True,
    }


@pytest.mark.parametrize("name", ["notes.txt", "space.db", "space.db-journal"])
def test_backup_replaces_no_other_kind_of_file(pws, url, name):
    (pws.directory / "notes.txt").write_text("Mine")
    assert pws("backup", pws.directory / name).exit_code == 1
    assert (pws.directory / "notes.txt").read_text() == "Mine"
    assert pws.search_urls("moon") == [url]


def test_export_does_not_replace_backup(pws, nightly):
    expected = nightly.read_bytes()
    assert "is a backup" in pws("export", "json", nightly).stderr
    assert nightly.read_bytes() == expected


def test_backup_and_check_need_no_write_lock_or_scratch_file_in_space(pws, url, tmp_path):
    scratch_paths = []

    class RecordingProgress(Progress):
        def update(self, done, total):
            scratch_paths.extend(pws.directory.rglob("*.part"))

    with (
        Space(pws.directory) as space,
        closing(sqlite3.connect(pws.directory / "space.db")) as locker,
    ):
        locker.execute("BEGIN IMMEDIATE")
        space.backups.create_backup(tmp_path / "out.zip", RecordingProgress())
        assert scratch_paths == []
        assert space.backups.check_integrity(Progress()) == []


def test_check_finds_corrupt_fulltext_index(pws, url):
    with closing(sqlite3.connect(pws.directory / "space.db")) as connection, connection:
        connection.execute("UPDATE fulltext_data SET block = zeroblob(40) WHERE id > 10")
    assert "damaged" in pws("check").stderr


@posix_only
@pytest.mark.parametrize("is_new", [True, False])
def test_database_and_backups_are_private(pws, nightly, tmp_path, request, is_new):
    umask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(umask))
    if is_new:
        pws = CliRunner(tmp_path / "existing")
        pws.directory.mkdir()
    else:
        write_format_1_backups(pws.directory / "backups")
        (pws.directory / "space.db").chmod(0o644)
    pws.directory.chmod(0o755)

    def get_shared_paths():
        paths = [nightly, *pws.directory.glob("space.db*"), *pws.directory.glob("backups/**")]
        return [path for path in paths if path.stat().st_mode & 0o077]

    with Space(pws.directory):
        assert (pws.directory / "space.db-wal").exists()
        assert get_shared_paths() == []
    pws.run_json("restore", nightly)
    assert get_shared_paths() == []
    assert stat.S_IMODE(pws.directory.stat().st_mode) == 0o755


@pytest.mark.parametrize("is_same_space", [True, False])
def test_killed_backup_leaves_no_temporary_file(pws, other_pws, nightly, is_same_space):
    expected = nightly.read_bytes()
    command = [sys.executable, "-c", KILLED_BACKUP_SCRIPT, pws.directory, nightly]
    assert subprocess.run(command, check=False).returncode == 9
    assert list(nightly.parent.glob("*.part"))
    if is_same_space:
        pws.run_json("pages")
    else:
        other_pws.run_json("export", "json", nightly.with_name("pages.json"))
    assert {path.name for path in nightly.parent.iterdir()} <= {"nightly.zip", "pages.json"}
    assert nightly.read_bytes() == expected


def test_cleanup_spares_backup_in_progress(pws, other_pws, nightly):
    class InterleavingProgress(Progress):
        def update(self, done, total):
            pws.run_json("pages")

    (legacy_directory := pws.directory / "tmpab_12xyz.part").mkdir()
    with Space(pws.directory) as space:
        space.backups.create_backup(nightly, InterleavingProgress())
    other_pws.run_json("restore", nightly)
    assert not legacy_directory.exists()
