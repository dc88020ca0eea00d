"""Extract a description's fields from a page, and merge the results of several pages."""

from collections.abc import Callable, Iterable, Sequence
from copy import replace

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.locators.ad_detection import extract_editorial_text, find_ad_items
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.json_locator import is_json_locator
from pws_desktop.locators.json_nodes import is_json
from pws_desktop.locators.locators import locate_column, locate_items, locate_value
from pws_desktop.models.fields import (
    Cell,
    Field,
    FieldResult,
    FieldShape,
    FieldState,
    Row,
    ValueType,
)
from pws_desktop.scraping.replay.region_clip import clip_region
from pws_desktop.scraping.url_sanitizer import strip_session

# Most severe first. A field takes the most severe state of its columns and pages.
_STATES_BY_SEVERITY = (
    FieldState.FAILED,
    FieldState.LOST,
    FieldState.HEALED,
    FieldState.FOUND,
    FieldState.EMPTY,
)


def get_worst_state(states: Iterable[FieldState]) -> FieldState:
    return min(states, key=_STATES_BY_SEVERITY.index)


def create_empty_result(field: Field, state: FieldState) -> FieldResult:
    headings = {column.name: column.type for column in field.columns} or {field.name: field.type}
    return FieldResult(field, state, headings)


def extract_field(tree: PageTree, field: Field) -> FieldResult:
    """Locate `field` in `tree` and return its rows and state."""
    # JSON instead of an HTML page is an error response, not a redesign. A detail link may lead to
    # JSON.
    if is_json(tree) and not is_json_locator(field.locator) and not field.detail_of:
        raise ItemError(ErrorCode.SOFT_ERROR, "application/json")
    match = (locate_items if field.has_items else locate_value)(tree, field.locator)
    elements = [element for element in match.elements if element is not None]
    if match.state in (FieldState.LOST, FieldState.EMPTY) or not elements:
        return create_empty_result(field, match.state)
    get_extracted_elements(tree)[field.name] = elements
    columns = [locate_column(tree, elements, column.locator) for column in field.columns]
    state = get_worst_state([match.state, *(column.state for column in columns)])
    if state is FieldState.LOST:
        names = (
            definition.name
            for definition, column_match in zip(field.columns, columns, strict=True)
            if column_match.state is state
        )
        return replace(create_empty_result(field, state), lost_part=next(names, ""))
    rows = tuple(zip(*(column.cells for column in columns or [match]), strict=True))
    if not is_json_locator(field.locator):
        rows = _mark_adverts(tree, field, elements, rows)
    html = clip_region(tree, elements[0], strip_session) if field.shape is FieldShape.CLIP else ""
    return replace(create_empty_result(field, state), rows=rows, html=html)


def get_extracted_elements(tree: PageTree) -> dict[str, list[int]]:
    """Return the elements extracted from `tree` so far, by field name."""
    return tree.get_cached(_create_element_cache)


def _create_element_cache(_tree: PageTree) -> dict[str, list[int]]:
    return {}


def merge_run_results(results: Sequence[FieldResult]) -> FieldResult:
    """Merge several runs. A single value keeps one row per run, so that rows align."""
    if results[0].field.has_items:
        return _merge_results(results, _deduplicate_rows(results, lambda _row: True))
    rows = [row for result in results for row in result.rows or [(None,)]]
    return _merge_results(results, rows if any(result.rows for result in results) else [])


def merge_page_results(results: Sequence[FieldResult]) -> FieldResult:
    """Merge a list's pages. Repeated records are dropped; repeated bare values are not."""
    return _merge_results(results, _deduplicate_rows(results, _is_record))


def get_records_key(results: Iterable[FieldResult]) -> tuple[object, ...]:
    """Return a key that is equal for `results` with the same records."""
    return tuple(tuple(map(get_row_key, result.rows)) for result in results)


def get_row_key(row: Row) -> tuple[object, ...]:
    """Return the identity of `row`, ignoring session ids in its URLs."""
    return tuple(cell and _get_cell_key(cell) for cell in row)


def _mark_adverts(
    tree: PageTree, field: Field, elements: list[int], rows: tuple[Row, ...]
) -> tuple[Row, ...]:
    if field.has_items:
        adverts = find_ad_items(tree, elements)
        return tuple(
            tuple(cell and replace(cell, is_ad=True) for cell in row) if element in adverts else row
            for element, row in zip(elements, rows, strict=True)
        )
    # Check only whole text regions: a price may be an affiliate link, and a text fragment has no
    # advertisement.
    is_region = field.shape is FieldShape.CLIP or (
        field.type is ValueType.TEXT and not field.columns
    )
    if is_region and (cell := rows[0][0]) and cell.text == tree.get_text(elements[0]):
        return ((replace(cell, text_without_ads=extract_editorial_text(tree, elements[0])),),)
    return rows


def _get_cell_key(cell: Cell) -> tuple[object, ...]:
    image = None if cell.text else cell.image_url
    return cell.text, *(url and strip_session(url) for url in (cell.link, image))


def _is_record(row: Row) -> bool:
    return len(row) > 1 or any(cell and cell.link for cell in row)


def _deduplicate_rows(
    results: Sequence[FieldResult], is_record: Callable[[Row], bool]
) -> list[Row]:
    """Drop records that an earlier result had, but keep duplicates within one result."""
    rows, seen = [], set[object]()
    for result in results:
        rows += [row for row in result.rows if get_row_key(row) not in seen]
        seen.update(map(get_row_key, filter(is_record, result.rows)))
    return rows


def _merge_results(results: Sequence[FieldResult], rows: Sequence[Row]) -> FieldResult:
    worst = min(results, key=lambda result: _STATES_BY_SEVERITY.index(result.state))
    if not worst.is_healthy:
        return worst
    return replace(
        worst, rows=tuple(rows), html=next((other.html for other in results if other.html), "")
    )
