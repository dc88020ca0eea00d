"""Snapshots of board tiles for inclusion in an edition."""

from typing import TYPE_CHECKING

from pws_desktop.core.i18n import _
from pws_desktop.models.editions import TileSnapshot
from pws_desktop.models.fields import Cell

if TYPE_CHECKING:
    from pws_desktop.boards.renderer import TileContext

_MAX_ROWS = 12


def build_panel(context: TileContext, html: str) -> TileSnapshot:
    view_model = context.view_model
    facts = [
        (item.name, _get_cell_text(item.cell))
        for item in (view_model.primary_value, *view_model.secondary_values, *view_model.regions)
        if item
    ]
    if view_model.status.error_message:
        facts.append((_("Stale"), view_model.status.error_message))
    tables = tuple(
        (
            tuple(item.field_values.headings),
            *(tuple(map(_get_cell_text, row)) for row in item.field_values.rows[:_MAX_ROWS]),
        )
        for item in view_model.tables
    )
    return TileSnapshot(
        view_model.watch.name, context.source_name, context.source_url, html, tuple(facts), tables
    )


def _get_cell_text(cell: Cell | None) -> str:
    return cell.text if cell else ""
