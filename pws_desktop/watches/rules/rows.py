"""Normalized row snapshots, which are stored and compared between checks."""

import re
from hashlib import blake2b

from msgspec import Struct

from pws_desktop.models.fields import Cell, FieldShape, Row, ValueType
from pws_desktop.models.watches import FieldValues
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.value_parser import parse_price
from pws_desktop.watches.rules.conditions import (
    NUMERIC_TYPES,
    get_cell_text,
    get_value_index,
    is_advert,
    parse_cell_number,
)
from pws_desktop.watches.rules.normalization import (
    is_age_heading,
    is_time_expression,
    normalize_link,
    normalize_whitespace,
    strip_ages,
    strip_timestamps,
)

MAX_LABEL_LENGTH = 80
# Stored length of a list cell and of a single value, for alert text. Comparison uses the full text.
_MAX_CELL_LENGTH, _MAX_VALUE_LENGTH = 300, 30_000
# Fewer rows could be numbered 1, 2 by chance.
_MIN_RANKED_ROWS = 3
_RANK = re.compile(r"#?(\d+)(?:[.)]?$|[.)] )")
_LETTER = re.compile(r"[^\W\d_]")
_NUMBER = re.compile(r"\d(?:[\d.,' ]*\d)?(?:(?:[kKM]|bn)\b)?")
_IDENTIFIER = re.compile(r"(.*[ _])?(id|no\.?|nr\.?|code)|order|ticket|issue|year", re.IGNORECASE)
_CURRENCY_SYMBOLS = {
    "USD": "$",
    "US$": "$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "INR": "₹",
    "Rs.": "₹",
}
# Numbers that change without changing the row's identity. The 4 of "Episode 4" does not match.
_MEASURE = re.compile(
    r"[$€£¥₹] ?\d[\d.,]*|\b\d[\d.,]*k? ?(?:[$€£¥₹%°]|(?:usd|eur|gbp|points?|comments?|votes?|views?"
    r"|repl(?:y|ies)|likes?|reviews?|bids?|stars?|answers?|left|in stock|sold|kommentare?)\b)"
    r"|\(\d{1,3}\)|: \d[\d.,]*$"
)


class CellSnapshot(Struct, array_like=True, gc=False):
    """A normalized cell. Cells with equal `key` have the same content."""

    text: str
    key: int
    currency: str = ""
    # `key` is the hash of a URL, which a site may rotate.
    is_url: bool = False
    # A rank or timestamp: only a condition on this column alone detects its changes.
    is_volatile: bool = False


class RowSnapshot(Struct, array_like=True):
    """A normalized row. `words` are its non-numeric cells; `id` is stable across edits."""

    label: str
    link: str
    words: list[str]
    cells: list[CellSnapshot]
    id: int = 0


def get_row_label(field_values: FieldValues, row: Row) -> str:
    """Return the first text of `row`, or for a single value its input values."""
    if not field_values.has_items:
        inputs = (cell for index, cell in enumerate(row) if index != get_value_index(field_values))
        return sanitize_line(", ".join(filter(None, map(get_cell_text, inputs))), MAX_LABEL_LENGTH)
    cell = _find_label_cell(field_values, row)
    if cell is None:
        return ""
    name = strip_timestamps(cell.text) or cell.text or normalize_link(cell.link or cell.image_url)
    return sanitize_line(name, MAX_LABEL_LENGTH)


def build_row_snapshots(field_values: FieldValues) -> tuple[list[Row], list[RowSnapshot]]:
    """Return the rows that are not advertisements, and a snapshot of each."""
    rows = [row for row in field_values.rows if not is_advert(row)]
    if not field_values.has_items:
        rows = rows or ([(None,)] if len(field_values.headings) == 1 else [])
        return rows, [_build_value_snapshot(field_values, row) for row in rows]
    is_ranked = _has_rank_column(rows) or _has_rank_column(list(field_values.rows))
    is_age_column = [is_age_heading(name) for name in field_values.headings]
    is_measure_column = [
        value_type in NUMERIC_TYPES and not _IDENTIFIER.fullmatch(name)
        for name, value_type in field_values.headings.items()
    ]
    return rows, [
        _build_item_snapshot(field_values, row, is_ranked, is_age_column, is_measure_column)
        for row in rows
    ]


def hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())


def _find_label_cell(field_values: FieldValues, row: Row) -> Cell | None:
    for cell, value_type in zip(row, field_values.headings.values(), strict=True):
        is_text = value_type in (ValueType.TEXT, ValueType.LINK)
        if cell and is_text and _LETTER.search(strip_timestamps(cell.text)):
            return cell
    return next((cell for cell in row if cell and cell.text), None) or next(filter(None, row), None)


def _has_rank_column(rows: list[Row]) -> bool:
    ranks = (_RANK.match(get_cell_text(row[0])) for row in rows)
    return len(rows) >= _MIN_RANKED_ROWS and all(
        rank and rank[1] == str(position) for position, rank in enumerate(ranks, 1)
    )


def _build_item_snapshot(
    field_values: FieldValues,
    row: Row,
    is_ranked: bool,
    is_age_column: list[bool],
    is_measure_column: list[bool],
) -> RowSnapshot:
    cell_snapshots, words = [], []
    for index, (cell, value_type) in enumerate(
        zip(row, field_values.headings.values(), strict=True)
    ):
        text = normalize_whitespace(get_cell_text(cell))
        is_volatile = is_age_column[index] and is_time_expression(text)
        if is_ranked and index == 0:
            is_volatile = not (remainder := _RANK.sub("", text, 1))
            text = remainder or text
        stable_text = strip_timestamps(text)
        if text and not stable_text and is_time_expression(text):
            stable_text, is_volatile = text, True
        cell_snapshot = _build_cell_snapshot(
            field_values, cell, value_type, sanitize_line(text, _MAX_CELL_LENGTH), stable_text
        )
        cell_snapshot.is_volatile = is_volatile
        cell_snapshots.append(cell_snapshot)
        if stable_text and not is_volatile and not is_measure_column[index]:
            words.append(_MEASURE.sub("#", sanitize_line(stable_text, _MAX_CELL_LENGTH).casefold()))
    links = (
        cell.link for cell in (_find_label_cell(field_values, row), *row) if cell and cell.link
    )
    return RowSnapshot(
        get_row_label(field_values, row), normalize_link(next(links, None)), words, cell_snapshots
    )


def _build_value_snapshot(field_values: FieldValues, row: Row) -> RowSnapshot:
    cell_snapshots = [
        CellSnapshot(sanitize_line(get_cell_text(cell)), hash_text(get_cell_text(cell)))
        for cell in row
    ]
    index = get_value_index(field_values)
    cell, value_type = row[index], list(field_values.headings.values())[index]
    lines = (
        get_cell_text(cell).splitlines()
        if cell and cell.text_without_ads
        else [get_cell_text(cell)]
    )
    stable_text = "\n".join(filter(None, map(strip_timestamps, lines)))
    # If the field is only a timestamp, the user selected it deliberately, so track it.
    timestamp = "" if stable_text else strip_ages(get_cell_text(cell))
    stored_text = "\n".join(
        sanitize_line(line, _MAX_VALUE_LENGTH) for line in (stable_text or timestamp).splitlines()
    )
    stored_text = stored_text[:_MAX_VALUE_LENGTH] or (
        "" if field_values.shape is FieldShape.CLIP else cell_snapshots[index].text
    )
    cell_snapshots[index] = _build_cell_snapshot(
        field_values, cell, value_type, stored_text, stable_text or timestamp
    )
    cell_snapshots[index].is_volatile = bool(timestamp) and not is_time_expression(timestamp)
    # A clipped region's link is just its first link, which may be an advertisement.
    link = normalize_link(cell.link) if cell and field_values.shape is FieldShape.VALUE else ""
    inputs = [
        cell_snapshot.text
        for other_index, cell_snapshot in enumerate(cell_snapshots)
        if other_index != index
    ]
    return RowSnapshot(get_row_label(field_values, row), link, inputs, cell_snapshots)


def _build_cell_snapshot(
    field_values: FieldValues, cell: Cell | None, value_type: ValueType, text: str, stable_text: str
) -> CellSnapshot:
    if cell and (value_type in (ValueType.LINK, ValueType.IMAGE) or not cell.text):
        url = (
            cell.link or cell.image_url
            if value_type is ValueType.LINK
            else cell.image_url or cell.link
        )
        if normalized_url := normalize_link(url):
            return CellSnapshot(
                sanitize_line(normalized_url, _MAX_CELL_LENGTH),
                hash_text(normalized_url),
                is_url=True,
            )
    is_number = value_type in NUMERIC_TYPES and len(_NUMBER.findall(stable_text)) == 1
    if is_number and (number := parse_cell_number(Cell(stable_text), field_values)) is not None:
        remainder, currency = _NUMBER.sub("", stable_text), ""
        if remainder and (
            price := parse_price(stable_text, field_values.language, field_values.decimal_mark)
        ):
            currency = price[1]
        # Words after a number ("sold out") are content. A label before it is not.
        letters = "".join(_LETTER.findall(remainder.replace(currency, "").rpartition(":")[2]))
        key = hash_text(f"{number + 0.0}{letters.casefold()}")
        return CellSnapshot(text, key, _CURRENCY_SYMBOLS.get(currency, currency))
    return CellSnapshot(text, hash_text("".join(stable_text.split()).casefold()))
