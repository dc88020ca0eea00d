import sqlite3


def test_old_sqlite_is_reported_at_start(pws, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 37, 2))
    result = pws("domain", "list")
    assert result.exit_code != 0
    assert "SQLite 3.38 or later" in result.stderr
    assert "3.37.2" in result.stderr
