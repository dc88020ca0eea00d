"""Serve saved versions over a custom URL scheme, with scripts and network disabled."""

import base64
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import shiboken6
from PySide6.QtCore import QBuffer, QByteArray, QCoreApplication, QObject, QUrl, Signal
from PySide6.QtWebEngineCore import (
    QWebEnginePage,
    QWebEngineProfile,
    QWebEngineSettings,
    QWebEngineUrlRequestJob,
    QWebEngineUrlSchemeHandler,
)

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole
from pws_desktop.models.page_versions import Resource, ViewMode
from pws_desktop.webengine.chromium import SCHEME
from pws_desktop.webengine.interceptor import RequestInterceptor, from_qt_url
from pws_desktop.webengine.live_page import SilentPage

if TYPE_CHECKING:
    from pws_desktop.archive.viewer import PageViewer

# Runs the first function on a worker thread, then passes its result to the second.
TaskRunner = Callable[[Callable[[], Resource | None], Callable[[Resource | None], None]], None]

_ORIGIN = f"{SCHEME}://copy"
_PATH_PATTERN = re.compile(
    r"/(\d{1,18})/(\w+)(?:/((?:[\w-]{4})*(?:[\w-]{2}==|[\w-]{3}=)?))?", re.ASCII
)
_CONTENT_SECURITY_POLICY = (
    f"default-src {SCHEME}: data:; style-src {SCHEME}: data: 'unsafe-inline'; "
    "script-src 'none'; form-action 'none'; base-uri 'none'"
)


def build_version_url(version_id: int, view_mode: ViewMode, fragment: str = "") -> QUrl:
    return QUrl(f"{_ORIGIN}/{version_id}/{view_mode}" + (f"#{fragment}" if fragment else ""))


def create_archive_profile(viewer: PageViewer, run_task: TaskRunner) -> QWebEngineProfile:
    """Create a separate profile, so that live pages cannot load the custom scheme."""
    profile = QWebEngineProfile(QCoreApplication.instance())
    profile.installUrlSchemeHandler(
        SCHEME.encode(), _ArchiveSchemeHandler(viewer, run_task, profile)
    )
    profile.setUrlRequestInterceptor(
        RequestInterceptor(lambda _url, _initiator: False, profile, SCHEME)
    )
    for attribute in (
        QWebEngineSettings.WebAttribute.JavascriptEnabled,
        QWebEngineSettings.WebAttribute.LocalStorageEnabled,
        QWebEngineSettings.WebAttribute.AutoLoadIconsForPage,
        QWebEngineSettings.WebAttribute.ErrorPageEnabled,
        QWebEngineSettings.WebAttribute.FocusOnNavigationEnabled,
        QWebEngineSettings.WebAttribute.PdfViewerEnabled,
    ):
        profile.settings().setAttribute(attribute, False)
    return profile


class ArchivedWebPage(SilentPage):
    """Emits `link_clicked` instead of navigating away from the saved version."""

    link_clicked = Signal(object)

    def __init__(self, profile: QWebEngineProfile, parent: QObject) -> None:
        super().__init__(profile, parent)
        self.newWindowRequested.connect(lambda request: self._emit_link(request.requestedUrl()))

    def acceptNavigationRequest(
        self, url: QUrl | str, navigation_type: QWebEnginePage.NavigationType, _is_main_frame: bool
    ) -> bool:
        if QUrl(url).scheme() in (SCHEME, "about"):
            return True
        if navigation_type is QWebEnginePage.NavigationType.NavigationTypeLinkClicked:
            self._emit_link(QUrl(url))
        return False

    def _emit_link(self, qt_url: QUrl) -> None:
        if url := from_qt_url(qt_url):
            self.link_clicked.emit(url)


class _ArchiveSchemeHandler(QWebEngineUrlSchemeHandler):
    def __init__(self, viewer: PageViewer, run_task: TaskRunner, parent: QObject) -> None:
        super().__init__(parent)
        self._viewer = viewer
        self._run_task = run_task

    def requestStarted(self, job: QWebEngineUrlRequestJob) -> None:
        is_trusted = job.initiator().toString() in ("", "null", _ORIGIN)
        path_match = _PATH_PATTERN.fullmatch(job.requestUrl().path())
        if path_match and is_trusted and job.requestMethod().data() == b"GET":
            self._run_task(
                partial(self._load_resource, int(path_match[1]), path_match[2], path_match[3]),
                partial(_send_reply, job),
            )
        else:
            job.fail(QWebEngineUrlRequestJob.Error.RequestDenied)

    def _load_resource(
        self, version_id: int, resource_kind: str, reference: str | None
    ) -> Resource | None:
        def map_url(url: Url, role: AssetRole) -> str:
            encoded = base64.urlsafe_b64encode(url.href.encode()).decode()
            return f"{_ORIGIN}/{version_id}/{role.name}/{encoded}"

        try:
            if reference is None:
                return self._viewer.render_page(version_id, ViewMode(resource_kind), map_url)
            href = base64.urlsafe_b64decode(reference).decode()
            return self._viewer.render_asset(version_id, href, AssetRole[resource_kind], map_url)
        except KeyError, ValueError, PwsError:
            return None


def _send_reply(job: QWebEngineUrlRequestJob, resource: Resource | None) -> None:
    if not shiboken6.isValid(job):
        return
    if resource is None:
        job.fail(QWebEngineUrlRequestJob.Error.UrlNotFound)
        return
    body = QBuffer(job)
    body.setData(resource.body)
    # The parameter is a QMultiMap, which the type stubs do not model.
    headers: Any = {
        QByteArray(b"Content-Security-Policy"): [QByteArray(_CONTENT_SECURITY_POLICY.encode())]
    }
    job.setAdditionalResponseHeaders(headers)
    job.reply(resource.content_type.encode("ascii", "replace"), body)
