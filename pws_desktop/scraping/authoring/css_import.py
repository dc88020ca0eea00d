"""Build fields from selectors: CSS for HTML, JSON Pointer for JSON.

The first match of each selector is treated as a click.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.json_nodes import is_json, resolve_pointer
from pws_desktop.models.fields import Field, FieldShape
from pws_desktop.scraping.authoring.json_selection import is_column
from pws_desktop.scraping.authoring.selection import (
    Selection,
    SelectionTarget,
    build_field,
    get_records,
    start_selection,
)


@dataclass(frozen=True, slots=True)
class SelectorSpec:
    """A field selector. If `shape` is None, it adds a column to the preceding list."""

    shape: FieldShape | None
    name: str
    selector: str


def build_fields(tree: PageTree, specs: Sequence[SelectorSpec]) -> tuple[Field, ...]:
    selections: list[tuple[str, Selection]] = []
    for spec in specs:
        matches = _select_elements(tree, spec.selector)
        if not matches:
            raise PwsError(_("Nothing on the page matches “{css}”.").format(css=spec.selector))
        if spec.shape is None:
            if not selections or not selections[-1][1].items:
                raise PwsError(_("The column “{name}” must follow a list.").format(name=spec.name))
            selections[-1] = selections[-1][0], _with_column(tree, selections[-1][1], matches, spec)
            continue
        selection = start_selection(tree, SelectionTarget(matches[0]), spec.shape)
        if selection.shape is not spec.shape:
            is_list = spec.shape is FieldShape.LIST
            message = _("“{css}” is not in a list.") if is_list else _("“{css}” is not in a table.")
            raise PwsError(message.format(css=spec.selector))
        selections.append((spec.name, selection))
    return tuple(build_field(tree, selection, name) for name, selection in selections)


def _select_elements(tree: PageTree, selector: str) -> list[int]:
    if not is_json(tree):
        return tree.select_elements(selector)
    if not selector.startswith("/"):
        message = _("The reply is JSON, so “{css}” must be a path of keys, such as /items/0/name.")
        raise PwsError(message.format(css=selector))
    return list(filter(None, [resolve_pointer(tree, selector)]))


def _with_column(
    tree: PageTree, selection: Selection, matches: Sequence[int], spec: SelectorSpec
) -> Selection:
    records = get_records(tree, selection)

    def is_in_record(element: int) -> bool:
        if is_json(tree):
            return is_column(tree, records, element)
        return any(tree.contains_element(record, element) for record in records)

    cell = next(filter(is_in_record, matches), None)
    if cell is None:
        raise PwsError(
            _("“{css}” matches nothing inside the list’s items.").format(css=spec.selector)
        )
    targets = selection.targets if selection.shape is FieldShape.TABLE else ()
    return Selection(FieldShape.TABLE, (*targets, SelectionTarget(cell, name=spec.name)), records)
