import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.models.changes import Change
from pws_desktop.storage import migrations
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import FORMAT_VERSION
from tests.space_fixtures import CliRunner
from tests.storage.test_formats import extract_database

# The small cache makes SQLite write the uncommitted pages to disk before the process dies.
KILLED_MIGRATION = """
import os, pathlib, signal, sys
from pws_desktop.storage import database, migrations
migrate = migrations.MIGRATIONS[2]
def migrate_and_die(connection):
    connection.execute("PRAGMA cache_size = 1")
    migrate(connection)
    connection.execute("DELETE FROM page")
    connection.execute("UPDATE blob SET data = zeroblob(100000)")
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
migrations.MIGRATIONS[2] = migrate_and_die
database.Database(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture
def old_space(tmp_path):
    return CliRunner(extract_database(1, tmp_path / "old"))


@pytest.fixture
def path(old_space):
    return old_space.directory / DATABASE_NAME


def dump_database(path):
    """Return the format version and every table's rows."""
    with closing(sqlite3.connect(path)) as connection:
        names = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        rows = {name: connection.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in names}
        return connection.execute("PRAGMA user_version").fetchone()[0], rows


@pytest.mark.parametrize(("check_delay", "expected"), [(0, "v2"), (60, "")])
def test_migration_clears_validators_newer_than_copy(path, check_delay, expected):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute(
            "UPDATE page SET etag = 'v2',"
            " checked_at = ? + (SELECT saved_at FROM copy WHERE copy.id = page.copy_id)",
            [check_delay],
        )
    migrations.migrate_database(path, None)
    with closing(sqlite3.connect(path)) as connection:
        etags = connection.execute("SELECT DISTINCT etag FROM page WHERE version_id").fetchall()
    assert etags == [(expected,)]


def test_migration_writes_one_private_restorable_backup(old_space, path, pws):
    expected = dump_database(path)
    pages = old_space.get_pages()
    old_space.run_json("pages")
    assert dump_database(path)[0] == FORMAT_VERSION
    [backup] = (old_space.directory / "backups").iterdir()
    assert backup.stat().st_mode & 0o077 == 0
    assert dump_database(backup) == expected
    pws.run_json("restore", backup)
    assert pws.get_pages().keys() == pages.keys()


def test_killed_migration_leaves_old_space_intact(old_space, path):
    expected = dump_database(path)
    assert subprocess.run([sys.executable, "-c", KILLED_MIGRATION, path]).returncode not in (0, 1)
    assert dump_database(path) == expected
    assert len(old_space.get_pages()) == 3
    assert old_space("check").exit_code == 0


def test_failed_migration_rolls_back_and_names_the_cause(old_space, path, monkeypatch):
    def fail_midway(connection):
        connection.execute("DELETE FROM page")
        connection.execute("DELETE FROM absent")

    expected = dump_database(path)
    monkeypatch.setitem(migrations.MIGRATIONS, 2, fail_midway)
    assert "is unchanged: no such table: absent" in old_space("domain", "add", "New").stderr
    assert dump_database(path) == expected


def test_migration_does_not_run_without_a_backup(old_space, path):
    expected = dump_database(path)
    (old_space.directory / "backups").touch()
    assert "could not be upgraded" in old_space("domain", "add", "New").stderr
    assert dump_database(path) == expected


def test_migration_is_refused_while_another_process_has_the_space_open(
    old_space, path, monkeypatch
):
    monkeypatch.setattr(migrations, "_LOCK_TIMEOUT_SECONDS", 0.1)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("SELECT * FROM page").fetchall()
        assert "Another program has locked" in old_space("domain", "add", "New").stderr
    assert dump_database(path)[0] == 1


def test_concurrent_commands_migrate_once(old_space):
    processes = [subprocess.Popen(old_space.build_command("domain", "add", name)) for name in "ABC"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(list((old_space.directory / "backups").iterdir())) == 1


def test_change_counter_needs_no_existing_row(path):
    with closing(Database(path)) as database:
        database.execute_sql("DELETE FROM counter WHERE name = ?", [Change.FEEDS.name])
        assert database.get_counters()[Change.FEEDS.name] == 0
        with database.write(Change.FEEDS):
            pass
        assert database.get_counters()[Change.FEEDS.name] == 1
