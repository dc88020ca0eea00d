"""Repository of per-user preferences, stored as JSON by name."""

import msgspec

from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.users import ACTIVE_USER_IDS
from pws_desktop.storage.schema import PreferenceRow


class UserPreferenceRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get[T](self, user_id: int, name: str, default: T) -> T:
        """Return the preference `name` decoded as the type of `default`, or `default`."""
        rows = self._db.execute_sql(
            "SELECT value FROM preference WHERE user_id = ? AND name = ?", [user_id, name]
        )
        return msgspec.json.decode(rows[0][0], type=type(default)) if rows else default

    def list_user_ids(self, name: str) -> list[int]:
        """Return the IDs of the active users who have set the preference `name`."""
        query = PreferenceRow.select(PreferenceRow.user).where(PreferenceRow.name == name)
        return self._db.fetch_column(query.where(PreferenceRow.user.in_(ACTIVE_USER_IDS)))

    def put(self, user_id: int, name: str, value: object) -> None:
        row = {"user": user_id, "name": name, "value": msgspec.json.encode(value).decode()}
        self._db.insert_rows(PreferenceRow, [row], "replace")
