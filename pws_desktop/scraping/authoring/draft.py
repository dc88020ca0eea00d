"""An immutable draft of a site description. Each edit returns a new one, for undo."""

from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass, field
from typing import Any

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.locators import (
    learn_column,
    learn_list,
    locate_column,
    locate_items,
    locate_value,
)
from pws_desktop.markup.json_tree import render_json_page
from pws_desktop.models.fields import Field, FieldResult, FieldShape, FieldState, ValueType
from pws_desktop.models.site_descriptions import (
    MAX_NAME_LENGTH,
    Credentials,
    SiteDescription,
    SiteStep,
    StepType,
)
from pws_desktop.scraping.authoring.recording import (
    Recording,
    create_open_step,
    infer_pagination,
    make_unique_name,
    with_event,
    with_step,
)
from pws_desktop.scraping.authoring.selection import (
    Selection,
    SelectionTarget,
    build_field,
    extend_selection,
    get_records,
    resize_selection,
    start_selection,
)
from pws_desktop.scraping.replay.drivers import find_by_node_id, get_node_id
from pws_desktop.scraping.replay.extraction import create_empty_result, extract_field
from pws_desktop.scraping.url_sanitizer import strip_session
from pws_desktop.text.sanitization import sanitize_line


@dataclass(frozen=True, slots=True)
class DescriptionDraft:
    """A site description that is being edited.

    `current_field_name` is the field that `selection` on `tree` defines and that further clicks
    extend. If `detail_of` is set, selections are made on a detail page of that list. If
    `repair_field_name` is set, the next click relocates that field.
    """

    description: SiteDescription
    replaces: str | None = None
    logins: Mapping[str, Credentials] = field(default_factory=dict)
    visited_urls: frozenset[Url] = frozenset()
    previews: Mapping[str, FieldResult] = field(default_factory=dict)
    current_field_name: str = ""
    selection: Selection | None = None
    tree: PageTree | None = None
    detail_of: str = ""
    repair_field_name: str = ""

    def find_field(self, name: str) -> Field | None:
        return next((item for item in self.description.fields if item.name == name), None)

    def with_description(self, **changes: Any) -> DescriptionDraft:
        return replace(self, description=replace(self.description, **changes))

    @property
    def highlights(self) -> tuple[list[int], list[int]]:
        """The node ids of the current field's items, and of its values."""
        tree, current = self.tree, self.find_field(self.current_field_name)
        if tree is None or current is None:
            return [], []
        match = (locate_items if current.has_items else locate_value)(tree, current.locator)
        elements = [element for element in match.elements if element is not None]
        cells = [
            element_index
            for column_item in current.columns
            for element_index in locate_column(tree, elements, column_item.locator).elements
        ]
        outer, inner = (elements, cells) if current.columns else ([], [*elements])
        return [get_node_id(tree, element_index) for element_index in outer], [
            get_node_id(tree, element_index) for element_index in inner if element_index is not None
        ]


def create_draft(url: Url, existing_names: list[str]) -> DescriptionDraft:
    description = SiteDescription(
        make_unique_name(url.site, existing_names),
        (create_open_step(url),),
        final_url=strip_session(url),
    )
    return DescriptionDraft(description, visited_urls=frozenset({url}))


def get_tile_name(draft: DescriptionDraft) -> str:
    """Return the name that the user entered, or else the page's first heading."""
    name, tree = draft.description.name, draft.tree
    if tree is None or not any(name.startswith(url.site) for url in draft.visited_urls):
        return name
    headings = (sanitize_line(tree.get_text(element), 60) for element in tree.select_elements("h1"))
    return next(filter(None, headings), name)


def apply_event(draft: DescriptionDraft, event: Mapping[str, Any]) -> DescriptionDraft:
    recording = with_event(Recording(draft.description.steps, draft.logins), event)
    return replace(draft.with_description(steps=recording.steps), logins=recording.logins)


def add_open_step(draft: DescriptionDraft, url: Url) -> DescriptionDraft:
    steps = with_step(Recording(draft.description.steps), create_open_step(url)).steps
    return record_visit(draft.with_description(steps=steps), url)


def record_visit(draft: DescriptionDraft, url: Url) -> DescriptionDraft:
    """Record that the user visited `url`, which grants access to its origin."""
    return replace(
        draft.with_description(final_url=strip_session(url)),
        visited_urls=draft.visited_urls | {url},
    )


def apply_click(
    draft: DescriptionDraft,
    snapshot: Mapping[str, Any],
    url: Url,
    shape: FieldShape | None,
    *,
    is_correction: bool,
) -> DescriptionDraft:
    """Extend the current selection with a click at `url`, or else start a new field."""
    # Ignore clicks on raw JSON, which is about to be rendered as a tree. Oversized JSON raises
    # here.
    if (raw := snapshot.get("raw")) and render_json_page(raw["mime"], raw["text"], url):
        return draft
    if draft.tree and draft.selection and draft.tree.url == url and not draft.repair_field_name:
        element = find_by_node_id(draft.tree, snapshot["mark"])
        if element is not None and (
            selection := extend_selection(
                draft.tree, draft.selection, element, is_correction=is_correction
            )
        ):
            return _apply_selection(draft, selection)
    tree = PageTree(snapshot["html"], url)
    if (element := find_by_node_id(tree, snapshot["mark"])) is None:
        return draft
    draft = replace(draft, tree=tree, current_field_name="", selection=None)
    if lost_field := draft.find_field(draft.repair_field_name):
        return replace(
            _with_field(draft, _relocate_field(tree, lost_field, element), lost_field.name),
            repair_field_name="",
        )
    description = draft.description
    if not description.fields and all(
        step.step_type is StepType.OPEN for step in description.steps
    ):
        draft = add_open_step(draft, url)
    return _apply_selection(
        draft,
        start_selection(
            tree, SelectionTarget(element), FieldShape.VALUE if draft.detail_of else shape
        ),
    )


def resize_draft_selection(draft: DescriptionDraft, *, wider: bool) -> DescriptionDraft:
    if draft.tree is None or draft.selection is None:
        return draft
    return _apply_selection(draft, resize_selection(draft.tree, draft.selection, wider=wider))


def change_selection_shape(draft: DescriptionDraft, shape: FieldShape) -> DescriptionDraft:
    """Reinterpret the first click of the current selection as `shape`."""
    if draft.tree is None or draft.selection is None or draft.detail_of:
        return draft
    return _apply_selection(
        draft,
        start_selection(draft.tree, SelectionTarget(draft.selection.clicked_element), shape),
    )


def edit_field(
    draft: DescriptionDraft,
    name: str,
    column_index: int | None,
    *,
    new_name: str = "",
    value_type: ValueType | None = None,
) -> DescriptionDraft:
    """Rename a field or one of its columns, or change its type."""
    old, new_name = draft.find_field(name), sanitize_line(new_name, MAX_NAME_LENGTH)
    if old is None:
        return draft
    if column_index is None:
        others = (item.name for item in draft.description.fields if item is not old)
        new = replace(
            old,
            name=make_unique_name(new_name, others) if new_name else name,
            type=value_type or old.type,
        )
    else:
        columns = list(old.columns)
        old_column = columns.pop(column_index)
        new_name = (
            make_unique_name(new_name, (item.name for item in columns))
            if new_name
            else old_column.name
        )
        columns.insert(
            column_index, replace(old_column, name=new_name, type=value_type or old_column.type)
        )
        new = replace(old, columns=tuple(columns))
    return _with_field(draft, new, name)


def remove_field(draft: DescriptionDraft, name: str, column_index: int | None) -> DescriptionDraft:
    old = draft.find_field(name)
    if old and column_index is not None and len(old.columns) > 1:
        selection = draft.selection
        if selection and name == draft.current_field_name:
            selection = replace(
                selection,
                targets=selection.targets[:column_index] + selection.targets[column_index + 1 :],
            )
        columns = old.columns[:column_index] + old.columns[column_index + 1 :]
        return _with_field(replace(draft, selection=selection), replace(old, columns=columns), name)
    fields = tuple(
        item for item in draft.description.fields if name not in (item.name, item.detail_of)
    )
    detail_of = "" if draft.detail_of == name else draft.detail_of
    return replace(
        draft.with_description(fields=fields),
        current_field_name="",
        selection=None,
        detail_of=detail_of,
    )


def with_steps(draft: DescriptionDraft, steps: list[SiteStep]) -> DescriptionDraft:
    """Replace the steps, unless `steps` does not start by opening a page."""
    return (
        draft.with_description(steps=tuple(steps))
        if steps and steps[0].step_type is StepType.OPEN
        else draft
    )


def _apply_selection(draft: DescriptionDraft, selection: Selection) -> DescriptionDraft:
    assert draft.tree is not None
    old, existing_names = (
        draft.find_field(draft.current_field_name),
        [item.name for item in draft.description.fields],
    )
    existing_names += [
        column.name
        for item in draft.description.fields
        for column in item.columns
        if item.name == draft.detail_of
    ]
    has_same_shape = old is not None and old.has_items == bool(selection.items)
    new = build_field(
        draft.tree, selection, old.name if old and has_same_shape else "", existing_names
    )
    if old and old.columns and new.columns:
        # Every column except the one being edited keeps its name and type, which the user may have
        # set.
        count = min(len(old.columns), len(new.columns) - (len(old.columns) == len(new.columns)))
        preserved = (
            replace(old_column, locator=new_column.locator)
            for old_column, new_column in zip(old.columns[:count], new.columns, strict=False)
        )
        columns = list(preserved)
        for column in new.columns[count:]:
            columns.append(
                replace(
                    column,
                    name=make_unique_name(
                        column.name, (column_item.name for column_item in columns)
                    ),
                )
            )
        new = replace(new, columns=tuple(columns))
    if any(column.name == new.name for column in new.columns):
        # The list was named after the element that is now its first column.
        new = replace(new, name=make_unique_name(_("items"), existing_names))
    if new.has_items and not draft.description.fields:
        draft = replace(draft, description=infer_pagination(draft.description))
    draft = _with_field(draft, replace(new, detail_of=draft.detail_of), draft.current_field_name)
    return replace(draft, selection=selection, current_field_name=new.name)


def _with_field(draft: DescriptionDraft, new: Field, replaced_name: str) -> DescriptionDraft:
    fields = [
        new
        if item.name == replaced_name
        else replace(item, detail_of=new.name)
        if replaced_name and item.detail_of == replaced_name
        else item
        for item in draft.description.fields
    ]
    is_current = replaced_name in ("", draft.current_field_name, draft.repair_field_name)
    previews = dict(draft.previews)
    if is_current and draft.tree:
        previews[new.name] = extract_field(draft.tree, new)
    elif (old := previews.pop(replaced_name, None)) and len(old.field.columns) == len(new.columns):
        previews[new.name] = replace(create_empty_result(new, old.state), rows=old.rows)
    return replace(
        draft.with_description(fields=tuple(fields if new in fields else [*fields, new])),
        previews=previews,
        current_field_name=new.name if is_current else draft.current_field_name,
        detail_of=new.name
        if replaced_name and draft.detail_of == replaced_name
        else draft.detail_of,
    )


def _relocate_field(tree: PageTree, lost_field: Field, element: int) -> Field:
    """Relearn `lost_field` from `element`. In a table, it is in the first lost column."""
    selection = start_selection(tree, SelectionTarget(element), lost_field.shape)
    if lost_field.has_items and not selection.items:
        return lost_field
    if lost_field.shape is not FieldShape.TABLE:
        return replace(lost_field, locator=build_field(tree, selection).locator)
    items = get_records(tree, selection)
    columns = list(lost_field.columns)
    for index, column in enumerate(columns):
        if locate_column(tree, items, column.locator).state is FieldState.LOST:
            columns[index] = replace(column, locator=learn_column(tree, items, element))
            break
    return replace(lost_field, locator=learn_list(tree, items), columns=tuple(columns))
