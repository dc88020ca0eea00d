import gzip
import zlib

import pytest

from pws_desktop.core.compression import TruncatedStreamError, decompress_chunks, decompress_if_gzip


def test_output_stops_at_limit():
    assert decompress_if_gzip(gzip.compress(bytes(1_000_000)), 300_000) == bytes(300_000)


@pytest.mark.parametrize("window_bits", [31, 15, -15])
def test_truncated_stream_raises(window_bits):
    data = zlib.compress(b"text" * 100, wbits=window_bits)
    assert b"".join(decompress_chunks([data[:1], data[1:]])) == b"text" * 100
    with pytest.raises(TruncatedStreamError):
        list(decompress_chunks([data[:-3]]))
