"""Render boards as HTML from stored values, for the window and for export."""

from collections.abc import Iterable, Mapping
from copy import replace
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pws_desktop.boards.charts import build_chart
from pws_desktop.boards.view_models import (
    TileViewModel,
    build_tile_fields,
    build_tile_view_model,
    get_watch_health,
)
from pws_desktop.core.clock import Clock
from pws_desktop.core.files import write_text
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.markup.templates import render_template
from pws_desktop.models.boards import Board, Tile
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.watches import FieldValues, WatchSourceKind
from pws_desktop.scraping.known_secrets import load_redactor
from pws_desktop.scraping.redaction import minimize_url
from pws_desktop.scraping.url_sanitizer import strip_secrets
from pws_desktop.storage.repositories.watches import StoredWatch
from pws_desktop.storage.store import Store
from pws_desktop.text.time_formatting import format_age, format_duration
from pws_desktop.watches.rules.conditions import NUMERIC_TYPES
from pws_desktop.watches.scheduler import get_interval
from pws_desktop.watches.weather import WEATHER_ATTRIBUTION_URL, WEATHER_SITE_NAME

# About one point per pixel of a tile's chart.
_MAX_CHART_POINTS = 300


@dataclass(frozen=True, slots=True)
class TileContext:
    """Template context of a tile. `images` is keyed by URL or by region name."""

    view_model: TileViewModel
    source_name: str
    source_url: str
    age_text: str
    interval_text: str
    input_watch_names: tuple[str, ...]
    images: Mapping[str, str]


class BoardRenderer:
    """Renders boards and tiles as HTML."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock

    def build_tile_contexts(self, tiles: Iterable[Tile], *, is_live: bool) -> list[TileContext]:
        """If `is_live` is False, show timestamps instead of relative ages."""
        tiles, now = list(tiles), self._clock()
        stored_watches = self._store.watches.get_many(
            {watch_id for tile in tiles for watch_id in tile.watch_ids}
        )
        stored_watches |= self._store.watches.get_many(
            {
                input_id
                for stored_watch in stored_watches.values()
                for input_id in stored_watch.watch.input_watch_ids
            }
        )
        images = self._store.watches.get_images(stored_watches)
        return [
            self._build_tile_context(tile, stored_watches, images, now, is_live)
            for tile in tiles
            if tile.watch_id in stored_watches
        ]

    def get_tile_fields(self, tile: Tile) -> list[FieldValues]:
        return self._get_tile_fields(
            tile, self._store.watches.get_many(tile.watch_ids), self._clock()
        )

    def render_frame(self) -> str:
        """Return the empty page into which the window inserts live tiles."""
        return render_template(
            "board.html",
            board=Board(""),
            tile_contexts=[],
            is_live=True,
            numeric_types=NUMERIC_TYPES,
        )

    def render_tile(self, context: TileContext, *, is_live: bool) -> str:
        return render_template(
            "tile.html", tile_context=context, is_live=is_live, numeric_types=NUMERIC_TYPES
        )

    def render_board(self, board: Board) -> str:
        """A board is exported and passed on, so it holds no key."""
        contexts = self.build_tile_contexts(board.tiles, is_live=False)
        contexts = [
            replace(context, source_url=minimize_url(context.source_url)) for context in contexts
        ]
        html = render_template(
            "board.html",
            board=board,
            tile_contexts=contexts,
            is_live=False,
            numeric_types=NUMERIC_TYPES,
        )
        return load_redactor(self._store).redact_text(html)

    def export_board(self, board: Board, path: Path) -> None:
        write_text(path, self.render_board(board))

    def _get_tile_fields(
        self, tile: Tile, stored_watches: Mapping[int, StoredWatch], now: datetime
    ) -> list[FieldValues]:
        def resolve_field(reference: FieldReference) -> FieldValues | None:
            stored_watch = stored_watches.get(reference.watch_id or 0)
            return stored_watch.status.get_field_values(reference.field) if stored_watch else None

        return build_tile_fields(
            tile, stored_watches[tile.watch_id].status, resolve_field, now.date()
        )

    def _build_tile_context(
        self,
        tile: Tile,
        stored_watches: Mapping[int, StoredWatch],
        images: Mapping[int, Mapping[str, str]],
        now: datetime,
        is_live: bool,
    ) -> TileContext:
        watch, status = stored_watches[tile.watch_id].watch, stored_watches[tile.watch_id].status
        interval = get_interval(self._store, watch, status)
        health = get_watch_health(watch, status, interval, now)
        view_model = build_tile_view_model(
            tile, watch, status, health, self._get_tile_fields(tile, stored_watches, now)
        )
        if view_model.primary_value and view_model.primary_value.type in NUMERIC_TYPES:
            points = self._store.watch_history.list_latest(
                watch.id, view_model.primary_value.name, _MAX_CHART_POINTS
            )
            current_points = [
                point
                for point in points
                if not status.history_start or point.recorded_at > status.history_start
            ]
            view_model = replace(
                view_model, chart=build_chart(current_points, status.succeeded_at or now)
            )
        age = ""
        if status.succeeded_at:
            age = (
                format_age(now - status.succeeded_at)
                if is_live
                else f"{status.succeeded_at.astimezone():%F %R}"
            )
        related_watches = [
            stored_watches[watch_id]
            for watch_id in (watch.input_watch_ids | tile.watch_ids) - {watch.id}
            if watch_id in stored_watches
        ]
        return TileContext(
            view_model,
            *_get_source_link(stored_watches[watch.id]),
            age,
            _("Checked every {span}").format(span=format_duration(interval)),
            tuple(
                _("{name} (stale)").format(name=related.watch.name)
                if related.status.error_message
                else related.watch.name
                for related in related_watches
            ),
            {
                name: data
                for watch_id in tile.watch_ids
                for name, data in images.get(watch_id, {}).items()
            },
        )


def _get_source_link(stored_watch: StoredWatch) -> tuple[str, str]:
    sources, status = stored_watch.watch.sources, stored_watch.status
    source = sources[min(status.source_index, len(sources) - 1)]
    if source.kind is not WatchSourceKind.SITE:
        return _("Best new pages") if source.kind is WatchSourceKind.DOMAIN else _(
            "Saved search"
        ), ""
    if source.name == WEATHER_SITE_NAME:
        return WEATHER_SITE_NAME, WEATHER_ATTRIBUTION_URL
    if url := Url.try_parse(status.url):
        return url.site, strip_secrets(url)
    return source.name, ""
