"""Repository of the users of a space."""

from datetime import datetime

from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import UserRow
from pws_desktop.storage.statements import build_update

# Excludes removed users from scheduled background work.
ACTIVE_USER_IDS = UserRow.select(UserRow.id).where(UserRow.removed_at.is_null())


class UserRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get_ids_by_name(self, *, removed: bool = False) -> dict[str, int]:
        statement = "SELECT name, id FROM user WHERE (removed_at IS NOT NULL) = ? ORDER BY id"
        return dict(self._db.execute_sql(statement, [removed]))

    def add(self, name: str) -> int:
        return int(self._db.execute(UserRow.insert(name=name)))

    def update(self, user_id: int, **values: object) -> None:
        self._db.execute(build_update(UserRow, [user_id], **values))

    def purge_removed(self, before: datetime) -> None:
        self._db.execute(UserRow.delete().where(UserRow.removed_at < before))
