"""Repository of users' search history."""

from datetime import datetime

from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import SearchRow

_MAX_HISTORY_SIZE = 500


class SearchHistoryRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, user_id: int, text: str, searched_at: datetime) -> None:
        self._db.insert_rows(
            SearchRow, [{"user": user_id, "text": text, "at": searched_at}], "replace"
        )
        self.delete_history(user_id, keep_count=_MAX_HISTORY_SIZE)

    def list_recent(self, user_id: int) -> list[str]:
        query = SearchRow.select(SearchRow.text).where(SearchRow.user == user_id)
        return self._db.fetch_column(query.order_by(SearchRow.at.desc()))

    def delete_history(self, user_id: int, keep_count: int = 0) -> None:
        """Delete all but the user's `keep_count` most recent searches."""
        is_expired = SearchRow.text.in_(self.list_recent(user_id)[keep_count:])
        self._db.execute(SearchRow.delete().where(SearchRow.user == user_id, is_expired))
