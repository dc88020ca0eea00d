"""Repository of watches, their state and their images."""

from collections.abc import Iterable, Mapping
from copy import replace
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from peewee import Value

from pws_desktop.models.watches import Watch, WatchStatus
from pws_desktop.storage.blobs import compress_bytes, decompress_bytes
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.users import ACTIVE_USER_IDS
from pws_desktop.storage.schema import WatchDependencyRow, WatchImageRow, WatchRow
from pws_desktop.storage.statements import build_update, prepare_query, to_sql_list

_IS_NOT_REMOVED = WatchRow.removed_at.is_null()


@dataclass(frozen=True, slots=True)
class StoredWatch:
    """A watch and its status. `revision` increases with each check and each edit."""

    watch: Watch
    status: WatchStatus
    revision: int


class WatchRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def list_for_user(self, user_id: int | None, *, removed: bool = False) -> dict[int, Watch]:
        query = WatchRow.select(WatchRow.id, WatchRow.document).order_by(WatchRow.id)
        query = query.where(WatchRow.removed_at.is_null(not removed))
        if user_id is not None:
            query = query.where(WatchRow.user == user_id)
        return {
            watch_id: _parse_watch(document) for watch_id, document in self._db.fetch_rows(query)
        }

    def get_many(self, watch_ids: Iterable[int]) -> dict[int, StoredWatch]:
        return {
            watch_id: StoredWatch(
                _parse_watch(document), msgspec.json.decode(status, type=WatchStatus), revision
            )
            for watch_id, document, status, revision in self._db.fetch_rows(
                prepare_query(_select_watches, list(watch_ids))
            )
        }

    def list_dependents(self, watch_id: int) -> list[StoredWatch]:
        rows = self._db.execute_sql(
            "SELECT downstream_id FROM watch_dependency WHERE upstream_id = ?", [watch_id]
        )
        return list(self.get_many(row[0] for row in rows).values()) if rows else []

    def get_revision(self, watch_id: int) -> int | None:
        rows = self._db.execute_sql(
            "SELECT revision FROM watch WHERE id = ? AND removed_at IS NULL", [watch_id]
        )
        return rows[0][0] if rows else None

    def has_active_watches(self, user_id: int) -> bool:
        query = WatchRow.select(WatchRow.id).where(WatchRow.user == user_id, _IS_NOT_REMOVED)
        return self._db.fetch_value(query.where(WatchRow.due_at.is_null(False))) is not None

    def list_due(self, now: datetime) -> dict[int, int]:
        """Map each due watch's ID to its user's ID. A clock set back makes a watch due."""
        is_due = (WatchRow.due_at <= now) | (WatchRow.written_at > now)
        query = WatchRow.select(WatchRow.id, WatchRow.user)
        query = query.where(WatchRow.user.in_(ACTIVE_USER_IDS))
        return dict(
            self._db.fetch_rows(
                query.where(_IS_NOT_REMOVED, WatchRow.due_at.is_null(False), is_due)
            )
        )

    def add(self, user_id: int, watch: Watch, now: datetime) -> int:
        query = WatchRow.insert(user=user_id, document="", written_at=now)
        watch = replace(watch, id=int(self._db.execute(query)))
        self.update(watch, WatchStatus(), now)
        return watch.id

    def update(self, watch: Watch, status: WatchStatus, now: datetime) -> None:
        """Store `watch` and `status`, and make the watch due at `now` unless it is paused."""
        self._db.execute(
            build_update(WatchRow, [watch.id], document=msgspec.json.encode(watch).decode())
        )
        self._db.execute(
            WatchDependencyRow.delete().where(WatchDependencyRow.downstream == watch.id)
        )
        dependencies = WatchRow.select(WatchRow.id, Value(watch.id))
        dependencies = dependencies.where(
            WatchRow.id.in_(to_sql_list(watch.input_watch_ids | watch.rule_watch_ids))
        )
        self._db.execute(
            WatchDependencyRow.insert_from(
                dependencies, [WatchDependencyRow.upstream, WatchDependencyRow.downstream]
            )
        )
        self.set_status(watch.id, status, now, None if watch.is_paused else now)

    def set_status(
        self, watch_id: int, status: WatchStatus, now: datetime, due_at: datetime | None
    ) -> None:
        self._db.execute_sql(
            "UPDATE watch SET status = ?, written_at = ?, due_at = ?, revision = revision + 1"
            " WHERE id = ?",
            [
                msgspec.json.encode(status).decode(),
                now.timestamp(),
                due_at and due_at.timestamp(),
                watch_id,
            ],
        )

    def mark_due(self, watch_ids: Iterable[int], now: datetime) -> None:
        for watch_id in watch_ids:
            query = WatchRow.update(due_at=now)
            self._db.execute(query.where(WatchRow.id == watch_id, WatchRow.due_at > now))

    def get_rule_state(self, watch_id: int) -> bytes:
        return bytes(
            self._db.execute_sql("SELECT rule_state FROM watch WHERE id = ?", [watch_id])[0][0]
        )

    def set_rule_state(self, watch_id: int, rule_state: bytes) -> None:
        self._db.execute_sql("UPDATE watch SET rule_state = ? WHERE id = ?", [rule_state, watch_id])

    def set_removed(self, watch_id: int, removed_at: datetime | None) -> None:
        self._db.execute(build_update(WatchRow, [watch_id], removed_at=removed_at))

    def purge_removed(self, before: datetime) -> None:
        self._db.execute(WatchRow.delete().where(WatchRow.removed_at < before))

    def get_image_digests(self, watch_id: int) -> dict[str, str]:
        return dict(
            self._db.execute_sql(
                "SELECT name, digest FROM watch_image WHERE watch_id = ?", [watch_id]
            )
        )

    def get_images(self, watch_ids: Iterable[int]) -> dict[int, dict[str, str]]:
        query = WatchImageRow.select(WatchImageRow.watch, WatchImageRow.name, WatchImageRow.data)
        rows = self._db.fetch_rows(query.where(WatchImageRow.watch.in_(to_sql_list(watch_ids))))
        images: dict[int, dict[str, str]] = {}
        for watch_id, name, data in rows:
            images.setdefault(watch_id, {})[name] = decompress_bytes(bytes(data)).decode()
        return images

    def put_images(
        self, watch_id: int, new_images: Mapping[str, tuple[str, str]], used_names: Iterable[str]
    ) -> None:
        """Store `new_images` (digest, data), and delete the images not in `used_names`."""
        rows = (
            {
                "watch": watch_id,
                "name": name,
                "digest": digest,
                "data": compress_bytes(data.encode()),
            }
            for name, (digest, data) in new_images.items()
        )
        self._db.insert_rows(WatchImageRow, rows, "replace")
        is_unused = WatchImageRow.name.not_in(to_sql_list(used_names))
        self._db.execute(WatchImageRow.delete().where(WatchImageRow.watch == watch_id, is_unused))


def _select_watches(watch_ids: Iterable[int]) -> Any:
    query = WatchRow.select(WatchRow.id, WatchRow.document, WatchRow.status, WatchRow.revision)
    return query.where(WatchRow.id.in_(to_sql_list(watch_ids)), _IS_NOT_REMOVED)


def _parse_watch(document: str) -> Watch:
    return msgspec.json.decode(document, type=Watch)
