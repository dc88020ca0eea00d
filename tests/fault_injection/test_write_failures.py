"""A full disk, failed writes, and a locked or corrupt database."""

import itertools
import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from pws_desktop.storage.database import Database

OPERATIONS = ("add", "import", "refresh", "rate", "watch", "feed", "edition")


@contextmanager
def inject_write_failure(transaction_number):
    """Raise SQLITE_FULL before commit `transaction_number`, and yield the failures."""
    original_write, counter, failures = Database.write, itertools.count(1), []

    @contextmanager
    def write_with_failure(database, *change):
        with database.connect() as db:
            is_outermost = not db.in_transaction()
            with original_write(database, *change):
                yield
                if is_outermost and next(counter) == transaction_number:
                    failures.append(transaction_number)
                    database.execute_sql("PRAGMA max_page_count = 1")
                    try:
                        database.execute_sql("CREATE TABLE ballast AS SELECT zeroblob(9000000)")
                    finally:
                        database.execute_sql("PRAGMA max_page_count = 1000000")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "write", write_with_failure)
        yield failures


def count_rows(directory):
    """Assert that the space passes its integrity check, and return row counts by table."""
    with Space(directory) as space:
        assert space.backups.check_integrity(Progress()) == []
    with closing(sqlite3.connect(directory / "space.db")) as database:
        tables = "page", "page_version", "domain", "alert", "edition"
        return {
            name: database.execute(f"SELECT count(*) FROM {name}").fetchall() for name in tables
        }


@pytest.mark.parametrize("operation", [*OPERATIONS, "restore"])
def test_each_failed_write_is_reported_and_retry_reaches_same_state(
    sample_space, create_sample_cli, tmp_path, operation
):
    command, final_counts = sample_space.get_arguments(operation, tmp_path / "out"), []
    for transaction_number in itertools.count(1):
        pws = create_sample_cli()
        with inject_write_failure(transaction_number) as failures:
            result = pws(*command)
        if not failures:
            break
        assert result.exit_code == 1, transaction_number
        assert "The disk is full" in result.stderr, transaction_number
        count_rows(pws.directory)
        pws.run_json(*command)
        final_counts.append(count_rows(pws.directory))
    assert result.exit_code == 0
    assert final_counts
    assert final_counts == [count_rows(pws.directory)] * len(final_counts)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of files.")
def test_full_disk_is_reported_and_leaves_no_partial_file(
    sample_space, create_sample_cli, tmp_path, pytestconfig
):
    pws, output_path = create_sample_cli(), tmp_path / "out"
    output_path.write_text("Earlier")
    initial_counts = count_rows(pws.directory)
    # The first limit is too small even for SQLite's shared-memory file.
    cases = [
        (1000, "add"),
        *((33_000, operation) for operation in ("add", "import", "backup", "restore")),
    ]
    cases += [(100, "export"), (100, "edition")]
    requests = [
        (limit, list(map(str, sample_space.get_arguments(operation, output_path))))
        for limit, operation in cases
    ]
    # An open connection keeps the shared-memory file, so reads need no disk space.
    with closing(sqlite3.connect(pws.directory / "space.db")) as database:
        child = subprocess.Popen(
            [
                sys.executable,
                "-B",
                "-m",
                "tests.fault_injection.file_size_limit_runner",
                pws.directory,
            ],
            cwd=pytestconfig.rootpath,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        with child:
            for request in requests:
                print(json.dumps(request), file=child.stdin, flush=True)
                exit_code, message = json.loads(child.stdout.readline())
                assert exit_code == 1, request
                assert "The disk" in message or "File too large" in message, request
                assert "unexpected" not in message, request
                database.execute("SELECT 1 FROM page").fetchall()
    assert output_path.read_text() == "Earlier"
    assert not [*tmp_path.glob("*.part"), *pws.directory.glob("*.part")]
    assert count_rows(pws.directory)["page_version"] == initial_counts["page_version"]
    assert pws("check").exit_code == 0


def test_locked_space_allows_reads_and_reports_lock_on_write(
    sample_space, create_sample_cli, lock_database
):
    pws = create_sample_cli()
    with lock_database(pws.directory):
        assert pws.search_urls("moon") == [sample_space.page_url]
        assert pws("check").exit_code == 0
        for command in (
            sample_space.get_arguments(operation, None) for operation in ("add", "rate", "watch")
        ):
            result = pws(*command)
            assert result.exit_code == 1, command
            assert "Another program has locked the space" in result.stderr
            assert "restore" not in result.stderr
    pws.run_json(*sample_space.get_arguments("add", None))
    assert pws("check").exit_code == 0


@pytest.mark.parametrize(
    ("statement", "command"),
    [
        ("UPDATE watch SET status = CAST(x'ff' AS TEXT)", ("watch", "list")),
        ("UPDATE fulltext_config SET v = 0 WHERE k = 'version'", ("search", "moon")),
    ],
)
def test_invalid_stored_values_are_reported_as_corruption(create_sample_cli, statement, command):
    pws = create_sample_cli()
    with closing(sqlite3.connect(pws.directory / "space.db", isolation_level=None)) as database:
        database.execute(statement)
    assert "pws restore" in pws(*command).stderr


def overwrite_bytes(data, start, end):
    return data[:start] + b"\xa5" * (end - start) + data[end:]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: overwrite_bytes(data, 0, 100),
        lambda data: overwrite_bytes(data, len(data) // 3, len(data) // 2),
    ],
    ids=["cut", "emptied", "head", "middle"],
)
def test_corruption_error_suggests_restore_and_restore_succeeds(
    sample_space, create_sample_cli, tmp_path, corrupt
):
    pws = create_sample_cli()
    path = pws.directory / "space.db"
    path.write_bytes(corrupt(path.read_bytes()))
    for operation in ("add", "watch", "edition", "backup"):
        result = pws(*sample_space.get_arguments(operation, tmp_path / "out"))
        assert result.exit_code == 0 or "pws restore" in result.stderr, operation
    result = pws("check")
    assert result.exit_code == 1
    assert result.stderr.count("pws restore") == 1
    pws.run_json("restore", sample_space.backup_path)
    assert pws("check").exit_code == 0
    assert pws.search_urls("moon") == [sample_space.page_url]
