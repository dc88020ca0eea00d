"""Parses the dates in search queries."""

import re
from datetime import datetime, timedelta

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

_DATE = re.compile(r"([12]\d{3})(?:[-/]?(\d\d?)(?:[-/]?(\d\d?))?)?")


def parse_date_range(text: str) -> tuple[datetime, datetime]:
    """Return the local start of a year, month or day, and the start of the next one."""
    error = PwsError(
        _("“{text}” is not a date. Write 2026, 2026-03 or 2026-03-31.").format(text=text)
    )
    match = _DATE.fullmatch(text.strip())
    if match is None:
        raise error
    year, month, day = (int(part or 1) for part in match.groups())
    try:
        start = datetime(year, month, day)  # noqa: DTZ001 (made aware below, with that day's offset)
    except ValueError:
        raise error from None
    if match[3]:
        end = start + timedelta(days=1)
    elif match[2]:
        end = (start + timedelta(days=31)).replace(day=1)
    else:
        end = start.replace(year=year + 1)
    return start.astimezone(), end.astimezone()
