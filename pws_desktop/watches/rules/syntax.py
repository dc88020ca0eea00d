"""Parse and format the text syntax of rules."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import product

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.rules import Condition, FieldReference, Operator, Rule
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.value_parser import parse_number

# Maps each field name of a watch to its column names.
ColumnsByField = Mapping[str, Sequence[str]]

MAX_RULE_LENGTH = 4000
_MAX_NAMES_IN_ERROR = 30
_KEYWORD_BY_OPERATOR = {
    Operator.CHANGED: "changed",
    Operator.NEW_ROWS: "new-rows",
    Operator.BELOW: "<",
    Operator.ABOVE: ">",
    Operator.RISES: "rises",
    Operator.FALLS: "falls",
    Operator.CONTAINS: "contains",
}
_OPERATOR_BY_KEYWORD = {spelling: operator for operator, spelling in _KEYWORD_BY_OPERATOR.items()}
_OPERATOR = re.compile(
    r"\s*([<>]|(?<!\S)(?:(?:changed|new-rows)(?=\s*$|\s+(?:and|or)\b)|(?:rises|falls|contains)\b))\s*",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(r"\s+(and|or)(?:\s+|$)", re.IGNORECASE)
_QUOTED = re.compile(r"""(?:"((?:[^"]|"")*)"|'([^']*)'|“([^”]*)”)(?=$|\s+(?i:and|or)\b)""")
_NUMBER = re.compile(r"[-+−]?[$€£¥₹]? ?[-−]?(\d[\d,. ]*|\.\d+)[kM]? ?[$€£¥₹%]?")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2},\d{3}")
_EMBEDDED_CONDITION = re.compile(r"\s(?:and|or)\s+(\S.*?(?:[<>]|\s(?:rises|falls)\s)\s*\S?\d.*)")
_NEEDS_QUOTES = re.compile(
    r"""[.<>"'*]|^\s|\s$|\b(and|or|changed|new-rows|rises|falls|contains)\b""", re.I
)


def parse_rule(
    text: str, own_fields: ColumnsByField, other_watches: Mapping[str, tuple[int, ColumnsByField]]
) -> Rule:
    if len(text) > MAX_RULE_LENGTH:
        raise PwsError(
            _("A rule can have {count} characters at most.").format(count=MAX_RULE_LENGTH)
        )
    text = text.strip()
    return () if text.lower() == "never" else _RuleParser(text, own_fields, other_watches).parse()


def format_rule(rule: Rule, watch_names: Mapping[int, str]) -> str:
    """Format `rule` in the syntax of `parse_rule`. `watch_names` is keyed by watch id."""
    groups = (
        " and ".join(_format_condition(condition, watch_names) for condition in group)
        for group in rule
    )
    return " or ".join(groups) or "never"


def format_number(number: float) -> str:
    return format(Decimal(repr(number + 0.0)).normalize(), "f")


class _RuleParser:
    def __init__(
        self,
        text: str,
        own_fields: ColumnsByField,
        other_watches: Mapping[str, tuple[int, ColumnsByField]],
    ) -> None:
        self._text, self._own_fields, self._other_watches = text, own_fields, other_watches
        self._fields: dict[int | None, ColumnsByField] = {
            None: own_fields,
            **dict(other_watches.values()),
        }
        # Every spelling of a field reference that occurs in the text. The lowest rank wins.
        self._references_by_spelling: dict[str, list[tuple[int, FieldReference]]] = {
            "": [(0, FieldReference())]
        }
        lowered = text.lower()
        for rank, parts, reference in self._iter_references():
            for spelling in map(".".join, product(*map(_list_spellings, parts))):
                if spelling.lower() in lowered:
                    self._references_by_spelling.setdefault(spelling, []).append((rank, reference))

    def parse(self) -> Rule:
        groups: list[list[Condition]] = [[]]
        start = 0
        while True:
            condition, end = self._parse_condition(start)
            groups[-1].append(condition)
            if (connective := _CONNECTIVE.match(self._text, end)) is None:
                return tuple(map(tuple, groups))
            if connective[1].lower() == "or":
                groups.append([])
            start = connective.end()

    def _iter_references(self) -> Iterator[tuple[int, tuple[str, ...], FieldReference]]:
        watches: list[tuple[tuple[str, ...], int | None]] = [((), None)]
        for name, (watch_id, _fields) in self._other_watches.items():
            if any(spelling.lower() in self._text.lower() for spelling in _list_spellings(name)):
                watches.append(((name,), watch_id))
                yield 2, (name, "*"), FieldReference(watch_id=watch_id)
                yield 4, (name,), FieldReference(watch_id=watch_id)
        for prefix, owner_id in watches:
            rank = 2 * len(prefix)
            for field, columns in self._fields[owner_id].items():
                yield rank, (*prefix, field), FieldReference(field, "", owner_id)
                for column in columns:
                    yield rank, (*prefix, field, column), FieldReference(field, column, owner_id)
                    yield rank + 1, (*prefix, column), FieldReference(field, column, owner_id)

    def _match_reference(self, start: int) -> tuple[str, re.Match[str]] | None:
        """Return the longest known name at `start` that an operator follows, and its match."""
        for spelling in sorted(self._references_by_spelling, key=len, reverse=True):
            name = self._text[start : start + len(spelling)]
            is_match = name.lower() == spelling.lower()
            if is_match and (operator_match := _OPERATOR.match(self._text, start + len(name))):
                return name, operator_match
        return None

    def _parse_condition(self, start: int) -> tuple[Condition, int]:
        if (head := self._match_reference(start)) is None:
            raise self._build_syntax_error(self._text[start:])
        reference, operator, start = (
            self._resolve_reference(head[0]),
            _OPERATOR_BY_KEYWORD[head[1][1].lower()],
            head[1].end(),
        )
        if operator in (Operator.CHANGED, Operator.NEW_ROWS):
            return Condition(operator, reference), head[1].end(1)
        if operator is Operator.CONTAINS:
            text, end = self._parse_search_text(start)
            return Condition(operator, reference, text=text), end
        columns = self._fields[reference.watch_id].get(reference.field, ())
        if len(columns) > 1 and not reference.column and reference.field not in columns:
            message = _("“{name}” is a table. Name one of its columns: {names}.")
            raise PwsError(message.format(name=head[0], names=_join_names(columns)))
        connective = _CONNECTIVE.search(self._text, start)
        end = connective.start() if connective else len(self._text)
        return Condition(operator, reference, _parse_number(self._text[start:end], operator)), end

    def _resolve_reference(self, typed_name: str) -> FieldReference:
        candidates = self._references_by_spelling.get(typed_name) or [
            candidate
            for spelling, candidates in self._references_by_spelling.items()
            if spelling.lower() == typed_name.lower()
            for candidate in candidates
        ]
        best_rank = min(rank for rank, _reference in candidates)
        references = list(
            dict.fromkeys(reference for rank, reference in candidates if rank == best_rank)
        )
        if len(references) > 1:
            names = {watch_id: name for name, (watch_id, _fields) in self._other_watches.items()}
            choices = _join_names([_format_reference(reference, names) for reference in references])
            message = _("“{name}” could mean several things. Write one of: {names}.")
            raise PwsError(message.format(name=typed_name, names=choices))
        return references[0]

    def _parse_search_text(self, start: int) -> tuple[str, int]:
        if quoted := _QUOTED.match(self._text, start):
            text, end = (quoted[1] or "").replace('""', '"') or quoted[2] or quoted[3], quoted.end()
        else:
            connectives = _CONNECTIVE.finditer(self._text, start)
            end = next(
                (match.start() for match in connectives if self._match_reference(match.end())),
                len(self._text),
            )
            text = self._text[start:end]
            # Otherwise a condition with a misspelt name would become part of the search text.
            if embedded := _EMBEDDED_CONDITION.search(text):
                raise self._build_syntax_error(embedded[1])
        if not text or text.isspace():
            raise PwsError(_("Write the text to look for after “contains”."))
        return text, end

    def _build_syntax_error(self, remainder: str) -> PwsError:
        operator_match = _OPERATOR.search(remainder)
        if (
            operator_match is None
            or not (name := remainder[: operator_match.start()])
            or _CONNECTIVE.search(name)
        ):
            message = _(
                "“{text}” is not a condition. Write changed, new-rows, FIELD < N, FIELD > N, "
                "FIELD rises N%, FIELD falls N% or FIELD contains TEXT. The fields are: {names}."
            )
            return PwsError(
                message.format(
                    text=sanitize_line(remainder, 80), names=_format_field_names(self._own_fields)
                )
            )
        watch = next(
            (
                watch_name
                for watch_name in self._other_watches
                if name.lower().startswith(f"{watch_name.lower()}.")
            ),
            None,
        )
        names = _format_field_names(
            self._own_fields if watch is None else self._other_watches[watch][1]
        )
        message = _("There is no field or column “{name}”. The names are: {names}.")
        return PwsError(message.format(name=sanitize_line(name, 80), names=names))


def _parse_number(text: str, operator: Operator) -> float:
    if text.startswith("="):
        raise PwsError(_("A limit is written with < or > alone, without “=”."))
    match = _NUMBER.fullmatch(text)
    if match and _AMBIGUOUS_NUMBER.fullmatch(digits := match[1].strip()):
        message = _("“{text}” could be {whole} or {fraction}. Write the one that you mean.")
        whole, fraction = digits.replace(",", ""), digits.replace(",", ".")
        raise PwsError(message.format(text=text, whole=whole, fraction=fraction))
    is_single_number = match and not re.search(r"\d (?!\d{3}(?!\d))\d", text)
    number = parse_number(text, "en", ".") if is_single_number else None
    if number is None:
        message = _("“{test}” needs a number after it, and “{text}” is not one.")
        raise PwsError(
            message.format(test=_KEYWORD_BY_OPERATOR[operator], text=sanitize_line(text, 80))
        )
    if operator in (Operator.RISES, Operator.FALLS) and (number <= 0 or not text.endswith("%")):
        message = _("“{test}” needs a percentage above zero, such as 5%.")
        raise PwsError(message.format(test=_KEYWORD_BY_OPERATOR[operator]))
    return number


def _list_spellings(name: str) -> tuple[str, ...]:
    return name, _quote_text(name), f"'{name}'", f"“{name}”"


def _quote_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _format_field_names(fields: ColumnsByField) -> str:
    columns = [f"{field}.{column}" for field, names in fields.items() for column in names]
    return _join_names([*fields, *columns])


def _join_names(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_NAMES_IN_ERROR]) + (
        ", …" if len(names) > _MAX_NAMES_IN_ERROR else ""
    )


def _get_watch_name(watch_id: int, names: Mapping[int, str]) -> str:
    return names.get(watch_id) or _("a removed watch")


def _format_reference(reference: FieldReference, names: Mapping[int, str]) -> str:
    watch = _get_watch_name(reference.watch_id, names) if reference.watch_id else ""
    parts = filter(None, (watch, reference.field, reference.column))
    text = ".".join(_quote_text(part) if _NEEDS_QUOTES.search(part) else part for part in parts)
    return f"{text}.*" if watch and not reference.field else text


def _format_condition(condition: Condition, names: Mapping[int, str]) -> str:
    operator, text, number = condition.operator, condition.text, format_number(condition.number)
    argument = {
        Operator.BELOW: number,
        Operator.ABOVE: number,
        Operator.RISES: f"{number}%",
        Operator.FALLS: f"{number}%",
        Operator.CONTAINS: _quote_text(text) if _NEEDS_QUOTES.search(text) or "“" in text else text,
    }.get(operator)
    parts = (
        _format_reference(condition.field_reference, names),
        _KEYWORD_BY_OPERATOR[operator],
        argument,
    )
    return " ".join(filter(None, parts))
