"""Repository of page versions and their assets."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pws_desktop.models.completeness import Completeness, MissingContent
from pws_desktop.models.documents import Document
from pws_desktop.models.page_versions import (
    DocumentType,
    PageSnapshot,
    PageVersion,
    Resource,
    VersionSource,
)
from pws_desktop.storage.blobs import BlobRepository, decompress_bytes
from pws_desktop.storage.codecs import CompressedVersion
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import AssetRow, BlobRow, EngineContentRow, PageRow, PageVersionRow
from pws_desktop.storage.statements import build_insert, build_update, prepare_query, to_sql_list

VERSION_COLUMNS = (
    PageVersionRow.id,
    PageVersionRow.page,
    PageVersionRow.url,
    PageVersionRow.title,
    PageVersionRow.document_type,
    PageVersionRow.source,
    PageVersionRow.saved_at,
    PageVersionRow.has_assets,
    PageVersionRow.missing_asset_count,
    PageVersionRow.missing_content,
    PageVersionRow.retry_count,
)


def build_version(row: Sequence[Any]) -> PageVersion:
    version_id, page_id, url, title, document_type, source, saved_at, has_assets, *rest = row
    missing_asset_count, missing_content, retry_count = rest
    return PageVersion(
        version_id,
        page_id,
        url,
        title,
        DocumentType(document_type),
        VersionSource(source),
        saved_at,
        has_assets,
        Completeness(missing_asset_count or 0, missing_content and MissingContent(missing_content)),
        retry_count or 0,
    )


class PageVersionRepository:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._blobs = BlobRepository(database)

    def get_used_bytes(self) -> int:
        return self._blobs.get_used_bytes()

    def add(
        self,
        page_id: int,
        snapshot: PageSnapshot,
        document: Document,
        saved_at: datetime,
        *,
        has_assets: bool,
        fetched_at: Mapping[str, datetime],
        compressed: CompressedVersion | None = None,
    ) -> int:
        """Store a version. `fetched_at` has the time of each asset fetched over HTTP."""
        compressed = compressed or CompressedVersion.from_content(snapshot.page.body, document.text)
        version_id = self._db.execute(
            build_insert(
                PageVersionRow,
                page=page_id,
                url=snapshot.page.url,
                title=document.title,
                content_type=snapshot.page.content_type,
                document_type=document.document_type,
                source=snapshot.source,
                saved_at=saved_at,
                has_assets=has_assets,
                body=self._blobs.put_compressed(compressed.body),
                text=self._blobs.put_compressed(compressed.text),
            )
        )
        self.add_assets(version_id, snapshot.assets, fetched_at)
        return version_id

    def add_assets(
        self, version_id: int, assets: Mapping[str, Resource], fetched_at: Mapping[str, datetime]
    ) -> None:
        """Add `assets`, keyed by references that `version_id` does not have yet."""
        rows = [
            {
                "version": version_id,
                "reference": reference,
                "url": asset.url,
                "content_type": asset.content_type,
                "body": self._blobs.put(asset.body),
                "fetched_at": fetched_at.get(reference),
            }
            for reference, asset in assets.items()
        ]
        self._db.insert_rows(AssetRow, rows)

    def list_asset_references(self, version_id: int) -> list[str]:
        query = AssetRow.select(AssetRow.reference).where(AssetRow.version == version_id)
        return self._db.fetch_column(query)

    def set_completeness(
        self,
        version_id: int,
        completeness: Completeness,
        retry_count: int,
        retry_at: datetime | None,
    ) -> None:
        self._db.execute(
            build_update(
                PageVersionRow,
                [version_id],
                missing_asset_count=completeness.missing_asset_count,
                missing_content=completeness.missing_content,
                retry_count=retry_count,
                retry_at=retry_at,
            )
        )

    def list_retry_page_ids(self, now: datetime, limit: int) -> list[int]:
        """Return the IDs of the live pages whose current version is due for a retry."""
        query = PageVersionRow.select(PageRow.id).join(
            PageRow, on=(PageRow.id == PageVersionRow.page)
        )
        query = query.where(
            PageVersionRow.retry_at <= now,
            PageRow.version_id == PageVersionRow.id,
            PageRow.removed_at.is_null(),
        )
        return self._db.fetch_column(query.order_by(PageVersionRow.retry_at).limit(limit))

    def put_engine_contents(self, html_by_page_id: Mapping[int, str]) -> None:
        rows = [{"page": page_id, "html": html} for page_id, html in html_by_page_id.items()]
        self._db.insert_rows(EngineContentRow, rows, "REPLACE")

    def get_engine_content(self, page_id: int) -> str:
        query = EngineContentRow.select(EngineContentRow.html)
        return self._db.fetch_value(query.where(EngineContentRow.page == page_id)) or ""

    def get(self, version_id: int) -> PageVersion | None:
        rows = self._db.fetch_rows(
            PageVersionRow.select(*VERSION_COLUMNS).where(PageVersionRow.id == version_id)
        )
        return build_version(rows[0]) if rows else None

    def list_for_page(self, page_id: int) -> list[PageVersion]:
        """Return the versions of `page_id`, newest first."""
        query = PageVersionRow.select(*VERSION_COLUMNS).where(PageVersionRow.page == page_id)
        order = PageVersionRow.saved_at.desc(), PageVersionRow.id.desc()
        return [build_version(row) for row in self._db.fetch_rows(query.order_by(*order))]

    def list_superseded(self, page_ids: Iterable[int]) -> list[int]:
        """Return the ids of the versions of `page_ids` that are not current, oldest first."""
        query = PageVersionRow.select(PageVersionRow.id).join(
            PageRow, on=PageVersionRow.page == PageRow.id
        )
        query = query.where(
            PageRow.id.in_(to_sql_list(page_ids)), PageVersionRow.id != PageRow.version_id
        )
        return self._db.fetch_column(query.order_by(PageVersionRow.saved_at, PageVersionRow.id))

    def find_captured_page_ids(self) -> list[int]:
        query = PageVersionRow.select(PageVersionRow.page).where(
            PageVersionRow.source == VersionSource.CAPTURED
        )
        return self._db.fetch_column(query.distinct())

    def get_text(self, version_id: int) -> str:
        return self.get_texts([version_id]).get(version_id, "")

    def get_texts(self, version_ids: Iterable[int]) -> dict[int, str]:
        rows = self._db.fetch_rows(prepare_query(_select_texts, list(version_ids)))
        return {
            version_id: decompress_bytes(compressed).decode() for version_id, compressed in rows
        }

    def list_with_outdated_text(self, limit: int) -> list[int]:
        query = PageVersionRow.select(PageVersionRow.id).where(PageVersionRow.has_outdated_text)
        return self._db.fetch_column(query.order_by(PageVersionRow.id.desc()).limit(limit))

    def clear_outdated_text(self, version_ids: Iterable[int]) -> None:
        query = PageVersionRow.update(has_outdated_text=None)
        self._db.execute(query.where(PageVersionRow.id.in_(to_sql_list(version_ids))))

    def replace_text(self, version_id: int, title: str, compressed: CompressedVersion) -> None:
        is_version = PageVersionRow.id == version_id
        old_ids = self._db.fetch_column(
            PageVersionRow.select(PageVersionRow.text).where(is_version)
        )
        text_id = self._blobs.put_compressed(compressed.text)
        self._db.execute(PageVersionRow.update(title=title, text=text_id).where(is_version))
        self._blobs.delete_unreferenced(old_ids)

    def get_frames(self, version_id: int) -> dict[str, Resource]:
        """Return the assets of `version_id` that are HTML documents, by reference."""
        query = _select_resources(AssetRow, AssetRow.reference).where(
            AssetRow.version == version_id, AssetRow.content_type.contains("html")
        )
        return {row[-1]: _build_resource(row) for row in self._db.fetch_rows(query)}

    def get_body(self, version_id: int) -> Resource | None:
        rows = self._db.fetch_rows(prepare_query(_select_body, version_id))
        return _build_resource(rows[0]) if rows else None

    def get_asset(self, version_id: int, reference: str) -> Resource | None:
        query = _select_resources(AssetRow).where(
            AssetRow.version == version_id, AssetRow.reference == reference
        )
        rows = self._db.fetch_rows(query)
        return _build_resource(rows[0]) if rows else None

    def get_assets(self, version_id: int) -> dict[str, Resource]:
        query = _select_resources(AssetRow, AssetRow.reference).where(
            AssetRow.version == version_id
        )
        return {row[-1]: _build_resource(row) for row in self._db.fetch_rows(query)}

    def find_recent_asset(
        self, reference: str, since: datetime
    ) -> tuple[Resource, datetime] | None:
        """Return the asset `reference` and its fetch time, if fetched at or after `since`."""
        query = _select_resources(AssetRow, AssetRow.fetched_at).where(
            AssetRow.reference == reference, AssetRow.fetched_at >= since
        )
        rows = self._db.fetch_rows(query.order_by(AssetRow.version.desc()).limit(1))
        return (_build_resource(rows[0]), rows[0][-1]) if rows else None

    def delete(self, version_ids: Iterable[int]) -> None:
        id_list = to_sql_list(version_ids)
        blob_ids = self._db.fetch_column(
            AssetRow.select(AssetRow.body).where(AssetRow.version.in_(id_list))
        )
        for row_blob_ids in self._db.fetch_rows(
            PageVersionRow.select(PageVersionRow.body, PageVersionRow.text).where(
                PageVersionRow.id.in_(id_list)
            )
        ):
            blob_ids += row_blob_ids
        self._db.execute(PageVersionRow.delete().where(PageVersionRow.id.in_(id_list)))
        self._blobs.delete_unreferenced(blob_ids)


def _select_resources(model: type[PageVersionRow | AssetRow], *extra_columns: object) -> Any:
    query = model.select(model.url, model.content_type, BlobRow.data, *extra_columns)
    return query.join(BlobRow, on=model.body == BlobRow.id)


def _select_texts(version_ids: Iterable[int]) -> Any:
    query = PageVersionRow.select(PageVersionRow.id, BlobRow.data).join(
        BlobRow, on=PageVersionRow.text == BlobRow.id
    )
    return query.where(PageVersionRow.id.in_(to_sql_list(version_ids)))


def _select_body(version_id: int) -> Any:
    return _select_resources(PageVersionRow).where(PageVersionRow.id == version_id)


def _build_resource(row: Sequence[Any]) -> Resource:
    return Resource(row[0], row[1], decompress_bytes(row[2]))
