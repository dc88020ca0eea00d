"""Selects the system proxy for a URL, and blocks private targets behind a proxy."""

import urllib.request
from time import monotonic

from urllib3.exceptions import LocationValueError
from urllib3.util import parse_url

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.network.ip_addresses import has_private_address, is_loopback
from pws_desktop.network.request_context import RequestContext
from pws_desktop.network.resolver import resolve_with_timeout

# Reading the settings costs about as much as a request, but a laptop can change networks.
_SETTINGS_TTL = 30.0


class ProxySelector:
    def __init__(self) -> None:
        self._settings: dict[str, str] = {}
        self._expires_at = float("-inf")

    def select_proxy(self, url: Url) -> str | None:
        if monotonic() > self._expires_at:
            self._settings = urllib.request.getproxies()
            self._expires_at = monotonic() + _SETTINGS_TTL
        scheme, _separator, authority = url.origin.partition("://")
        proxy = self._settings.get(scheme) or self._settings.get("all")
        if not proxy or is_loopback(url.host) or urllib.request.proxy_bypass(authority):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not _is_http_proxy(proxy):
            # A direct connection would bypass the setting. The message omits it: it may contain a
            # password.
            raise ItemError(ErrorCode.CONNECTION, _("the system’s proxy is not an HTTP proxy"))
        return proxy


def reject_private_target(url: Url, context: RequestContext) -> None:
    """The proxy opens the connection, so check how the host resolves locally."""
    result = resolve_with_timeout(url.host, context)
    # On many networks only the proxy can resolve external names.
    if has_private_address(url.host, result) if isinstance(result, list) else url.is_local:
        raise ItemError(ErrorCode.PRIVATE_ORIGIN, url.origin)


def _is_http_proxy(proxy: str) -> bool:
    try:
        parts = parse_url(proxy)
    except LocationValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.host)
