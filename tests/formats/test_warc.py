import gzip
import random
import zlib
from compression import zstd
from datetime import UTC, datetime, timedelta
from io import BytesIO

import brotli
import pytest
from warcio.archiveiterator import ArchiveIterator

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.formats.warc.payloads import MAX_RECORD_SIZE
from pws_desktop.formats.warc.reader import is_warc, read_warc
from pws_desktop.formats.warc.writer import write_warc
from pws_desktop.models.import_export import ArchivedPage, SkippedItem
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource

ORIGIN = "https://a.example"
SAVED_AT = datetime(2024, 1, 1, tzinfo=UTC)


def build_record(
    path, body=b"", mime="text/html", status=200, http="", warc="", day=1, kind="response"
):
    block = f"HTTP/1.1 {status} X\r\nContent-Type: {mime}\r\n{http}\r\n".encode() + body
    target = ORIGIN + path if path.startswith("/") else path
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: <{target}>\r\n{warc}"
        f"WARC-Date: 2024-01-{day:02}T00:00:00Z\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def build_redirect_record(path, target):
    return build_record(path, status=301, http=f"Location: {target}\r\n")


FILE_ENCODERS = {
    "plain": b"".join,
    "each record gzipped": lambda records: b"".join(map(gzip.compress, records)),
    "gzipped as a whole": lambda records: gzip.compress(b"".join(records)),
}


@pytest.fixture
def read_archive(tmp_path):
    def read_parts(*parts):
        path = tmp_path / "archive"
        path.write_bytes(b"".join(parts))
        items = list(read_warc(path))
        pages = [item for item in items if isinstance(item, ArchivedPage)]
        return pages, [item for item in items if isinstance(item, SkippedItem)]

    return read_parts


@pytest.mark.parametrize("encode_records", FILE_ENCODERS.values(), ids=FILE_ENCODERS)
def test_crawl_archive_yields_pages_with_assets(read_archive, encode_records):
    data = encode_records(
        [
            build_record("/robots.txt", b"Allow: /", "text/plain"),
            build_redirect_record("/book", "/book/"),
            build_record("/book/", b'<link rel=stylesheet href="/s.css"><iframe src="f"></iframe>'),
            build_redirect_record("/s.css", "/css/s.css"),
            build_record("/css/s.css", b"a{background:url(x.png)}", "text/css"),
            build_record("/css/x.png", b"PNG", "image/png", warc="WARC-Payload-Digest: sha1:X\r\n"),
            build_record("/book/f", b'<img src="y.png">'),
            build_record(
                "/book/y.png", b"", kind="revisit", warc="WARC-Payload-Digest: sha1:X\r\n"
            ),
            build_record("/paper", b"%PDF-1.4", "application/octet-stream"),
            build_record("/part", b"<p>", warc="WARC-Resource-Type: xhr\r\n"),
            build_record("/lost", status=404),
            build_record("metadata://gnu.org/software/wget/warc/wget.log", kind="resource"),
        ]
    )
    assert is_warc(data[:4096])
    (book, pdf_page), [skipped] = read_archive(data)
    assert (book.url.path, book.snapshot.page.url.path, pdf_page.url.path) == (
        "/book",
        "/book/",
        "/paper",
    )
    assets = {key.removeprefix(ORIGIN): asset for key, asset in book.snapshot.assets.items()}
    assert set(assets) == {"/s.css", "/css/x.png", "/book/f", "/book/y.png"}
    assert assets["/s.css"].url.path == "/css/s.css"
    assert assets["/book/y.png"].body == b"PNG"
    assert skipped.description == f"{ORIGIN}/lost"
    assert "404" in skipped.reason


def test_captures_are_oldest_first_with_nearest_assets(read_archive):
    pages, _skipped = read_archive(
        *(build_record("/", b'<img src="i">', day=day) for day in (20, 2)),
        *(build_record("/i", b"%d" % day, "image/png", day=day) for day in (1, 10, 21)),
    )
    actual = [(page.saved_at.day, page.snapshot.assets[f"{ORIGIN}/i"].body) for page in pages]
    assert actual == [(2, b"1"), (20, b"21")]


def test_self_or_home_page_references_do_not_turn_pages_into_assets(read_archive):
    pages, _skipped = read_archive(
        build_record("/a", b'<img src="/"><iframe src="/a"></iframe><img src="/loop">'),
        build_record("/", b"<p>Home"),
        build_redirect_record("/loop", "/loop"),
    )
    assert [page.url.path for page in pages] == ["/a", "/"]


CONTENT_ENCODERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}


@pytest.mark.parametrize("coding", CONTENT_ENCODERS)
def test_content_encodings_are_decoded_up_to_size_limit(read_archive, coding):
    def build_encoded_record(path, body):
        body = CONTENT_ENCODERS[coding](body)
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(item), item) for item in (body[:3], body[3:], b""))
        http = f"Content-Encoding: {coding}\r\nTransfer-Encoding: chunked\r\n"
        return build_record(path, chunks, http=http)

    [page], [skipped] = read_archive(
        build_encoded_record("/a", b"<p>Hello"),
        build_encoded_record("/b", bytes(MAX_RECORD_SIZE + 1)),
    )
    assert page.snapshot.page.body == b"<p>Hello"
    assert "too large" in skipped.reason


def test_incomplete_download_is_skipped(read_archive):
    pages, [skipped] = read_archive(build_record("/", b"<p>Hel", http="Content-Length: 900\r\n"))
    assert not pages
    assert "part of it" in skipped.reason


@pytest.mark.parametrize("encode_records", FILE_ENCODERS.values(), ids=FILE_ENCODERS)
def test_truncated_file_yields_complete_records_and_reports_error(read_archive, encode_records):
    noise = random.Random(1).randbytes(2000)
    pages, [skipped] = read_archive(
        encode_records([build_record("/a"), build_record("/b"), build_record("/c", noise)])[:-500]
    )
    assert [page.url.path for page in pages] == ["/a", "/b"]
    assert "cut short" in skipped.reason


@pytest.mark.parametrize("encode_records", [bytes, gzip.compress])
def test_reader_resumes_after_corrupt_record(read_archive, encode_records):
    a, b, c = (encode_records(build_record(path, b"<p>Some words")) for path in ("/a", "/b", "/c"))
    pages, [skipped] = read_archive(a, b[:-30] + b[-15:], c)
    assert [page.url.path for page in pages] == ["/a", "/c"]
    assert "damaged" in skipped.reason


def test_non_warc_file_is_rejected(read_archive):
    assert not is_warc(gzip.compress(b"<html>"))
    with pytest.raises(PwsError, match="not a WARC"):
        read_archive(b"<html>")


def build_resource(path, mime, body):
    return Resource(Url.parse(ORIGIN + path), mime, body)


def build_archived_page(path, page, assets, saved_at=SAVED_AT):
    assets = {ORIGIN + asset_path: asset for asset_path, asset in assets.items()}
    return ArchivedPage(
        Url.parse(ORIGIN + path), PageSnapshot(page, VersionSource.IMPORTED, assets), saved_at
    )


@pytest.mark.parametrize("compress", [False, True])
def test_written_warc_is_valid_and_round_trips(read_archive, compress):
    rng = random.Random(3)
    images = [build_resource("/cdn/i.png", "image/png", rng.randbytes(50)) for _count in range(2)]
    frame = build_resource("/frame", "text/html", b"<p>Kept, and framed")
    html = b'<img src="/i"><iframe src="/frame"></iframe><link rel=stylesheet href="/s?part">'
    pages = [build_archived_page("/frame", frame, {})]
    for number in range(30):
        path = rng.choice(["/a", "/app#/x", "/app#/y"])
        page = build_resource(rng.choice([path, "/moved"]), "text/html; charset=utf-8", html)
        assets = {
            "/i": rng.choice(images),
            "/frame": frame,
            "/s?part": Resource(page.url, "text/css", b""),
        }
        assets = dict(rng.sample(list(assets.items()), rng.randrange(4)))
        pages.append(
            build_archived_page(path, page, assets, SAVED_AT + timedelta(microseconds=number // 3))
        )

    stream = BytesIO()
    write_warc(stream, pages, compress=compress)
    assert read_archive(stream.getvalue()) == (pages, [])

    stream.seek(0)
    bodies = [
        item.content_stream().read() for item in ArchiveIterator(stream, check_digests="raise")
    ]
    assert b"Personal Web Space" in bodies[0]
    assert [bodies.count(image.body) for image in images] == [1, 1]


@pytest.mark.parametrize("coding", CONTENT_ENCODERS)
def test_truncated_compressed_payload_is_skipped(read_archive, coding):
    body = CONTENT_ENCODERS[coding](b"<p>" + str(list(range(500))).encode())[:-20]
    pages, skipped = read_archive(build_record("/a", body, http=f"Content-Encoding: {coding}\r\n"))
    assert (len(pages), len(skipped)) == (0, 1)
