"""What a stored version lacks, compared with the page in a browser."""

from dataclasses import dataclass
from enum import StrEnum

from pws_desktop.core.i18n import _, ngettext


class MissingContent(StrEnum):
    RENDERING = "rendering"  # the page needs its scripts, and they did not run
    NEXT_PAGE = "next_page"  # a later page of a paginated article
    PAGE = "page"  # the page itself: the version has a feed's or an engine's text


@dataclass(frozen=True, slots=True)
class Completeness:
    missing_asset_count: int = 0
    missing_content: MissingContent | None = None

    @property
    def is_complete(self) -> bool:
        return not (self.missing_asset_count or self.missing_content)

    def __str__(self) -> str:
        """Describe what is missing, or return "" if nothing is."""
        content_texts = {
            None: "",
            MissingContent.RENDERING: _("its scripts have not run"),
            MissingContent.NEXT_PAGE: _("a later page is missing"),
            MissingContent.PAGE: _("only the text from a feed or engine"),
        }
        count = self.missing_asset_count
        assets_text = ngettext("{count} asset is missing", "{count} assets are missing", count)
        parts = content_texts[self.missing_content], assets_text.format(count=count) * bool(count)
        return ", ".join(filter(None, parts))


COMPLETE = Completeness()
