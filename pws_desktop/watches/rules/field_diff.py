"""The stored baseline of one field, and its diff against a new observation."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from msgspec import Struct, msgpack

from pws_desktop.models.fields import Row
from pws_desktop.models.watches import FieldValues
from pws_desktop.watches.rules.normalization import is_time_expression, strip_ages
from pws_desktop.watches.rules.row_matching import RowMatcher
from pws_desktop.watches.rules.rows import CellSnapshot, RowSnapshot, build_row_snapshots, hash_text

# Maximum number of removed rows to retain: months of a busy front page.
MAX_REMOVED_ROWS = 5000


class FieldBaseline(Struct, array_like=True):
    """The previous rows of a field. They stay compressed until an observation differs."""

    is_table: bool = False
    # Digests of the raw values, of the headings, and of each source's last content.
    raw_digest: int = 0
    layout_digest: int = 0
    content_digests: dict[int, int] = {}
    source_index: int = 0
    current_rows: bytes = b""
    removed_rows: bytes = b""
    next_id: int = 1


@dataclass(frozen=True, slots=True)
class RowDiff:
    """An observed row. `previous` is its last snapshot, even if it was absent since."""

    row: Row
    snapshot: RowSnapshot
    previous: RowSnapshot | None
    was_present: bool


@dataclass(frozen=True, slots=True)
class FieldDiff:
    baseline: FieldBaseline
    field_values: FieldValues
    rows: list[RowDiff]
    removed: list[RowSnapshot]
    # Ids of removed rows that exceed MAX_REMOVED_ROWS.
    evicted_ids: list[int]
    has_new_layout: bool
    # True for the first observation of the field, of its headings or of its source.
    is_baseline: bool
    is_source_switch: bool
    # The source switched, and the new source is either new or has the same content as last time.
    is_switch_without_change: bool
    ignores_urls: bool

    def iter_changed_cells(
        self, row_diff: RowDiff
    ) -> Iterator[tuple[int, CellSnapshot, CellSnapshot]]:
        """Yield (index, old, new) for each changed cell of `row_diff`."""
        pairs = zip(
            row_diff.previous.cells if row_diff.previous else (),
            row_diff.snapshot.cells,
            strict=False,
        )
        for index, (old, new) in enumerate(pairs):
            if not _is_same_cell(old, new) and not (new.is_url and self.ignores_urls):
                yield index, old, new


def hash_field_values(field_values: FieldValues) -> int:
    cells = (
        f"{cell.text}\0{cell.link and cell.link.href}"
        f"\0{cell.image_url and cell.image_url.href}\0{cell.is_ad}"
        if cell
        else ""
        for row in field_values.rows
        for cell in row
    )
    return hash_text("\1".join((_serialize_layout(field_values), *cells)))


def diff_field(baseline: FieldBaseline, field_values: FieldValues, source_index: int) -> FieldDiff:
    """Match the rows of `field_values` to `baseline` and return the differences."""
    rows, snapshots = build_row_snapshots(field_values)
    current, load_removed = (
        _decompress_rows(baseline.current_rows),
        cache(lambda: _decompress_rows(baseline.removed_rows)),
    )
    matcher = RowMatcher(snapshots, current)
    (matcher.match_by_content if field_values.has_items else matcher.match_by_inputs)(load_removed)
    next_id, previous_ids, row_diffs = baseline.next_id, {snapshot.id for snapshot in current}, []
    for row, snapshot, previous in zip(rows, snapshots, matcher.matches, strict=True):
        snapshot.id, next_id = (previous.id, next_id) if previous else (next_id, next_id + 1)
        row_diffs.append(RowDiff(row, snapshot, previous, snapshot.id in previous_ids))
    ids = {snapshot.id for snapshot in snapshots}
    removed = [snapshot for snapshot in current if snapshot.id not in ids]
    has_id_changes = ids != previous_ids
    all_removed = (
        [*removed, *(snapshot for snapshot in load_removed() if snapshot.id not in ids)]
        if has_id_changes
        else []
    )
    layout_digest, content_digest = (
        hash_text(_serialize_layout(field_values)),
        _hash_content(snapshots),
    )
    is_source_switch, has_new_layout = (
        source_index != baseline.source_index,
        layout_digest != baseline.layout_digest,
    )
    updated = FieldBaseline(
        is_table=field_values.has_items or len(field_values.headings) > 1,
        raw_digest=hash_field_values(field_values),
        layout_digest=layout_digest,
        content_digests=baseline.content_digests | {source_index: content_digest},
        source_index=source_index,
        current_rows=_compress_rows(snapshots),
        removed_rows=_compress_rows(all_removed[:MAX_REMOVED_ROWS])
        if has_id_changes
        else baseline.removed_rows,
        next_id=next_id,
    )
    return FieldDiff(
        updated,
        field_values,
        row_diffs,
        removed,
        evicted_ids=[snapshot.id for snapshot in all_removed[MAX_REMOVED_ROWS:]],
        has_new_layout=has_new_layout,
        is_baseline=has_new_layout or source_index not in baseline.content_digests,
        is_source_switch=is_source_switch,
        is_switch_without_change=is_source_switch
        and baseline.content_digests.get(source_index, content_digest) == content_digest,
        ignores_urls=is_source_switch or matcher.have_links_rotated,
    )


def _serialize_layout(field_values: FieldValues) -> str:
    return "\0".join(
        (
            field_values.decimal_mark,
            *(f"{name}\0{value_type}" for name, value_type in field_values.headings.items()),
        )
    )


def _hash_content(snapshots: list[RowSnapshot]) -> int:
    return hash_text(
        str(
            sorted(
                [cell.key for cell in snapshot.cells if not cell.is_volatile]
                for snapshot in snapshots
            )
        )
    )


def _is_same_cell(old: CellSnapshot, new: CellSnapshot) -> bool:
    if old.key == new.key:
        return old.currency == new.currency or not (old.currency and new.currency)
    if "\n" in new.text and old.text != new.text:
        return sorted(old.text.splitlines()) == sorted(new.text.splitlines())
    # A relative age such as "6 days ago" eventually becomes an absolute date.
    return bool(old.text) and not strip_ages(old.text) and is_time_expression(new.text)


def _compress_rows(snapshots: list[RowSnapshot]) -> bytes:
    return zlib.compress(msgpack.encode(snapshots), 1) if snapshots else b""


def _decompress_rows(compressed: bytes) -> list[RowSnapshot]:
    return msgpack.decode(zlib.decompress(compressed), type=list[RowSnapshot]) if compressed else []
