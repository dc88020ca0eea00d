import json
import os

import pytest

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage


def build_shared_file(terms=None, url="https://news.test/x", **changes):
    domain = {"terms": terms or {"telescope": 20}, "pages": [{"url": url, "title": "X"}]}
    document = {"format": "pws-shared-domains", "version": 1, "domains": [domain], **changes}
    return json.dumps(document).encode()


def sync_and_get_titles(space):
    space.sharing.sync_files()
    return {suggestion.title for suggestion in space.suggestions.list_suggestions()}


@pytest.fixture
def sync_directory(tmp_path):
    (tmp_path / "synced").mkdir()
    return tmp_path / "synced"


@pytest.fixture
def shared_domain(space, add_liked_domain, sync_directory):
    domain = add_liked_domain(space, "sky", page_names=["comets", "moons"])
    space.sharing.share_domain(domain.id)
    assert not any(sync_directory.iterdir())
    space.sharing.set_sync_directory(sync_directory)
    return domain


@pytest.fixture
def remote_space(other_pws, add_liked_domain, sync_directory):
    with Space(other_pws.directory) as other:
        add_liked_domain(other, "sky", page_names=["galaxies"])
        other_pws.run_json("sharing", "--folder", sync_directory)
        yield other


def test_spaces_exchange_suggestions_only_for_matching_interests(
    space, shared_domain, remote_space, add_liked_domain, sync_directory
):
    baking_user = remote_space.get_user_services(remote_space.users.add("baker"))
    add_liked_domain(baking_user, "baking")
    baking_user.sharing.set_sync_directory(sync_directory)
    assert (
        sync_and_get_titles(remote_space),
        sync_and_get_titles(baking_user),
        sync_and_get_titles(space),
    ) == ({"Comets", "Moons"}, set(), set())
    remote_space.sharing.share_domain(remote_space.domains.get_by_name("Sky").id)
    assert sync_and_get_titles(space) == {"Galaxies"}
    space.sharing.unshare_domain(shared_domain.id)
    assert sync_and_get_titles(remote_space) == set()
    remote_space.sharing.set_sync_directory(None)
    assert not any(sync_directory.iterdir())


def test_shared_file_matches_preview_and_omits_private_data(
    space, shared_domain, pws, sync_directory
):
    def add_rated_page(url, rating, **kwargs):
        ids = space.pages.register_pages([NewPage(Url.parse(url), **kwargs)], shared_domain.id)
        space.ratings.rate_pages(ids, rating)
        space.pages.record_visit(ids[0])

    add_rated_page(
        "https://news.test/sun?sessionid=secret", 10, title="Sun", note="secret", tags=("secret",)
    )
    add_rated_page("https://news.test/secret-neutral", 5, title="secret")
    for host in ("192.168.1.4", "nas", "printer.lan", "wiki.office.test", "unknown.test"):
        add_rated_page(f"http://{host}/secret", 9, title="secret")
    space.sharing.sync_files()
    [preview] = pws.run_json("sharing", "--preview")
    [path] = sync_directory.iterdir()
    assert json.loads(path.read_text()) == {
        "format": "pws-shared-domains",
        "version": 1,
        "domains": [{"terms": preview["terms"], "pages": preview["pages"]}],
    }
    assert [page["title"] for page in preview["pages"]] == ["Comets", "Moons", "Sun"]
    assert "secret" not in path.read_text()
    assert sorted(item["reason"] for item in preview["withheld"]) == [*["private"] * 4, "unchecked"]


def test_background_task_updates_shared_file(space, shared_domain, sync_directory, run_jobs, clock):
    run_jobs()
    space.ratings.rate_pages(
        [space.pages.require_by_url(Url.parse("https://news.test/moons")).id], 2
    )
    clock.advance(seconds=31)
    run_jobs()
    [path] = sync_directory.iterdir()
    assert "Moons" not in path.read_text()
    space.users.add("other")
    space.users.remove(space.user_id)
    run_jobs()
    assert not any(sync_directory.iterdir())


def test_partial_files_and_conflict_copies_are_tolerated(
    space, shared_domain, remote_space, sync_directory
):
    [path] = sync_directory.iterdir()
    content = path.read_bytes()
    path.write_bytes(content[:60])
    assert sync_and_get_titles(remote_space) == {"Comets", "Moons"}
    assert "not fully arrived" in remote_space.sharing.get_sync_settings().error_messages[0]
    path.unlink()
    path.with_stem(f"{path.stem} (conflicted copy)").write_bytes(content)
    assert sync_and_get_titles(remote_space) == set()
    space.sharing.sync_files()
    assert list(sync_directory.iterdir()) == [path]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not fully arrived"),
        (b" " * 2_000_001, "larger than"),
        (b'{"a":' + b"[" * 100_000, "damaged"),
        (b"\xff\xfe", "UTF-8"),
        (b"{}", "not a file of shared"),
        (build_shared_file(version=2), "version 2"),
        (build_shared_file({"telescope": 10**30}), "weight"),
        (build_shared_file(url="file:///notes.txt"), "not an http"),
        (build_shared_file(url="http://0x7f.1/"), "private address"),
    ],
    ids=range(9),
)
def test_invalid_file_is_skipped_with_reason(
    shared_domain, remote_space, other_pws, sync_directory, data, message
):
    (sync_directory / "bad.json").write_bytes(data)
    result = other_pws("suggestions", "--json")
    assert (result.exit_code, len(result.records)) == (0, 2)
    assert "bad.json" in result.stderr
    assert message in result.stderr
    assert not remote_space.settings.get_network_policy().allowed_origins


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_symlinks_and_fifos_are_not_read_or_written(space, shared_domain, sync_directory, tmp_path):
    [path] = sync_directory.iterdir()
    (outside := tmp_path / "notes").write_text("mine")
    path.unlink()
    path.symlink_to(outside)
    os.mkfifo(sync_directory / "pipe.json")
    space.sharing.sync_files()
    assert outside.read_text() == "mine"
    assert "not an ordinary file" in space.sharing.get_sync_settings().error_messages[0]


def test_missing_directory_is_reported_and_not_created(
    shared_domain, remote_space, other_pws, sync_directory
):
    assert len(sync_and_get_titles(remote_space)) == 2
    sync_directory.rename(sync_directory.with_name("away"))
    assert len(sync_and_get_titles(remote_space)) == 2
    assert "cannot be read" in other_pws("sharing").stderr
    assert "not a folder" in other_pws("sharing", "--folder", sync_directory).stderr
    assert not sync_directory.exists()


def test_undo_acceptance_removes_new_page(shared_domain, remote_space):
    first = remote_space.suggestions.list_suggestions()[0]
    remote_space.suggestions.undo_acceptance(remote_space.suggestions.accept_suggestions([first]))
    assert remote_space.pages.find_by_url(first.url) is None
    assert not remote_space.jobs.list_jobs(open_only=True)
    assert remote_space.suggestions.list_suggestions()[0].url == first.url
