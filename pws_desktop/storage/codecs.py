"""Compression and hashing of stored bytes. Usable in a worker process, without a database."""

import hashlib
from compression import zstd
from dataclasses import dataclass, field
from typing import Self

from pws_desktop.models.documents import IndexEntry


def compute_digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def compress_bytes(data: bytes, level: int = 3) -> bytes:
    parameter = zstd.CompressionParameter
    return zstd.compress(
        data, options={parameter.compression_level: level, parameter.checksum_flag: 1}
    )


def compress_entry(entry: IndexEntry) -> bytes:
    return compress_bytes(f"{entry.title}\n{entry.body}\n{entry.words}".encode(), level=1)


@dataclass(frozen=True, slots=True)
class CompressedBlob:
    digest: bytes
    compressed: bytes = field(repr=False)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(compute_digest(data), compress_bytes(data))


@dataclass(frozen=True, slots=True)
class CompressedVersion:
    body: CompressedBlob
    text: CompressedBlob

    @classmethod
    def from_content(cls, body: bytes, text: str) -> Self:
        return cls(
            CompressedBlob.from_bytes(body),
            CompressedBlob.from_bytes(text.encode(errors="replace")),
        )
