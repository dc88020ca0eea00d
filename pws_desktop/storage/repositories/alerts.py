"""Repository of alerts and their pending deliveries."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from peewee import fn

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.models.alerts import (
    MAX_STORED_ALERTS,
    Alert,
    AlertChannel,
    AlertDelivery,
    AlertKind,
)
from pws_desktop.models.jobs import JobState, StepState, TaskType
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import AlertRow, DeliveryRow, JobRow, StepRow, WatchRow
from pws_desktop.storage.statements import build_insert, build_update, to_sql_list

_DELETE_OLDEST_SQL = """
    WITH own AS (
        SELECT alert.id FROM alert JOIN watch ON watch.id = alert.watch_id
        WHERE watch.user_id = (SELECT user_id FROM watch WHERE id = ?)
    )
    DELETE FROM alert WHERE id IN (SELECT id FROM own ORDER BY id DESC LIMIT -1 OFFSET ?)
    AND NOT EXISTS (SELECT 1 FROM delivery WHERE alert_id = alert.id AND due_at IS NOT NULL)
"""


class AlertRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, alert: Alert, channels: Iterable[AlertChannel]) -> int:
        alert_id = self._db.execute(
            build_insert(
                AlertRow,
                watch=alert.watch_id,
                name=alert.watch_name,
                kind=alert.kind,
                at=alert.created_at,
                lines=alert.lines,
                url=alert.url,
                is_read=False,
                is_announced=False,
                is_cleared=False,
            )
        )
        rows = (
            {"alert": alert_id, "channel": channel, "due_at": alert.created_at}
            for channel in channels
        )
        self._db.insert_rows(DeliveryRow, rows)
        self._db.execute_sql(_DELETE_OLDEST_SQL, [alert.watch_id, MAX_STORED_ALERTS])
        return alert_id

    def get(self, alert_id: int) -> Alert | None:
        return next(iter(self._select_alerts(AlertRow.id == alert_id)), None)

    def list_alerts(self, user_id: int, *, unread_only: bool, limit: int | None) -> list[Alert]:
        unread_conditions = [~AlertRow.is_read] if unread_only else []
        return self._select_alerts(_build_inbox_condition(user_id), *unread_conditions, limit=limit)

    def list_unannounced(self, user_id: int) -> list[Alert]:
        return self._select_alerts(
            _build_inbox_condition(user_id), ~AlertRow.is_read, ~AlertRow.is_announced
        )

    def list_ids(self, user_id: int) -> list[int]:
        return self._db.fetch_column(
            AlertRow.select(AlertRow.id).join(WatchRow).where(_build_inbox_condition(user_id))
        )

    def count_unread(self, user_id: int) -> int:
        query = AlertRow.select(fn.COUNT(AlertRow.id)).join(WatchRow)
        return int(
            self._db.fetch_value(query.where(_build_inbox_condition(user_id), ~AlertRow.is_read))
        )

    def set_flags(self, alert_ids: Iterable[int], **flags: bool) -> None:
        self._db.execute(build_update(AlertRow, alert_ids, **flags))

    def get_delivery(self, delivery_id: int) -> AlertDelivery | None:
        return next(iter(self._select_deliveries(DeliveryRow.id == delivery_id)), None)

    def list_due_deliveries(self, now: datetime, max_delay: timedelta) -> list[AlertDelivery]:
        """Return the deliveries that are due at `now` and not queued in an open job.

        A due time more than `max_delay` ahead means that the clock was set back, and counts as due.
        """
        latest = now + max_delay
        # Fast path: this runs every few seconds, and building the full query is far slower.
        any_due_sql = "SELECT 1 FROM delivery WHERE due_at <= ? OR due_at > ? LIMIT 1"
        if not self._db.execute_sql(any_due_sql, [now.timestamp(), latest.timestamp()]):
            return []
        queued_ids = StepRow.select(StepRow.target_id).join(JobRow)
        queued_ids = queued_ids.where(
            JobRow.state.in_([JobState.ACTIVE, JobState.PAUSED]),
            StepRow.task_type == TaskType.SEND,
            StepRow.state != StepState.DONE,
        )
        is_due = (DeliveryRow.due_at <= now) | (DeliveryRow.due_at > latest)
        return self._select_deliveries(is_due, DeliveryRow.id.not_in(queued_ids))

    def list_pending_deliveries(self, user_id: int, channel: AlertChannel) -> list[AlertDelivery]:
        return self._select_deliveries(
            WatchRow.user == user_id,
            DeliveryRow.channel == channel,
            DeliveryRow.due_at.is_null(False),
        )

    def list_unsent_deliveries(self, alert_ids: Iterable[int]) -> list[AlertDelivery]:
        return self._select_deliveries(DeliveryRow.alert.in_(to_sql_list(alert_ids)))

    def postpone_deliveries(self, deliveries: Iterable[AlertDelivery], due_at: datetime) -> None:
        self._db.execute(
            build_update(DeliveryRow, (delivery.id for delivery in deliveries), due_at=due_at)
        )

    def reset_deliveries(self, deliveries: Iterable[AlertDelivery], now: datetime) -> None:
        delivery_ids = (delivery.id for delivery in deliveries)
        self._db.execute(
            build_update(DeliveryRow, delivery_ids, due_at=now, attempts=0, error=None)
        )

    def record_failure(
        self, delivery_id: int, error: ErrorInfo, attempts: int, due_at: datetime | None
    ) -> None:
        self._db.execute(
            build_update(DeliveryRow, [delivery_id], error=error, attempts=attempts, due_at=due_at)
        )

    def delete_delivery(self, delivery_id: int) -> None:
        self._db.execute(DeliveryRow.delete().where(DeliveryRow.id == delivery_id))

    def _select_alerts(self, *conditions: Any, limit: int | None = None) -> list[Alert]:
        query = AlertRow.select(
            *(AlertRow.watch, AlertRow.name, AlertRow.kind, AlertRow.at, AlertRow.lines),
            *(AlertRow.url, AlertRow.is_read, AlertRow.id),
        ).join(WatchRow)
        rows = self._db.fetch_rows(
            query.where(*conditions).order_by(AlertRow.id.desc()).limit(limit)
        )
        unsent = defaultdict(list)
        for delivery in self.list_unsent_deliveries(row[-1] for row in rows):
            unsent[delivery.alert_id].append(delivery)
        return [
            Alert(
                watch_id,
                name,
                AlertKind(kind),
                created_at,
                lines,
                url,
                is_read,
                alert_id,
                tuple(unsent[alert_id]),
            )
            for watch_id, name, kind, created_at, lines, url, is_read, alert_id in rows
        ]

    def _select_deliveries(self, *conditions: Any) -> list[AlertDelivery]:
        query = DeliveryRow.select(
            *(DeliveryRow.id, DeliveryRow.alert, WatchRow.user, DeliveryRow.channel),
            *(DeliveryRow.attempts, DeliveryRow.due_at, DeliveryRow.error),
        )
        query = query.join(AlertRow).join(WatchRow).order_by(DeliveryRow.id)
        rows = self._db.fetch_rows(query.where(WatchRow.removed_at.is_null(), *conditions))
        return [
            AlertDelivery(delivery_id, alert_id, user_id, AlertChannel(channel), *other_columns)
            for delivery_id, alert_id, user_id, channel, *other_columns in rows
        ]


def _build_inbox_condition(user_id: int) -> Any:
    return (WatchRow.user == user_id) & WatchRow.removed_at.is_null() & ~AlertRow.is_cleared
