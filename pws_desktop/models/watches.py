"""Watch definitions and the status of their last check."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.models.alerts import Alert, AlertChannel
from pws_desktop.models.fields import Cell, FieldShape, FieldState, Row, ValueType
from pws_desktop.models.locations import LocationField
from pws_desktop.models.rules import FieldReference, Rule


class FieldValues(Struct, frozen=True):
    """A field's rows and column types. A single value is one row of one cell.

    A value read for several inputs has one row per input set, with the input columns first.
    """

    name: str = field(name="name")
    shape: FieldShape = field(name="shape")
    headings: Mapping[str, ValueType] = field(name="headings")
    rows: tuple[Row, ...] = field(name="rows", default=())
    language: str = field(name="language", default="")
    decimal_mark: str = field(name="decimal_mark", default="")

    @property
    def has_items(self) -> bool:
        return self.shape in (FieldShape.LIST, FieldShape.TABLE)

    def get_column(self, column: str) -> list[Cell | None]:
        """Return the cells of `column`. An empty name selects the last (value) column."""
        names = list(self.headings)
        if column and column not in names:
            return []
        index = names.index(column) if column else -1
        return [row[index] for row in self.rows]


class WatchSourceKind(StrEnum):
    SITE = "site"
    DOMAIN = "domain"
    SEARCH = "search"


# An input's values: literals, a part of the user's location, or another watch's column.
InputBinding = tuple[str, ...] | LocationField | FieldReference


class WatchSource(Struct, frozen=True):
    """A watch's data source. `name` is a site description name, a domain ID or a query."""

    kind: WatchSourceKind = field(name="kind")
    name: str = field(name="name")
    inputs: Mapping[str, InputBinding] = field(name="inputs", default_factory=dict)

    @property
    def variable_inputs(self) -> set[str]:
        """The names of inputs that have several values or can change between checks."""
        return {
            name
            for name, binding in self.inputs.items()
            if isinstance(binding, FieldReference)
            or (isinstance(binding, tuple) and len(set(binding)) > 1)
        }


class SourceStrategy(StrEnum):
    """How one of several equivalent sources is selected."""

    FIRST = "first"
    FASTEST = "fastest"
    FRESHEST = "freshest"


class Watch(Struct, frozen=True):
    """A watch. Without `interval`, it uses the shortest interval of its source pages."""

    name: str = field(name="name")
    sources: tuple[WatchSource, ...] = field(name="sources")
    rule: Rule = field(name="rule", default=())
    interval: timedelta | None = field(name="every", default=None)
    source_strategy: SourceStrategy = field(name="mission", default=SourceStrategy.FIRST)
    channels: frozenset[AlertChannel] = field(name="channels", default=frozenset())
    is_paused: bool = field(name="is_paused", default=False)
    id: int = field(name="id", default=0)

    @property
    def input_watch_ids(self) -> set[int]:
        """The IDs of the watches that provide its input values."""
        bindings = (
            source_binding for source in self.sources for source_binding in source.inputs.values()
        )
        return {
            binding.watch_id
            for binding in bindings
            if isinstance(binding, FieldReference) and binding.watch_id
        }

    @property
    def rule_watch_ids(self) -> set[int]:
        """The IDs of the other watches that its rule references."""
        return {
            condition.field_reference.watch_id
            for group in self.rule
            for condition in group
            if condition.field_reference.watch_id
        }


class WatchStatus(Struct, frozen=True):
    """A watch's state. `field_values` are the last good values, retained after failures."""

    field_values: tuple[FieldValues, ...] = field(name="sheets", default=())
    field_states: Mapping[str, FieldState] = field(name="states", default_factory=dict)
    # Times of the last fully successful check, and of the last check.
    succeeded_at: datetime | None = field(name="read_at", default=None)
    checked_at: datetime | None = field(name="checked_at", default=None)
    error_message: str = field(name="problem", default="")
    # Consecutive checks that failed (offline errors excluded), and that had an empty field.
    failure_count: int = field(name="failures", default=0)
    empty_count: int = field(name="blanks", default=0)
    # The origin that requires a login, if that caused the error.
    login_origin: str = field(name="login_origin", default="")
    # The index of the source that responded, and its page's URL, title and refresh interval.
    source_index: int = field(name="source", default=0)
    url: str = field(name="url", default="")
    title: str = field(name="title", default="")
    page_interval: timedelta | None = field(name="pace", default=None)
    # Lets the next check detect an unchanged page without parsing it.
    fingerprint: str = field(name="stamp", default="")
    # Whether the current rule has observed the other watches that it references.
    has_rule_baseline: bool = field(name="is_primed", default=False)
    # The user's location, if the watch depends on it. History up to `history_start` is for other
    # inputs.
    location_key: str = field(name="setting", default="")
    history_start: datetime | None = field(name="since", default=None)

    def get_field_values(self, name: str) -> FieldValues | None:
        return next((values for values in self.field_values if values.name == name), None)


@dataclass(frozen=True, slots=True)
class CheckResult:
    watch: Watch
    status: WatchStatus
    alerts: tuple[Alert, ...]


@dataclass(frozen=True, slots=True)
class HistoryPoint:
    """One value in a watch's history. `row` identifies its row if there are several."""

    recorded_at: datetime
    field: str
    row: str
    column: str
    text: str
    number: float | None
