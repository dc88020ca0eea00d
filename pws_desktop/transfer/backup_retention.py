"""The retention policy of dated backups."""

from collections.abc import Iterable
from datetime import date

_DAILY_FOR_DAYS = 7
_WEEKLY_FOR_DAYS = 60
_MONTHLY_FOR_DAYS = 366


def select_retained_dates(days: Iterable[date], today: date) -> set[date]:
    """Return all `days` of the last week, then weekly, then monthly, and the newest."""
    days = sorted(days)
    first_by_period: dict[object, date] = {}
    for day in days:
        age = (today - day).days
        if age <= _DAILY_FOR_DAYS:
            first_by_period[day] = day
        elif age <= _WEEKLY_FOR_DAYS:
            first_by_period.setdefault(("week", *day.isocalendar()[:2]), day)
        elif age <= _MONTHLY_FOR_DAYS:
            first_by_period.setdefault(("month", day.year, day.month), day)
    return {*first_by_period.values(), *days[-1:]}
