"""Parses a data table into rows, columns and headers."""

from dataclasses import dataclass

from pws_desktop.locators.dom.text_similarity import (
    NORMALIZED_TEXT_LENGTH,
    has_letters,
    is_numeric,
    normalize_text,
)
from pws_desktop.locators.dom.tree import PageTree

# Spans are expanded cell by cell, so these limits bound the memory that a page can use.
_MAX_COLUMNS = 100
_MAX_ROW_SPAN = 200
# The maximum depth of a value in its cell, and of a row in its table.
_MAX_CELL_DEPTH = 6
_ROLES = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td"}
_ROLES |= {"columnheader": "th", "rowheader": "th"}


@dataclass(frozen=True, slots=True)
class DataTable:
    headers: list[str]  # empty if the table has none
    names: list[str]  # the normalized headers
    rows: dict[int, list[int]]  # each data row's cell under each column

    def get_header(self, row: int, cell: int) -> str:
        cells = self.rows.get(row, [])[: len(self.headers)]
        return self.headers[cells.index(cell)] if cell in cells else ""


def get_table_role(tree: PageTree, element: int) -> str:
    """Return the tag, or the table tag that the element's ARIA role represents."""
    return _ROLES.get(tree.attributes[element].get("role") or "", tree.tags[element])


def find_enclosing_table(tree: PageTree, element: int) -> DataTable | None:
    table_element = tree.get_cached(_index_enclosing_tables)[element]
    if table_element < 0:
        return None
    tables = tree.get_cached(_create_table_cache)
    if table_element not in tables:
        tables[table_element] = _parse_table(tree, table_element)
    return tables[table_element]


def find_enclosing_cell(tree: PageTree, element: int) -> int | None:
    if tree.get_cached(_index_enclosing_tables)[element] < 0:
        return None
    return next(
        (
            e
            for e in tree.get_ancestor_chain(element, _MAX_CELL_DEPTH)
            if get_table_role(tree, e) in ("td", "th")
        ),
        None,
    )


def get_column_header(tree: PageTree, element: int) -> str:
    cell = find_enclosing_cell(tree, element)
    if cell is None or (table := find_enclosing_table(tree, cell)) is None:
        return ""
    return table.get_header(tree.parents[cell], cell)


def _create_table_cache(_tree: PageTree) -> dict[int, DataTable | None]:
    return {}


def _index_enclosing_tables(tree: PageTree) -> list[int]:
    table_elements: list[int] = []
    for element, parent in enumerate(tree.parents):
        is_table = get_table_role(tree, element) == "table"
        table_elements.append(element if is_table else table_elements[parent] if element else -1)
    return table_elements


def _parse_table(tree: PageTree, table: int) -> DataTable | None:
    if tree.get_attribute(table, "role") in ("presentation", "none"):
        return None
    rows = []
    for element in tree.get_subtree(table)[1:]:
        if get_table_role(tree, element) == "table":
            return None  # a layout table
        if get_table_role(tree, element) == "tr" and tree.is_hidden(element) == tree.is_hidden(
            table
        ):
            rows.append(element)
    grid = _build_grid(tree, rows)
    width = max(map(len, grid.values()), default=0)
    # A row with one cell is a caption, a subheading or a note.
    grid = {row: cells for row, cells in grid.items() if len(set(cells)) >= min(2, width) > 0}
    header_rows: list[list[int]] = []
    body: dict[int, list[int]] = {}
    for row, cells in grid.items():
        section = tree.tags[tree.parents[row]]
        if section == "thead" or _is_all_headers(tree, cells):
            header_rows += [] if body else [cells]
        elif section != "tfoot":
            body[row] = cells
    if not header_rows and len(body) > 1 and _is_implicit_header(tree, *list(body.values())[:2]):
        header_rows = [body.pop(next(iter(body)))]
    headers = _join_headers(tree, header_rows[-3:], width)
    return DataTable(headers, list(map(normalize_text, headers)), body)


def _build_grid(tree: PageTree, rows: list[int]) -> dict[int, list[int]]:
    grid = {}
    spanning_cells: dict[
        int, tuple[int, int]
    ] = {}  # by column: a cell, and the last row that it spans
    for row_index, row in enumerate(rows):
        cells: list[int] = []
        pending_cells = [
            e for e in reversed(tree.children[row]) if get_table_role(tree, e) in ("td", "th")
        ]
        while len(cells) < _MAX_COLUMNS:
            cell, last_row = spanning_cells.get(len(cells), (0, -1))
            if last_row >= row_index:
                cells.append(cell)
            elif pending_cells:
                cell = pending_cells.pop()
                last_row = row_index + _parse_span(tree, cell, "rowspan", _MAX_ROW_SPAN) - 1
                for _column in range(_parse_span(tree, cell, "colspan", _MAX_COLUMNS)):
                    spanning_cells[len(cells)] = (cell, last_row)
                    cells.append(cell)
            else:
                break
        grid[row] = cells
    return grid


def _parse_span(tree: PageTree, cell: int, name: str, limit: int) -> int:
    value = (tree.attributes[cell].get(name) or "").strip()[:4]
    return min(max(int(value), 1), limit) if value.isdecimal() else 1


def _is_all_headers(tree: PageTree, cells: list[int]) -> bool:
    # The corner cell above the row headers is often an empty <td>.
    header_cells = cells if tree.get_text_length(cells[0]) else cells[1:]
    return bool(header_cells) and all(get_table_role(tree, cell) == "th" for cell in header_cells)


def _is_implicit_header(tree: PageTree, first: list[int], second: list[int]) -> bool:
    """Detect headers written as <td>: words above numbers, or bold above plain text."""

    def is_bold(cell: int) -> bool:
        return any(tree.tags[e] in ("b", "strong") for e in tree.get_subtree(cell)[:3])

    texts = [tree.get_text(cell, NORMALIZED_TEXT_LENGTH + 1) for cell in first]
    if not all(has_letters(text) and not is_numeric(text) for text in texts):
        return False
    if all(map(is_bold, first)) and not all(map(is_bold, second)):
        return True
    has_numbers = any(
        is_numeric(tree.get_text(cell, NORMALIZED_TEXT_LENGTH + 1)) for cell in second
    )
    is_key_value_table = get_table_role(tree, first[0]) == "th" or texts[0].endswith(":")
    return len(first) > 2 and has_numbers and not is_key_value_table


def _join_headers(tree: PageTree, header_rows: list[list[int]], width: int) -> list[str]:
    """Join stacked headers, as in "2026 Sales"."""
    headers = []
    for column in range(width if header_rows else 0):
        cells = dict.fromkeys(row[column] for row in header_rows if column < len(row))
        headers.append(
            " ".join(filter(None, (tree.get_text(cell, NORMALIZED_TEXT_LENGTH) for cell in cells)))
        )
    return headers
