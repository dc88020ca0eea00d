"""Checks that the SQLite library has the features that the queries use."""

import sqlite3
from contextlib import closing

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

# This release added the `->>` operator, and made the JSON functions built in.
_MIN_SQLITE_VERSION = (3, 38)


def require_supported_sqlite() -> None:
    """Raise before a file is opened. Otherwise a query would fail as if the space were damaged."""
    if sqlite3.sqlite_version_info < _MIN_SQLITE_VERSION or not _has_fts5():
        raise PwsError(
            _(
                "The app needs SQLite {required} or later with FTS5, and this Python has {found}. "
                "Install a Python that has a newer SQLite."
            ).format(
                required=".".join(map(str, _MIN_SQLITE_VERSION)),
                found=".".join(map(str, sqlite3.sqlite_version_info)),
            )
        )


def _has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as connection:
        return ("ENABLE_FTS5",) in connection.execute("PRAGMA compile_options").fetchall()
