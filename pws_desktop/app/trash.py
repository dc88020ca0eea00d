"""Find and restore whatever was removed or replaced."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from pws_desktop.app.trash_listing import TrashListing
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.trash import TrashItem, TrashKind, TrashReason
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line

if TYPE_CHECKING:
    from pws_desktop.archive.domains import DomainService
    from pws_desktop.archive.pages import PageService
    from pws_desktop.boards.trash import BoardTrash
    from pws_desktop.discovery.engines import EngineService
    from pws_desktop.feeds.subscriptions import FeedService
    from pws_desktop.scraping.service import SiteService
    from pws_desktop.users.service import UserService
    from pws_desktop.watches.service import WatchService


class RestoreServices(Protocol):
    """The services that restore each kind of item. Only the one that is needed is constructed."""

    @property
    def watches(self) -> WatchService: ...
    @property
    def feeds(self) -> FeedService: ...
    @property
    def domains(self) -> DomainService: ...
    @property
    def pages(self) -> PageService: ...
    @property
    def users(self) -> UserService: ...
    @property
    def sites(self) -> SiteService: ...
    @property
    def engines(self) -> EngineService: ...
    @property
    def board_trash(self) -> BoardTrash: ...


class Trash:
    """Lists and restores the removed items that `user_id` can see."""

    def __init__(self, services: RestoreServices, store: Store, user_id: int) -> None:
        self._services, self._store, self._user_id = services, store, user_id
        self._listing = TrashListing(store, user_id)

    def list_items(self, *kinds: TrashKind) -> list[TrashItem]:
        """Return the items of `kinds`, or of every kind, newest first."""
        with self._store.read_snapshot():
            items = [item for kind in kinds or TrashKind for item in self._listing.list_items(kind)]
        return sorted(items, key=lambda item: (item.removed_at, item.row_ids), reverse=True)

    def get_item(self, key: str) -> TrashItem:
        for item in self.list_items():
            if item.key == key:
                return item
        raise PwsError(_("“{name}” is not among the recently deleted items.").format(name=key))

    def find_item(self, name: str, *kinds: TrashKind) -> TrashItem:
        """Return the item that restoring `name` applies to.

        That is the newest. Versions that a restore displaced come last, oldest first, so repeated
        restores cycle through every version.
        """
        items, name = self.list_items(*kinds), sanitize_line(name)
        matches = [item for item in items if item.name == name] or [
            item for item in items if item.name.casefold() == name.casefold()
        ]
        if not matches:
            raise PwsError(_("“{name}” is not among the recently deleted items.").format(name=name))
        return next(
            (item for item in matches if item.reason is not TrashReason.REVERTED), matches[-1]
        )

    def get_keys(self, kind: TrashKind) -> set[str]:
        return {item.key for item in self.list_items(kind)}

    def list_new_items(self, kind: TrashKind, old_keys: set[str]) -> list[TrashItem]:
        return [item for item in self.list_items(kind) if item.key not in old_keys]

    def track_removal(self, kind: TrashKind, change: Callable[[], object]) -> list[TrashItem]:
        """Call `change` in one transaction, and return the items of `kind` that it removed."""
        with self._store.write():
            old_keys = self.get_keys(kind)
            change()
            return self.list_new_items(kind, old_keys)

    def restore_item(self, item: TrashItem) -> str:
        """Return its name afterwards, which differs from `item.name` if that was reused."""
        services, row_id = self._services, item.row_ids[0]
        with self._store.write():
            if item.key not in self.get_keys(item.kind):
                message = _("“{name}” is not among the recently deleted items.")
                raise PwsError(message.format(name=item.name))
            match item.kind:
                case TrashKind.WATCH:
                    services.watches.restore_watch(row_id)
                    return services.watches.get_all()[row_id].name
                case TrashKind.FEED:
                    services.feeds.restore_subscriptions(item.row_ids)
                case TrashKind.DOMAIN:
                    services.domains.restore_domains(item.row_ids)
                case TrashKind.PAGE:
                    services.pages.restore_pages(item.row_ids)
                case TrashKind.USER:
                    services.users.restore_by_id(row_id, item.name)
                case _:
                    return self._restore_record(item.kind, row_id)
        return item.name

    def _restore_record(self, kind: TrashKind, record_id: int) -> str:
        services, table = self._services, self._store.trash
        [record] = (
            item for item in table.list_records(kind, self._user_id) if item.id == record_id
        )
        table.delete(record_id)
        if kind is TrashKind.SITE:
            return services.sites.restore_record(record)
        if kind is TrashKind.ENGINE:
            return services.engines.restore_record(record)
        return services.board_trash.restore_record(record)


def get_kind_label(kind: TrashKind) -> str:
    return {
        TrashKind.BOARD: _("Board"),
        TrashKind.TILE: _("Tile"),
        TrashKind.SITE: _("Site"),
        TrashKind.ENGINE: _("Engine"),
        TrashKind.WATCH: _("Watch"),
        TrashKind.FEED: _("Feed"),
        TrashKind.DOMAIN: _("Domain"),
        TrashKind.PAGE: _("Page"),
        TrashKind.USER: _("Reader"),
    }[kind]


def format_details(item: TrashItem) -> str:
    prefix = () if item.reason is TrashReason.REMOVED else (_("Replaced version."),)
    return " ".join((*prefix, *item.details))


def format_removal(item: TrashItem) -> str:
    """Return the message that reports the removal, with all that it included."""
    if item.reason is not TrashReason.REMOVED:
        template = _("Replaced the previous version of “{name}”.")
    elif item.kind is TrashKind.TILE:
        template = _("Removed a tile from “{name}”.")
    elif item.kind is TrashKind.FEED:
        template = _("Unsubscribed from “{name}”.")
    else:
        template = _("Deleted “{name}”.")
    return " ".join((template.format(name=item.name), *item.details))
