"""The renderer, workers and headless browser exit with the app, however it exits."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from pws_desktop.app import Space
from pws_desktop.core.url import Url

SPA_SHELL = "<title>App</title><div id=root></div><script src=/app.js></script>"
CHILD_PROCESS_NAMES = (
    "QtWebEngineProcess",
    "multiprocessing.spawn",
    "pws_desktop.webengine.headless_process",
)


def filter_running(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_running, processes))


def test_killed_headless_browser_is_reported_as_cause(pws, site):
    existing_children = set(psutil.Process().children())

    def kill_browser(request):
        if "Sec-Fetch-Dest" in request.headers:
            for child in set(psutil.Process().children()) - existing_children:
                if CHILD_PROCESS_NAMES[-1] in child.cmdline():
                    child.kill()
        request.send_reply("", "text/javascript")

    site.add_route("/app.js", kill_browser)
    result = pws("add", site.put("/", SPA_SHELL))
    assert result.exit_code == 1
    assert "the hidden browser failed" in result.stderr
    assert pws("check").exit_code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals.")
@pytest.mark.parametrize("exit_method", ["quit", "terminate", "kill"])
def test_child_processes_exit_with_app(
    create_sample_cli, site, pytestconfig, tmp_path, exit_method
):
    pws, loading_event, release_event = create_sample_cli(), threading.Event(), threading.Event()

    def block_browser(request):
        # The HTTP client may also request this script.
        if "Sec-Fetch-Dest" in request.headers:
            loading_event.set()
            release_event.wait(60)
        request.send_reply("", "text/javascript")

    site.add_route("/app.js", block_browser)
    with Space(pws.directory) as space:
        space.save_service.save_urls([Url.parse(site.put("/", SPA_SHELL))], None)
    command = [
        sys.executable,
        "-m",
        "tests.fault_injection.remote_controlled_app",
        "--space",
        pws.directory,
    ]
    children = []
    with subprocess.Popen(
        [*command, "--safe-graphics"],
        cwd=pytestconfig.rootpath,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
    ) as app:
        try:
            assert loading_event.wait(60)
            children = psutil.Process(app.pid).children(recursive=True)
            command_lines = str([child.as_dict(["cmdline"]) for child in filter_running(children)])
            assert [name for name in CHILD_PROCESS_NAMES if name not in command_lines] == []
            if exit_method == "quit":
                app.communicate(b"quit\n", timeout=30)
                assert app.returncode == 0
            else:
                getattr(app, exit_method)()
                app.wait(30)
            deadline = time.monotonic() + 20
            while filter_running(children) and time.monotonic() < deadline:
                time.sleep(0.02)
            assert not filter_running(children)
        finally:
            release_event.set()
            app.kill()
            for child in filter_running(children):
                child.kill()
    assert pws("check").exit_code == 0
    assert "active" in [job["state"] for job in pws.run_json("job", "list")]
