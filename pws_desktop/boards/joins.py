"""Pure functions that join, filter and sort the rows of fields."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import replace
from datetime import date

from pws_desktop.models.boards import TableOptions
from pws_desktop.models.fields import Cell, FieldShape, Row, ValueType
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.watches import FieldValues, Watch
from pws_desktop.scraping.authoring.recording import make_unique_name
from pws_desktop.text.tokenizer import tokenize_words
from pws_desktop.text.value_parser import parse_date_value
from pws_desktop.watches.rules.conditions import NUMERIC_TYPES, matches_condition, parse_cell_number

# Maximum word count of a join key that is searched for inside a longer text.
_MAX_NGRAM_LENGTH = 6


def bind_input(watch: Watch, input_name: str, reference: FieldReference) -> Watch:
    """Bind `input_name` to `reference` in the first source and in each that sets it."""
    sources = (
        replace(source, inputs={**source.inputs, input_name: reference})
        if not index or input_name in source.inputs
        else source
        for index, source in enumerate(watch.sources)
    )
    return replace(watch, sources=tuple(sources))


def apply_table_options(
    field_values: FieldValues,
    options: TableOptions,
    resolve_field: Callable[[FieldReference], FieldValues | None],
    today: date,
) -> FieldValues:
    """Join, filter, sort and hide columns. Options for missing columns are ignored."""
    for join in options.joins:
        if (right := resolve_field(join.other)) and join.column in field_values.headings:
            field_values = join_rows(field_values, join.column, right, join.other.column)
    filters = [
        condition
        for condition in options.filters
        if condition.field_reference.column in field_values.headings
    ]
    rows = [
        row
        for row in field_values.rows
        if all(matches_condition(condition, field_values, row) for condition in filters)
    ]
    if options.sort_column in field_values.headings:
        rows = _sort_rows(field_values, rows, options, today)
    visible_indexes = [
        index
        for index, name in enumerate(field_values.headings)
        if name not in options.hidden_columns
    ]
    headings = {
        name: value_type
        for name, value_type in field_values.headings.items()
        if name not in options.hidden_columns
    }
    if not visible_indexes:
        return replace(field_values, rows=tuple(rows))
    return replace(
        field_values,
        headings=headings,
        rows=tuple(
            tuple(source_row[column_index] for column_index in visible_indexes)
            for source_row in rows
        ),
    )


def join_rows(
    field_values: FieldValues, column: str, right: FieldValues, right_column: str
) -> FieldValues:
    """Left join: extend each row with the first matching row of `right`."""
    matches = _match_cells(field_values.get_column(column), right.get_column(right_column))
    key_column = right_column or list(right.headings)[-1]
    # Keep the right key column if any match was partial, since its text then differs.
    is_key_redundant = all(is_equal for _index, is_equal in filter(None, matches))
    headings, indexes = dict(field_values.headings), []
    for index, (name, value_type) in enumerate(right.headings.items()):
        if name != key_column or not is_key_redundant:
            headings[make_unique_name(name, headings)] = value_type
            indexes.append(index)

    def get_right_cells(match: tuple[int, bool] | None) -> Row:
        return tuple(
            match and _with_parsed_number(right.rows[match[0]][column_index], right)
            for column_index in indexes
        )

    rows = tuple(
        (*row, *get_right_cells(match))
        for row, match in zip(field_values.rows, matches, strict=True)
    )
    return replace(field_values, shape=FieldShape.TABLE, headings=headings, rows=rows)


def _with_parsed_number(cell: Cell | None, field_values: FieldValues) -> Cell | None:
    """Parse the number now, since the joined table may use another number format."""
    return cell and replace(cell, number=parse_cell_number(cell, field_values))


def _match_cells(
    left_cells: Sequence[Cell | None], right_cells: Sequence[Cell | None]
) -> list[tuple[int, bool] | None]:
    """For each left cell, return the matching right index and whether it is exact.

    Without an exact match, one text may occur in the other as whole words, like a name in a
    headline.
    """
    index_by_key: dict[tuple[str, ...], int] = {}
    indexes_by_ngram: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, cell in enumerate(right_cells):
        if key := _tokenize_cell(cell):
            index_by_key.setdefault(key, index)
            for ngram in _list_ngrams(key):
                indexes_by_ngram[ngram].append(index)

    def is_mentioned(name: Cell | None, text: Cell | None) -> bool:
        # Match upper-case names case-sensitively: the symbols ALL and ON are not in "all on board".
        return bool(name and text and (not name.text.isupper() or name.text in text.text))

    def find_match(cell: Cell | None) -> tuple[int, bool] | None:
        key = _tokenize_cell(cell)
        if key in index_by_key:
            return index_by_key[key], True
        contained = (
            index_by_key[left_ngram]
            for left_ngram in _list_ngrams(key)
            if left_ngram in index_by_key
            and is_mentioned(right_cells[index_by_key[left_ngram]], cell)
        )
        containing = (
            index
            for index in indexes_by_ngram.get(key, ())
            if is_mentioned(cell, right_cells[index])
        )
        index = next(contained, next(containing, None))
        return None if index is None else (index, False)

    return list(map(find_match, left_cells))


def _tokenize_cell(cell: Cell | None) -> tuple[str, ...]:
    return tuple(tokenize_words(cell.text)) if cell else ()


def _list_ngrams(key: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return word n-grams, longest first. Numeric ones match by chance and are omitted."""
    lengths = range(min(len(key), _MAX_NGRAM_LENGTH), 0, -1)
    ngrams = (
        key[start : start + length] for length in lengths for start in range(len(key) - length + 1)
    )
    return [ngram for ngram in ngrams if not all(map(str.isdigit, ngram))]


def _sort_rows(
    field_values: FieldValues, rows: Sequence[Row], options: TableOptions, today: date
) -> list[Row]:
    """Sort `rows`. Unparsable cells come last in both directions."""
    index, value_type = (
        list(field_values.headings).index(options.sort_column),
        field_values.headings[options.sort_column],
    )

    def get_sort_key(cell: Cell | None) -> tuple[float, str] | None:
        if cell is None or not cell.text:
            return None
        if value_type in NUMERIC_TYPES:
            number = parse_cell_number(cell, field_values)
            return None if number is None else (number, "")
        if value_type is ValueType.DATE:
            parsed_date = parse_date_value(cell.text, field_values.language, today)
            return (0, parsed_date.isoformat()) if parsed_date else None
        return 0, " ".join(
            word.zfill(20) if word.isdigit() else word for word in _tokenize_cell(cell)
        )

    keys = [get_sort_key(row[index]) for row in rows]
    sortable = [(sort_key, row) for sort_key, row in zip(keys, rows, strict=True) if sort_key]
    sortable.sort(key=lambda pair: pair[0], reverse=options.is_descending)
    return [row for _key, row in sortable] + [
        unsorted_row for row_key, unsorted_row in zip(keys, rows, strict=True) if not row_key
    ]
