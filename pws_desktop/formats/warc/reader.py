"""Reads a WARC file: indexes the payload offsets, then loads one page at a time."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile

from pws_desktop.core.compression import decompress_if_gzip
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.formats.warc.page_builder import WarcPageBuilder
from pws_desktop.formats.warc.scanner import RECORD_START, WarcScanner
from pws_desktop.models.import_export import ArchivedPage, SkippedItem
from pws_desktop.models.settings import MEGABYTE
from pws_desktop.text.sanitization import sanitize_line


def is_warc(head: bytes) -> bool:
    with suppress(zlib.error):
        head = decompress_if_gzip(head, len(RECORD_START))
    return head.startswith(RECORD_START)


def read_warc(path: Path) -> Iterator[ArchivedPage | SkippedItem]:
    """Yield each page with its assets, oldest first, and then the skipped entries."""
    try:
        with path.open("rb") as file, SpooledTemporaryFile(16 * MEGABYTE) as spool:
            if not is_warc(file.read(4096)):
                raise PwsError(_("This is not a WARC file."))
            scanner = WarcScanner(file, spool)
            yield from WarcPageBuilder(scanner.captures, scanner.listed_pages).iter_pages()
            if scanner.is_corrupt:
                reason = _("The file is damaged or cut short. Only its whole records were read.")
                yield SkippedItem(sanitize_line(path.name), reason, is_data_loss=True)
    except OSError as error:
        raise PwsError(_("The file cannot be read: {why}").format(why=error.strerror)) from error
