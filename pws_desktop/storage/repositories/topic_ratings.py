"""Repository of users' ratings of concepts, domains and words."""

from datetime import datetime
from typing import Any

from pws_desktop.models.interests import TopicKey, TopicKind, TopicRating
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import FeedbackRow, TopicRatingRow, UserRow
from pws_desktop.storage.statements import prepare_query


class TopicRatingRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, user_id: int, topic: TopicKey, value: int | None, rated_at: datetime) -> int:
        """Append a rating of `topic`. A `value` of None clears the previous rating."""
        query = TopicRatingRow.insert(
            user=user_id, kind=topic.kind, name=topic.name, value=value, at=rated_at
        )
        return int(self._db.execute(query))

    def delete(self, entry_id: int) -> None:
        self._db.execute(TopicRatingRow.delete().where(TopicRatingRow.id == entry_id))

    def get_current_ratings(self, user_id: int) -> dict[TopicKey, TopicRating]:
        """Return current ratings, latest last, so that it overrides other forms of a word."""
        ratings: dict[TopicKey, TopicRating] = {}
        for kind, name, value, rated_at in self._db.fetch_rows(
            prepare_query(_select_ratings, user_id)
        ):
            ratings.pop(topic := TopicKey(TopicKind(kind), name), None)
            if value is not None:
                ratings[topic] = TopicRating(value, rated_at)
        return ratings

    def reset(self, user_id: int) -> None:
        """Deactivate the user's page feedback and topic ratings under a new reset number."""
        reset_number = self._get_reset_count(user_id) + 1
        self._db.execute(UserRow.update(resets=reset_number).where(UserRow.id == user_id))
        for model in (FeedbackRow, TopicRatingRow):
            self._db.execute(
                model.update(reset=reset_number).where(model.user == user_id, model.reset.is_null())
            )

    def undo_reset(self, user_id: int) -> bool:
        reset_number = self._get_reset_count(user_id)
        self._db.execute(
            UserRow.update(resets=max(reset_number - 1, 0)).where(UserRow.id == user_id)
        )
        for model in (FeedbackRow, TopicRatingRow):
            self._db.execute(
                model.update(reset=None).where(model.user == user_id, model.reset == reset_number)
            )
        return reset_number > 0

    def _get_reset_count(self, user_id: int) -> int:
        return int(
            self._db.fetch_value(UserRow.select(UserRow.resets).where(UserRow.id == user_id))
        )


def _select_ratings(user_id: int) -> Any:
    query = TopicRatingRow.select(
        TopicRatingRow.kind, TopicRatingRow.name, TopicRatingRow.value, TopicRatingRow.at
    )
    query = query.where(TopicRatingRow.user == user_id, TopicRatingRow.reset.is_null())
    return query.order_by(TopicRatingRow.id)
