"""Content-addressed, compressed blobs shared between page versions."""

from collections.abc import Callable, Iterable
from compression import zstd
from functools import partial

from peewee import fn

from pws_desktop.core.i18n import _
from pws_desktop.storage.codecs import CompressedBlob, compress_bytes, compute_digest
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import StorageError
from pws_desktop.storage.schema import BLOB_BYTES, AssetRow, BlobRow, PageVersionRow
from pws_desktop.storage.statements import build_insert, to_sql_list

__all__ = [
    "BlobRepository",
    "CorruptBlobError",
    "compress_bytes",
    "compute_digest",
    "decompress_bytes",
]


class CorruptBlobError(StorageError):
    """One blob cannot be decompressed. Other blobs may be intact."""


def decompress_bytes(compressed: bytes) -> bytes:
    try:
        return zstd.decompress(compressed)
    except zstd.ZstdError, MemoryError:
        raise CorruptBlobError(_("A saved copy is damaged.")) from None


class BlobRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, data: bytes) -> int:
        return self._put_blob(compute_digest(data), partial(compress_bytes, data))

    def put_compressed(self, blob: CompressedBlob) -> int:
        return self._put_blob(blob.digest, lambda: blob.compressed)

    def _put_blob(self, digest: bytes, get_compressed: Callable[[], bytes]) -> int:
        for blob_id, stored_data in self._db.execute_sql(
            "SELECT id, data FROM blob WHERE digest = ?", [digest]
        ):
            try:
                decompress_bytes(stored_data)
            except CorruptBlobError:
                # Otherwise the new version would reference the corrupt blob.
                self._repair_blob(blob_id, get_compressed(), len(stored_data))
            return int(blob_id)
        return self._db.execute(build_insert(BlobRow, digest=digest, data=get_compressed()))

    def delete_unreferenced(self, blob_ids: Iterable[int]) -> None:
        """Delete those of `blob_ids` that no version or asset references."""
        is_unreferenced = BlobRow.id.in_(to_sql_list(blob_ids))
        for foreign_key in (PageVersionRow.body, PageVersionRow.text, AssetRow.body):
            is_unreferenced &= ~fn.EXISTS(
                foreign_key.model.select(foreign_key).where(foreign_key == BlobRow.id)
            )
        self._db.execute(BlobRow.delete().where(is_unreferenced))

    def get_used_bytes(self) -> int:
        return self._db.get_counters()[BLOB_BYTES]

    def _repair_blob(self, blob_id: int, compressed: bytes, old_size: int) -> None:
        self._db.execute_sql("UPDATE blob SET data = ? WHERE id = ?", [compressed, blob_id])
        size_delta = len(compressed) - old_size
        self._db.execute_sql(
            "UPDATE counter SET value = value + ? WHERE name = ?", [size_delta, BLOB_BYTES]
        )
