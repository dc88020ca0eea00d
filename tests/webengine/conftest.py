"""Fixtures that open a real web view on a real space."""

import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import shiboken6
from PySide6.QtCore import QUrl
from PySide6.QtWebEngineCore import QWebEngineProfile, QWebEngineSettings

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.webengine.archived_page import (
    ArchivedWebPage,
    build_version_url,
    create_archive_profile,
)
from pws_desktop.webengine.live_page import LivePage, SilentPage, create_live_profile
from tests.webengine.tab_driver import TabDriver


@pytest.fixture
def space(tmp_path):
    with Space(tmp_path / "space") as open_space:
        yield open_space


@pytest.fixture
def save_page(space):
    """Return a function that saves a URL and returns its page version."""

    def save_url(href):
        url = Url.parse(href)
        with ThreadPoolExecutor() as pool:
            job_id = space.save_service.save_urls([url])
            space.job_runner.run(
                pool.submit, threading.Event(), only_job_id=job_id, until_idle=True
            )
        return space.pages.require_by_url(url).version

    return save_url


@pytest.fixture
def create_tab(qtbot, space):
    tabs = []

    def open_tab(page_type, profile):
        tabs.append(TabDriver(qtbot, page_type, profile))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        profile = tab.page().profile()
        shiboken6.delete(tab)
        shiboken6.delete(profile)


@pytest.fixture
def open_saved_page(create_tab, space):
    """Return a function that opens a page version as the GUI does, and returns its tab."""

    def open_version(version, view=ViewMode.PAGE):
        tab = create_tab(
            ArchivedWebPage,
            create_archive_profile(space.viewer, lambda task, callback: callback(task())),
        )
        assert tab.open_url(build_version_url(version.id, view))
        return tab

    return open_version


@pytest.fixture
def live_tab(create_tab, space):
    return create_tab(LivePage, create_live_profile(None, lambda: space.settings.get().offline))


@pytest.fixture
def open_exported_page(qapp, space, tmp_path, create_tab):
    """Return a function that opens a single-file export with scripts and network enabled."""

    def open_file(version):
        path = tmp_path / "page.html"
        space.exporter.export_single_file(version, path)
        tab = create_tab(SilentPage, QWebEngineProfile(qapp))
        remote_access = QWebEngineSettings.WebAttribute.LocalContentCanAccessRemoteUrls
        tab.settings().setAttribute(remote_access, True)
        assert tab.open_url(QUrl.fromLocalFile(path))
        return tab

    return open_file


class ConnectionProbe:
    """A listening socket that detects a connection even if it sends no data."""

    def __init__(self, server_socket):
        self._socket = server_socket
        self.origin = f"http://127.0.0.1:{server_socket.getsockname()[1]}"

    def has_connection(self):
        # Wait 0.2 s for any connection that the browser has already initiated.
        return bool(select.select([self._socket], [], [], 0.2)[0])


@pytest.fixture
def connection_probe():
    with socket.create_server(("127.0.0.1", 0)) as server_socket:
        yield ConnectionProbe(server_socket)
