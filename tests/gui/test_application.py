"""Startup, single-instance locking and error handling of the application process."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from pws_desktop.gui.common.single_instance import SingleInstanceLock
from pws_desktop.gui.shell.error_dialog import ErrorDialog

# Accepts each dialog, and prints when the window starts in the tray or is restored.
INSTRUMENTED_APP_SCRIPT = """
import sys
from PySide6.QtCore import QTimer
from pws_desktop.cli.main import main
from pws_desktop.gui.alerts import tray
from pws_desktop.gui.shell import error_dialog, window_frame, workspace

def call_after(owner, name, callback):
    original = getattr(owner, name)
    setattr(owner, name, lambda *values: callback(original(*values), *values))

def accept_dialog(box, *_):
    print("dialog", flush=True)
    QTimer.singleShot(0, box.accept)
    return box

def close_window(_, tray):
    print("visible" if tray.parent().isVisible() else "hidden", flush=True)
    tray.parent().close()

call_after(error_dialog, "show_message_box", accept_dialog)
call_after(tray.TrayController, "start_hidden", lambda *_: print("in the tray", flush=True))
call_after(tray.TrayController, "restore_window", close_window)
{}
sys.exit(main())
"""


@pytest.fixture
def launch_app(space_directory):
    processes = []

    def spawn_process(*options, injected_code=""):
        command = [
            sys.executable,
            "-c",
            INSTRUMENTED_APP_SCRIPT.format(injected_code),
            "--space",
            space_directory,
            *options,
        ]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return processes[-1]

    yield spawn_process
    for process in processes:
        with process:
            process.kill()


def wait_for_exit(process):
    return process.stdout.read().split(), process.wait()


def test_second_launch_activates_existing_window(launch_app, space_directory):
    first = launch_app("--tray")
    assert first.stdout.readline() == "in the tray\n"
    assert wait_for_exit(launch_app()) == ([], 0)
    assert wait_for_exit(first) == (["visible"], 0)
    assert not (space_directory / "window.lock").exists()


def test_window_creation_error_shows_dialog_and_exits(launch_app, space_directory):
    assert wait_for_exit(launch_app(injected_code="window_frame.load_form = None")) == (
        ["dialog"],
        1,
    )
    assert "TypeError" in (space_directory / "errors.log").read_text()


def test_error_on_close_still_exits_process(launch_app):
    injected_code = """
call_after(workspace.Workspace, "close", lambda *_: 1 / 0)
call_after(tray.TrayController, "__init__", lambda *args: QTimer.singleShot(0, args[-1].close))
"""
    assert wait_for_exit(launch_app(injected_code=injected_code)) == (["dialog"], 1)


def test_instance_lock_is_per_space_and_ignores_copied_lock_file(qtbot, tmp_path):
    first, other = SingleInstanceLock(tmp_path / "a"), SingleInstanceLock(tmp_path / "b")
    assert first.try_acquire()
    (tmp_path / "b").mkdir()
    (tmp_path / "b/window.lock").write_bytes((tmp_path / "a/window.lock").read_bytes())
    qtbot.waitUntil(other.try_acquire)
    assert not SingleInstanceLock(tmp_path / "a").try_acquire()


def test_launch_during_shutdown_acquires_lock(qapp, tmp_path):
    first, second = SingleInstanceLock(tmp_path), SingleInstanceLock(tmp_path)
    assert first.try_acquire()

    def unlock_without_responding():
        while not (tmp_path / "window.bell").read_bytes():
            threading.Event().wait(0.01)
        first._lock.unlock()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(unlock_without_responding)
        assert second.acquire_or_activate()


def test_uncaught_exception_on_any_thread_shows_one_dialog(app, monkeypatch, save_screenshot):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    error_dialog, dismissals = ErrorDialog(app.window.directory, app.window), []
    error_dialog.dismissed.connect(lambda: dismissals.append(True))

    def find_message_boxes():
        visible_widgets = [
            widget for widget in QApplication.topLevelWidgets() if widget.isVisible()
        ]
        return [widget for widget in visible_widgets if isinstance(widget, QMessageBox)]

    def raise_error():
        raise KeyError("hunter2")

    triggers = (
        lambda: QTimer.singleShot(0, raise_error),
        lambda: threading.Thread(target=raise_error).start(),
    )
    for count, trigger in enumerate(triggers, 1):
        trigger()
        trigger()
        app.wait_until(find_message_boxes)
        [message_box] = find_message_boxes()
        assert "KeyError" in message_box.text()
        assert (
            "hunter2"
            not in message_box.text() + message_box.informativeText() + message_box.detailedText()
        )
        save_screenshot(message_box, "error")
        message_box.accept()
        app.wait_until(lambda count=count: len(dismissals) == count)
    assert app.window.isVisible()
