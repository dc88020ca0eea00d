"""List what can be restored, with what went with each item and what depends on it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from pws_desktop.boards.trash import decode_removal
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.models.engines import EngineKind
from pws_desktop.models.trash import TrashItem, TrashKind, TrashRecord
from pws_desktop.models.watches import WatchSourceKind
from pws_desktop.scraping.serialization import deserialize_site
from pws_desktop.storage.store import Store


class TrashListing:
    def __init__(self, store: Store, user_id: int) -> None:
        self._store, self._user_id = store, user_id

    def list_items(self, kind: TrashKind) -> Iterable[TrashItem]:
        match kind:
            case TrashKind.WATCH:
                return self._list_watches()
            case TrashKind.FEED:
                return self._list_feeds()
            case TrashKind.DOMAIN:
                return self._list_domains()
            case TrashKind.PAGE:
                return self._list_pages()
            case TrashKind.USER:
                return self._list_users()
        return map(self._describe_record, self._store.trash.list_records(kind, self._user_id))

    def _describe_record(self, record: TrashRecord) -> TrashItem:
        name, details = record.name, list[str]()
        if record.kind is TrashKind.SITE:
            details += self._describe_site(record)
        elif record.kind is not TrashKind.ENGINE:
            removal = decode_removal(record)
            # A tile is listed under its board's current name.
            name = (
                self._store.boards.list_for_user(self._user_id)
                .get(removal.board.id, removal.board)
                .name
            )
            watches = self._store.watches.list_for_user(self._user_id, removed=True)
            watch_ids = [key for key in removal.deleted_watch_ids if key in watches]
            tile_count = len(removal.board.tiles)
            if record.kind is TrashKind.BOARD:
                details.append(_("Tiles: {count}.").format(count=tile_count))
            if watch_ids:
                names = _quote_names(watches[key].name for key in watch_ids)
                details.append(_("Watches deleted with it: {names}.").format(names=names))
                details.append(self._describe_history(watch_ids))
        return TrashItem(
            record.kind, (record.id,), name, record.removed_at, tuple(details), record.reason
        )

    def _describe_site(self, record: TrashRecord) -> Iterator[str]:
        store, name = self._store, record.name
        fields = deserialize_site(record.document).description.fields
        watch_names = [
            watch.name
            for watch in store.watches.list_for_user(None).values()
            if any(
                source.kind is WatchSourceKind.SITE and source.name == name
                for source in watch.sources
            )
        ]
        feed_titles = [
            subscription.title
            for user_id in store.users.get_ids_by_name().values()
            for subscription in store.subscriptions.list_for_user(user_id)
            if subscription.feed.site == name
        ]
        engine_names = [
            engine.name
            for engine in store.engines.list_all()
            if engine.kind is EngineKind.SITE and engine.name == name
        ]
        for template, names in (
            (_("Fields: {names}."), [field.name for field in fields]),
            (_("Watches that depend on it: {names}."), watch_names),
            (_("Feeds that depend on it: {names}."), feed_titles),
            (_("Engines that depend on it: {names}."), engine_names),
        ):
            if names:
                yield template.format(names=_quote_names(names))

    def _describe_history(self, watch_ids: list[int]) -> str:
        point_count, alert_count = self._store.trash.count_history_and_alerts(watch_ids)
        return _("Values in history: {point_count}. Alerts: {alert_count}.").format(
            point_count=point_count, alert_count=alert_count
        )

    def _list_watches(self) -> Iterator[TrashItem]:
        watches = self._store.watches.list_for_user(self._user_id, removed=True)
        boards = self._store.boards.list_for_user(self._user_id).values()
        for watch_id, removed_at in self._get_removal_times(TrashKind.WATCH).items():
            details = [self._describe_history([watch_id])]
            if board_names := [
                board.name
                for board in boards
                if any(watch_id in tile.watch_ids for tile in board.tiles)
            ]:
                details.append(_("Tiles on: {names}.").format(names=_quote_names(board_names)))
            name = watches[watch_id].name
            yield TrashItem(TrashKind.WATCH, (watch_id,), name, removed_at, tuple(details))

    def _list_feeds(self) -> Iterator[TrashItem]:
        removal_times = self._get_removal_times(TrashKind.FEED)
        for subscription in self._store.subscriptions.list_removed(self._user_id):
            entry_count = len(self._store.feeds.list_page_ids([subscription.feed.id]))
            details = (
                _("Entries in its history: {count}.").format(count=entry_count),
                _get_pages_note(),
            )
            removed_at = removal_times[subscription.id]
            yield TrashItem(
                TrashKind.FEED, (subscription.id,), subscription.title, removed_at, details
            )

    def _list_domains(self) -> Iterator[TrashItem]:
        domains = {
            domain.id: domain
            for domain in self._store.domains.list_for_user(self._user_id, include_removed=True)
        }
        for removed_at, domain_ids in self._group_by_removal_time(TrashKind.DOMAIN).items():
            root, *others = sorted(
                (domains[key] for key in domain_ids),
                key=lambda domain: not set(domain.parent_ids).isdisjoint(domain_ids),
            )
            details = [_get_pages_note()]
            if others:
                names = _quote_names(domain.name for domain in others)
                details.insert(0, _("Domains deleted with it: {names}.").format(names=names))
            row_ids = tuple(domain.id for domain in (root, *others))
            yield TrashItem(TrashKind.DOMAIN, row_ids, root.name, removed_at, tuple(details))

    def _list_pages(self) -> Iterator[TrashItem]:
        for removed_at, page_ids in self._group_by_removal_time(TrashKind.PAGE).items():
            other_count = len(page_ids) - 1
            template = ngettext("And {count} more page.", "And {count} more pages.", other_count)
            details = (template.format(count=other_count),) if other_count else ()
            title = self._store.trash.get_page_title(page_ids[0])
            yield TrashItem(TrashKind.PAGE, tuple(page_ids), title, removed_at, details)

    def _list_users(self) -> Iterator[TrashItem]:
        details = (_("With their domains, ratings, feeds, watches and boards."), _get_pages_note())
        for user_id, removed_at in self._get_removal_times(TrashKind.USER).items():
            name = self._store.trash.get_user_name(user_id)
            yield TrashItem(TrashKind.USER, (user_id,), name, removed_at, details)

    def _get_removal_times(self, kind: TrashKind) -> dict[int, datetime]:
        return self._store.trash.get_removal_times(kind, self._user_id)

    def _group_by_removal_time(self, kind: TrashKind) -> dict[datetime, list[int]]:
        """Rows that one command removed share their `removed_at`."""
        groups = defaultdict(list)
        for row_id, removed_at in self._get_removal_times(kind).items():
            groups[removed_at].append(row_id)
        return groups


def _get_pages_note() -> str:
    return _("Saved pages stay in the space.")


def _quote_names(names: Iterable[str]) -> str:
    return ", ".join(_("“{query}”").format(query=name) for name in dict.fromkeys(names))
