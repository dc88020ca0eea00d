"""Fixtures for a small space with every kind of data, and the commands that modify it."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from pws_desktop.storage import database_file
from tests.edition_fixtures import NewsSite
from tests.loopback import LoopbackSite
from tests.sample_pages import build_article
from tests.space_fixtures import CliRunner
from tests.watch_fixtures import FARE_PAGE

_LOCK_HOLDER_SCRIPT = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], timeout=60)
database.execute("BEGIN IMMEDIATE")
print("held", flush=True)
sys.stdin.read()
"""


@dataclass(frozen=True)
class SampleSpace:
    """A space whose page, feed and watched fare have all changed since it was created."""

    directory: Path
    origin: str
    backup_path: Path
    bookmarks_path: Path

    @property
    def page_url(self):
        return self.origin + "/tides"

    def get_arguments(self, operation, output_path):
        return {
            "add": ("add", self.origin + "/new"),
            "import": ("import", self.bookmarks_path),
            "refresh": ("refresh", self.page_url),
            "rate": ("rate", self.page_url, 9),
            "watch": ("watch", "check"),
            "feed": ("feed", "refresh", self.origin + "/feed"),
            "edition": ("edition", "build", "--format", "text", "--out", output_path),
            "backup": ("backup", output_path),
            "restore": ("restore", self.backup_path),
            "export": ("export", "warc", output_path),
        }[operation]


@pytest.fixture(scope="session")
def sample_space(_template_space, _no_installed_model, tmp_path_factory):
    base_directory, site = tmp_path_factory.mktemp("stock"), LoopbackSite()
    pws = CliRunner(shutil.copytree(_template_space, base_directory / "space"))
    pws.run_json("settings", "--delay", 0)
    pws.run_json("add", site.put("/tides", build_article("Tides", "The moon pulls.")))
    pws.run_json(
        "site", "learn", "Ferry", site.put("/", FARE_PAGE.format(42)), "--value", "fare=#fare"
    )
    pws.run_json("watch", "add", "Fare", "--site", "Ferry")
    pws.run_json("watch", "check")
    news_site = NewsSite(site, "Post")
    news_site.publish_article("Dam opens")
    pws.run_json("feed", "add", news_site.feed_url)
    pws.run_json("run", "--until-idle")
    (pws.directory / "backups").mkdir()
    pws.run_json("backup", backup_path := pws.directory / "backups" / "full.zip")
    site.put("/tides", build_article("Tides", "The sun pulls too."))
    site.put("/", FARE_PAGE.format(43))
    news_site.publish_article("Herons return", "birds")
    new_url = site.put("/new", build_article("Storms"))
    (base_directory / "bookmarks.html").write_text(
        f'<DL><DT><H3>Sea</H3><DL><DT><A HREF="{new_url}">Storms</A>'
    )
    yield SampleSpace(pws.directory, site.origin, backup_path, base_directory / "bookmarks.html")
    site.stop()


@pytest.fixture
def create_sample_cli(sample_space, tmp_path_factory):
    """Return a factory of CLI runners, each on its own copy of the sample space."""
    return lambda: CliRunner(
        shutil.copytree(sample_space.directory, tmp_path_factory.mktemp("a") / "space")
    )


@pytest.fixture
def lock_database(monkeypatch):
    """Return a context manager that write-locks a space from another process.

    The busy timeout is reduced from one minute to 20 ms.
    """
    pragmas = {**dict(database_file._PRAGMAS), "busy_timeout": 20}
    monkeypatch.setattr(database_file, "_PRAGMAS", tuple(pragmas.items()))

    @contextmanager
    def hold_write_lock(directory):
        command = [sys.executable, "-S", "-c", _LOCK_HOLDER_SCRIPT, directory / "space.db"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            yield

    return hold_write_lock
