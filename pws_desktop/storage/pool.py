"""A connection pool that can switch to another way of opening its database."""

import sqlite3
from collections.abc import Sequence

from playhouse.pool import PooledSqliteDatabase


class ConnectionPool(PooledSqliteDatabase):  # type: ignore[misc]
    """Pooled, because Qt's threads lose their thread-locals between tasks."""

    def __init__(self, target: str, pragmas: Sequence[tuple[str, object]]) -> None:
        self._outdated_keys: set[int] = set()
        super().__init__(
            target, max_connections=None, pragmas=pragmas, check_same_thread=False, uri=True
        )

    def switch_target(self, target: str) -> None:
        """Open `target`, a path or URI, from now on. Reads in other threads finish undisturbed."""
        with self._pool_lock:
            self.database = target
            self.close_idle()
            self._outdated_keys = set(self._in_use)

    def renew_connection(self) -> None:
        """Replace this thread's connection if it predates `switch_target`."""
        if self.conn_key(self.connection()) in self._outdated_keys and not self.in_transaction():
            self.close()
            self.connect()

    def _can_reuse(self, connection: sqlite3.Connection) -> bool:
        if (key := self.conn_key(connection)) in self._outdated_keys:
            self._outdated_keys.remove(key)
            return False
        return bool(super()._can_reuse(connection))
