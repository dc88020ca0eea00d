"""The result of applying a locator to a page."""

from dataclasses import dataclass

from pws_desktop.models.fields import Cell, FieldState


@dataclass(frozen=True, slots=True)
class LocatorMatch:
    """One entry for a value, or one per item of a list or column. None means missing."""

    state: FieldState
    elements: tuple[int | None, ...] = ()
    cells: tuple[Cell | None, ...] = ()


def create_empty_match(state: FieldState, count: int) -> LocatorMatch:
    return LocatorMatch(state, (None,) * count, (None,) * count)
