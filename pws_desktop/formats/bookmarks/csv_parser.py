"""Parses CSV bookmarks from Pocket, Instapaper or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.formats.bookmarks.collector import BookmarkCollector
from pws_desktop.formats.bookmarks.records import URL_FIELDS, add_record, normalize_field_name

# Enough rows to skip a title and comments above the header.
_SAMPLE_ROWS = 20
_SAMPLE_LENGTH = 50_000
_URL = re.compile(r"https?://\S+\s*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class CsvLayout:
    delimiter: str
    columns: list[str]
    first_row_index: int


def detect_csv_layout(text: str) -> CsvLayout | None:
    """Return the delimiter and columns of `text`, or None if it is not a table."""
    layouts = []
    for delimiter in ",;\t|":
        with suppress(csv.Error):
            rows = list(islice(_iter_rows(text[:_SAMPLE_LENGTH], delimiter), _SAMPLE_ROWS))
            if layout := _detect_layout_with_header(
                rows, delimiter
            ) or _detect_layout_without_header(rows, delimiter):
                layouts.append(layout)
    return max(
        layouts,
        key=lambda candidate: (candidate.first_row_index > 0, len(candidate.columns)),
        default=None,
    )


def parse_csv_bookmarks(text: str, layout: CsvLayout, collector: BookmarkCollector) -> None:
    row_count = layout.first_row_index
    try:
        for row in islice(
            _iter_rows(text, layout.delimiter, strict=True), layout.first_row_index, None
        ):
            row_count += 1
            cells = [cell.strip() for cell in row]
            if cells != layout.columns:
                add_record(dict(zip(layout.columns, cells, strict=False)), collector)
    except csv.Error as error:
        message = _("Row {row} of the table has a stray quotation mark, or too long a cell.")
        raise PwsError(message.format(row=row_count + 1)) from error


def _iter_rows(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    """Yield non-empty rows. Unless `strict`, an unclosed quote consumes later rows."""
    lines = io.StringIO(text, newline="")
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return (row for row in rows if "".join(row).strip())


def _detect_layout_with_header(rows: list[list[str]], delimiter: str) -> CsvLayout | None:
    for row_number, row in enumerate(rows, 1):
        if any(map(_URL.match, row)):
            break
        is_header = len(row) > 1 and not row[0].startswith("# ")
        if is_header and any(normalize_field_name(cell) in URL_FIELDS for cell in row):
            return CsvLayout(delimiter, [cell.strip() for cell in row], row_number)
    return None


def _detect_layout_without_header(rows: list[list[str]], delimiter: str) -> CsvLayout | None:
    """Detect rows of equal width that each have one URL, in the same column."""
    url_masks = {tuple(bool(_URL.fullmatch(cell)) for cell in row) for row in rows}
    if len(url_masks) != 1 or len(url_mask := url_masks.pop()) < 2 or sum(url_mask) != 1:
        return None
    # A URL can contain commas, but no spaces.
    if url_mask[0] and not any(" " in cell.strip() for row in rows for cell in row):
        return None
    columns = ["url" if is_url else "" for is_url in url_mask]
    columns[columns.index("")] = "title"
    return CsvLayout(delimiter, columns, 0)
