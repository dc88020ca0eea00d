"""Fixtures for spaces, and for running the CLI in the test process."""

import io
import json
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import timedelta

import pytest

from pws_desktop.app import Space
from pws_desktop.cli.main import main
from pws_desktop.core.clock import get_current_time
from pws_desktop.core.url import Url
from pws_desktop.models.engines import EngineKind
from pws_desktop.models.jobs import WORKER_COUNT


class FakeClock:
    def __init__(self):
        self.now = get_current_time().replace(microsecond=0)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@dataclass(frozen=True)
class CliResult:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


class CliRunner:
    """`pws(...)` returns a `CliResult`. `pws.run_json(...)` returns the JSON records."""

    def __init__(self, directory):
        self.directory = directory

    def __call__(self, *arguments, stdin=""):
        stdout, stderr = io.StringIO(), io.StringIO()
        sigterm_handler = signal.getsignal(signal.SIGTERM)
        with (
            pytest.MonkeyPatch.context() as patch,
            redirect_stdout(stdout),
            redirect_stderr(stderr),
        ):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            try:
                exit_code = main(self._build_arguments(arguments))
            except SystemExit as system_exit:
                exit_code = system_exit.code
            finally:
                signal.signal(signal.SIGTERM, sigterm_handler)
        return CliResult(exit_code, stdout.getvalue(), stderr.getvalue())

    def run_json(self, *arguments, stdin="", exit_code=0):
        """Run a command with `--json`, assert `exit_code`, and return its records."""
        result = self(*arguments, "--json", stdin=stdin)
        assert result.exit_code == exit_code, result.stderr
        return result.records

    def get_pages(self, *arguments):
        """Return the records of `pws pages`, keyed by URL."""
        return {page["url"]: page for page in self.run_json("pages", *arguments)}

    def search_urls(self, query, *arguments):
        """Return the result URLs for `query`, in rank order."""
        [record] = self.run_json("search", "-", *arguments, stdin=query)
        return [result["url"] for result in record["results"]]

    def build_command(self, *arguments):
        """Return the argv that runs `arguments` in a subprocess."""
        return [sys.executable, "-m", "pws_desktop", *self._build_arguments(arguments)]

    def _build_arguments(self, arguments):
        return ["--space", str(self.directory), *map(str, arguments)]


@pytest.fixture(scope="session", autouse=True)
def _no_installed_model(tmp_path_factory):
    """Hide any model that the developer has installed, which would change search results."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PWS_MODEL_DIR", str(tmp_path_factory.mktemp("no-models")))
        yield


@pytest.fixture(scope="session")
def _template_space(tmp_path_factory):
    directory = tmp_path_factory.mktemp("engineless")
    with Space(directory) as space:
        for engine in space.engines.list_engines():
            space.engines.remove(engine.id)
    return directory


@pytest.fixture
def create_space_directory(_template_space, tmp_path):
    """Return a factory of empty spaces without engines, so no test queries a real one."""
    return lambda name: shutil.copytree(_template_space, tmp_path / name)


@pytest.fixture
def space_directory(create_space_directory):
    return create_space_directory("space")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def space(space_directory, clock):
    """Open the space that `pws` also uses, with a `FakeClock`."""
    with Space(space_directory, clock=clock) as open_space:
        yield open_space


@pytest.fixture
def pws(space_directory):
    return CliRunner(space_directory)


@pytest.fixture
def other_pws(create_space_directory):
    return CliRunner(create_space_directory("other-space"))


@pytest.fixture
def run_jobs(space):
    """Return a function that runs `job_id`, or the scheduler and all jobs if it is None."""

    def run_until_idle(job_id=None):
        with ThreadPoolExecutor(WORKER_COUNT) as pool:
            return space.job_runner.run(
                pool.submit, threading.Event(), only_job_id=job_id, until_idle=True
            )

    return run_until_idle


@pytest.fixture
def save_page(space, run_jobs):
    """Return a function that saves a URL as a user would, and returns its page."""

    def save_url(href, domain_id=None):
        url = Url.parse(href)
        run_jobs(space.save_service.save_urls([url], domain_id))
        return space.pages.require_by_url(url)

    return save_url


@pytest.fixture
def create_engine(space, create_site):
    """Return a factory of loopback SearXNG engines, which serve `urls` as their results."""

    def add_engine(name, urls=()):
        site = create_site()
        results = [{"url": url, "title": url.rpartition("/")[2]} for url in urls]
        site.put("/search", json.dumps({"results": results}), "application/json")
        space.engines.save(name, EngineKind.SEARXNG, Url.parse(site.origin))
        space.settings.allow_origins(map(Url.parse, urls))
        return site

    return add_engine
