"""A child process's failure reaches the user with its cause."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial
from multiprocessing import resource_tracker

import pytest

from pws_desktop.core.errors import ItemError, PwsError
from pws_desktop.jobs.process_pool import ProcessPool

CAUSE = "libabsent.so.1: cannot open shared object file"
SCRIPTED_PAGE = """<title>Fares</title><h1>Ferry</h1><p>Today the fare is <b id=fare>{}</b></p>
<script>document.querySelector("#fare").textContent = "42"</script>"""
SHELL = """<title>App</title><div id=root></div><script src=/app.js></script>"""

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals.")


@pytest.fixture
def break_browser(monkeypatch, tmp_path):
    """Return a function that makes `import PySide6` run `source` in child processes."""

    def install(source=f"raise ImportError({CAUSE!r})"):
        (tmp_path / "PySide6.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return install


def test_browser_starts_from_a_new_process(pws, site):
    script = "document.querySelector('#root').textContent = 'Herons nest by the weir. '.repeat(20)"
    site.put("/app.js", script, "text/javascript")
    subprocess.run(pws.build_command("add", url := site.put("/", SHELL)), check=True)
    assert pws.search_urls("herons") == [url]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"raise ImportError({CAUSE!r})", f"ImportError: {CAUSE}"),
        ("import os; os.write(2, b'noise\\n' * 99999 + b'No plugin'); os._exit(7)", "No plugin"),
        ("import os; os._exit(7)", "exit status 7"),
    ],
    ids=["exception", "long stderr", "silent exit"],
)
def test_add_names_cause_of_browser_failure(pws, site, break_browser, source, expected):
    break_browser(source)
    outcome = pws("add", site.put("/", SHELL))
    assert outcome.exit_code == 1
    assert expected in outcome.stderr


def test_add_names_missing_interpreter(pws, site, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/absent/python")
    assert "/absent/python" in pws("add", site.put("/", SHELL)).stderr


def test_pdf_edition_names_cause_of_browser_failure(create_sample_cli, break_browser, tmp_path):
    break_browser()
    outcome = create_sample_cli()(
        "edition", "build", "--format", "pdf", "--out", tmp_path / "today.pdf"
    )
    assert outcome.exit_code == 1
    assert CAUSE in outcome.stderr
    assert not (tmp_path / "today.pdf").exists()


@pytest.mark.parametrize("static_page", [SHELL, SCRIPTED_PAGE.format(0)], ids=["lost", "default"])
def test_replay_does_not_fall_back_to_http_on_browser_failure(
    pws, other_pws, site, break_browser, tmp_path, static_page
):
    url = site.put("/", SCRIPTED_PAGE.format(42))
    other_pws.run_json("site", "learn", "Ferry", url, "--value", "fare=#fare")
    other_pws.run_json("site", "export", "Ferry", path := tmp_path / "ferry.json")
    pws.run_json("site", "import", path)
    pws.run_json("add", site.put("/granted", "<title>Granted</title><p>This origin is allowed."))
    site.put("/", static_page)
    break_browser()
    outcome = pws("site", "run", "Ferry")
    assert outcome.exit_code == 1
    assert CAUSE in outcome.stderr
    assert "redesign" not in outcome.stderr


@posix_only
@pytest.mark.parametrize(
    ("work", "expected"),
    [
        (partial(os._exit, 7), "exit status 7"),
        (partial(signal.raise_signal, signal.SIGTERM), "signal 15"),
        (partial(signal.raise_signal, 9), "lack of memory"),
    ],
)
def test_worker_crash_names_exit_status(work, expected):
    with closing(ProcessPool(1, 5)) as compute, pytest.raises(ItemError, match=expected):
        compute(work)


@posix_only
def test_worker_that_cannot_start_is_not_blamed_on_the_item():
    # Or the resource tracker would be started with the missing interpreter too.
    resource_tracker.ensure_running()
    multiprocessing.set_executable("/absent/python")
    try:
        with closing(ProcessPool(1, 5)) as compute, pytest.raises(PwsError) as raised:
            compute(int)
    finally:
        multiprocessing.set_executable(sys.executable)
    assert "could not start" in str(raised.value)
    assert not isinstance(raised.value, ItemError)
