"""Alert rules of watches. Rules are data, never evaluated as code."""

from enum import StrEnum

import msgspec
from msgspec import Struct


class Operator(StrEnum):
    CHANGED = "changed"
    NEW_ROWS = "new_rows"
    BELOW = "below"
    ABOVE = "above"
    RISES = "rises"
    FALLS = "falls"
    CONTAINS = "contains"


class FieldReference(Struct, frozen=True):
    """A watch's field or one of its columns. `watch_id` is None for the rule's own watch."""

    field: str = msgspec.field(name="field", default="")
    column: str = msgspec.field(name="column", default="")
    watch_id: int | None = msgspec.field(name="watch_id", default=None)


class Condition(Struct, frozen=True):
    """A test of `field_reference`, or of any field if that names none.

    `number` is a threshold or a percentage.
    """

    operator: Operator = msgspec.field(name="test")
    field_reference: FieldReference = msgspec.field(name="subject", default=FieldReference())
    number: float = msgspec.field(name="number", default=0.0)
    text: str = msgspec.field(name="text", default="")


# Disjunctive normal form: an OR of ANDed conditions. An empty rule never alerts.
Rule = tuple[tuple[Condition, ...], ...]
