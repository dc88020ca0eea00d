import subprocess
import sys

import pytest

from pws_desktop.core.error_log import MAX_BYTES

FAILING_APP_SCRIPT = """
import logging, sys, threading
from contextlib import closing
from functools import partial
from pws_desktop.cli import dispatch, main
from pws_desktop.jobs.worker import WorkerProcess

def bug():
    try:
        float("https://ann:hunter2@127.0.0.1/hooks/hunter2?key=hunter2")
    except ValueError as error:
        raise KeyError("hunter2") from error

def in_a_thread():
    (thread := threading.Thread(target=bug)).start()
    thread.join()

def in_a_worker():
    with closing(WorkerProcess(0, lambda: False)) as worker:
        worker(partial(float, "hunter2"))

def again_and_again():
    for _ in range(6000):
        try:
            bug()
        except KeyError:
            logging.getLogger("library").exception("Failed on /hunter2")

dispatch._run_on_space = lambda *_: {}()
sys.exit(main.main())
"""


def run_failing_app(directory, function_name):
    command = [
        sys.executable,
        "-c",
        FAILING_APP_SCRIPT.format(function_name),
        "--space",
        directory,
        "pages",
    ]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("function_name", "exit_code", "expected_frame"),
    [("bug", 1, " bug\n"), ("in_a_thread", 0, " bug\n"), ("in_a_worker", 1, " _handle_request\n")],
)
def test_uncaught_exception_prints_one_line_and_logs_location_without_secrets(
    tmp_path, function_name, exit_code, expected_frame
):
    result = run_failing_app(tmp_path, function_name)
    [line] = result.stderr.splitlines()
    log = (tmp_path / "errors.log").read_text()
    assert result.returncode == exit_code
    assert "unexpected error" in line
    assert str(tmp_path / "errors.log") in line
    assert "ValueError" in log
    assert expected_frame in log
    assert "hunter2" not in log + line


def test_log_is_rotated_at_size_limit(tmp_path):
    assert "hunter2" not in run_failing_app(tmp_path, "again_and_again").stderr
    logs = [path.read_text() for path in tmp_path.iterdir()]
    assert len(logs) == 2
    assert all(len(log) < 1.01 * MAX_BYTES and "hunter2" not in log for log in logs)


def test_message_omits_log_path_when_log_is_unwritable(tmp_path):
    (tmp_path / "errors.log").mkdir()
    [line] = run_failing_app(tmp_path, "bug").stderr.splitlines()
    assert "KeyError" in line
    assert "errors.log" not in line
