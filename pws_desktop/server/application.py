"""The phone view's Flask application and its routes."""

import threading
from collections.abc import Callable, Collection
from functools import cache
from wsgiref.types import WSGIApplication

from flask import Flask, Response, abort
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.routing import IntegerConverter

from pws_desktop.app import Space
from pws_desktop.core.errors import OperationCancelled, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.markup.templates import render_template
from pws_desktop.server.article_views import ArticleViews
from pws_desktop.server.auth import MAX_BODY_BYTES, RequestAuthenticator, split_root
from pws_desktop.server.edition_views import EditionViews
from pws_desktop.server.list_views import ListViews
from pws_desktop.server.responses import compress_response, render_error
from pws_desktop.server.save_views import SaveViews
from pws_desktop.server.token import AccessToken

_STYLESHEETS = ("base.css", "lists.css", "reading.css", "boards.css")
_STATIC_FILES = {
    "phone.js": ("scripts/phone.js", "text/javascript"),
    "logo.svg": ("logo.svg", "image/svg+xml"),
}


class _IdConverter(IntegerConverter):
    regex = r"[0-9]{1,15}"  # SQLite rejects integers above 64 bits.


def create_app(
    space: Space, token: AccessToken, hosts: Collection[str], cancel_event: threading.Event
) -> WSGIApplication:
    app, authenticator = Flask(__name__, static_folder=None), RequestAuthenticator(token, hosts)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.url_map.converters["id"] = _IdConverter
    app.before_request(authenticator.authenticate_request)
    app.after_request(
        lambda response: authenticator.add_security_headers(compress_response(response))
    )
    edition_views, list_views, article_views, save_views = (
        EditionViews(space, cancel_event),
        ListViews(space),
        ArticleViews(space),
        SaveViews(space),
    )
    routes: dict[str, Callable[..., ResponseReturnValue]] = {
        "GET /": edition_views.show_today,
        "GET /editions": edition_views.show_archive,
        "POST /editions": edition_views.rebuild_edition,
        "GET /editions/<id:edition_id>": edition_views.show_edition,
        "GET /articles/<id:article_id>/picture": edition_views.serve_image,
        "GET /boards": edition_views.show_board,
        "GET /boards/<id:board_id>": edition_views.show_board,
        "GET /search": list_views.show_search,
        "GET /completions": list_views.list_completions,
        "POST /searches": list_views.record_search,
        "GET /domains": list_views.show_domains,
        "GET /domains/<id:domain_id>": list_views.show_pages,
        "GET /pages": list_views.show_pages,
        "GET /pages/<id:page_id>": article_views.show_page,
        "GET /pages/<id:page_id>/picture": article_views.serve_image,
        "POST /pages/<id:page_id>/rating": article_views.rate_page,
        "POST /pages/<id:page_id>/rating/undo": article_views.undo_rating,
        "POST /pages/<id:page_id>/visit": article_views.record_visit,
        "GET /keep": save_views.show_save_form,
        "POST /keep": save_views.save_page,
        "GET /static/<name>": _serve_static,
    }
    for route, view in routes.items():
        method, path = route.split()
        app.add_url_rule(path, route, view, methods=[method])
    app.register_error_handler(PwsError, lambda error: render_error(str(error), 400))
    app.register_error_handler(
        OperationCancelled, lambda _error: render_error(_("The app is closing."), 503)
    )
    app.register_error_handler(HTTPException, _handle_http_error)
    return lambda environ, start_response: app(split_root(environ), start_response)


def _handle_http_error(error: HTTPException) -> Response:
    messages = {
        404: _("There is nothing at this address. It may have been deleted."),
        500: _("The app has met a fault of its own."),
    }
    status = error.code or 500
    return render_error(messages.get(status, _("The request was not understood.")), status)


def _serve_static(name: str) -> Response:
    text, mime = _load_static_file(name)
    return Response(text, mimetype=mime)


@cache
def _load_static_file(name: str) -> tuple[str, str]:
    if name in _STYLESHEETS:
        return render_template(f"phone/{name}"), "text/css"
    path, mime = _STATIC_FILES.get(name) or abort(404)
    return (RESOURCES_DIRECTORY / path).read_text(encoding="utf-8"), mime
