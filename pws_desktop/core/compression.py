"""Decompresses gzip, zlib and raw deflate data in chunks of bounded size."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

GZIP_MAGIC = b"\x1f\x8b"
GZIP_WINDOW_BITS = 16 + zlib.MAX_WBITS
# Most pages fit in one chunk of this size.
_CHUNK_SIZE = 128 * 1024


class TruncatedStreamError(zlib.error):
    """The input ended before the end of the compressed stream."""


def decompress_chunks(chunks: Iterable[bytes], chunk_size: int = _CHUNK_SIZE) -> Iterator[bytes]:
    """Yield decompressed `chunks`, about `chunk_size` bytes at most at a time.

    Raises `zlib.error` for corrupt input, and `TruncatedStreamError` after the last chunk.
    """
    decompressor = None
    for data in chunks:
        while data:
            if decompressor is None or decompressor.eof:
                # Another gzip member may follow a stream. Anything else is padding.
                if decompressor is not None and not GZIP_MAGIC.startswith(data[:2]):
                    return
                decompressor = zlib.decompressobj(_detect_window_bits(data))
            yield decompressor.decompress(data, chunk_size)
            data = decompressor.unused_data if decompressor.eof else decompressor.unconsumed_tail
    if decompressor is not None and not decompressor.eof:
        yield decompressor.flush()
        if not decompressor.eof:
            raise TruncatedStreamError


def decompress_if_gzip(data: bytes, limit: int) -> bytes:
    """Return `data` if it is not gzip, or else as much as it holds, up to `limit` bytes."""
    if not data.startswith(GZIP_MAGIC):
        return data
    output = bytearray()
    # Slices keep the copies of the unconsumed input short.
    slices = (data[start : start + _CHUNK_SIZE] for start in range(0, len(data), _CHUNK_SIZE))
    with suppress(TruncatedStreamError):
        for chunk in decompress_chunks(slices, min(limit, _CHUNK_SIZE)):
            output += chunk
            if len(output) >= limit:
                break
    return bytes(output[:limit])


def _detect_window_bits(head: bytes) -> int:
    """Detect gzip, zlib or raw deflate by the first byte, as servers mislabel them."""
    if head[0] == GZIP_MAGIC[0]:
        return GZIP_WINDOW_BITS
    return zlib.MAX_WBITS if head[0] & 0x0F == zlib.DEFLATED else -zlib.MAX_WBITS
