"""Removed or replaced data that can still be restored."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class TrashKind(StrEnum):
    BOARD = "board"
    TILE = "tile"
    SITE = "site"
    ENGINE = "engine"
    WATCH = "watch"
    FEED = "feed"
    DOMAIN = "domain"
    PAGE = "page"
    USER = "reader"


class TrashReason(StrEnum):
    REMOVED = "removed"
    REPLACED = "replaced"
    # Replaced by restoring an earlier version.
    REVERTED = "reverted"


@dataclass(frozen=True, slots=True)
class TrashRecord:
    """A document that was moved out of its own table."""

    id: int
    kind: TrashKind
    name: str
    document: str
    reason: TrashReason
    removed_at: datetime


@dataclass(frozen=True, slots=True)
class TrashItem:
    """One removal. `row_ids` identify a `TrashRecord`, or the soft-deleted rows of `kind`."""

    kind: TrashKind
    row_ids: tuple[int, ...]
    name: str
    removed_at: datetime
    # Sentences on what was removed with it, and on what depends on it.
    details: tuple[str, ...] = ()
    reason: TrashReason = TrashReason.REMOVED

    @property
    def key(self) -> str:
        return f"{self.kind}-{self.row_ids[0]}"
