import gzip
import tracemalloc
import zlib

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.models.http import RequestPurpose

TEXT = b"Some words. " * 40_000
GZIP_HEADERS = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        pytest.param("gzip", gzip.compress(TEXT), id="gzip"),
        pytest.param("gzip", gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:]), id="members"),
        pytest.param("gzip", gzip.compress(TEXT) + b"\r\n", id="padded"),
        pytest.param("deflate", zlib.compress(TEXT), id="zlib"),
        pytest.param("deflate", zlib.compress(TEXT, wbits=-15), id="bare"),
        pytest.param("utf-8", TEXT, id="mislabelled"),
    ],
)
def test_body_is_decompressed(client, site, coding, body):
    response = client.get(site.put("/", body, headers={"Content-Encoding": coding}))
    assert response.body == TEXT
    assert "content-encoding" not in response.headers


@pytest.mark.parametrize("body", [gzip.compress(TEXT)[:-20], b"<html>"], ids=["cut", "plain"])
def test_corrupt_compression_is_malformed_response(client, site, body):
    assert client.get_error(site.put("/", body, headers=GZIP_HEADERS)).code is ErrorCode.MALFORMED


def test_http_304_may_have_content_headers_without_body(client, site):
    url = site.put("/", status=304, headers={**GZIP_HEADERS, "Content-Length": 10**10})
    assert client.get(url).status == 304


def test_size_limit_depends_on_request_purpose(create_client, site):
    client = create_client(max_page_bytes=100, max_asset_bytes=99)
    url = site.put("/", "x" * 100, headers={"Content-Length": None, "Connection": "close"})
    assert len(client.get(url, RequestPurpose.PAGE).body) == 100
    assert client.get_error(url, RequestPurpose.ASSET).code is ErrorCode.TOO_LARGE


def test_oversized_content_length_is_rejected_before_body(client, site):
    error = client.get_error(site.put("/", headers={"Content-Length": 10**10}))
    assert (error.code, error.detail) == (ErrorCode.TOO_LARGE, "over 5 MB")


def test_decompression_bomb_uses_bounded_memory(create_client, site):
    client = create_client(max_api_bytes=100_000)
    client.get(site.origin)
    url = site.put("/", gzip.compress(bytes(30_000_000), 1), headers=GZIP_HEADERS)
    tracemalloc.start()
    try:
        assert client.get_error(url).code is ErrorCode.TOO_LARGE
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_chunk_framing_counts_towards_size_limit(create_client, site):
    def handle_request(request):
        request.send_reply(headers={"Content-Length": None, "Transfer-Encoding": "chunked"})
        while True:
            request.wfile.write(b"1;" + b"x" * 30_000 + b"\r\na\r\n")

    assert (
        create_client(max_api_bytes=100_000).get_error(site.add_route("/", handle_request)).code
        is ErrorCode.TOO_LARGE
    )
