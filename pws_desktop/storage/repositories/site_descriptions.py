"""Repository of site descriptions, stored as opaque JSON documents."""

from typing import Any

from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import SiteRow
from pws_desktop.storage.statements import prepare_query


class SiteDescriptionRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get_all(self) -> dict[str, str]:
        return dict(
            self._db.fetch_rows(
                SiteRow.select(SiteRow.name, SiteRow.document).order_by(SiteRow.name)
            )
        )

    def get(self, name: str) -> str | None:
        rows = self._db.fetch_rows(prepare_query(_select_by_name, name))
        return rows[0][0] if rows else None

    def put(self, name: str, document: str) -> None:
        query = SiteRow.insert(name=name, document=document)
        self._db.execute(
            query.on_conflict(conflict_target=[SiteRow.name], update={SiteRow.document: document})
        )

    def delete(self, name: str) -> None:
        self._db.execute(SiteRow.delete().where(SiteRow.name == name))


def _select_by_name(name: str) -> Any:
    return SiteRow.select(SiteRow.document).where(SiteRow.name == name)
