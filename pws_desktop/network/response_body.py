"""Reads and decompresses a response body, with memory bounded by its size limit."""

import zlib
from collections.abc import Iterator

from urllib3 import HTTPResponse

from pws_desktop.core.compression import TruncatedStreamError, decompress_chunks
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.network.limits import MB
from pws_desktop.network.request_context import RequestContext

ACCEPT_ENCODING = "gzip, deflate"

# Most pages arrive in one chunk of this size.
_CHUNK_SIZE = 128 * 1024
# urllib3 accepts a truncated stream of these as complete, so they are decompressed here.
_ZLIB_CODINGS = ("gzip", "x-gzip", "deflate")
# Some hosts send these unrequested. Other values, such as "utf-8", are mistakes that browsers
# ignore.
_OTHER_CODINGS = ("br", "zstd", "compress")


def read_body(
    response: HTTPResponse, limit: int, context: RequestContext, *, truncate: bool
) -> bytes:
    """Return the decoded body. Above `limit`, raise an error, or `truncate` it."""
    if not truncate and (response.length_remaining or 0) > limit:
        raise _create_size_error(limit)
    coding = response.headers.get("content-encoding", "").lower()
    if coding in _OTHER_CODINGS and coding not in response.CONTENT_DECODERS:
        raise ItemError(ErrorCode.MALFORMED, _("{coding} compression").format(coding=coding))

    chunks = response.stream(_CHUNK_SIZE, decode_content=coding not in _ZLIB_CODINGS)
    buffered, size = [], 0
    for chunk in _decompress_body(chunks) if coding in _ZLIB_CODINGS else chunks:
        buffered.append(chunk)
        size += len(chunk)
        if size > limit:
            if truncate:
                return b"".join(buffered)[:limit]
            raise _create_size_error(limit)
        context.check_active()
    return b"".join(buffered)


def discard_body(response: HTTPResponse) -> None:
    """Drain a short body, so that its connection can be reused."""
    if response.length_remaining is not None and response.length_remaining <= _CHUNK_SIZE:
        response.drain_conn()


def _decompress_body(chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from decompress_chunks(chunks)
    except TruncatedStreamError:
        raise ItemError(ErrorCode.MALFORMED, _("its compressed body is cut short")) from None
    except zlib.error as error:
        raise ItemError(ErrorCode.MALFORMED, _("its compression is broken")) from error


def _create_size_error(limit: int) -> ItemError:
    return ItemError(ErrorCode.TOO_LARGE, _("over {size:g} MB").format(size=limit / MB))
