"""Repository of settings, allowed private origins and internal key-value state."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from pws_desktop.models.settings import Settings
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import GrantRow, SettingRow


class SettingsRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self) -> Settings:
        return msgspec.convert(self._load_all(), Settings)

    def put(self, settings: Settings) -> None:
        self.set_values(**msgspec.to_builtins(settings))

    def get_value(self, name: str) -> Any:
        return self._load_all().get(name)

    def set_values(self, **values: object) -> None:
        rows = ({"name": name, "value": json.dumps(value)} for name, value in values.items())
        self._db.insert_rows(SettingRow, rows, "replace")

    def get_allowed_origins(self) -> frozenset[str]:
        return frozenset(self._db.fetch_column(GrantRow.select(GrantRow.origin)))

    def allow_origins(self, origins: Iterable[str]) -> None:
        self._db.insert_rows(GrantRow, ({"origin": origin} for origin in origins), "ignore")

    def _load_all(self) -> dict[str, Any]:
        rows = self._db.execute_sql("SELECT name, value FROM setting")
        return {name: json.loads(value) for name, value in rows}
