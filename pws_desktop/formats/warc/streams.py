"""Searches and decompresses a file of any size in small chunks."""

import zlib
from collections.abc import Iterator
from typing import IO

from pws_desktop.core.compression import GZIP_MAGIC, GZIP_WINDOW_BITS, TruncatedStreamError

_CHUNK_SIZE = 64 * 1024
# The gzip magic number and the deflate method.
MEMBER_START = GZIP_MAGIC + b"\x08"


def find_marker(file: IO[bytes], marker: bytes, position: int) -> int:
    """Return the offset of the next `marker` from `position`, or the size of `file`."""
    while True:
        file.seek(position)
        chunk = file.read(_CHUNK_SIZE)
        if (index := chunk.find(marker)) >= 0:
            return position + index
        if len(chunk) < _CHUNK_SIZE:
            return position + len(chunk)
        position += _CHUNK_SIZE - len(marker)


def decompress_member(file: IO[bytes]) -> Iterator[bytes]:
    """Yield one gzip member's decompressed chunks, and leave `file` positioned after it."""
    decompressor = zlib.decompressobj(GZIP_WINDOW_BITS)
    while not decompressor.eof:
        data = decompressor.unconsumed_tail or file.read(_CHUNK_SIZE)
        chunk = decompressor.decompress(data, _CHUNK_SIZE)
        if not data and not chunk:
            raise TruncatedStreamError
        yield chunk
    file.seek(file.tell() - len(decompressor.unused_data))
