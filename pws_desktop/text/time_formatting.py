"""Formats durations and dates for display."""

from datetime import date, timedelta

from pws_desktop.core.clock import get_current_time
from pws_desktop.core.i18n import LANGUAGE, _, ngettext


def format_duration(duration: timedelta) -> str:
    """Format `duration` in its largest whole unit, unless the rounding error is large."""
    minutes = max(round(duration / timedelta(minutes=1)), 1)
    if minutes < 120 and minutes != 60:
        return ngettext("{count} minute", "{count} minutes", minutes).format(count=minutes)
    if (hours := round(minutes / 60)) < 48 and hours != 24:
        return ngettext("{count} hour", "{count} hours", hours).format(count=hours)
    days = round(hours / 24)
    return ngettext("{count} day", "{count} days", days).format(count=days)


def format_age(age: timedelta) -> str:
    return (
        _("just now")
        if age < timedelta(minutes=1)
        else _("{span} ago").format(span=format_duration(age))
    )


def format_short_date(day: date) -> str:
    """Format `day` with its weekday if it is within 90 days, or else with its year."""
    from babel.dates import format_date

    is_near = abs(day - get_current_time().date()) < timedelta(days=90)
    return format_date(day, _("EEE d MMM") if is_near else _("d MMM yyyy"), LANGUAGE)
