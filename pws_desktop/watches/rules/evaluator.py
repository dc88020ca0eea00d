"""Evaluate a rule against an observation of a watch."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct, msgpack

from pws_desktop.models.rules import Condition, Rule
from pws_desktop.models.watches import FieldValues
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.watches.rules.alert_text import format_alert_lines
from pws_desktop.watches.rules.condition_state import (
    EVENT_OPERATORS,
    ConditionState,
    MatchSet,
    update_condition_state,
)
from pws_desktop.watches.rules.field_diff import FieldBaseline, diff_field, hash_field_values
from pws_desktop.watches.rules.rows import hash_text

# A watch has few fields; any beyond this count were renamed or removed long ago.
_MAX_TRACKED_FIELDS = 200


@dataclass(frozen=True, slots=True)
class Observation:
    """The healthy fields of one check."""

    watch_id: int
    fields: tuple[FieldValues, ...]
    source_index: int = 0
    watch_name: str = ""


class _FieldRuleState(Struct, array_like=True):
    baseline: FieldBaseline
    # Keyed by the hash of each condition on this field.
    condition_states: dict[int, ConditionState] = {}


class _WatchRuleState(Struct, array_like=True):
    watch_name: str = ""
    fields: dict[str, _FieldRuleState] = {}


_RuleState = dict[int, _WatchRuleState]
# Ids of the newly matching rows, keyed by field name and condition hash.
_NewMatches = dict[tuple[str, int], set[int]]


def evaluate_rule(
    rule: Rule, own_watch_id: int, rule_state: bytes, observation: Observation
) -> tuple[bytes, tuple[str, ...]]:
    """Apply `observation` to `rule_state` and return the new state and any alert lines."""
    conditions_by_watch: dict[int, dict[int, Condition]] = {own_watch_id: {}}
    for condition in (condition for group in rule for condition in group):
        conditions_by_watch.setdefault(condition.field_reference.watch_id or own_watch_id, {})[
            _hash_condition(condition)
        ] = condition
    watch_states = {
        watch_id: watch_state
        for watch_id, watch_state in _decode_state(rule_state).items()
        if watch_id in conditions_by_watch
    }
    for watch_id, watch_state in watch_states.items():
        for field_state in watch_state.fields.values():
            field_state.condition_states = {
                key: condition_state
                for key, condition_state in field_state.condition_states.items()
                if key in conditions_by_watch[watch_id]
            }
    lines: tuple[str, ...] = ()
    if observation.watch_id in conditions_by_watch:
        watch_state = watch_states.setdefault(observation.watch_id, _WatchRuleState())
        watch_state.watch_name = (
            "" if observation.watch_id == own_watch_id else sanitize_line(observation.watch_name)
        )
        if new_matches := _apply_observation(
            watch_state, conditions_by_watch[observation.watch_id], observation
        ):
            lines = _build_alert_lines(
                rule, own_watch_id, watch_states, observation.watch_id, new_matches
            )
    return msgpack.encode(watch_states), lines


def clear_watch_state(rule_state: bytes, watch_id: int) -> bytes:
    """Remove `watch_id` from `rule_state`, so that its next observation is a baseline."""
    watch_states = _decode_state(rule_state)
    watch_states.pop(watch_id, None)
    return msgpack.encode(watch_states) if watch_states else b""


def _decode_state(rule_state: bytes) -> _RuleState:
    return msgpack.decode(rule_state, type=_RuleState) if rule_state else {}


def _hash_condition(condition: Condition) -> int:
    reference = condition.field_reference
    parts = (
        condition.operator,
        reference.field,
        reference.column,
        float(condition.number),
        condition.text,
    )
    return hash_text("\0".join(map(str, parts)))


def _apply_observation(
    watch_state: _WatchRuleState, conditions: dict[int, Condition], observation: Observation
) -> _NewMatches:
    for field_state in watch_state.fields.values():
        for key, condition_state in field_state.condition_states.items():
            if conditions[key].operator in EVENT_OPERATORS:
                condition_state.matches = {}
    for field_values in observation.fields:
        watch_state.fields[field_values.name] = watch_state.fields.pop(
            field_values.name, _FieldRuleState(FieldBaseline())
        )
    for name in list(watch_state.fields)[: -max(_MAX_TRACKED_FIELDS, len(observation.fields))]:
        del watch_state.fields[name]
    new_matches: _NewMatches = {}
    for field_values in observation.fields:
        field_state = watch_state.fields[field_values.name]
        field_conditions = {
            key: candidate
            for key, candidate in conditions.items()
            if candidate.field_reference.field in ("", field_values.name)
        }
        is_unchanged = (field_state.baseline.source_index, field_state.baseline.raw_digest) == (
            observation.source_index,
            hash_field_values(field_values),
        )
        if is_unchanged and field_conditions.keys() <= field_state.condition_states.keys():
            continue
        diff = diff_field(field_state.baseline, field_values, observation.source_index)
        field_state.baseline = diff.baseline
        for key, condition in field_conditions.items():
            condition_state = field_state.condition_states.setdefault(key, ConditionState())
            is_only_field = bool(condition.field_reference.field) or len(watch_state.fields) == 1
            if row_ids := update_condition_state(condition_state, condition, diff, is_only_field):
                new_matches[field_values.name, key] = row_ids
    return new_matches


def _build_alert_lines(
    rule: Rule,
    own_watch_id: int,
    watch_states: _RuleState,
    observed_watch_id: int,
    new_matches: _NewMatches,
) -> tuple[str, ...]:
    def get_new_rows(match_set: MatchSet) -> set[int]:
        row_ids = new_matches.get(
            (match_set.field_name, _hash_condition(match_set.condition)), set()
        )
        return match_set.row_ids & row_ids if match_set.watch_id == observed_watch_id else set()

    reported: list[MatchSet] = []
    for group in rule:
        match_sets = _find_match_sets(group, own_watch_id, watch_states)
        new_row_ids: dict[tuple[int, str], set[int]] = {}
        for match_set in match_sets:
            new_row_ids.setdefault((match_set.watch_id, match_set.field_name), set()).update(
                get_new_rows(match_set)
            )
        triggered_conditions = {
            candidate.condition
            for candidate in match_sets
            if new_row_ids[candidate.watch_id, candidate.field_name]
        }
        # For a condition with new matches, report only those. The other conditions are reported as
        # context.
        for match_set in (
            sorted(match_sets, key=lambda candidate: not get_new_rows(candidate))
            if triggered_conditions
            else ()
        ):
            if match_set.condition in triggered_conditions:
                match_set.row_ids &= new_row_ids[match_set.watch_id, match_set.field_name]
            reported.append(match_set)
    lines = format_alert_lines(reported)
    for match_set in reported:
        source_index = (
            watch_states[match_set.watch_id].fields[match_set.field_name].baseline.source_index
        )
        for row_id in match_set.row_ids:
            match_set.condition_state.reset_baseline(row_id, source_index)
    return lines


def _find_match_sets(
    group: Sequence[Condition], own_watch_id: int, watch_states: _RuleState
) -> list[MatchSet]:
    """Return the matches of each condition in `group`, or [] unless all are satisfied."""
    match_sets, tables = [], set()
    for condition in group:
        watch_id = condition.field_reference.watch_id or own_watch_id
        watch_state = watch_states.get(watch_id, _WatchRuleState())
        for name, field_state in watch_state.fields.items():
            if condition_state := field_state.condition_states.get(_hash_condition(condition)):
                row_ids = set(condition_state.matches)
                match_sets.append(
                    MatchSet(
                        condition, watch_id, watch_state.watch_name, name, condition_state, row_ids
                    )
                )
                if condition.field_reference.field and field_state.baseline.is_table:
                    tables.add((watch_id, name))
    # If one condition names a table, a condition without a field applies to that table too.
    table_watch_ids = {watch_id for watch_id, _name in tables}
    match_sets = [
        candidate
        for candidate in match_sets
        if candidate.condition.field_reference.field
        or (
            candidate.row_ids
            and (
                candidate.watch_id not in table_watch_ids
                or (candidate.watch_id, candidate.field_name) in tables
            )
        )
    ]
    for left in match_sets:
        for right in match_sets:
            if (left.watch_id, left.field_name) == (right.watch_id, right.field_name):
                left.row_ids &= right.row_ids
    match_sets = [match_set for match_set in match_sets if match_set.row_ids]
    return match_sets if {match_set.condition for match_set in match_sets} == set(group) else []
