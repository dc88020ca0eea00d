"""Repository of the value history of watches."""

from collections.abc import Iterable
from datetime import UTC, datetime

from pws_desktop.models.watches import HistoryPoint
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import HistoryPointRow
from pws_desktop.storage.statements import build_insert


class WatchHistoryRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, watch_id: int, points: Iterable[HistoryPoint]) -> None:
        for point in points:
            self._db.execute(
                build_insert(
                    HistoryPointRow,
                    watch=watch_id,
                    at=point.recorded_at,
                    field=point.field,
                    row=point.row,
                    heading=point.column,
                    text=point.text,
                    number=point.number,
                )
            )

    def list_for_watch(self, watch_id: int) -> list[HistoryPoint]:
        return self._select_points("watch_id = ? ORDER BY id", watch_id)

    def list_latest(self, watch_id: int, field: str, count: int) -> list[HistoryPoint]:
        """Return the latest `count` points of `field`, oldest first."""
        condition = "watch_id = ? AND field = ? ORDER BY id DESC LIMIT ?"
        return self._select_points(condition, watch_id, field, count)[::-1]

    def trim_points(self, max_points: int) -> None:
        """Delete all but the newest `max_points` points of each field."""
        for watch_id, field in self._db.execute_sql(
            "SELECT watch_id, field FROM history_point GROUP BY 1, 2 HAVING count(*) > ?",
            [max_points],
        ):
            field_point_ids = HistoryPointRow.select(HistoryPointRow.id).where(
                HistoryPointRow.watch == watch_id, HistoryPointRow.field == field
            )
            expired_ids = field_point_ids.order_by(HistoryPointRow.id.desc()).offset(max_points)
            self._db.execute(HistoryPointRow.delete().where(HistoryPointRow.id.in_(expired_ids)))

    def _select_points(self, condition: str, *parameters: object) -> list[HistoryPoint]:
        # Raw SQL: a board reads thousands of points, and peewee's conversion would double its time.
        statement = (
            f'SELECT at, field, "row", heading, text, number FROM history_point WHERE {condition}'
        )
        rows = self._db.execute_sql(statement, parameters)
        return [
            HistoryPoint(datetime.fromtimestamp(timestamp, UTC), *other_columns)
            for timestamp, *other_columns in rows
        ]
