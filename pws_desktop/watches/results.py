"""The result of fetching a watch's source, and pure functions that merge it into the status."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from email.utils import parsedate_to_datetime

from pws_desktop.archive.staleness import parse_cache_headers
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.fields import Cell, FieldResult, FieldState, Row, ValueType
from pws_desktop.models.pages import CacheHeaders
from pws_desktop.models.site_descriptions import PageInfo, ScrapeResult
from pws_desktop.models.watches import FieldValues, WatchStatus
from pws_desktop.scraping.inputs import InputValues
from pws_desktop.scraping.url_sanitizer import strip_session
from pws_desktop.text.value_parser import parse_date_value

# After this many consecutive failed checks a watch is reported as broken, and a field that stays
# blank is accepted as blank.
MAX_CONSECUTIVE_FAILURES = 3
_META_REFRESH_PATTERN = re.compile(
    r"""http-equiv=["']?refresh["']?\s+content=["']?(\d{1,6})["'\s>]""", re.I
)


@dataclass(frozen=True, slots=True)
class SourceResult:
    """The result of fetching one source.

    `states` covers every field and `fields` only the healthy ones. `is_unchanged` means that the
    previous result still applies.
    """

    states: Mapping[str, FieldState] = field(default_factory=dict)
    fields: tuple[FieldValues, ...] = ()
    error_message: str = ""
    is_network_error: bool = False
    login_origin: str = ""
    is_unchanged: bool = False
    source_index: int = 0
    url: str = ""
    title: str = ""
    refresh_hint: timedelta | None = None
    updated_at: datetime | None = None
    fingerprint: str = ""
    # The user's location values at the time of the fetch.
    location_key: str = ""
    # True if no web page was scraped, so a blank field does not indicate a failure.
    is_authoritative: bool = False
    # The HTML of each clipped region, by field name.
    clips: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return not self.error_message and all(field_values.rows for field_values in self.fields)


def build_source_result(
    scrape_result: ScrapeResult,
    input_sets: Sequence[InputValues],
    varying_inputs: Collection[str],
    now: datetime,
) -> SourceResult:
    """Convert `scrape_result`. `varying_inputs` names the inputs that differ between runs."""
    healthy_results = [
        field_result for field_result in scrape_result.field_results if field_result.is_healthy
    ]
    fields = tuple(
        _build_field_values(field_result, scrape_result, input_sets, varying_inputs)
        for field_result in healthy_results
    )
    result = SourceResult(
        {
            field_result.field.name: field_result.state
            for field_result in scrape_result.field_results
        },
        fields,
        url=strip_session(scrape_result.url),
        clips={
            field_result.field.name: field_result.html
            for field_result in healthy_results
            if field_result.html
        },
    )
    if failure := scrape_result.failure:
        has_steps = len(scrape_result.description.steps) > 1
        return replace(
            result,
            error_message=str(failure if has_steps else failure.error),
            is_network_error=failure.error.is_offline_error,
            login_origin=failure.login_origin,
        )
    lost_names = [
        field_result.lost_part or field_result.field.name
        for field_result in scrape_result.field_results
        if not field_result.is_healthy
    ]
    message = _("“{name}” is lost: the page has changed too much to be sure where it is.")
    page = scrape_result.page or PageInfo(scrape_result.url, "", "")
    return replace(
        result,
        error_message=message.format(name=lost_names[0]) if lost_names else "",
        title=page.title,
        refresh_hint=_parse_refresh_hint(page, now),
        updated_at=_find_updated_at(fields, page, now),
    )


def apply_source_result(
    old_status: WatchStatus, result: SourceResult, now: datetime
) -> tuple[WatchStatus, tuple[FieldValues, ...]]:
    """Return the new status and the accepted fields. Other fields keep their last values."""
    if result.is_unchanged:
        return replace(
            old_status, succeeded_at=now, checked_at=now, fingerprint=result.fingerprint
        ), old_status.field_values
    newly_blank = [
        field_values.name
        for field_values in result.fields
        if not field_values.rows
        and (previous := old_status.get_field_values(field_values.name))
        and previous.rows
    ]
    blank_count = old_status.empty_count + 1 if newly_blank else 0
    unconfirmed = (
        newly_blank
        if blank_count < MAX_CONSECUTIVE_FAILURES and not result.is_authoritative
        else []
    )
    accepted = {
        field_values.name: field_values
        for field_values in result.fields
        if field_values.name not in unconfirmed
    }
    error_message = result.error_message or (
        _("“{name}” is blank.").format(name=unconfirmed[0]) if unconfirmed else ""
    )
    states = result.states or (
        dict.fromkeys(old_status.field_states, FieldState.FAILED) if error_message else {}
    )
    status = replace(
        old_status,
        field_values=tuple(
            filter(
                None, (accepted.get(name) or old_status.get_field_values(name) for name in states)
            )
        ),
        field_states=states,
        checked_at=now,
        error_message=error_message,
        failure_count=old_status.failure_count + (not result.is_network_error)
        if error_message
        else 0,
        empty_count=blank_count,
        login_origin=result.login_origin,
        url=old_status.url or result.url,
        fingerprint="",
    )
    if not error_message:
        status = replace(
            status,
            succeeded_at=now,
            source_index=result.source_index,
            url=result.url,
            title=result.title,
            page_interval=result.refresh_hint,
            fingerprint=result.fingerprint,
        )
    return status, tuple(accepted.values())


def prepend_input_headings(
    headings: Mapping[str, ValueType], input_names: Sequence[str]
) -> dict[str, ValueType]:
    """Return `headings` preceded by one text column for each of `input_names`."""
    # An input and a field may share a name.
    names = (name + (" " if name in headings else "") for name in input_names)
    return {**dict.fromkeys(names, ValueType.TEXT), **headings}


def _build_field_values(
    field_result: FieldResult,
    scrape_result: ScrapeResult,
    input_sets: Sequence[InputValues],
    varying_inputs: Collection[str],
) -> FieldValues:
    headings, rows = field_result.headings, tuple(map(_strip_session_ids, field_result.rows))
    if varying_inputs and not field_result.field.has_items and len(rows) in (0, len(input_sets)):
        inputs = [
            site_input
            for site_input in scrape_result.description.inputs
            if site_input.name in varying_inputs
        ]
        headings = prepend_input_headings(headings, [site_input.name for site_input in inputs])
        rows = tuple(
            (
                *(
                    Cell(site_input.get_choice_label(input_set[site_input.name]))
                    for site_input in inputs
                ),
                *row,
            )
            for input_set, row in zip(input_sets, rows, strict=False)
        )
    decimal_mark = scrape_result.description.decimal_mark
    return FieldValues(
        field_result.field.name,
        field_result.field.shape,
        headings,
        rows,
        scrape_result.language,
        decimal_mark,
    )


def _strip_session_ids(row: Row) -> Row:
    """Remove session ids from the URLs in `row`, since it goes into backups and exports."""

    def strip_session_id(url: Url | None) -> Url | None:
        return url and Url.try_parse(strip_session(url))

    return tuple(
        replace(cell, link=strip_session_id(cell.link), image_url=strip_session_id(cell.image_url))
        if cell and (cell.link or cell.image_url)
        else cell
        for cell in row
    )


def _parse_refresh_hint(page: PageInfo, now: datetime) -> timedelta | None:
    """Return the page's lifetime from its cache headers or meta refresh tag."""
    meta_refresh = _META_REFRESH_PATTERN.search(page.html)
    lifetimes = (
        parse_cache_headers(page.headers, now, CacheHeaders()).max_age,
        meta_refresh and float(meta_refresh[1]),
    )
    seconds = min(filter(None, lifetimes), default=None)
    return timedelta(seconds=min(seconds, 1e9)) if seconds else None


def _find_updated_at(
    fields: Sequence[FieldValues], page: PageInfo, now: datetime
) -> datetime | None:
    """Prefer a scraped date field: Last-Modified is unreliable for generated pages."""
    for field_values in fields:
        is_date = not field_values.has_items and list(field_values.headings.values()) == [
            ValueType.DATE
        ]
        cell = field_values.rows[0][0] if is_date and field_values.rows else None
        if cell and (parsed_date := parse_date_value(cell.text, field_values.language, now.date())):
            timestamp = (
                parsed_date
                if isinstance(parsed_date, datetime)
                else datetime.combine(parsed_date, time())
            )
            return timestamp.replace(tzinfo=timestamp.tzinfo or UTC)
    with suppress(ValueError, OverflowError):
        timestamp = parsedate_to_datetime(page.headers.get("last-modified", ""))
        return timestamp.replace(tzinfo=timestamp.tzinfo or UTC)
    return None
