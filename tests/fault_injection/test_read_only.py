"""Reading works on a read-only or full disk, and while another program holds a lock."""

import json
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pws_desktop.app import Space
from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from tests.fault_injection.lock_holder import hold_connection
from tests.space_fixtures import CliRunner
from tests.storage.test_formats import extract_database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It uses Linux's capabilities.")

# Smaller than SQLite's `-shm` file.
FULL_DISK_LIMIT = 20_000
EXCLUSIVE_LOCK = "PRAGMA locking_mode = exclusive; BEGIN EXCLUSIVE"
NOTE_UPDATE = "UPDATE page SET note = 'In the WAL'"


def make_read_only(directory):
    for path in [*directory.rglob("*"), directory]:
        path.chmod(0o500 if path.is_dir() else 0o400)


@pytest.fixture
def run_unprivileged(pytestconfig):
    def run(directory, *command, limit=0):
        launcher = [sys.executable, "-B", "-m", "tests.fault_injection.unprivileged", str(limit)]
        return subprocess.run(
            [*launcher, "--space", directory, *command, "--json"],
            cwd=pytestconfig.rootpath,
            capture_output=True,
            text=True,
            timeout=45,
        )

    return run


@pytest.fixture
def pws(create_sample_cli):
    """A space whose caches are all missing, as they are just after pages were added."""
    pws = create_sample_cli()
    with closing(sqlite3.connect(pws.directory / "space.db", autocommit=True)) as connection:
        connection.executescript("DELETE FROM vector; DELETE FROM rank_vector; DELETE FROM article")
    return pws


@pytest.mark.parametrize("script", ["BEGIN IMMEDIATE", EXCLUSIVE_LOCK])
def test_locked_space_gives_same_results(sample_space, pws, script, tmp_path):
    commands = [
        ("search", "moon"),
        ("pages",),
        ("pages", "--order", "pagerank"),
        ("show", sample_space.page_url),
        ("suggest", "mo"),
        *((group, "list") for group in ("domain", "feed", "watch", "site", "job", "reader")),
    ]
    with hold_connection(pws.directory, script):
        locked_results = [pws.run_json(*command) for command in commands]
        pws.run_json("export", "warc", tmp_path / "out.warc")
    assert locked_results == [pws.run_json(*command) for command in commands]
    assert (tmp_path / "out.warc").stat().st_size


@pytest.mark.parametrize("has_wal", [False, True])
@pytest.mark.parametrize("disk", ["read-only", "full"])
def test_unwritable_space_is_searchable(sample_space, pws, run_unprivileged, disk, has_wal):
    if has_wal:
        with hold_connection(pws.directory, NOTE_UPDATE):
            pass
    if disk == "read-only":
        make_read_only(pws.directory)
    limit = FULL_DISK_LIMIT if disk == "full" else 0
    search = run_unprivileged(pws.directory, "search", "moon", limit=limit)
    assert (search.returncode, search.stderr) == (0, "")
    [result] = json.loads(search.stdout)["results"]
    assert result["url"] == sample_space.page_url
    assert ("In the WAL" in result["snippet"]) == has_wal
    change = run_unprivileged(pws.directory, "domain", "add", "New", limit=limit)
    assert change.returncode == 1
    assert ("cannot be written to" if disk == "read-only" else "The disk") in change.stderr


def test_read_only_space_is_exported_and_left_untouched(pws, run_unprivileged, tmp_path):
    make_read_only(pws.directory)
    expected_paths = set(pws.directory.rglob("*"))
    assert run_unprivileged(pws.directory, "export", "warc", tmp_path / "out.warc").returncode == 0
    assert (tmp_path / "out.warc").stat().st_size
    assert set(pws.directory.rglob("*")) == expected_paths


def test_read_only_space_of_older_format_is_readable(run_unprivileged, tmp_path):
    directory = extract_database(1, tmp_path / "old")
    expected = (directory / "space.db").read_bytes()
    make_read_only(directory)
    outcome = run_unprivileged(directory, "pages")
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert len(outcome.stdout.splitlines()) == 3
    assert (directory / "space.db").read_bytes() == expected


def test_older_format_is_readable_while_another_program_has_it_open(tmp_path):
    pws = CliRunner(extract_database(1, tmp_path / "old"))
    with hold_connection(pws.directory, "PRAGMA journal_mode = wal; SELECT * FROM page"):
        assert len(pws.get_pages()) == 3


def test_space_opened_under_lock_sees_commits_and_writes_after_it(sample_space, pws):
    with hold_connection(pws.directory, f"{EXCLUSIVE_LOCK}; {NOTE_UPDATE}; COMMIT"):
        space = Space(pws.directory)
        assert space.pages.require_by_url(Url.parse(sample_space.page_url)).note == "In the WAL"
    with space:
        space.users.add("Ada")
        assert "Ada" in space.users.get_ids_by_name()
    assert "Ada" in pws("reader", "list").stdout
    assert pws("check").exit_code == 0


@pytest.mark.parametrize("script", ["BEGIN IMMEDIATE", EXCLUSIVE_LOCK])
def test_waiting_write_prints_notice_then_succeeds(pws, script):
    with hold_connection(pws.directory, script):
        child = subprocess.Popen(pws.build_command("reader", "add", "Ada"), stderr=subprocess.PIPE)
        assert b"Waiting" in child.stderr.readline()
    with child:
        assert child.wait() == 0
    assert "Ada" in pws("reader", "list").stdout


def test_reading_does_not_queue_behind_a_waiting_write(sample_space, pws):
    has_notified = threading.Event()
    with Space(pws.directory) as space, ThreadPoolExecutor(1) as pool:
        space.lock_waiter.notify = lambda _message: has_notified.set()
        page = space.pages.require_by_url(Url.parse(sample_space.page_url))
        with hold_connection(pws.directory, "BEGIN IMMEDIATE"):
            write = pool.submit(space.users.add, "Ada")
            assert has_notified.wait(30)
            space.pages.record_visit(page.id)
            space.completions.record_search("moon")
            assert page.id in space.search.search_pages("moon").ranked_pages
            assert space.article_cache.get_page_article(page.id, threading.Event()).title == "Tides"
            assert not write.done()
            space.lock_waiter.stop.set()
            assert isinstance(write.exception(), PwsError)
