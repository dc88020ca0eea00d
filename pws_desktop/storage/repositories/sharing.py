"""Repository of shared domains, received files and resolved suggestions."""

from collections.abc import Iterable, Mapping

from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.users import ACTIVE_USER_IDS
from pws_desktop.storage.schema import (
    DomainRow,
    HandledSuggestionRow,
    HostRow,
    MembershipRow,
    PageRow,
    ReceivedFileRow,
    ShareRow,
)
from pws_desktop.storage.statements import to_sql_list


class SharingRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get_shared_domain_owners(self) -> dict[int, int]:
        """Map each shared domain's ID to its user's ID."""
        query = ShareRow.select(ShareRow.domain, DomainRow.user).join(DomainRow)
        conditions = DomainRow.removed_at.is_null(), DomainRow.user.in_(ACTIVE_USER_IDS)
        return dict(self._db.fetch_rows(query.where(*conditions).order_by(ShareRow.domain)))

    def add(self, domain_id: int) -> None:
        self._db.insert_rows(ShareRow, [{"domain": domain_id}], "ignore")

    def remove(self, domain_id: int) -> None:
        self._db.execute(ShareRow.delete().where(ShareRow.domain == domain_id))

    def get_received_files(self, user_id: int) -> dict[str, str]:
        query = ReceivedFileRow.select(ReceivedFileRow.name, ReceivedFileRow.document)
        return dict(self._db.fetch_rows(query.where(ReceivedFileRow.user == user_id)))

    def set_received_files(self, user_id: int, documents: Mapping[str, str]) -> None:
        self._db.execute(ReceivedFileRow.delete().where(ReceivedFileRow.user == user_id))
        rows = (
            {"user": user_id, "name": name, "document": document}
            for name, document in documents.items()
        )
        self._db.insert_rows(ReceivedFileRow, rows)

    def get_resolved_keys(self, user_id: int) -> set[str]:
        query = HandledSuggestionRow.select(HandledSuggestionRow.key).where(
            HandledSuggestionRow.user == user_id
        )
        return set(self._db.fetch_column(query))

    def mark_resolved(self, user_id: int, keys: Iterable[str]) -> None:
        self._db.insert_rows(
            HandledSuggestionRow, ({"user": user_id, "key": key} for key in keys), "ignore"
        )

    def mark_unresolved(self, user_id: int, keys: Iterable[str]) -> None:
        conditions = (
            HandledSuggestionRow.user == user_id,
            HandledSuggestionRow.key.in_(to_sql_list(keys)),
        )
        self._db.execute(HandledSuggestionRow.delete().where(*conditions))

    def list_user_page_ids(self, user_id: int) -> list[int]:
        """Return the IDs of the pages in the user's domains, including removed pages."""
        query = MembershipRow.select(MembershipRow.page).join(DomainRow)
        return self._db.fetch_column(
            query.where(DomainRow.user == user_id, DomainRow.removed_at.is_null())
        )

    def filter_by_sites(self, page_ids: Iterable[int], sites: Iterable[str]) -> list[int]:
        """Return those of `page_ids` that are on `sites`, or are redirects or duplicates."""
        is_alias = (PageRow.landing_key != PageRow.key) | PageRow.original_id.is_null(False)
        query = PageRow.select(PageRow.id).where(PageRow.id.in_(to_sql_list(page_ids)))
        return self._db.fetch_column(query.where(PageRow.site.in_(to_sql_list(sites)) | is_alias))

    def get_host_visibility(self) -> dict[str, bool]:
        """Map each resolved host name to whether it is public."""
        return dict(self._db.fetch_rows(HostRow.select(HostRow.name, HostRow.is_public)))

    def put_host(self, name: str, is_public: bool) -> None:
        self._db.insert_rows(HostRow, [{"name": name, "is_public": is_public}], "replace")
