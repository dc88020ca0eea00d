"""The interceptor that filters all browser network requests."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QUrl
from PySide6.QtWebEngineCore import QWebEngineUrlRequestInfo, QWebEngineUrlRequestInterceptor

from pws_desktop.core.url import Url

_NON_NETWORK_SCHEMES = frozenset({"data", "blob", "about"})


def from_qt_url(qt_url: QUrl) -> Url | None:
    return Url.try_parse(bytes(qt_url.toEncoded().data()).decode())


class RequestInterceptor(QWebEngineUrlRequestInterceptor):
    """Blocks a request unless `is_allowed(url, initiator)`; a main frame's initiator is None."""

    def __init__(
        self,
        is_allowed: Callable[[Url, Url | None], bool],
        parent: QObject,
        internal_scheme: str = "",
    ) -> None:
        super().__init__()
        # A parent passed to the constructor does not keep this object alive, and requests would
        # then go unfiltered.
        self.setParent(parent)
        self._is_allowed = is_allowed
        self._internal_scheme = internal_scheme

    def interceptRequest(self, info: QWebEngineUrlRequestInfo) -> None:
        qt_url = info.requestUrl()
        scheme = qt_url.scheme()
        if scheme in _NON_NETWORK_SCHEMES or scheme == self._internal_scheme:
            return
        # Only the origin is checked. A WebSocket URL maps to the equivalent HTTP origin.
        origin = QUrl(qt_url)
        origin.setScheme({"ws": "http", "wss": "https"}.get(scheme, scheme))
        origin.setPath("/")
        origin.setQuery("")
        url = from_qt_url(origin)
        is_main_frame = (
            info.resourceType() is QWebEngineUrlRequestInfo.ResourceType.ResourceTypeMainFrame
        )
        initiator = None if is_main_frame else from_qt_url(info.firstPartyUrl())
        info.block(url is None or not self._is_allowed(url, initiator))
