"""Format pages for command-line output."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from typing import TYPE_CHECKING

from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.pages import PageListEntry

if TYPE_CHECKING:
    from pws_desktop.app import Space

_BATCH_SIZE = 1000


def build_page_record(entry: PageListEntry, score: float | None = None) -> Record:
    page = entry.page
    return {
        "url": str(page.url),
        "title": page.title,
        "kept": page.version is not None,
        "state": entry.state,
        "missing_assets": page.completeness.missing_asset_count,
        "missing_content": page.completeness.missing_content,
        "versions": page.version_count,
        "duplicate_of": page.duplicate_of and str(page.duplicate_of),
        "domains": entry.domains,
        "score": score,
        "error": page.error and str(page.error),
        "rating": entry.rating,
        "note": page.note,
        "tags": page.tags,
        "pinned": page.pinned,
        "added": page.added_at.isoformat(timespec="seconds"),
        "wayback": page.version and page.version.wayback_url,
        "saved": page.version and page.version.saved_at.isoformat(timespec="seconds"),
    }


def print_pages(
    space: Space,
    terminal: Terminal,
    page_ids: Sequence[int] | Mapping[int, float | None],
    empty_message: str = "",
) -> None:
    """Print the pages in `page_ids`, with scores if it maps ids to scores."""
    scores = page_ids if isinstance(page_ids, Mapping) else {}
    ordered_ids = list(page_ids)

    def iter_records() -> Iterator[Record]:
        for batch in batched(ordered_ids, _BATCH_SIZE, strict=False):
            for entry in space.pages.list_entries(batch):
                yield build_page_record(entry, scores.get(entry.page.id))

    columns = {"title": _("Title"), "state": _("State"), "kept": _("Kept"), "url": _("Address")}
    if any(score is not None for score in scores.values()):
        columns = {"score": _("Score"), **columns}
    terminal.print_records(iter_records(), columns, empty_message)
