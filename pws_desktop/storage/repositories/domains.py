"""Repository of domains and the edges between them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from pws_desktop.models.domains import Domain
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import DomainRow, EdgeRow
from pws_desktop.storage.statements import build_update, prepare_query


class DomainRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def list_for_user(self, user_id: int, *, include_removed: bool = False) -> list[Domain]:
        """Return the user's domains, oldest first, with `label` equal to `name`."""
        domain_rows = self._db.fetch_rows(
            prepare_query(
                _select_all_domains if include_removed else _select_active_domains, user_id
            )
        )
        rows_by_id = {row[0]: row[1:] for row in domain_rows}
        parents, labels = defaultdict(list), defaultdict(list)
        for parent_id, domain_id, label in self._db.execute_sql(
            "SELECT parent_id, child_id, label FROM edge"
        ):
            if parent_id in rows_by_id:
                parents[domain_id].append(parent_id)
                if label:
                    labels[domain_id].append((parent_id, label))
        return [
            Domain(
                domain_id,
                name,
                name,
                keywords,
                tuple(parents[domain_id]),
                seeded_at,
                refresh_interval,
                engines,
                tuple(labels[domain_id]),
            )
            for domain_id, (
                name,
                keywords,
                seeded_at,
                refresh_interval,
                engines,
            ) in rows_by_id.items()
        ]

    def add(self, user_id: int, name: str, keywords: Sequence[str]) -> int:
        query = DomainRow.insert(user=user_id, name=name, keywords=tuple(keywords))
        return int(self._db.execute(query))

    def update(self, domain_ids: Iterable[int], **values: Any) -> None:
        self._db.execute(build_update(DomainRow, domain_ids, **values))

    def set_parents(
        self, domain_id: int, parent_ids: Iterable[int], labels: Iterable[tuple[int, str]] = ()
    ) -> None:
        labels_by_parent = dict(labels)
        self._db.execute(EdgeRow.delete().where(EdgeRow.child == domain_id))
        rows = (
            {"parent": parent_id, "child": domain_id, "label": labels_by_parent.get(parent_id, "")}
            for parent_id in parent_ids
        )
        self._db.insert_rows(EdgeRow, rows, "ignore")

    def get_removal_times(self, user_id: int) -> dict[int, datetime]:
        """Return the removal time of each removed domain, latest first."""
        query = DomainRow.select(DomainRow.id, DomainRow.removed_at).where(
            DomainRow.user == user_id, DomainRow.removed_at.is_null(False)
        )
        return dict(self._db.fetch_rows(query.order_by(DomainRow.removed_at.desc())))

    def purge_removed(self, removed_before: datetime) -> None:
        self._db.execute(DomainRow.delete().where(DomainRow.removed_at <= removed_before))


def _select_all_domains(user_id: int) -> Any:
    query = DomainRow.select(
        DomainRow.id,
        DomainRow.name,
        DomainRow.keywords,
        DomainRow.seeded_at,
        DomainRow.refresh_interval,
        DomainRow.engines,
    )
    return query.where(DomainRow.user == user_id).order_by(DomainRow.id)


def _select_active_domains(user_id: int) -> Any:
    return _select_all_domains(user_id).where(DomainRow.removed_at.is_null())
