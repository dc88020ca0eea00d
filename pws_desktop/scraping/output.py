"""Format a scrape result as JSON or CSV, parsing each cell by its type."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from pws_desktop.core.url import Url
from pws_desktop.models.fields import Cell, FieldResult, FieldShape, ValueType
from pws_desktop.models.site_descriptions import ScrapeResult
from pws_desktop.scraping.url_sanitizer import strip_session
from pws_desktop.text.value_parser import parse_date_value, parse_number, parse_price

# A spreadsheet would evaluate such a cell as a formula, unless it is a plain number.
_FORMULA = re.compile(r"\s*(?![-+][\d.,]+%?$)[-+=@]")


def serialize_result(scrape_result: ScrapeResult, today: date) -> dict[str, object]:
    failure, number_format = (
        scrape_result.failure,
        (scrape_result.language, scrape_result.description.decimal_mark),
    )
    return {
        "site": scrape_result.description.name,
        "url": _format_url(scrape_result.url),
        "fields": {
            result.field.name: serialize_field(result, *number_format, today)
            for result in scrape_result.field_results
        },
        "error": failure and str(failure),
    }


def format_cell(cell: Cell | None, value_type: ValueType) -> str:
    """Return the display text of `cell`."""
    if cell is None:
        return ""
    url = {ValueType.LINK: cell.link, ValueType.IMAGE: cell.image_url}.get(value_type)
    return _format_url(url) or cell.text


@dataclass(frozen=True, slots=True)
class OutputColumn:
    name: str
    type: ValueType
    cells: list[Cell | None]


def build_output_columns(results: Sequence[FieldResult]) -> list[OutputColumn]:
    """Return one table for all fields: lists side by side, a single value on every row."""
    columns, row_count = [], max((len(result.rows) for result in results), default=0)
    for result in results:
        for index, (name, value_type) in enumerate(result.headings.items()):
            cells = [row[index] for row in result.rows]
            filler = cells[0] if len(cells) == 1 and not result.field.has_items else None
            columns.append(
                OutputColumn(name, value_type, cells + [filler] * (row_count - len(cells)))
            )
    return columns


def build_text_table(scrape_result: ScrapeResult) -> list[list[str]]:
    """Return the output columns as rows of text, headings first."""
    columns = build_output_columns(scrape_result.field_results)
    texts = (
        [column.name, *(format_cell(cell, column.type) for cell in column.cells)]
        for column in columns
    )
    return [list(row) for row in zip(*texts, strict=True)]


def format_result_csv(scrape_result: ScrapeResult) -> str:
    return format_csv(build_text_table(scrape_result))


def format_csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    for row in rows:
        csv.writer(text).writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)
    return text.getvalue()


def serialize_field(
    result: FieldResult, language: str, decimal_mark: str, today: date
) -> dict[str, object]:
    record: dict[str, object] = {"state": result.state, "value": None}
    if not result.is_healthy:
        return record
    texts = [
        {heading: cell and cell.text for heading, cell in zip(result.headings, row, strict=True)}
        for row in result.rows
    ]
    parsed_rows = [
        {
            name: _parse_cell(cell, value_type, language, decimal_mark, today) if cell else {}
            for (name, value_type), cell in zip(result.headings.items(), row, strict=True)
        }
        for row in result.rows
    ]
    if result.field.shape is FieldShape.TABLE or len(result.headings) > 1:
        return record | {"value": texts, "readings": parsed_rows}
    name = result.field.name
    # An input with several values yields one value per run.
    if result.field.has_items or len(result.rows) > 1:
        return record | {
            "value": [row[name] for row in texts],
            "readings": [row[name] for row in parsed_rows],
        }
    record |= {"value": texts[0][name], **parsed_rows[0][name]} if texts else {"value": ""}
    return record | {"html": result.html} if result.html else record


def _parse_cell(
    cell: Cell, value_type: ValueType, language: str, decimal_mark: str, today: date
) -> dict[str, object]:
    parsed: dict[str, object] = {
        "link": _format_url(cell.link),
        "picture": _format_url(cell.image_url),
    }
    if value_type is ValueType.PRICE and (price := parse_price(cell.text, language, decimal_mark)):
        parsed |= {"number": price[0], "currency": price[1]}
    elif value_type in (ValueType.NUMBER, ValueType.PRICE):
        parsed["number"] = parse_number(cell.text, language, decimal_mark)
    elif value_type is ValueType.DATE and (
        parsed_date := parse_date_value(cell.text, language, today)
    ):
        parsed["date"] = parsed_date.isoformat()
    return {name: value for name, value in parsed.items() if value is not None}


def _format_url(url: Url | None) -> str | None:
    """Strip the session id, which is a credential and must not be exported."""
    return strip_session(url) if url else None
