"""Localized formatting of dates, sizes and states."""

import re
from datetime import datetime, timedelta

from PySide6.QtCore import QDateTime, QLocale

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.models.engines import Engine, EngineState
from pws_desktop.models.jobs import Job, JobState
from pws_desktop.models.pages import PageListEntry, PageState


def get_natural_sort_key(name: str) -> str:
    """Return a key that sorts "Folder 2" before "Folder 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def format_date(timestamp: datetime) -> str:
    local, now = _to_local_datetime(timestamp), QDateTime.currentDateTime()
    if local.date() == now.date():
        return _("today")
    if local.date() == now.date().addDays(-1):
        return _("yesterday")
    is_this_year = local.date().year() == now.date().year()
    return QLocale().toString(local.date(), _("d MMM") if is_this_year else _("d MMM yyyy"))


def format_datetime(timestamp: datetime) -> str:
    return QLocale().toString(_to_local_datetime(timestamp), _("d MMM yyyy, HH:mm"))


def format_size(byte_count: int) -> str:
    precision = 1 if byte_count >= 10**9 and byte_count % 10**9 else 0
    return QLocale().formattedDataSize(
        byte_count, precision, QLocale.DataSizeFormat.DataSizeSIFormat
    )


def format_page_count(count: int) -> str:
    return ngettext("{count} page", "{count} pages", count).format(count=QLocale().toString(count))


def get_interval_labels() -> dict[timedelta | None, str]:
    return {
        None: _("As often as it seems to change"),
        timedelta(hours=1): _("Every hour"),
        timedelta(days=1): _("Every day"),
        timedelta(weeks=1): _("Every week"),
        timedelta(days=30): _("Every month"),
    }


def format_page_details(entry: PageListEntry) -> str:
    page = entry.page
    states = {
        PageState.FRESH: _("fresh"),
        PageState.STALE: _("stale"),
        PageState.INCOMPLETE: _("incomplete: {details}").format(details=page.completeness),
        PageState.GONE: _("gone"),
    }
    saved_text = (
        _("kept {day}").format(day=format_date(page.version.saved_at))
        if page.version
        else _("address only")
    )
    duplicates_template = ngettext("{count} duplicate", "{count} duplicates", page.duplicate_count)
    duplicates_text = (
        duplicates_template.format(count=page.duplicate_count) if page.duplicate_count else ""
    )
    details = [
        _("duplicate") if page.duplicate_of else duplicates_text,
        saved_text,
        states.get(entry.state),
    ]
    return " · ".join(filter(None, [*details, page.url.site]))


def format_engine_state(engine: Engine) -> str:
    if engine.error:
        return str(engine.error)
    if engine.queried_at:
        count = engine.result_count
        results = ngettext("{count} result {day}", "{count} results {day}", count)
        return results.format(count=count, day=format_date(engine.queried_at))
    return _("Off") if engine.state is EngineState.OFF else _("Not asked yet")


def format_job_state(job: Job) -> str:
    progress = _("{done} of {total}").format(done=job.done_count, total=job.total_count)
    if job.is_waiting_for_network:
        return _("Waiting for the network, at {progress}").format(progress=progress)
    return {
        JobState.ACTIVE: progress,
        JobState.PAUSED: _("Paused at {progress}").format(progress=progress),
        JobState.CANCELLED: _("Cancelled at {progress}").format(progress=progress),
        JobState.DONE: _("Done {day}").format(day=format_date(job.created_at)),
    }[job.state]


def _to_local_datetime(timestamp: datetime) -> QDateTime:
    return QDateTime.fromSecsSinceEpoch(int(timestamp.timestamp()))
