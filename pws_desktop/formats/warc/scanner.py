"""Indexes the payload offsets in a WARC file.

warcio parses the headers. Its iterator cannot continue past corrupt data and decompresses without a
limit, so iteration is implemented here.
"""

import zlib
from copy import replace
from datetime import UTC, datetime
from io import SEEK_END
from typing import IO

from warcio.limitreader import LimitReader  # type: ignore[import-untyped]
from warcio.statusandheaders import StatusAndHeadersParser  # type: ignore[import-untyped]

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.formats.warc.captures import PayloadLocation, WarcCapture
from pws_desktop.formats.warc.fields import FINAL_URI_FIELD, PAGE_ID_FIELD, REQUESTED_URI_FIELD
from pws_desktop.formats.warc.payloads import MAX_RECORD_SIZE
from pws_desktop.formats.warc.streams import (
    MEMBER_START,
    decompress_member,
    find_marker,
)
from pws_desktop.text.sanitization import sanitize_line

RECORD_START = b"WARC/"
# Pages compress about 5:1. A far higher ratio is a decompression bomb that would fill the disk.
_MAX_COMPRESSION_RATIO = 200
_MAX_HEADERS_SIZE = 256 * 1024
_BROWSERTRIX_PAGE_PREFIX = "urn:pageinfo:"


class WarcScanner:
    """Indexes a file's captures in one pass, skipping corrupt records."""

    def __init__(self, file: IO[bytes], spool: IO[bytes]) -> None:
        self.captures: list[WarcCapture] = []
        self.listed_pages: set[Url | None] = set()
        self.is_corrupt = False
        file.seek(0)
        if file.read(len(MEMBER_START)) == MEMBER_START:
            self._scan_gzip_members(file, spool)
        else:
            self._scan_records(file, 0)

    def _scan_gzip_members(self, file: IO[bytes], spool: IO[bytes]) -> None:
        size = file.seek(0, SEEK_END)
        max_spool_size = max(size * _MAX_COMPRESSION_RATIO, 10 * MAX_RECORD_SIZE)
        member_offset = 0
        while member_offset < size:
            start, capture_count = spool.seek(0, SEEK_END), len(self.captures)
            file.seek(member_offset)
            try:
                for chunk in decompress_member(file):
                    spool.write(chunk)
                    if spool.tell() > max_spool_size:
                        raise PwsError(_("The file unpacks to far more than any real archive."))
                next_offset, is_intact = file.tell(), True
            except zlib.error:
                next_offset, is_intact = find_marker(file, MEMBER_START, member_offset + 1), False
                self.is_corrupt = True
            # A file gzipped as one member has no random access, so it stays in the spool.
            if self._scan_records(spool, start) <= 1:
                spool.truncate(start)
                if not is_intact:
                    del self.captures[capture_count:]
                for capture in self.captures[capture_count:]:
                    if payload := capture.payload:
                        offset = payload.start - start
                        capture.payload = replace(
                            payload, file=file, member_offset=member_offset, start=offset
                        )
            member_offset = next_offset

    def _scan_records(self, file: IO[bytes], position: int) -> int:
        record_count, size = 0, file.seek(0, SEEK_END)
        while position < size:
            record_count += 1
            try:
                position = self._scan_record(file, position, size)
            except ValueError, KeyError, EOFError, OverflowError:
                self.is_corrupt = True
                position = find_marker(file, RECORD_START + b"1.", position + 1)
        return record_count

    def _scan_record(self, file: IO[bytes], position: int, size: int) -> int:
        """Index the record at `position`, and return the offset of the next one."""
        file.seek(position)
        if file.read(len(RECORD_START)) != RECORD_START:
            raise ValueError("no WARC record starts at this position")
        warc_headers = _parse_headers(file, _MAX_HEADERS_SIZE)[1]
        start = file.tell()
        end = start + int(warc_headers["content-length"])
        if not start <= end <= size:
            raise EOFError
        file.seek(end)
        trailer = file.read(16)
        separator_length = len(trailer) - len(trailer.lstrip(b"\r\n"))
        if trailer and not separator_length:
            raise ValueError("the record length does not match its Content-Length")

        target = warc_headers.get("warc-target-uri", "").strip("<>")
        if target.startswith(_BROWSERTRIX_PAGE_PREFIX):
            self.listed_pages.add(Url.try_parse(target.removeprefix(_BROWSERTRIX_PAGE_PREFIX)))
        url = Url.try_parse(warc_headers.get(FINAL_URI_FIELD, target))
        # The redirect records that this app writes are only for other programs.
        should_index = REQUESTED_URI_FIELD in warc_headers or PAGE_ID_FIELD not in warc_headers
        if (
            url
            and should_index
            and warc_headers["warc-type"] in ("response", "revisit", "resource")
        ):
            file.seek(start)
            self.captures.append(_parse_capture(url, warc_headers, file, end))
        return end + separator_length


def _parse_headers(file: IO[bytes], limit: int) -> tuple[str, dict[str, str]]:
    parsed = StatusAndHeadersParser([], verify=False).parse(LimitReader(file, limit))
    return parsed.get_statuscode(), {name.lower(): value for name, value in parsed.headers}


def _parse_capture(
    url: Url, warc_headers: dict[str, str], file: IO[bytes], end: int
) -> WarcCapture:
    status, http_headers = "200", {"content-type": warc_headers.get("content-type", "")}
    if warc_headers["warc-type"] != "resource":
        limit = min(end - file.tell(), _MAX_HEADERS_SIZE)
        status, http_headers = _parse_headers(file, limit) if limit else ("304", {})
    date = datetime.fromisoformat(warc_headers["warc-date"])

    payload, identifier_fields = (
        None,
        ["warc-payload-digest", "warc-refers-to", "warc-refers-to-target-uri"],
    )
    if warc_headers["warc-type"] != "revisit":
        size = end - file.tell()
        codings = ",".join(
            http_headers.get(name, "") for name in ("content-encoding", "transfer-encoding")
        ).lower()
        declared_length = http_headers.get("content-length", "")
        is_truncated = (
            "chunked" not in codings and declared_length.isdecimal() and int(declared_length) > size
        )
        payload = PayloadLocation(
            file, file.tell(), size, codings, not (is_truncated or "warc-truncated" in warc_headers)
        )
        identifier_fields = ["warc-payload-digest", "warc-record-id", "warc-target-uri"]

    is_page = None
    if page_id := warc_headers.get(PAGE_ID_FIELD, ""):
        is_page = page_id == warc_headers.get("warc-record-id")
    elif warc_headers.get("warc-resource-type", "document") != "document":
        is_page = False
    return WarcCapture(
        url,
        Url.try_parse(warc_headers.get(REQUESTED_URI_FIELD, "")) or url,
        date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC),
        int(status),
        sanitize_line(http_headers.get("content-type", "")),
        Url.try_parse(http_headers["location"], url)
        if status[0] == "3" and "location" in http_headers
        else None,
        payload,
        tuple(warc_headers[name] for name in identifier_fields if name in warc_headers),
        page_id,
        is_page,
    )
