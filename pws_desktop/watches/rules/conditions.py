"""Evaluate a threshold or `contains` condition on one row."""

import re
import unicodedata
from functools import lru_cache

from pws_desktop.models.fields import Cell, Row, ValueType
from pws_desktop.models.rules import Condition, Operator
from pws_desktop.models.watches import FieldValues
from pws_desktop.text.value_parser import parse_number, parse_price
from pws_desktop.watches.rules.normalization import normalize_whitespace, strip_timestamps

NUMERIC_TYPES = (ValueType.PRICE, ValueType.NUMBER)
# Only this many leading characters are searched for a number.
_MAX_PARSE_LENGTH = 1000
# A number format that parses identically in every language.
_SIMPLE_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,2})?")


def get_cell_text(cell: Cell | None) -> str:
    """Return the text of `cell` without advertisements."""
    if cell is None:
        return ""
    return cell.text if cell.text_without_ads is None else cell.text_without_ads


def is_advert(row: Row) -> bool:
    return any(cell and cell.is_ad for cell in row)


def parse_cell_number(cell: Cell | None, field_values: FieldValues) -> float | None:
    """Return the price in `cell`, or else its first number."""
    if cell and cell.number is not None:
        return cell.number
    text = get_cell_text(cell)
    if _SIMPLE_NUMBER.fullmatch(text):
        return float(text)
    return _parse_number(text[:_MAX_PARSE_LENGTH], field_values.language, field_values.decimal_mark)


def matches_condition(condition: Condition, field_values: FieldValues, row: Row) -> bool:
    """Return whether `row` satisfies `condition`. Always False for change operators."""
    return bool(evaluate_condition(condition, field_values, row))


def evaluate_condition(condition: Condition, field_values: FieldValues, row: Row) -> bool | None:
    """Like `matches_condition`, but return None if `row` has no number to compare."""
    column_indexes = get_column_indexes(condition, field_values)
    if condition.operator is Operator.CONTAINS:
        search_text = _normalize_for_search(condition.text)
        return any(
            search_text in _normalize_for_search(get_cell_text(row[index]))
            for index in column_indexes
        )
    number = parse_cell_number(row[column_indexes[0]], field_values) if column_indexes else None
    if number is None:
        return None
    if condition.operator is Operator.BELOW:
        return number < condition.number
    return condition.operator is Operator.ABOVE and number > condition.number


def get_column_indexes(condition: Condition, field_values: FieldValues) -> list[int]:
    """Return the columns that `condition` applies to. Numeric operators use the first."""
    names, value_types = list(field_values.headings), list(field_values.headings.values())
    if column := condition.field_reference.column:
        return [names.index(column)] if column in names else []
    if not field_values.has_items:
        return [get_value_index(field_values)] if names else []
    if len(names) == 1 or condition.operator in (
        Operator.CONTAINS,
        Operator.CHANGED,
        Operator.NEW_ROWS,
    ):
        return list(range(len(names)))
    if field_values.name in names:
        return [names.index(field_values.name)]
    return [
        value_types.index(value_type) for value_type in NUMERIC_TYPES if value_type in value_types
    ]


def get_value_index(field_values: FieldValues) -> int:
    """Return the index of the value column, which follows the input columns."""
    names = list(field_values.headings)
    return names.index(field_values.name) if field_values.name in names else len(names) - 1


@lru_cache(maxsize=16384)
def _parse_number(text: str, language: str, decimal_mark: str) -> float | None:
    text = strip_timestamps(text)
    price = parse_price(text, language, decimal_mark)
    return price[0] if price else parse_number(text, language, decimal_mark)


def _normalize_for_search(text: str) -> str:
    return unicodedata.normalize("NFKC", normalize_whitespace(text)).casefold()
