"""SQLite connection, schema, backups."""
