"""Extract a description's fields from the final page, its next pages and detail pages."""

from collections.abc import Sequence
from copy import replace

from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.fields import Field, FieldResult, FieldState, Row
from pws_desktop.models.site_descriptions import SiteDescription
from pws_desktop.scraping.replay.drivers import Driver, LoadedPage
from pws_desktop.scraping.replay.element_lookup import find_next_link
from pws_desktop.scraping.replay.extraction import (
    extract_field,
    get_records_key,
    get_worst_state,
    merge_page_results,
)
from pws_desktop.scraping.replay.step_runner import StepRunner, is_login_wall


class PaginatedExtractor:
    """Extracts fields, following pagination and detail links."""

    def __init__(
        self, description: SiteDescription, runner: StepRunner, driver: Driver, progress: Progress
    ) -> None:
        self._description, self._runner, self._driver = description, runner, driver
        self._progress = progress

    def extract_fields(self) -> list[FieldResult]:
        """Return the fields of the runner's current page, in the description's order."""
        fields = [field for field in self._description.fields if not field.detail_of]
        results = self._extract_page(fields, _("reading the page"))
        list_results = self._follow_pagination(
            [result for result in results if result.field.has_items]
        )
        results_by_name = {result.field.name: self._add_details(result) for result in list_results}
        return [results_by_name.get(result.field.name, result) for result in results]

    def _extract_page(self, fields: Sequence[Field], activity: str) -> list[FieldResult]:
        results: list[FieldResult] = []

        def has_all_fields(page: LoadedPage) -> bool | None:
            results[:] = [extract_field(page.tree, field) for field in fields]
            return all(result.rows for result in results) or None

        self._progress.update(self._progress.done + 1, 0)
        self._runner.wait_for(has_all_fields)
        page = self._runner.page
        if fields and not page.tree.get_text(0) and not any(result.rows for result in results):
            raise self._runner.create_error(
                ErrorInfo(ErrorCode.SOFT_ERROR, _("a blank page")), activity
            )
        # A page that merely includes a login form still has its fields as recorded.
        is_intact = any(result.state is FieldState.FOUND for result in results)
        if fields and is_login_wall(page) and not is_intact:
            raise self._runner.create_error(ErrorInfo(ErrorCode.ELEMENT_NOT_FOUND), activity)
        return results

    def _follow_pagination(self, list_results: list[FieldResult]) -> list[FieldResult]:
        pages, seen = [list_results], {get_records_key(list_results)}
        while len(pages) < self._description.max_pages and any(result.rows for result in pages[-1]):
            if not self._open_next_page(is_first=len(pages) == 1):
                break
            next_results = self._extract_page(
                [result.field for result in list_results], _("going to the next page")
            )
            # The last "Next" link may loop back, or lead to a page without the list.
            is_past_end = (
                not any(result.rows for result in next_results) and self._find_next_link() is None
            )
            if is_past_end or get_records_key(next_results) in seen:
                break
            seen.add(get_records_key(next_results))
            pages.append(next_results)
        return [merge_page_results(field_pages) for field_pages in zip(*pages, strict=True)]

    def _find_next_link(self) -> int | None:
        return find_next_link(self._runner.page.tree, self._description.next_label)

    def _open_next_page(self, *, is_first: bool) -> bool:
        if (link := self._find_next_link()) is None:
            return False
        try:
            self._runner.set_page(self._driver.click_element(self._runner.page, link))
        except ItemError as error:
            # If earlier pages had real links, a "Next" that is not a link marks the end.
            if error.info.code is ErrorCode.NEEDS_BROWSER and not is_first:
                return False
            raise self._runner.create_error(error.info, _("going to the next page")) from None
        return True

    def _add_details(self, list_result: FieldResult) -> FieldResult:
        details = [
            field for field in self._description.fields if field.detail_of == list_result.field.name
        ]
        if not details:
            return list_result
        rows, states = [], {field.name: list[FieldState]() for field in details}
        for index, row in enumerate(list_result.rows):
            url = get_row_link(row) if index < self._description.max_detail_pages else None
            detail_results = self._extract_detail(url, details) if url else []
            for result in detail_results:
                states[result.field.name].append(result.state)
            cells = [result.rows[0][0] if result.rows else None for result in detail_results] or [
                None
            ] * len(details)
            rows.append((*row, *cells))
        # A single item may lack a detail. The field is lost only if all items lack it.
        lost = [
            name
            for name, detail_states in states.items()
            if set(detail_states) == {FieldState.LOST}
        ]
        healed = [
            FieldState.HEALED
            for detail_states in states.values()
            if FieldState.HEALED in detail_states
        ]
        headings = {**list_result.headings, **{field.name: field.type for field in details}}
        if lost:
            return replace(
                list_result, state=FieldState.LOST, headings=headings, rows=(), lost_part=lost[0]
            )
        return replace(
            list_result,
            state=get_worst_state([list_result.state, *healed]),
            headings=headings,
            rows=tuple(rows),
        )

    def _extract_detail(self, url: Url, details: list[Field]) -> list[FieldResult]:
        activity = _("opening a detail page")
        try:
            self._runner.set_page(self._driver.open_url(url))
        except ItemError as error:
            if error.info.code in (ErrorCode.GONE, ErrorCode.UNSUPPORTED_TYPE):
                return []
            raise self._runner.create_error(error.info, activity) from None
        return self._extract_page(details, activity)


def get_row_link(row: Row) -> Url | None:
    return next((cell.link for cell in row if cell and cell.link), None)
