"""Writes pages and their assets as WARC, readable by this app and other programs."""

import hashlib
import re
from base64 import b32encode
from collections.abc import Iterable
from datetime import UTC
from io import BytesIO
from typing import BinaryIO
from uuid import uuid4

from warcio.statusandheaders import StatusAndHeaders  # type: ignore[import-untyped]
from warcio.warcwriter import WARCWriter  # type: ignore[import-untyped]

from pws_desktop import __version__
from pws_desktop.core.url import Url
from pws_desktop.formats.warc.fields import FINAL_URI_FIELD, PAGE_ID_FIELD, REQUESTED_URI_FIELD
from pws_desktop.models.import_export import ArchivedPage
from pws_desktop.models.page_versions import Resource


def write_warc(stream: BinaryIO, pages: Iterable[ArchivedPage], *, compress: bool) -> None:
    """Write WARC 1.1. A repeated asset is written as a revisit record."""
    writer = _WarcPageWriter(stream, compress)
    for archived in pages:
        writer.write_page(archived)


class _WarcPageWriter:
    def __init__(self, stream: BinaryIO, compress: bool) -> None:
        self._warc = WARCWriter(stream, gzip=compress, warc_version="1.1")
        # The URL and date with which each payload was first written.
        self._originals_by_digest: dict[str, tuple[str, str]] = {}
        info = {"software": f"Personal Web Space {__version__}", "format": "WARC File Format 1.1"}
        self._warc.write_record(self._warc.create_warcinfo_record("", info))

    def write_page(self, archived: ArchivedPage) -> None:
        page, page_id = archived.snapshot.page, f"<urn:uuid:{uuid4()}>"
        date = archived.saved_at.astimezone(UTC).isoformat().replace("+00:00", "Z")
        common_fields = {"WARC-Date": date, PAGE_ID_FIELD: page_id}
        bodies: dict[str, bytes] = {}

        def write_capture(requested_url: Url, resource: Resource, fields: dict[str, str]) -> None:
            target = resource.url.without_fragment
            # A snapshot's inline styles share the page's URL, and must not replace it in replay.
            if bodies.setdefault(target, resource.body) != resource.body:
                target = requested_url.without_fragment
            if target != requested_url.without_fragment:
                headers = [("Location", target), ("Content-Length", "0")]
                self._write_response(
                    requested_url.without_fragment, "302 Found", headers, b"", common_fields
                )
            url_fields = {
                REQUESTED_URI_FIELD: requested_url.href,
                FINAL_URI_FIELD: resource.url.href,
            }
            self._write_resource(target, resource, common_fields | url_fields | fields)

        write_capture(archived.url, page, {"WARC-Record-ID": page_id})
        for asset_url, asset in archived.snapshot.assets.items():
            write_capture(Url.parse(asset_url), asset, {})

    def _write_resource(self, target: str, resource: Resource, fields: dict[str, str]) -> None:
        headers = [("Content-Length", str(len(resource.body)))]
        if content_type := re.sub(r"[^ -~]", "", resource.content_type):
            headers.append(("Content-Type", content_type))
        digest = "sha256:" + b32encode(hashlib.sha256(resource.body).digest()).decode()
        # A page, which has its own record id, is always written in full.
        if digest in self._originals_by_digest and "WARC-Record-ID" not in fields:
            http_headers = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
            self._warc.write_record(
                self._warc.create_revisit_record(
                    target, digest, *self._originals_by_digest[digest], http_headers, fields
                )
            )
        else:
            self._originals_by_digest.setdefault(digest, (target, fields["WARC-Date"]))
            fields = fields | {"WARC-Payload-Digest": digest}
            self._write_response(target, "200 OK", headers, resource.body, fields)

    def _write_response(
        self,
        target: str,
        status: str,
        headers: list[tuple[str, str]],
        body: bytes,
        fields: dict[str, str],
    ) -> None:
        http_headers = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
        self._warc.write_record(
            self._warc.create_warc_record(
                target, "response", BytesIO(body), len(body), "", fields, http_headers=http_headers
            )
        )
