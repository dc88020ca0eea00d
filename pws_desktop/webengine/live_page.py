"""The profile and page classes for the live web."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QObject, QUrl
from PySide6.QtWebEngineCore import (
    QWebEngineLoadingInfo,
    QWebEngineNewWindowRequest,
    QWebEnginePage,
    QWebEngineProfile,
    QWebEngineProfileBuilder,
    QWebEngineSettings,
)

from pws_desktop.core.url import Url
from pws_desktop.webengine.interceptor import RequestInterceptor

_CACHE_BYTES = 100_000_000


def create_live_profile(
    directory: Path | None, is_offline: Callable[[], bool]
) -> QWebEngineProfile:
    """Create the profile for live pages, stored in `directory` or, if None, in memory."""

    def is_allowed(url: Url, initiator: Url | None) -> bool:
        # The user may open any URL, but a public page must not send requests to the local network.
        is_private_access = url.is_local and initiator is not None and not initiator.is_local
        return not is_offline() and not is_private_access

    # Deleting a profile before its pages crashes the process, so the application owns it.
    owner = QCoreApplication.instance()
    profile = (
        _create_persistent_profile(directory, owner) if directory else None
    ) or QWebEngineProfile(owner)
    profile.setUrlRequestInterceptor(RequestInterceptor(is_allowed, profile))
    for attribute, value in (
        (QWebEngineSettings.WebAttribute.ErrorPageEnabled, False),
        (QWebEngineSettings.WebAttribute.FocusOnNavigationEnabled, False),
        (QWebEngineSettings.WebAttribute.PdfViewerEnabled, False),
    ):
        profile.settings().setAttribute(attribute, value)
    return profile


def _create_persistent_profile(directory: Path, owner: QObject | None) -> QWebEngineProfile | None:
    builder = QWebEngineProfileBuilder()
    builder.setPersistentStoragePath(str(directory / "storage"))
    builder.setCachePath(str(directory / "cache"))
    # Cookies are persisted by the space, in a file that replays share.
    builder.setPersistentCookiesPolicy(
        QWebEngineProfile.PersistentCookiesPolicy.NoPersistentCookies
    )
    builder.setHttpCacheMaximumSize(_CACHE_BYTES)
    return builder.createProfile("live", owner)


def get_load_error(info: QWebEngineLoadingInfo) -> str:
    """Return the load's error message, or "". An HTTP error page is not a failure."""
    domain = QWebEngineLoadingInfo.ErrorDomain
    has_failed = info.status() is QWebEngineLoadingInfo.LoadStatus.LoadFailedStatus
    has_page = info.errorDomain() in (domain.HttpStatusCodeDomain, domain.NoErrorDomain)
    was_aborted = info.isDownload() or "ABORTED" in info.errorString()
    return info.errorString() if has_failed and not has_page and not was_aborted else ""


class SilentPage(QWebEnginePage):
    def javaScriptConsoleMessage(self, *_message: object) -> None:
        """Discard the page's console messages."""


class LivePage(SilentPage):
    def __init__(self, profile: QWebEngineProfile, parent: QObject) -> None:
        super().__init__(profile, parent)
        self.newWindowRequested.connect(self._on_new_window_requested)
        self.permissionRequested.connect(lambda permission: permission.deny())

    def _on_new_window_requested(self, request: QWebEngineNewWindowRequest) -> None:
        if request.isUserInitiated():
            self.load(request.requestedUrl())


class HeadlessPage(SilentPage):
    """Dismisses JavaScript dialogs, and blocks form submission unless `can_submit` is set."""

    can_submit = False

    def javaScriptAlert(self, *_question: object) -> None:
        pass

    def javaScriptConfirm(self, *_question: object) -> bool:
        return False

    def javaScriptPrompt(self, *_question: object) -> tuple[bool, str]:
        return False, ""

    def acceptNavigationRequest(
        self, _url: QUrl | str, navigation_type: QWebEnginePage.NavigationType, _is_main_frame: bool
    ) -> bool:
        return (
            self.can_submit
            or navigation_type is not QWebEnginePage.NavigationType.NavigationTypeFormSubmitted
        )
