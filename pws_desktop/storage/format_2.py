"""The migration from storage format 1 to 2.

It spells out its SQL and names, because the models describe only the newest format.
"""

import sqlite3

_TABLE_RENAMES = {
    "reader": "user",
    "liking": "topic_rating",
    "copy": "page_version",
    "entry": "index_entry",
    "suspect": "duplicate_candidate",
    "picture": "watch_image",
    "point": "history_point",
    "dependence": "watch_dependency",
    "find": "crawl_record",
    "printing": "edition_story",
    "arrival": "received_file",
    "settled": "handled_suggestion",
    "posting": "feed_entry",
    "ranks": "rank_vector",
}
# By new table name.
_COLUMN_RENAMES = {
    "domain": {"reader_id": "user_id", "started_at": "seeded_at", "period": "refresh_interval"},
    "engine": {"asked_at": "queried_at", "fault": "error", "resting_until": "backoff_until"},
    "page": {
        "has_own_title": "has_custom_title",
        "fault": "error",
        "copy_id": "version_id",
        "never_folds": "is_never_duplicate",
        "tried_at": "attempted_at",
        "period": "refresh_interval",
        "successes": "success_count",
        "failures": "failure_count",
        "changes": "change_count",
    },
    "feedback": {"reader_id": "user_id"},
    "topic_rating": {"reader_id": "user_id"},
    "page_version": {"medium": "document_type"},
    "asset": {"copy_id": "version_id"},
    "index_entry": {"packed": "data"},
    "duplicate_candidate": {"others": "candidate_ids"},
    "links": {"packed": "data"},
    "rank_vector": {"reader_id": "user_id", "packed": "data"},
    "search": {"reader_id": "user_id"},
    "preference": {"reader_id": "user_id"},
    "watch": {"reader_id": "user_id", "memory": "rule_state"},
    "watch_dependency": {"leader_id": "upstream_id", "follower_id": "downstream_id"},
    "board": {"reader_id": "user_id"},
    "delivery": {"fault": "error"},
    "crawl": {"reader_id": "user_id", "again_at": "next_run_at"},
    "crawl_record": {"address": "url", "lesson": "checkpoint"},
    "article": {"copy_id": "version_id", "picture": "image"},
    "edition": {"reader_id": "user_id", "printed_at": "built_at"},
    "received_file": {"reader_id": "user_id"},
    "handled_suggestion": {"reader_id": "user_id"},
    "job": {"terms": "options"},
    "step": {
        "action": "task_type",
        "subject": "target_id",
        "lane": "concurrency_key",
        "fault": "error",
    },
    "feed": {
        "home": "home_url",
        "size": "entry_count",
        "pace": "interval",
        "fault": "error",
        "failures": "failure_count",
    },
    "subscription": {"reader_id": "user_id", "place": "location", "from_entry": "first_entry_id"},
    "feed_entry": {
        "guid": "guid_digest",
        "link": "link_digest",
        "face": "title_date_digest",
        "is_wanted": "is_download_pending",
        "picture": "image_url",
    },
}
_STATEMENTS = (
    "DROP INDEX posting_wanted",
    "CREATE INDEX feed_entry_download_pending ON feed_entry (dated_at) WHERE is_download_pending",
    "DROP TRIGGER copy_dropped",
    """CREATE TRIGGER version_dropped AFTER UPDATE OF version_id ON page
        WHEN new.version_id IS NULL BEGIN DELETE FROM links WHERE page_id = new.id; END""",
    """CREATE TABLE trash (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, user_id INTEGER,
        kind TEXT NOT NULL, name TEXT NOT NULL, document TEXT NOT NULL, reason TEXT NOT NULL,
        removed_at REAL NOT NULL, FOREIGN KEY (user_id) REFERENCES user (id) ON DELETE CASCADE)""",
    "CREATE INDEX trash_user_id ON trash (user_id)",
    "ALTER TABLE page_version ADD COLUMN missing_asset_count INTEGER",
    "ALTER TABLE page_version ADD COLUMN missing_content TEXT",
    "ALTER TABLE page_version ADD COLUMN retry_count INTEGER",
    "ALTER TABLE page_version ADD COLUMN retry_at REAL",
    "ALTER TABLE page_version ADD COLUMN has_outdated_text INTEGER",
    "UPDATE page_version SET has_outdated_text = 1 WHERE document_type = 'html'",
    "CREATE INDEX page_version_outdated ON page_version (id) WHERE has_outdated_text",
    "CREATE INDEX page_version_retry ON page_version (retry_at) WHERE retry_at IS NOT NULL",
    """CREATE TABLE engine_content (page_id INTEGER NOT NULL PRIMARY KEY, html TEXT NOT NULL,
        FOREIGN KEY (page_id) REFERENCES page (id) ON DELETE CASCADE)""",
    # Format 1 stored new validators with an old version if the main text was the same. A 304 would
    # confirm such a version although the rest of its page had changed.
    """UPDATE page SET etag = '', last_modified = ''
        WHERE checked_at > (SELECT saved_at FROM page_version WHERE id = page.version_id)""",
)


def migrate_to_format_2(connection: sqlite3.Connection) -> None:
    for old_name, new_name in _TABLE_RENAMES.items():
        connection.execute(f'ALTER TABLE "{old_name}" RENAME TO "{new_name}"')
    for table, renames in _COLUMN_RENAMES.items():
        for old_name, new_name in renames.items():
            connection.execute(f'ALTER TABLE "{table}" RENAME "{old_name}" TO "{new_name}"')
    _rename_indexes(connection)
    for statement in _STATEMENTS:
        connection.execute(statement)


def _rename_indexes(connection: sqlite3.Connection) -> None:
    """Recreate the indexes that format 1 named after model classes, as in `copyrow_page_id`."""
    query = "SELECT name, tbl_name, sql FROM sqlite_schema WHERE type = 'index' AND name GLOB ?"
    for name, table, statement in connection.execute(query, ["*row_*"]).fetchall():
        columns = [row[2] for row in connection.execute(f'PRAGMA index_info("{name}")')]
        connection.execute(f'DROP INDEX "{name}"')
        connection.execute(statement.replace(name, "_".join([table, *columns]), 1))
