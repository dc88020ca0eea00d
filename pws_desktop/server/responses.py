"""Builds and compresses the phone view's responses."""

import base64
import gzip
import hashlib
import re
from functools import cache

from flask import Response, g, request
from markupsafe import Markup

from pws_desktop.core.i18n import _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.markup.templates import render_template
from pws_desktop.models.queries import Snippet

# A saved image may be an SVG, which can run scripts when it is opened directly.
_IMAGE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_MIN_COMPRESS_BYTES = 400


def get_root() -> str:
    """Return the path that prefixes every link, or "" if the request is not authenticated."""
    return str(g.get("root", ""))


def render_page(name: str, status: int = 200, /, **values: object) -> Response:
    html = render_template(
        f"phone/{name}.html",
        root=get_root(),
        icon_paths=_load_icon_paths(),
        split_snippet=_split_snippet,
        **values,
    )
    return Response(html.encode(errors="replace"), status, mimetype="text/html")


def render_forbidden(message: str) -> Response:
    """Return a self-contained 403 page, since requests for its assets would be denied too."""
    return render_page("forbidden", 403, message=message, script=Markup(_read_redirect_script()))


def hash_redirect_script() -> str:
    """Return the source expression by which the content security policy allows that script."""
    digest = hashlib.sha256(_read_redirect_script().encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"


@cache
def _read_redirect_script() -> str:
    return (RESOURCES_DIRECTORY / "scripts/phone_redirect.js").read_text(encoding="utf-8")


def render_error(message: str, status: int) -> Response:
    return render_page("error", status, title=_("That did not work"), message=message)


def create_image_response(data: bytes, mime: str) -> Response:
    headers = {"Content-Security-Policy": _IMAGE_POLICY, "Cache-Control": "private, max-age=3600"}
    return Response(data, mimetype=mime, headers=headers)


def create_empty_response() -> Response:
    return Response(status=204)


def compress_response(response: Response) -> Response:
    """Add an ETag, then gzip or return 304. Over plain HTTP, browsers accept only gzip."""
    if response.status_code != 200:
        return response
    body = response.get_data()
    response.add_etag(weak=True)
    if response.mimetype not in ("image/jpeg", "image/png") and len(body) > _MIN_COMPRESS_BYTES:
        response.vary.add("Accept-Encoding")
        if request.accept_encodings["gzip"]:
            response.set_data(gzip.compress(body, 6, mtime=0))
            response.content_encoding = "gzip"
    response.make_conditional(request)
    return response


@cache
def _load_icon_paths() -> dict[str, str]:
    """Return the SVG path of each desktop icon, by name."""
    icons = (RESOURCES_DIRECTORY / "icons.svg").read_text(encoding="utf-8")
    return dict(re.findall(r'id="([^"]+)" d="([^"]+)"', icons))


def _split_snippet(snippet: Snippet) -> list[tuple[str, bool]]:
    """Split a snippet's text into (text, is_match) pairs."""
    boundaries = [0, *(edge for mark in snippet.match_spans for edge in mark), len(snippet.text)]
    return [
        (snippet.text[boundaries[n] : boundaries[n + 1]], n % 2 == 1)
        for n in range(len(boundaries) - 1)
    ]
