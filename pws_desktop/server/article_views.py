"""Views for reader mode, its images and its rating slider."""

from functools import lru_cache, partial
from urllib.parse import urlencode

from flask import Response, abort, jsonify, request
from markupsafe import Markup
from w3lib.url import parse_data_uri

from pws_desktop.app import Space
from pws_desktop.archive.viewer import to_data_url
from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole
from pws_desktop.models.interests import MAX_RATING, NEUTRAL_RATING
from pws_desktop.models.page_versions import PageVersion, Resource, ViewMode
from pws_desktop.models.pages import PageListEntry, PageState
from pws_desktop.server.responses import (
    create_empty_response,
    create_image_response,
    get_root,
    render_page,
)
from pws_desktop.server.sanitizer import sanitize_article_html
from pws_desktop.server.thumbnails import ThumbnailCache

_ARTICLE_CACHE_SIZE = 256


class ArticleViews:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._thumbnails = ThumbnailCache()
        self._render_cached = lru_cache(_ARTICLE_CACHE_SIZE)(self._render_article)

    def show_page(self, page_id: int) -> Response:
        entry = self._get_entry(page_id)
        page = entry.page
        return render_page(
            "reading",
            entry=entry,
            article=self._render_cached(page.version, get_root()) if page.version else "",
            is_saving="kept" in request.args
            and entry.state is PageState.UNFETCHED
            and not page.error,
            neutral_rating=NEUTRAL_RATING,
            max_rating=MAX_RATING,
        )

    def serve_image(self, page_id: int) -> Response:
        version = self._get_entry(page_id).page.version or abort(404)
        asset = self._find_asset(version, request.args["src"]) or abort(404)
        return create_image_response(*(self._thumbnails.get_thumbnail(asset) or abort(404)))

    def rate_page(self, page_id: int) -> Response:
        value = request.form.get("value", type=int)
        self._space.ratings.rate_pages(
            [self._get_entry(page_id).page.id], -1 if value is None else value
        )
        return create_empty_response()

    def undo_rating(self, page_id: int) -> Response:
        """Remove the latest rating if it is still `value`, and return the one that then applies."""
        rating = self._get_entry(page_id).rating
        if rating is not None and rating == request.form.get("value", type=int):
            self._space.ratings.delete_last_rating(page_id)
        return jsonify(rating=self._get_entry(page_id).rating, neutral_rating=NEUTRAL_RATING)

    def record_visit(self, page_id: int) -> Response:
        self._space.pages.record_visit(self._get_entry(page_id).page.id)
        return create_empty_response()

    def _get_entry(self, page_id: int) -> PageListEntry:
        return next(iter(self._space.pages.list_entries([page_id])), None) or abort(404)

    def _find_asset(self, version: PageVersion, url: str) -> Resource | None:
        return self._space.viewer.render_asset(version.id, url, AssetRole.MEDIA, _get_original_url)

    def _render_article(self, version: PageVersion, root: str) -> Markup:
        view = self._space.viewer.render_page(
            version.id, ViewMode.READING, _get_original_url
        ) or abort(404)
        return sanitize_article_html(
            view.body.decode(), partial(self._get_image_url, version, root)
        )

    def _get_image_url(self, version: PageVersion, root: str, source: str) -> str | None:
        if not source.startswith("data:"):
            is_saved = self._find_asset(version, source) is not None
            return (
                f"{root}/pages/{version.page_id}/picture?{urlencode({'src': source})}"
                if is_saved
                else None
            )
        try:
            inline = parse_data_uri(source)
        except ValueError:
            return None
        thumbnail = self._thumbnails.get_thumbnail(
            Resource(version.url, inline.media_type, inline.data)
        )
        return to_data_url(Resource(version.url, thumbnail[1], thumbnail[0])) if thumbnail else None


def _get_original_url(url: Url, _role: AssetRole) -> str:
    return url.href
