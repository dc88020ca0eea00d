"""Repository of crawls and their fetch records."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec
from peewee import fn

from pws_desktop.models.crawls import Crawl, CrawlPlan, CrawlRecord, CrawlReport
from pws_desktop.storage.blobs import compress_bytes, decompress_bytes
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.users import ACTIVE_USER_IDS
from pws_desktop.storage.schema import CrawlRow
from pws_desktop.storage.statements import build_insert, build_update

_RECORD_BATCH_SIZE = 200


class CrawlRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, user_id: int, name: str, plan: CrawlPlan, now: datetime) -> int:
        return self._db.execute(
            build_insert(
                CrawlRow,
                user=user_id,
                job_id=0,
                name=name,
                plan=_to_json(plan),
                report=_to_json(CrawlReport()),
                started_at=now,
                next_run_at=now + plan.interval if plan.interval else None,
            )
        )

    def update(self, crawl_id: int, **values: object) -> None:
        if "report" in values:
            values["report"] = _to_json(values["report"])
        self._db.execute(build_update(CrawlRow, [crawl_id], **values))

    def get(self, crawl_id: int) -> Crawl | None:
        return next(iter(self._select_crawls(CrawlRow.id == crawl_id)), None)

    def list_for_user(self, user_id: int) -> list[Crawl]:
        return self._select_crawls(CrawlRow.user == user_id)

    def list_due(self, now: datetime) -> list[Crawl]:
        """Return the crawls that started at least one interval before or after `now`."""
        is_due = fn.ABS(CrawlRow.started_at - now) >= CrawlRow.next_run_at - CrawlRow.started_at
        return self._select_crawls(is_due & CrawlRow.user.in_(ACTIVE_USER_IDS))

    def delete(self, crawl_id: int) -> None:
        self._db.execute(CrawlRow.delete().where(CrawlRow.id == crawl_id))

    def add_records(self, crawl_id: int, records: Sequence[tuple[CrawlRecord, bytes]]) -> None:
        """Store `records`, each with the checkpoint needed to resume the crawl."""
        for record, checkpoint in records:
            self._db.execute_sql(
                "INSERT INTO crawl_record (crawl_id, url, document, checkpoint)"
                " VALUES (?, ?, ?, ?)",
                [
                    crawl_id,
                    record.frontier_entry.url,
                    _to_json(record),
                    compress_bytes(checkpoint, level=1),
                ],
            )

    def list_records(self, crawl_id: int, *, limit: int = -1) -> list[CrawlRecord]:
        """Return the last `limit` records (all if -1) in fetch order."""
        rows = self._db.execute_sql(
            "SELECT document FROM crawl_record WHERE crawl_id = ? ORDER BY id DESC LIMIT ?",
            [crawl_id, limit],
        )
        return [_parse_record(document) for (document,) in reversed(rows)]

    def list_on_topic_flags(self, crawl_id: int) -> list[bool]:
        statement = (
            "SELECT document ->> 'is_on_topic' FROM crawl_record WHERE crawl_id = ? ORDER BY id"
        )
        return [bool(is_on_topic) for (is_on_topic,) in self._db.execute_sql(statement, [crawl_id])]

    def find_record(self, crawl_id: int, url: str) -> CrawlRecord | None:
        statement = "SELECT document FROM crawl_record WHERE crawl_id = ? AND url = ? LIMIT 1"
        return next(
            (_parse_record(row[0]) for row in self._db.execute_sql(statement, [crawl_id, url])),
            None,
        )

    def iter_checkpoints(self, crawl_id: int) -> Iterator[tuple[CrawlRecord, bytes]]:
        last_id = 0
        while rows := self._db.execute_sql(
            "SELECT id, document, checkpoint FROM crawl_record WHERE crawl_id = ? AND id > ?"
            " ORDER BY id LIMIT ?",
            [crawl_id, last_id, _RECORD_BATCH_SIZE],
        ):
            yield from (
                (_parse_record(document), decompress_bytes(checkpoint))
                for _id, document, checkpoint in rows
            )
            last_id = rows[-1][0]

    def clear_checkpoints(self, crawl_id: int) -> None:
        self._db.execute_sql(
            "UPDATE crawl_record SET checkpoint = x'' WHERE crawl_id = ?", [crawl_id]
        )

    def _select_crawls(self, condition: Any) -> list[Crawl]:
        query = CrawlRow.select(
            *(CrawlRow.id, CrawlRow.user, CrawlRow.job_id, CrawlRow.name),
            *(CrawlRow.plan, CrawlRow.report, CrawlRow.started_at, CrawlRow.next_run_at),
        )
        decode = msgspec.json.decode
        return [
            Crawl(
                crawl_id,
                user_id,
                job_id,
                name,
                decode(plan, type=CrawlPlan),
                decode(report, type=CrawlReport),
                *timestamps,
            )
            for crawl_id, user_id, job_id, name, plan, report, *timestamps in self._db.fetch_rows(
                query.where(condition).order_by(CrawlRow.id.desc())
            )
        ]


def _to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _parse_record(document: str) -> CrawlRecord:
    return msgspec.json.decode(document, type=CrawlRecord)
