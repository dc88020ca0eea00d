"""The locator schema. Texts are normalized, and paths run from the element upwards."""

from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import FieldInfo, astuple, fields

from pws_desktop.models.fields import Locator

VERSION = 1

# The limits are above anything that learning produces, and bound the cost of locating.
type Text = Annotated[str, Meta(max_length=500)]
type Count = Annotated[int, Meta(ge=0, le=10**9)]
type Entries[T] = Annotated[tuple[T, ...], Meta(max_length=32)]
type Texts = Entries[Text]


class LocatorStruct(Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every object in a locator."""


class SpanRule(LocatorStruct, frozen=True):
    """Identifies a span of an element's text by the tokens on both sides of it."""

    before: Texts = msgspec.field(name="before", default=())
    after: Texts = msgspec.field(name="after", default=())
    is_number: bool = msgspec.field(name="is_number", default=False)
    # among the spans with the same surrounding tokens
    rank: Count = msgspec.field(name="rank", default=0)


class ElementFeatures(LocatorStruct, frozen=True):
    """The features of an element that do not depend on its position."""

    text: Text = msgspec.field(name="text", default="")
    shape: Text = msgspec.field(name="shape", default="")
    length: Count = msgspec.field(name="length", default=0)
    label: Text = msgspec.field(name="label", default="")
    # `label` is a real label, not just the nearest text
    has_explicit_label: bool = msgspec.field(name="is_labelled", default=False)
    # the alternative text of an image or icon
    caption: Text = msgspec.field(name="caption", default="")
    link: Text = msgspec.field(name="link", default="")
    image: Text = msgspec.field(name="picture", default="")
    # steps of all nested elements that contain exactly this text
    wrappers: Texts = msgspec.field(name="wrappers", default=())


class ElementPosition(LocatorStruct, frozen=True):
    """An element's position. Its peers are the other elements on the same path."""

    path: Texts = msgspec.field(name="path", default=())
    # path score, in percent, of the best element that was not a peer
    runner_up_percent: Count = msgspec.field(name="rival", default=0)
    rank: Count = msgspec.field(name="rank", default=0)
    count: Count = msgspec.field(name="count", default=1)
    zone: Text = msgspec.field(name="zone", default="")
    heading: Text = msgspec.field(name="heading", default="")
    is_hidden: bool = msgspec.field(name="is_hidden", default=False)


class FalsePositive(LocatorStruct, frozen=True):
    """Another element that would match if the target were removed."""

    path_checksum: Text = msgspec.field(name="markup", default="")
    texts: Texts = msgspec.field(name="texts", default=())
    text_before: Text = msgspec.field(name="before", default="")
    heading: Text = msgspec.field(name="heading", default="")
    # elements on the target's path, if it shares that path
    peer_count: Count = msgspec.field(name="peers", default=0)


class ValueLocatorData(LocatorStruct, frozen=True):
    features: ElementFeatures = msgspec.field(name="look")
    position: ElementPosition = msgspec.field(name="place")
    span_rule: SpanRule | None = msgspec.field(name="part", default=None)
    # structured data properties with the same value
    data_properties: Texts = msgspec.field(name="facts", default=())
    # those that describe the page's main entity
    main_entity_properties: Texts = msgspec.field(name="subject", default=())
    # of the enclosing row or card
    title: Text = msgspec.field(name="title", default="")
    # the locator then means "the latest item"
    is_first_in_list: bool = msgspec.field(name="leads", default=False)
    text_before: Text = msgspec.field(name="before", default="")
    text_after: Text = msgspec.field(name="after", default="")
    peer_texts: Texts = msgspec.field(name="peer_texts", default=())
    peer_labels: Texts = msgspec.field(name="peer_labels", default=())
    peer_titles: Texts = msgspec.field(name="peer_titles", default=())
    peer_headings: Texts = msgspec.field(name="peer_headings", default=())
    # recovery score of the best wrong element
    best_wrong_score: Count = msgspec.field(name="decoy", default=0)
    false_positives: Entries[FalsePositive] = msgspec.field(name="stand_ins", default=())


class ExclusionRules(LocatorStruct, frozen=True):
    """Rules for the items that the user removed from a list."""

    markers: Texts = msgspec.field(name="marks", default=())
    headings: Texts = msgspec.field(name="headings", default=())
    texts: Texts = msgspec.field(name="texts", default=())
    leading_count: Count = msgspec.field(name="first", default=0)
    trailing_count: Count = msgspec.field(name="last", default=0)
    # the first and the last included item
    edge_texts: Texts = msgspec.field(name="edges", default=())
    # include only this many items from the top
    limit: Count = msgspec.field(name="top", default=0)
    # include only these items of a long list
    allowed_texts: Texts = msgspec.field(name="only", default=())


class ListBranch(LocatorStruct, frozen=True):
    """Items of one kind. Most lists have one branch; each other kind clicked adds one."""

    position: ElementPosition = msgspec.field(name="place")
    # steps from an item up to the repeating element
    level: Count = msgspec.field(name="level", default=0)
    # 1-based index among similar elements in each record
    field_number: Count = msgspec.field(name="field", default=0)
    # steps up to the container of all its groups, if it has several
    container_level: Count = msgspec.field(name="reach", default=0)
    column: Text = msgspec.field(name="column", default="")
    label: Text = msgspec.field(name="label", default="")
    samples: Texts = msgspec.field(name="samples", default=())
    # of some of the rows or cards
    titles: Texts = msgspec.field(name="titles", default=())
    # the headers or labels of their fields
    labels: Texts = msgspec.field(name="labels", default=())
    data_properties: Texts = msgspec.field(name="facts", default=())
    length: Count = msgspec.field(name="length", default=0)  # of a typical item's text
    traits: Texts = msgspec.field(name="traits", default=())
    peer_headings: Texts = msgspec.field(name="peer_headings", default=())
    shares_heading: bool = msgspec.field(name="shares_heading", default=False)
    peer_samples: Texts = msgspec.field(name="peer_samples", default=())
    # recovery score of the best other list
    best_wrong_score: Count = msgspec.field(name="decoy", default=0)
    false_positives: Entries[FalsePositive] = msgspec.field(name="stand_ins", default=())
    exclusions: ExclusionRules = msgspec.field(name="without", default=ExclusionRules())


class ListLocatorData(LocatorStruct, frozen=True):
    branches: Entries[ListBranch] = msgspec.field(name="branches")


class ColumnLocatorData(LocatorStruct, frozen=True):
    features: ElementFeatures = msgspec.field(name="look")
    position: ElementPosition = msgspec.field(name="place")  # its path ends below the item
    span_rule: SpanRule | None = msgspec.field(name="part", default=None)
    # outside its item, but in the same row or card
    is_outside: bool = msgspec.field(name="is_outside", default=False)
    is_optional: bool = msgspec.field(name="is_optional", default=False)
    header: Text = msgspec.field(name="header", default="")
    # among the columns with the same header
    header_index: Count = msgspec.field(name="twin", default=0)
    samples: Texts = msgspec.field(name="samples", default=())
    other_labels: Texts = msgspec.field(name="other_labels", default=())
    other_steps: Texts = msgspec.field(name="other_steps", default=())
    # its steps in other items, such as "span .loss" for "span .gain"
    variants: Texts = msgspec.field(name="variants", default=())


LocatorData = ValueLocatorData | ListLocatorData | ColumnLocatorData
LOCATOR_KINDS: dict[str, type[LocatorData]] = {
    "value": ValueLocatorData,
    "list": ListLocatorData,
    "column": ColumnLocatorData,
}


def to_locator(locator_data: LocatorData) -> Locator:
    kind = next(
        name for name, data_type in LOCATOR_KINDS.items() if isinstance(locator_data, data_type)
    )
    return {"kind": kind, "version": VERSION, **to_json_value(locator_data)}


@cache
def _get_fields(struct_type: type[Struct]) -> tuple[FieldInfo, ...]:
    return fields(struct_type)


def to_json_value(value: Any) -> Any:
    if isinstance(value, tuple):
        return [to_json_value(entry) for entry in value]
    if not isinstance(value, Struct):
        return value
    pairs = zip(_get_fields(type(value)), astuple(value), strict=True)
    return {
        field.encode_name: to_json_value(entry) for field, entry in pairs if entry != field.default
    }
