"""Build and store a user's editions."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from pws_desktop.boards.renderer import BoardRenderer
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.editions.article_cache import ArticleCache
from pws_desktop.editions.candidates import MAX_NEWS_AGE, CandidateCollector
from pws_desktop.editions.panels import build_panel
from pws_desktop.editions.selection import select_stories
from pws_desktop.editions.settings import EditionSettingsService
from pws_desktop.feeds.subscriptions import FeedService
from pws_desktop.models.boards import Tile
from pws_desktop.models.changes import Change
from pws_desktop.models.editions import Edition, TileSnapshot
from pws_desktop.notifications.inbox import AlertInbox
from pws_desktop.storage.store import Store
from pws_desktop.users.location import LocationService
from pws_desktop.watches.weather import WEATHER_SITE_NAME

_MAX_ALERTS, _MAX_NOTES = 12, 5


@dataclass(frozen=True, slots=True)
class EditionBuilder:
    """Builds today's edition and loads earlier ones."""

    store: Store
    article_cache: ArticleCache
    candidate_collector: CandidateCollector
    settings_service: EditionSettingsService
    feeds: FeedService
    locations: LocationService
    inbox: AlertInbox
    board_renderer: BoardRenderer
    get_user_name: Callable[[], str]
    user_id: int
    clock: Clock

    def get_or_build_today(self, progress: Progress, *, rebuild: bool = False) -> Edition:
        """Return today's edition, building it if needed. An empty edition is not stored."""
        latest, now = self.settings_service.get_latest_edition(), self.clock()
        if latest and not rebuild and self.settings_service.is_current_edition(latest):
            return latest
        settings, location = self.settings_service.get(), self.locations.get()
        arrivals = self.feeds.list_received_entries(now - MAX_NEWS_AGE)
        candidates, published, pages = self.candidate_collector.collect_candidates(
            arrivals, now, settings.story_count, progress
        )
        selected = select_stories(
            candidates,
            published,
            self.candidate_collector.get_domain_keywords(),
            location,
            settings.story_count,
        )
        self.article_cache.attach_images(
            {choice.story.article_id: pages[choice.story.page_id] for choice in selected}, progress
        )
        since = now - MAX_NEWS_AGE
        if latest and since < latest.built_at <= now:
            since = latest.built_at
        weather, tiles = self._build_panels(settings.watch_ids)
        edition = Edition(
            self.get_user_name(),
            latest.number + 1 if latest else 1,
            now.astimezone(),
            tuple(item.story for item in selected),
            tuple(
                item
                for item in self.inbox.list_alerts(limit=_MAX_ALERTS)
                if item.created_at > since
            ),
            weather,
            tiles,
            self._build_notes(),
            location.town,
            secrets.token_hex(16),
        )
        if not edition.stories and not edition.alerts:
            return edition
        with self.store.write(Change.EDITIONS):
            # The window and the scheduler may have built an edition concurrently.
            if (concurrent := self.settings_service.get_latest_edition()) and concurrent != latest:
                return concurrent
            published_ids = (
                (candidate.page_id, candidate.article_id)
                for item in selected
                for candidate in item.group
            )
            return self.store.editions.add(self.user_id, edition, published_ids)

    def list_editions(self) -> list[tuple[int, datetime, int]]:
        return self.store.editions.list_summaries(self.user_id)

    def get(self, edition_id: int) -> Edition:
        if edition := self.store.editions.get(self.user_id, edition_id):
            return edition
        raise PwsError(_("There is no edition {number}.").format(number=edition_id))

    def _build_panels(
        self, watch_ids: Sequence[int]
    ) -> tuple[TileSnapshot | None, tuple[TileSnapshot, ...]]:
        """Render each watch like its first tile, with that tile's joins and sort order."""
        watches = self.store.watches.list_for_user(self.user_id)
        weather_id = next(
            (
                watch_id
                for watch_id, watch in watches.items()
                if watch.sources[0].name == WEATHER_SITE_NAME
            ),
            None,
        )
        if not (
            panel_watch_ids := [
                watch_id
                for watch_id in dict.fromkeys([weather_id, *watch_ids])
                if watch_id in watches
            ]
        ):
            return None, ()
        boards = reversed(self.store.boards.list_for_user(self.user_id).values())
        first_tiles = {tile.watch_id: tile for board in boards for tile in reversed(board.tiles)}
        tiles = [
            first_tiles.get(watch_id) or Tile(watch_id) for watch_id in panel_watch_ids if watch_id
        ]
        panels = {
            context.view_model.watch.id: build_panel(
                context, self.board_renderer.render_tile(context, is_live=False)
            )
            for context in self.board_renderer.build_tile_contexts(tiles, is_live=False)
            if context.view_model.status.field_values
        }
        return panels.pop(weather_id or 0, None), tuple(panels.values())

    def _build_notes(self) -> tuple[str, ...]:
        broken = self.feeds.list_errors()
        template = _("The feed “{title}” is broken: {cause}")
        notes = [template.format(title=title, cause=cause) for title, cause in broken[:_MAX_NOTES]]
        if omitted_count := len(broken) - len(notes):
            notes.append(_("and {count} more").format(count=omitted_count))
        return tuple(notes)
