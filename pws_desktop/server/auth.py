"""What every request must show, and what every reply forbids.

Browsers send a cookie to every port of a host. So the view lives under a secret root path, the
cookie is scoped to that path, and a request needs both.
"""

import hmac
import re
from collections.abc import Collection
from datetime import timedelta
from wsgiref.types import WSGIEnvironment

from flask import Response, abort, g, request

from pws_desktop.core.i18n import _
from pws_desktop.server.responses import hash_redirect_script, render_forbidden
from pws_desktop.server.token import AccessToken

# The longest address, with every character escaped, fits in either.
MAX_HEADER_BYTES = MAX_BODY_BYTES = 32_768

_COOKIE_NAME = "pws-session"
_ROOT = re.compile(r"/s/[0-9a-f]{32}(?=/)")
_COOKIE_MAX_AGE = timedelta(days=365)
# Tiles and editions use inline styles. No resource that a style references loads from another
# origin.
_CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; script-src 'self' '{hash_redirect_script()}'; "
    "connect-src 'self'; img-src 'self' data:; "
    "style-src 'self' data: 'unsafe-inline'; font-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = {
    "Content-Security-Policy": _CONTENT_SECURITY_POLICY,
    # With no-referrer, a browser would send `Origin: null` for this app's own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


class RequestAuthenticator:
    """Checks the token or cookie, and the Host and Origin headers, of each request."""

    def __init__(self, token: AccessToken, hosts: Collection[str]) -> None:
        self._token, self._hosts = token, hosts

    def authenticate_request(self) -> Response | None:
        """Return a 403 response, or None if the request is allowed."""
        if (request.content_length or 0) > MAX_BODY_BYTES:
            abort(413)
        if (
            len(request.path) + len(request.query_string) + len(str(request.headers))
            > MAX_HEADER_BYTES
        ):
            abort(431)
        host = request.headers.get("Host", "").lower()
        if host not in self._hosts:
            return render_forbidden(_("This is not the phone view’s address."))
        token, query_token = self._token.get(), request.args.get("token")
        root, cookie = f"/s/{_derive_secret(token, 'root')}", _derive_secret(token, "cookie")
        has_session = _is_same_secret(request.script_root, root) and any(
            _is_same_secret(value, cookie) for value in request.cookies.getlist(_COOKIE_NAME)
        )
        if not (has_session if query_token is None else _is_same_secret(query_token, token)):
            return render_forbidden(
                _("To get in, scan the code in the window, or open the address from “pws serve”.")
            )
        # Browsers send Origin with every unsafe method. A script need not, as it sends the token.
        origin = request.headers.get("Origin")
        needs_origin = request.method not in ("GET", "HEAD") and query_token is None
        if origin != f"{request.scheme}://{host}" and (needs_origin or origin is not None):
            return render_forbidden(_("Only the phone view’s own pages may ask for this."))
        g.root = root
        if query_token is not None:
            g.cookie = cookie
        return None

    def add_security_headers(self, response: Response) -> Response:
        if "cookie" in g:
            # SameSite=Lax, or the bookmarklet's page would open without the cookie.
            response.set_cookie(
                _COOKIE_NAME,
                g.cookie,
                _COOKIE_MAX_AGE,
                path=g.root,
                secure=request.is_secure,
                httponly=True,
                samesite="Lax",
            )
            response.headers["Cache-Control"] = "no-store"
        for name, value in _SECURITY_HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def split_root(environ: WSGIEnvironment) -> WSGIEnvironment:
    """Return `environ` with any root path moved from PATH_INFO to SCRIPT_NAME."""
    path = environ["PATH_INFO"]
    root = match[0] if (match := _ROOT.match(path)) else ""
    return environ | {"SCRIPT_NAME": root, "PATH_INFO": path.removeprefix(root)}


def _derive_secret(token: str, purpose: str) -> str:
    """Return 128 bits in hex that are valid only for `purpose` at the request's origin."""
    message = f"{purpose} {request.scheme}://{request.headers['Host'].lower()}"
    return hmac.new(token.encode(), message.encode(), "sha256").hexdigest()[:32]


def _is_same_secret(actual: str, expected: str) -> bool:
    return hmac.compare_digest(actual.encode(errors="replace"), expected.encode())
