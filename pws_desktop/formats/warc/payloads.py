"""Loads and decodes a capture's payload, within a size limit."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from compression import zstd
from functools import partial
from io import BytesIO

import brotli  # type: ignore[import-untyped]

from pws_desktop.core.compression import GZIP_MAGIC, decompress_chunks
from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.formats.warc.captures import WarcCapture
from pws_desktop.models.http import Response
from pws_desktop.models.page_versions import Resource
from pws_desktop.models.settings import MEGABYTE

MAX_RECORD_SIZE = 50 * MEGABYTE
_READ_SIZE = 64 * 1024
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[ \t]*(?:;[^\n]*)?\r?\n")


def load_payload(capture: WarcCapture) -> Resource:
    Response(capture.url, capture.status, {}, b"").raise_for_status()
    if (payload := capture.payload) is None:
        raise PwsError(_("Its content is in another archive."))
    if not payload.is_complete or capture.status == 206:
        raise _create_truncation_error()
    check_size(payload.size)
    payload.file.seek(payload.member_offset or 0)
    file = (
        payload.file
        if payload.member_offset is None
        else gzip.GzipFile(fileobj=payload.file, mode="rb")
    )
    file.seek(payload.start)
    data = file.read(payload.size)
    try:
        for coding in reversed(payload.codings.split(",")):
            data = _decode_payload(data, coding.strip()) if data else data
            check_size(len(data))
    except (zlib.error, brotli.error, zstd.ZstdError, EOFError) as error:
        raise ItemError(ErrorCode.MALFORMED, _("its compression is broken")) from error
    return Resource(capture.url, capture.content_type, data)


def _decode_payload(data: bytes, coding: str) -> bytes:
    """Decode one `coding`, up to the size limit. Some crawlers decode but keep the header."""
    chunks: Iterable[bytes] = [data]
    if coding == "chunked" and _CHUNK_HEADER.match(data):
        chunks = _iter_chunks(data)
    elif coding == "deflate" or (coding in ("gzip", "x-gzip") and data.startswith(GZIP_MAGIC)):
        chunks = decompress_chunks(iter(partial(BytesIO(data).read, _READ_SIZE), b""))
    elif coding == "zstd" and data.startswith(_ZSTD_MAGIC):
        chunks = iter(partial(zstd.ZstdFile(BytesIO(data)).read, _READ_SIZE), b"")
    elif coding == "br":
        stream = brotli.Decompressor()
        chunks = [stream.process(data, output_buffer_limit=MAX_RECORD_SIZE + 1)]
        if not stream.is_finished() and sum(map(len, chunks)) <= MAX_RECORD_SIZE:
            raise _create_truncation_error()
    decoded = BytesIO()
    for chunk in chunks:
        check_size(decoded.tell() + len(chunk))
        decoded.write(chunk)
    return decoded.getvalue()


def _iter_chunks(data: bytes) -> Iterator[bytes]:
    position = 0
    while header := _CHUNK_HEADER.match(data, position):
        if not (size := int(header[1], 16)):
            return
        position = header.end() + size
        yield data[header.end() : position]
    raise _create_truncation_error()


def check_size(size: int, limit: int = MAX_RECORD_SIZE) -> None:
    if size > limit:
        raise ItemError(ErrorCode.TOO_LARGE, _("over {size:g} MB").format(size=limit / MEGABYTE))


def _create_truncation_error() -> PwsError:
    return PwsError(_("Only a part of it was archived."))
