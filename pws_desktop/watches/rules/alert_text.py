"""Format the matches of a rule as the lines of an alert."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, starmap

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.models.rules import Operator
from pws_desktop.text.diff import DiffOperation, diff_texts
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.watches.rules.condition_state import ConditionMatch, MatchKind, MatchSet
from pws_desktop.watches.rules.syntax import format_number

MAX_LINES = 12
# A text longer than _MAX_VALUE_LENGTH is shown as its changed segments, each after a few words of
# context.
_MAX_VALUE_LENGTH, _CONTEXT_WORD_COUNT, _MAX_DIFF_SEGMENTS = 120, 4, 3


def format_alert_lines(match_sets: Sequence[MatchSet]) -> tuple[str, ...]:
    """Return one line per match, up to MAX_LINES, then a count of the omitted ones."""
    matches = list(_iter_unique_matches(match_sets))
    lines = tuple(starmap(_format_line, matches[:MAX_LINES]))
    if omitted_count := len(matches) - len(lines):
        lines += (
            ngettext("and {count} more", "and {count} more", omitted_count).format(
                count=omitted_count
            ),
        )
    return lines


def _iter_unique_matches(
    match_sets: Sequence[MatchSet],
) -> Iterator[tuple[MatchSet, ConditionMatch]]:
    """Yield each match once, even if several `or` groups contain it."""
    reported_keys = set()
    for match_set in match_sets:
        for row_id, matches in match_set.condition_state.matches.items():
            for match in matches if row_id in match_set.row_ids else ():
                reason = match_set.condition if match.kind is MatchKind.SATISFIED else None
                key = (match_set.watch_id, match_set.field_name, row_id, match.column, reason)
                if key not in reported_keys:
                    reported_keys.add(key)
                    yield match_set, match


def _format_line(match_set: MatchSet, match: ConditionMatch) -> str:
    if match.kind in (MatchKind.ADDED, MatchKind.REMOVED):
        row = match.row_label + (f" ({_truncate_value(match.new)})" if match.new else "")
        is_new = match.kind is MatchKind.ADDED
        template = _("New in {field}: {row}") if is_new else _("Gone from {field}: {row}")
        line = template.format(field=match_set.field_name, row=row)
    else:
        line = _format_comparison(match_set, match)
    return sanitize_line(
        f"{match_set.watch_name} – {line}" if match_set.watch_name else line,
        4 * _MAX_VALUE_LENGTH,
    )


def _format_comparison(match_set: MatchSet, match: ConditionMatch) -> str:
    condition = match_set.condition
    # Omit the row label if the cell's text already starts with it.
    row = "" if match.new.startswith(match.row_label.rstrip("…")) else match.row_label
    if condition.operator is Operator.CONTAINS:
        row = match.row_label
    subject = ", ".join(filter(None, (row, match.column or match_set.field_name)))
    is_change = match.old or match.kind is MatchKind.CHANGED
    values = _format_change(match.old, match.new) if is_change else _truncate_value(match.new)
    templates = {
        Operator.BELOW: _("{subject}: {values}, below {number}"),
        Operator.ABOVE: _("{subject}: {values}, above {number}"),
        Operator.RISES: _("{subject}: {values}, up {number}% or more"),
        Operator.FALLS: _("{subject}: {values}, down {number}% or more"),
        Operator.CONTAINS: _("{subject} contains “{text}”"),
    }
    return templates.get(condition.operator, _("{subject}: {values}")).format(
        subject=subject, values=values, number=format_number(condition.number), text=condition.text
    )


def _format_change(old: str, new: str) -> str:
    if max(len(old), len(new)) <= _MAX_VALUE_LENGTH:
        return f"{_truncate_value(old)} → {_truncate_value(new)}"
    segments = islice(_iter_changed_segments(old, new), _MAX_DIFF_SEGMENTS)
    return "; ".join(segments) or _("changed near its end")


def _iter_changed_segments(old: str, new: str) -> Iterator[str]:
    context = ""
    for is_same, run in groupby(
        diff_texts(old, new), lambda segment: segment.operation is DiffOperation.SAME
    ):
        texts = {segment.operation: segment.text for segment in run}
        if is_same:
            context = "…" + " ".join(texts[DiffOperation.SAME].split()[-_CONTEXT_WORD_COUNT:]) + " "
        else:
            removed, added = (
                _truncate_value(texts.get(edit, ""))
                for edit in (DiffOperation.REMOVED, DiffOperation.ADDED)
            )
            yield f"{context}[{removed} → {added}]"


def _truncate_value(text: str) -> str:
    return sanitize_line(text, _MAX_VALUE_LENGTH) or _("(nothing)")
