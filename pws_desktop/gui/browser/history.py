"""The browser pane's back and forward history."""

from collections.abc import Iterable
from copy import replace
from dataclasses import dataclass, field

from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import PageVersion, ViewMode


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """A saved `version` of `url`, or the live page if `version` is None."""

    url: Url
    version: PageVersion | None = None
    view_mode: ViewMode = ViewMode.PAGE
    # The vertical scroll offset when the user navigated away.
    scroll_offset: float = field(default=0, compare=False)


class NavigationHistory:
    """One history for live and saved pages, which QtWebEngine tracks separately."""

    def __init__(self) -> None:
        self.current: HistoryEntry | None = None
        self._stacks: dict[bool, list[HistoryEntry]] = {False: [], True: []}

    def save_scroll_offset(self, scroll_offset: float) -> None:
        self.current = self.current and replace(self.current, scroll_offset=scroll_offset)

    def push(self, history_entry: HistoryEntry, back_urls: Iterable[Url]) -> None:
        """Make `history_entry` current. `back_urls` are the live pages before the
        previous entry.
        """
        if self.current and self.current != history_entry:
            self._stacks[False] += [*map(HistoryEntry, back_urls), self.current]
            self._stacks[True].clear()
        self.current = history_entry

    def can_navigate(self, forward: bool) -> bool:
        return bool(self._stacks[forward])

    def navigate_history(self, forward: bool) -> None:
        if self.current and self._stacks[forward]:
            self._stacks[not forward].append(self.current)
            self.current = self._stacks[forward].pop()
