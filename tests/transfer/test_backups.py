import shutil
import zipfile
from datetime import timedelta

import pytest

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from pws_desktop.models.jobs import JobKind
from tests.sample_pages import build_article


@pytest.fixture
def saved_url(pws, site):
    page_url = site.put("/a", build_article("Tides", "The moon pulls."))
    pws.run_json("domain", "add", "Sea")
    pws.run_json("add", page_url, "--domain", "Sea")
    return page_url


@pytest.fixture
def backup_path(pws, saved_url, tmp_path):
    pws.run_json("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_backup_restores_into_another_space(pws, other_pws, saved_url, backup_path):
    other_pws.run_json("restore", backup_path)
    assert other_pws.run_json("show", saved_url) == pws.run_json("show", saved_url)
    assert other_pws.search_urls("moon") == [saved_url]
    assert other_pws("check").exit_code == 0


def test_restore_is_undone_from_replaced_database(pws, site, saved_url, backup_path):
    pws.run_json("add", later_url := site.put("/b", build_article("Later")))
    pws.run_json("restore", backup_path)
    assert list(pws.get_pages()) == [saved_url]
    [replaced] = pws.directory.glob("backups/replaced-*/space.db")
    pws.run_json("restore", replaced)
    assert pws.get_pages().keys() == {saved_url, later_url}


def flip_middle_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize(
    "corrupt_data",
    [
        flip_middle_bit,
        lambda data: data[:-200],
        lambda _data: b"",
        lambda _data: b"SQLite format 3\0" * 99,
    ],
    ids=["one bit", "cut short", "empty", "no database"],
)
def test_corrupt_backup_is_rejected_before_any_change(pws, backup_path, corrupt_data):
    backup_path.write_bytes(corrupt_data(backup_path.read_bytes()))
    before = (pws.directory / "space.db").read_bytes(), set(pws.directory.iterdir())
    result = pws("restore", backup_path)
    assert result.exit_code == 1
    assert "nothing was changed" in result.stderr
    assert ((pws.directory / "space.db").read_bytes(), set(pws.directory.iterdir())) == before


def test_valid_zip_with_corrupt_database_is_rejected(pws, saved_url, backup_path):
    database = (pws.directory / "space.db").read_bytes()
    with zipfile.ZipFile(backup_path, "w") as archive:
        archive.writestr("space.db", database[: len(database) // 2])
    assert "nothing was changed" in pws("restore", backup_path).stderr
    assert pws.search_urls("moon") == [saved_url]


def test_corrupt_space_can_be_restored(pws, saved_url, backup_path):
    (pws.directory / "space.db").write_bytes(b"rubbish" * 1000)
    assert "damaged" in pws("pages").stderr
    pws.run_json("restore", backup_path)
    assert pws.search_urls("moon") == [saved_url]


def test_open_space_is_not_replaced(space, pws, backup_path):
    assert "Close the window" in pws("restore", backup_path).stderr
    assert not list(pws.directory.glob("backups/*"))


def test_small_backup_restores_everything_except_versions(space, other_pws, saved_url, tmp_path):
    space.backups.create_backup(tmp_path / "full.zip", Progress())
    space.backups.create_backup(tmp_path / "small.zip", Progress(), metadata_only=True)
    (tmp_path / "full.zip").unlink()
    result = other_pws("restore", tmp_path / "small.zip")
    assert result.exit_code == 1
    assert all(text in result.stderr for text in ("1 copy is missing", saved_url, "Put full.zip"))
    [page] = other_pws.run_json("pages")
    assert (page["title"], page["domains"], page["kept"]) == ("Tides", ["Sea"], False)
    assert other_pws.search_urls("tides") == [saved_url]
    assert other_pws.run_json("refresh", "--unfetched")[0]["kept"]


def test_small_backup_restores_versions_from_adjacent_full_backup(pws, site, saved_url, tmp_path):
    pws.run_json("backup", tmp_path / "full.zip")
    pws.run_json("add", later_url := site.put("/b", build_article("Later")))
    with Space(pws.directory) as space:
        space.backups.create_backup(tmp_path / "small.zip", Progress(), metadata_only=True)
    (pws.directory / "space.db").unlink()
    pws.run_json("restore", tmp_path / "small.zip")
    assert {key: page["kept"] for key, page in pws.get_pages().items()} == {
        saved_url: True,
        later_url: True,
    }
    assert pws.search_urls("moon") == [saved_url]
    assert pws("check").exit_code == 0


def test_automatic_backups_start_on_second_day_and_are_pruned(
    space, run_jobs, clock, other_pws, saved_url
):
    run_jobs()
    assert not space.backups.directory.exists()
    space.backups.directory.mkdir()
    (space.backups.directory / f"small-{clock().date() - timedelta(days=400)}.zip").touch()
    (space.backups.directory / "small-mine.zip").touch()
    clock.advance(days=1)
    run_jobs()
    small_backup_name = f"small-{clock().date()}.zip"
    names = {path.name for path in space.backups.directory.iterdir()}
    assert names == {"full.zip", small_backup_name, "small-mine.zip"}
    other_pws.run_json("restore", space.backups.directory / small_backup_name)
    assert other_pws.search_urls("moon") == [saved_url]


def get_backup_error(space):
    [job] = (job for job in space.jobs.list_jobs() if job.kind is JobKind.BACKUP)
    [task] = space.jobs.list_failed_steps(job.id)
    return str(task.error)


def test_failed_automatic_backup_reports_reason(space, run_jobs, clock, saved_url):
    run_jobs()
    space.backups.directory.touch()
    clock.advance(days=1)
    run_jobs()
    assert get_backup_error(space).startswith("No backup was made")


def test_automatic_backup_is_skipped_when_disk_is_nearly_full(
    space, run_jobs, clock, saved_url, monkeypatch
):
    run_jobs()
    nearly_full = shutil.disk_usage(space.directory)._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: nearly_full)
    clock.advance(days=1)
    run_jobs()
    assert "too little room" in get_backup_error(space)
    assert list(space.backups.directory.iterdir()) == []
