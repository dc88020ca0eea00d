"""Track which rows of a field satisfy a condition across observations."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from msgspec import Struct

from pws_desktop.models.rules import Condition, Operator
from pws_desktop.watches.rules.conditions import (
    evaluate_condition,
    get_column_indexes,
    parse_cell_number,
)
from pws_desktop.watches.rules.field_diff import FieldDiff, RowDiff

EVENT_OPERATORS = (Operator.CHANGED, Operator.NEW_ROWS)
# Floating-point tolerance, so that 1.1 counts as 10% above 1.
_TOLERANCE = 1e-9


class MatchKind(IntEnum):
    ADDED = 1
    REMOVED = 2
    CHANGED = 3
    SATISFIED = 4


class ConditionMatch(Struct, array_like=True, gc=False):
    kind: MatchKind
    row_label: str
    column: str = ""
    old: str = ""
    new: str = ""


class NumericSample(Struct, array_like=True, gc=False):
    number: float
    text: str


class ConditionState(Struct, array_like=True):
    """The rows that satisfy one condition, keyed by row id."""

    matches: dict[int, list[ConditionMatch]] = {}
    # Rows that were past the threshold when they disappeared or the source switched.
    absent_row_ids: set[int] = set()
    # For rises and falls: the baseline of each row by source, and the current value of each
    # matching row.
    baselines: dict[int, dict[int, NumericSample]] = {}
    samples: dict[int, NumericSample] = {}

    def reset_baseline(self, row_id: int, source_index: int) -> None:
        """After an alert, measure the next rise or fall from the current value."""
        if sample := self.samples.pop(row_id, None):
            del self.matches[row_id]
            for baselines in self.baselines.values():
                baselines.pop(row_id, None)
            self.baselines.setdefault(source_index, {})[row_id] = sample


@dataclass(slots=True)
class MatchSet:
    """The rows of one field that satisfy `condition`. The rule's own watch has no `watch_name`."""

    condition: Condition
    watch_id: int
    watch_name: str
    field_name: str
    condition_state: ConditionState
    row_ids: set[int]


def update_condition_state(
    state: ConditionState, condition: Condition, diff: FieldDiff, is_only_field: bool
) -> set[int]:
    """Update `state` from `diff` and return the ids of the newly matching rows.

    `is_only_field` is True if the condition applies to this field alone.
    """
    column_indexes = get_column_indexes(condition, diff.field_values)
    if condition.operator in EVENT_OPERATORS:
        is_suppressed = diff.is_baseline or diff.is_switch_without_change or not column_indexes
        state.matches = (
            {}
            if is_suppressed
            else dict(_iter_event_matches(condition, diff, column_indexes, is_only_field))
        )
        return set(state.matches)
    if not diff.is_source_switch:
        state.absent_row_ids.difference_update(
            row_diff.snapshot.id for row_diff in diff.rows if row_diff.was_present
        )
    previous_ids = state.matches.keys() | state.absent_row_ids
    if not column_indexes:
        state.matches = {}
    elif condition.operator in (Operator.RISES, Operator.FALLS):
        _update_percent_change(state, condition, diff, column_indexes[0])
    else:
        state.matches = dict(_iter_threshold_matches(state, condition, diff, column_indexes))
    # Otherwise two sources on opposite sides of a threshold would alert at every switch.
    resolved_ids = (
        state.matches
        if diff.is_switch_without_change
        else (row_diff.snapshot.id for row_diff in diff.rows)
    )
    state.absent_row_ids = previous_ids.difference(diff.evicted_ids, resolved_ids)
    return state.matches.keys() - previous_ids


def _iter_event_matches(
    condition: Condition, diff: FieldDiff, column_indexes: list[int], is_only_field: bool
) -> Iterator[tuple[int, list[ConditionMatch]]]:
    field_values, column = diff.field_values, condition.field_reference.column
    for row_diff in diff.rows:
        if row_diff.previous is None or (
            condition.operator is Operator.CHANGED and not row_diff.was_present
        ):
            if diff.baseline.is_table:
                yield row_diff.snapshot.id, [_build_added_match(row_diff)]
        elif condition.operator is Operator.CHANGED:
            include_volatile = bool(column) if field_values.has_items else is_only_field
            if changes := _find_cell_changes(diff, row_diff, column_indexes, include_volatile):
                yield row_diff.snapshot.id, changes
    if condition.operator is Operator.CHANGED:
        yield from (
            (snapshot.id, [ConditionMatch(MatchKind.REMOVED, snapshot.label)])
            for snapshot in diff.removed
        )


def _build_added_match(row_diff: RowDiff) -> ConditionMatch:
    label = row_diff.snapshot.label
    texts = (
        cell.text
        for cell in row_diff.snapshot.cells
        if cell.text and not cell.is_volatile and not cell.is_url
    )
    details = [text for text in texts if label.rstrip("…") not in text and text not in label]
    return ConditionMatch(MatchKind.ADDED, label, new=", ".join(details))


def _find_cell_changes(
    diff: FieldDiff, row_diff: RowDiff, column_indexes: list[int], include_volatile: bool
) -> list[ConditionMatch]:
    names = list(diff.field_values.headings)
    changes = [
        ConditionMatch(MatchKind.CHANGED, row_diff.snapshot.label, names[index], old.text, new.text)
        for index, old, new in diff.iter_changed_cells(row_diff)
        if index in column_indexes
        and (include_volatile or not (old.is_volatile or new.is_volatile))
    ]
    if changes or diff.field_values.has_items or diff.ignores_urls or row_diff.previous is None:
        return changes
    # A single link does not reveal which of its query parameters rotate, so compare paths only.
    old_path, new_path = (
        snapshot.link.partition("?")[0] for snapshot in (row_diff.previous, row_diff.snapshot)
    )
    if old_path and new_path and old_path != new_path:
        return [ConditionMatch(MatchKind.CHANGED, row_diff.snapshot.label, "", old_path, new_path)]
    return []


def _iter_threshold_matches(
    state: ConditionState, condition: Condition, diff: FieldDiff, column_indexes: list[int]
) -> Iterator[tuple[int, list[ConditionMatch]]]:
    index = column_indexes[0]
    is_whole_row = condition.operator is Operator.CONTAINS and len(column_indexes) > 1
    column = "" if is_whole_row else list(diff.field_values.headings)[index]
    for row_diff in diff.rows:
        row_id = row_diff.snapshot.id
        is_match = evaluate_condition(condition, diff.field_values, row_diff.row)
        if is_match:
            old = next(
                (
                    old.text
                    for changed_index, old, _new in diff.iter_changed_cells(row_diff)
                    if changed_index == index
                ),
                "",
            )
            old = "" if diff.has_new_layout else old
            new = row_diff.snapshot.cells[index].text
            yield (
                row_id,
                [ConditionMatch(MatchKind.SATISFIED, row_diff.snapshot.label, column, old, new)],
            )
        elif is_match is None and (row_id in state.matches or row_id in state.absent_row_ids):
            yield row_id, state.matches.get(row_id, [])


def _update_percent_change(
    state: ConditionState, condition: Condition, diff: FieldDiff, index: int
) -> None:
    sign, source_index = (
        1 if condition.operator is Operator.RISES else -1,
        diff.baseline.source_index,
    )
    column = list(diff.field_values.headings)[index]
    if diff.has_new_layout:
        state.baselines = {}
    for baselines in state.baselines.values():
        for row_id in diff.evicted_ids:
            baselines.pop(row_id, None)
    baselines = state.baselines.setdefault(source_index, {})
    matches, samples = {}, {}
    for row_diff in diff.rows:
        row_id, number = (
            row_diff.snapshot.id,
            parse_cell_number(row_diff.row[index], diff.field_values),
        )
        if number is None:
            if row_id in state.samples:
                matches[row_id], samples[row_id] = state.matches[row_id], state.samples[row_id]
            continue
        sample = NumericSample(number, row_diff.snapshot.cells[index].text)
        baseline = baselines.get(row_id, sample)
        delta = sign * (number - baseline.number)
        if delta <= 0:
            baselines[row_id] = sample
        elif 100 * delta >= condition.number * abs(baseline.number) * (1 - _TOLERANCE):
            match = ConditionMatch(
                MatchKind.SATISFIED, row_diff.snapshot.label, column, baseline.text, sample.text
            )
            matches[row_id], samples[row_id] = [match], sample
    state.matches, state.samples = matches, samples
