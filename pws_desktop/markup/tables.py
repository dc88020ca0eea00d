"""Reads a data table as a rectangular grid of cell texts."""

from selectolax.lexbor import LexborNode

type Grid = tuple[tuple[str, ...], ...]

CELL_SEPARATOR = " | "
# A longer cell holds a page's column or a forum post, unless the table has a header row.
_MAX_CELL_LENGTH = 400
_MAX_SPAN = 50
_MAX_CELL_COUNT = 200_000
_LAYOUT_SELECTOR = "td table, h1, h2, h3, form, pre"


def find_data_rows(table: LexborNode) -> list[list[LexborNode]]:
    """Return the cells of each row of `table`, or no rows if it only lays out the page."""
    if table.attrs.get("role") in {"presentation", "none"}:
        return []
    rows = [
        cells
        for section in table.iter()
        for row in section.iter()
        if row.tag == "tr" and (cells := [cell for cell in row.iter() if cell.tag in {"td", "th"}])
    ]
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return []
    if any(node.mem_id != table.mem_id for node in table.css(_LAYOUT_SELECTOR)[:2]):
        return []
    is_data = has_header_row(rows) or all(
        len(" ".join(cell.text().split())) <= _MAX_CELL_LENGTH for row in rows for cell in row
    )
    return rows if is_data else []


def has_header_row(rows: list[list[LexborNode]]) -> bool:
    """Return whether the first of `rows` holds column headings. Its corner cell may be a `td`."""
    row = rows[0][0].parent
    if row and row.parent and row.parent.tag == "thead":
        return True
    return all(cell.tag == "th" for cell in rows[0][1:] or rows[0])


def build_grid(rows: list[list[LexborNode]], texts: list[list[str]]) -> Grid:
    """Place `texts` in the columns of their cells. A row span repeats its text in each row."""
    grid: list[dict[int, str]] = [{} for _row in rows]
    cell_count = 0
    for row_index, (cells, cell_texts) in enumerate(zip(rows, texts, strict=True)):
        column = 0
        for cell, text in zip(cells, cell_texts, strict=True):
            while column in grid[row_index]:
                column += 1
            width, height = _parse_span(cell, "colspan"), _parse_span(cell, "rowspan")
            if (cell_count := cell_count + width * height) > _MAX_CELL_COUNT:
                width = height = 1
            for spanned_row in grid[row_index : row_index + height]:
                spanned_row |= dict.fromkeys(range(column, column + width), "") | {column: text}
            column += width
    columns = sorted({column for row in grid for column, text in row.items() if text})
    if len(columns) * len(grid) > _MAX_CELL_COUNT:
        return ()
    return tuple(
        tuple(row.get(column, "") for column in columns) for row in grid if any(row.values())
    )


def _parse_span(cell: LexborNode, attribute: str) -> int:
    value = (cell.attrs.get(attribute) or "").strip()[:4]
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1
