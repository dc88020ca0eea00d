import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.jobs import JobState
from tests.sample_pages import build_article

TIMEOUT_SECONDS = 60


class BlockingPage:
    """A route that blocks its response until `released` is set."""

    def __init__(self, site):
        self.requested, self.released = threading.Event(), threading.Event()
        self.url = site.add_route("/slow", self._handle_request)

    def _handle_request(self, request):
        self.requested.set()
        self.released.wait(TIMEOUT_SECONDS)
        request.send_reply(build_article("Slow"))


@pytest.fixture
def blocking_page(site):
    page = BlockingPage(site)
    yield page
    page.released.set()


@contextmanager
def start_process(pws, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(pws.build_command(*arguments), **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def get_saved_urls(pws):
    return {url for url, page in pws.get_pages().items() if page["kept"]}


def test_paused_job_runs_only_after_resume(space, run_jobs, site):
    job_id = space.save_service.save_urls([Url.parse(site.put("/a", build_article("Tides")))])
    space.jobs.pause(job_id)
    run_jobs()
    assert site.requested_paths == []
    space.jobs.resume(job_id)
    run_jobs()
    job = space.jobs.get(job_id)
    assert (job.state, job.done_count, job.total_count, job.failed_count) == (
        JobState.DONE,
        1,
        1,
        0,
    )


def test_external_pause_cancels_active_fetch_and_preserves_task(
    space, run_jobs, pws, blocking_page
):
    job_id = space.save_service.save_urls([Url.parse(blocking_page.url)])
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_jobs, job_id)
        assert blocking_page.requested.wait(TIMEOUT_SECONDS)
        pws.run_json("job", "pause", job_id)
        future.result(TIMEOUT_SECONDS)
    assert [(job["state"], job["done"]) for job in pws.run_json("job", "list")] == [("paused", 0)]
    blocking_page.released.set()
    pws.run_json("job", "resume", job_id)
    run_jobs(job_id)
    assert get_saved_urls(pws) == {blocking_page.url}


def test_cancelled_job_cannot_be_resumed(space, run_jobs, site):
    job_id = space.save_service.save_urls([Url.parse(site.put("/a", build_article("Tides")))])
    space.jobs.cancel(job_id)
    space.jobs.resume(job_id)
    run_jobs()
    assert (space.jobs.get(job_id).state, site.requested_paths) == (JobState.CANCELLED, [])


@pytest.mark.parametrize(
    "signal_number", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "terminated"]
)
def test_job_of_dead_process_is_completed_by_next_process(pws, site, blocking_page, signal_number):
    fast_url = site.put("/quick", build_article("Quick"))
    with start_process(pws, "add", fast_url, blocking_page.url) as child:
        assert blocking_page.requested.wait(TIMEOUT_SECONDS)
        while pws.run_json("job", "list")[0]["done"] == 0:
            assert child.poll() is None
        child.send_signal(signal_number)
        assert "Traceback" not in child.communicate()[1]
    blocking_page.released.set()
    pws.run_json("run", "--until-idle")
    assert get_saved_urls(pws) == {fast_url, blocking_page.url}
    assert site.requested_paths.count("/quick") == 1
    assert pws("check").exit_code == 0


def test_concurrent_processes_run_only_their_own_jobs(pws, site, blocking_page):
    fast_url = site.put("/quick", build_article("Quick"))
    with start_process(pws, "add", blocking_page.url) as child:
        assert blocking_page.requested.wait(TIMEOUT_SECONDS)
        pws.run_json("add", fast_url)
        pws.run_json("run", "--until-idle")
        assert get_saved_urls(pws) == {fast_url}
        blocking_page.released.set()
        assert child.wait(TIMEOUT_SECONDS) == 0
    assert get_saved_urls(pws) == {fast_url, blocking_page.url}
    assert site.requested_paths.count("/slow") == 1


def test_new_space_can_be_opened_concurrently(tmp_path):
    def list_engine_names(_number):
        with Space(tmp_path / "new") as space:
            return [engine.name for engine in space.engines.list_engines()]

    with ThreadPoolExecutor(6) as pool:
        first, *others = pool.map(list_engine_names, range(6))
    assert first
    assert others == [first] * 5


def test_offline_job_warns_once_and_runs_when_online(pws, site):
    urls = {site.put(f"/{name}", build_article(name)) for name in "abc"}
    pws.run_json("settings", "--offline")
    result = pws("add", *urls)
    assert (result.exit_code, result.stderr.count("offline switch"), site.requested_paths) == (
        1,
        1,
        [],
    )
    pws.run_json("settings", "--no-offline")
    pws.run_json("run", "--until-idle")
    assert get_saved_urls(pws) == urls
    assert [page["error"] for page in pws.run_json("pages")] == [None] * 3


def test_finished_jobs_are_purged_and_paused_jobs_remain(space, save_page, run_jobs, clock, site):
    save_page(site.put("/a", build_article("Tides")))
    space.jobs.pause(paused_job_id := space.save_service.save_urls([Url.parse(site.origin + "/b")]))
    space.settings.update(max_daily_refreshes=0)
    clock.advance(days=4)
    run_jobs()
    assert [job.id for job in space.jobs.list_jobs()] == [paused_job_id]
