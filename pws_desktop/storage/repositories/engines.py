"""Repository of search engines and the status of their last query."""

from dataclasses import fields
from typing import Any

from pws_desktop.core.url import Url
from pws_desktop.models.engines import Engine, EngineKind
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import EngineRow


class EngineRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def list_all(self) -> list[Engine]:
        query = EngineRow.select(*(getattr(EngineRow, field.name) for field in fields(Engine)))
        return [
            Engine(engine_id, name, EngineKind(kind), *other_columns)
            for engine_id, name, kind, *other_columns in self._db.fetch_rows(
                query.order_by(EngineRow.id)
            )
        ]

    def add(self, name: str, kind: EngineKind, url: Url) -> int:
        return int(self._db.execute(EngineRow.insert(name=name, kind=kind, url=url)))

    def update(self, engine_id: int, **values: Any) -> None:
        self._db.execute(EngineRow.update(**values).where(EngineRow.id == engine_id))

    def delete(self, engine_id: int) -> None:
        self._db.execute(EngineRow.delete().where(EngineRow.id == engine_id))
