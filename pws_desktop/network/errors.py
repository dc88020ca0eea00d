"""Maps OS and HTTP library exceptions to user-readable errors."""

import errno
import http.client
import re
import ssl
from collections.abc import Iterator

from urllib3.exceptions import DecodeError, InvalidHeader, LocationValueError

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.network.request_context import ConnectionDroppedError

_TUNNEL_FAILURE = re.compile(r"Tunnel connection failed: (\d+)")


def convert_connect_error(error: OSError, *, is_ipv6: bool) -> ItemError:
    if isinstance(error, TimeoutError):
        return ItemError(ErrorCode.TIMEOUT, _("no answer to the connection"))
    if isinstance(error, ConnectionRefusedError):
        return ItemError(ErrorCode.CONNECTION, _("connection refused"))
    if error.errno in (errno.ENETUNREACH, errno.ENETDOWN):
        # Many working networks have no IPv6.
        if is_ipv6:
            return ItemError(ErrorCode.CONNECTION, _("no IPv6 route"))
        return ItemError(ErrorCode.NO_NETWORK, _("no route"))
    return ItemError(ErrorCode.CONNECTION, error.strerror or "")


def convert_transport_error(error: BaseException) -> ItemError:
    """Classify an error on an open connection, unwrapping the libraries' exceptions."""
    for inner_error in _iter_error_chain(error):
        match inner_error:
            case ssl.SSLCertVerificationError():
                return ItemError(ErrorCode.TLS, inner_error.verify_message.rstrip("."))
            case ConnectionError() | ssl.SSLEOFError() | http.client.IncompleteRead():
                return ConnectionDroppedError()
            case ssl.SSLError():
                reason = getattr(inner_error, "reason", None) or ""
                return ItemError(ErrorCode.TLS, reason.replace("_", " ").lower())
            case TimeoutError():
                return ItemError(ErrorCode.TIMEOUT)
            case DecodeError():
                return ItemError(ErrorCode.MALFORMED, _("its compression is broken"))
            case http.client.InvalidURL() | LocationValueError() | UnicodeError():
                return ItemError(ErrorCode.UNKNOWN_HOST, _("the name is not valid"))
            case http.client.HTTPException() | InvalidHeader():
                return ItemError(ErrorCode.MALFORMED, _("it is not valid HTTP"))
            case OSError(strerror=str(reason)) if isinstance(inner_error.errno, int):
                return ItemError(ErrorCode.CONNECTION, reason)
            case OSError() if tunnel_failure := _TUNNEL_FAILURE.match(str(inner_error)):
                detail = _("the proxy answered HTTP {status}").format(status=tunnel_failure[1])
                return ItemError(ErrorCode.CONNECTION, detail)
    return ItemError(ErrorCode.CONNECTION)


def _iter_error_chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        wrapped = (part for part in error.args if isinstance(part, BaseException))
        error = error.__cause__ or next(wrapped, None)
