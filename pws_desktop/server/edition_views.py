"""Views for editions and boards, rendered from the desktop window's templates."""

import threading

from flask import Response, abort, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from pws_desktop.app import Space
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.markup.encoding import parse_html
from pws_desktop.models.boards import ALL_WATCHES_BOARD_ID
from pws_desktop.models.editions import Edition
from pws_desktop.server.responses import create_image_response, get_root, render_page
from pws_desktop.server.thumbnails import ThumbnailCache

# A phone shows a blank page while waiting, so slow feeds are left for the next edition.
_FEED_TIMEOUT_SECONDS = 6


class EditionViews:
    def __init__(self, space: Space, cancel_event: threading.Event) -> None:
        self._space, self._cancel_event = space, cancel_event
        self._build_lock = threading.Lock()
        self._thumbnails = ThumbnailCache()

    def show_today(self) -> Response:
        return self._render_edition(self._build_edition(force=False))

    def show_edition(self, edition_id: int) -> Response:
        return self._render_edition(self._space.edition_builder.get(edition_id))

    def show_archive(self, note: str = "") -> Response:
        return render_page(
            "editions", editions=self._space.edition_builder.list_editions(), note=note
        )

    def rebuild_edition(self) -> ResponseReturnValue:
        if self._build_edition(force=True).id:
            return redirect(f"{get_root()}/", 303)
        return self.show_archive(_("Nothing new has come since the last edition."))

    def serve_image(self, article_id: int) -> Response:
        article = self._space.article_cache.get_articles([article_id]).get(article_id)
        if article and (index := request.args.get("figure", type=int)) is not None:
            figure = article.body[index].image if 0 <= index < len(article.body) else None
            return create_image_response(figure.data, figure.mime_type) if figure else abort(404)
        if article is None or article.image is None:
            abort(404)
        return create_image_response(*self._thumbnails.get_article_thumbnail(article.image))

    def show_board(self, board_id: int | None = None) -> Response:
        boards, pages = self._space.boards.get_all(), self._space.board_renderer
        if board_id is None:
            board_id = next(iter(boards), ALL_WATCHES_BOARD_ID)
        boards[ALL_WATCHES_BOARD_ID] = self._space.boards.build_default_board()
        board = boards.get(board_id) or abort(404)
        cards = pages.build_tile_contexts(board.tiles, is_live=True)
        cards.sort(
            key=lambda context: (
                context.view_model.tile.area.top,
                context.view_model.tile.area.left,
            )
        )
        tiles = [Markup(pages.render_tile(context, is_live=False)) for context in cards]
        return render_page("board", boards=boards, selected_board_id=board_id, tiles=tiles)

    def _build_edition(self, *, force: bool) -> Edition:
        space = self._space
        if force or not space.edition_settings.has_current_edition():
            space.edition_delivery.refresh_sources(self._cancel_event, _FEED_TIMEOUT_SECONDS)
        with self._build_lock:
            return space.edition_builder.get_or_build_today(
                Progress(self._cancel_event), rebuild=force
            )

    def _render_edition(self, edition: Edition) -> Response:
        exporter = self._space.edition_exporter
        ratings = self._space.pages.get_ratings(story.page_id for story in edition.stories)
        document = parse_html(
            exporter.renderer.render_interactive(
                edition,
                exporter.get_articles(edition),
                ratings,
                (get_root() + "/articles/{}/picture").format,
            )
        )
        return render_page(
            "today",
            style=Markup("".join(style.html or "" for style in document.css("head style"))),
            edition_html=Markup(document.body.inner_html if document.body else ""),
        )
