"""The window's views and panels, and the interface through which a feature opens them."""

from enum import StrEnum
from typing import Protocol

from pws_desktop.core.url import Url
from pws_desktop.gui.common.action_ids import ActionId


class ViewId(StrEnum):
    """A view that replaces the page list and the browser.

    The value is stored in `window.ini`, and is also that of the `ActionId` that shows the view.
    """

    TODAY = "show_today"
    BOARDS = "show_boards"
    FEEDS = "show_feeds"
    SUGGESTIONS = "show_suggestions"
    SITES = "show_sites"

    @property
    def action_id(self) -> ActionId:
        return ActionId(self.value)


class PanelId(StrEnum):
    """A panel in the dock.

    The value is stored in `window.ini`, and is also that of the `ActionId` that shows the panel.
    """

    JOBS = "show_activity"
    ALERTS = "show_alerts"
    CRAWLS = "show_exploring"
    VERSIONS = "show_versions"
    INTERESTS = "show_interests"
    EXPLANATION = "why"
    DESCRIPTION = "show_description"

    @property
    def action_id(self) -> ActionId:
        return ActionId(self.value)


class Navigator(Protocol):
    """Changes what the window displays."""

    def open_url(self, url: Url) -> None:
        """Open the saved version of `url` in the browser, or the live page if there is none."""

    def open_page(self, page_id: int) -> None: ...

    def show_view(self, view_id: ViewId) -> None: ...

    def show_panel(self, panel_id: PanelId) -> None: ...

    def select_domain(self, domain_id: int | None) -> None:
        """List the pages of `domain_id`, or all pages if it is None."""
