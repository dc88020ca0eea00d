"""Run a removal or replacement, report all that it included, and offer to undo it."""

from collections.abc import Callable
from functools import partial

from pws_desktop.app.trash import format_removal
from pws_desktop.gui.common.session import Session
from pws_desktop.models.trash import TrashItem, TrashKind


def run_removal(
    session: Session, text: str, kind: TrashKind, change: Callable[[], object], note: str = ""
) -> None:
    """`text` names the undo step, and `note` is appended to the notice."""
    session.write_tasks.run(
        lambda: session.space.trash.track_removal(kind, change),
        partial(offer_undo, session, text, kind, change, note=note),
    )


def offer_undo(
    session: Session,
    text: str,
    kind: TrashKind,
    change: Callable[[], object],
    items: list[TrashItem],
    *,
    note: str = "",
) -> None:
    """`change` has already run, and has removed `items`."""
    if items:
        trash = session.space.trash
        session.record_change(
            text,
            partial(trash.track_removal, kind, change),
            lambda removed_items: [trash.restore_item(item) for item in removed_items],
            items,
            " ".join(filter(None, [*map(format_removal, items), note])),
        )
