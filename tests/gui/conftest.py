"""Fixtures that open the real main window on a real space."""

import os
from pathlib import Path

import pytest
import shiboken6

from pws_desktop.demo.server import DemoServer
from pws_desktop.gui.common.theme import apply_theme
from pws_desktop.gui.shell.main_window import MainWindow
from pws_desktop.gui.shell.tour import use_demo_server
from tests.gui.driver import WindowDriver


@pytest.fixture
def create_driver(qtbot):
    """Return a factory that wraps a window in a driver, and closes it at teardown."""
    windows = []

    def attach_driver(window):
        windows.append(window)
        return WindowDriver(qtbot, window)

    yield attach_driver
    for window in reversed(windows):
        window.close()
    for window in windows:
        shiboken6.delete(window)


@pytest.fixture
def open_app(create_driver, space_directory):
    return lambda: create_driver(MainWindow(space_directory))


@pytest.fixture
def app(open_app):
    return open_app()


@pytest.fixture
def save_screenshot(qtbot):
    """Return a function that saves dark and light screenshots to PWS_PICTURES, if set."""

    def save_images(widget, name):
        if output_directory := os.environ.get("PWS_PICTURES"):
            for theme, suffix in (("dark", "-dark"), ("light", "")):
                apply_theme(theme)
                qtbot.wait(700)
                widget.grab().save(str(Path(output_directory, f"{name}{suffix}.png")))

    return save_images


@pytest.fixture
def demo_web(space):
    with DemoServer() as server:
        use_demo_server(space, server)
        yield server


@pytest.fixture
def solar_domain(space, demo_web, run_jobs):
    """Create a domain that is seeded from the demo sites."""
    domain = space.domains.add("Solar", ("solar", "panels", "battery"))
    run_jobs(space.domain_seeder.seed_domain(domain.id))
    return domain
