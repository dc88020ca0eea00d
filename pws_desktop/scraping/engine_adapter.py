"""Adapt a site description with a text input and a list of links to a search engine."""

from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.engines import EngineResult
from pws_desktop.models.fields import Row
from pws_desktop.models.site_descriptions import InputType, ScrapeResult, SiteDescription, SiteInput
from pws_desktop.scraping.replay.pagination import get_row_link
from pws_desktop.scraping.url_sanitizer import strip_session
from pws_desktop.text.sanitization import sanitize_line


def get_search_input(description: SiteDescription) -> SiteInput:
    """Return the input that receives the keywords."""
    text_inputs = [
        site_input for site_input in description.inputs if site_input.input_type is InputType.TEXT
    ]
    if not text_inputs or not any(field.has_items for field in description.fields):
        raise PwsError(_("To serve as an engine, a site needs a text input and a list of links."))
    # Prefer a required, non-numeric, long value to parameters such as "page=1" or "lang=en".
    return max(
        text_inputs,
        key=lambda site_input: (
            site_input.is_required,
            not site_input.default.isdigit(),
            len(site_input.default),
        ),
    )


def extract_search_results(scrape_result: ScrapeResult) -> list[EngineResult]:
    if scrape_result.failure:
        raise ItemError(scrape_result.failure.error.code, scrape_result.failure.error.detail)
    list_results = [result for result in scrape_result.field_results if result.field.has_items]
    rows = next((result.rows for result in list_results if any(map(get_row_link, result.rows))), ())
    if not rows and any(result.rows or not result.is_healthy for result in list_results):
        raise ItemError(ErrorCode.ELEMENT_NOT_FOUND, _("its list of links"))
    return [_build_search_result(row, url) for row in rows if (url := get_row_link(row))]


def _build_search_result(row: Row, url: Url) -> EngineResult:
    cells = sorted(filter(None, row), key=lambda cell: cell.link != url)
    title, *other_texts = [cell.text for cell in cells if cell.text] or [""]
    return EngineResult(
        Url.parse(strip_session(url)), sanitize_line(title), sanitize_line(" ".join(other_texts))
    )
