"""The `trash` table, and the soft-deleted rows of other tables."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from peewee import fn

from pws_desktop.models.trash import TrashKind, TrashReason, TrashRecord
from pws_desktop.storage import schema
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import AlertRow, HistoryPointRow, TrashRow
from pws_desktop.storage.statements import build_insert, to_sql_list

# Other rows reference these, so they stay in their tables with `removed_at` set.
_SOFT_DELETED_MODELS: dict[TrashKind, Any] = {
    TrashKind.WATCH: schema.WatchRow,
    TrashKind.FEED: schema.SubscriptionRow,
    TrashKind.DOMAIN: schema.DomainRow,
    TrashKind.PAGE: schema.PageRow,
    TrashKind.USER: schema.UserRow,
}


class TrashTable:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(
        self,
        kind: TrashKind,
        name: str,
        document: str,
        removed_at: datetime,
        *,
        user_id: int | None = None,
        reason: TrashReason = TrashReason.REMOVED,
    ) -> int:
        """`user_id` is None for what all users share."""
        return self._db.execute(
            build_insert(
                TrashRow,
                user=user_id,
                kind=kind,
                name=name,
                document=document,
                reason=reason,
                removed_at=removed_at,
            )
        )

    def list_records(self, kind: TrashKind, user_id: int) -> list[TrashRecord]:
        is_visible = TrashRow.user.is_null() | (TrashRow.user == user_id)
        query = TrashRow.select(*(getattr(TrashRow, field.name) for field in fields(TrashRecord)))
        return [
            TrashRecord(record_id, kind, name, document, TrashReason(reason), removed_at)
            for record_id, _kind, name, document, reason, removed_at in self._db.fetch_rows(
                query.where(TrashRow.kind == kind, is_visible).order_by(TrashRow.id)
            )
        ]

    def delete(self, record_id: int) -> None:
        self._db.execute(TrashRow.delete().where(TrashRow.id == record_id))

    def purge(self, removed_before: datetime) -> None:
        self._db.execute(TrashRow.delete().where(TrashRow.removed_at < removed_before))

    def get_removal_times(self, kind: TrashKind, user_id: int) -> dict[int, datetime]:
        """Return `removed_at` by row id, for the soft-deleted rows that `user_id` can see."""
        model = _SOFT_DELETED_MODELS[kind]
        query = model.select(model.id, model.removed_at).where(model.removed_at.is_null(False))
        if "user" in model._meta.fields:
            query = query.where(model.user == user_id)
        return dict(sorted(self._db.fetch_rows(query)))

    def get_page_title(self, page_id: int) -> str:
        page = schema.PageRow
        [(title, url)] = self._db.fetch_rows(
            page.select(page.title, page.url).where(page.id == page_id)
        )
        return str(title or url)

    def get_user_name(self, user_id: int) -> str:
        user = schema.UserRow
        return str(self._db.fetch_value(user.select(user.name).where(user.id == user_id)))

    def count_history_and_alerts(self, watch_ids: list[int]) -> tuple[int, int]:
        point_count, alert_count = (
            self._db.fetch_value(
                model.select(fn.COUNT(model.id)).where(model.watch.in_(to_sql_list(watch_ids)))
            )
            for model in (HistoryPointRow, AlertRow)
        )
        return point_count, alert_count
