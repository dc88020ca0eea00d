"""Parses the absolute dates in feeds, article metadata and bookmark files."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from email.utils import parsedate_to_datetime
from functools import cache

from babel import Locale

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_MAX_LENGTH = 100
_VALID_YEARS = range(1700, 2200)
# As seconds this is the year 5138, as milliseconds 1973, so magnitude gives the unit.
_MAX_SECONDS = 10**11
# Chrome's epoch is the year 1601.
_CHROME_EPOCH_OFFSET = 11_644_473_600
_MONTH_LANGUAGES = "en fr de es it pt nl sv da nb fi pl cs ro tr id ru uk"
# Hours east of UTC. The abbreviations of RFC 822 have their North American meaning.
_ZONE_OFFSETS = {
    zone: hours
    for hours, zones in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT",
        -4: "AST EDT", -3: "ADT BRT", 1: "CET MEZ BST WEST WAT", 2: "CEST MESZ EET SAST",
        3: "EEST MSK EAT", 5.5: "IST", 7: "WIB ICT", 8: "HKT SGT AWST PHT", 9: "JST KST",
        9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for zone in zones.split()
}  # fmt: skip

_COMPACT_TIMESTAMP = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})")
_EPOCH_TIMESTAMP = re.compile(r"([0-9]{9,19})(?:[.,][0-9]+)?")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,.' ](?=\d{3}(?!\d))")
_DAY = r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH_NAME = r"(?P<month>[^\W\d_]{3,})"
_DATE_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_DAY}[ ./-]*(?:de )?{_MONTH_NAME}[ .,/-]*(?:de )?(?P<year>\d{{4}}|\d\d(?![:.]))(?!\d)",
        rf"{_MONTH_NAME}\.? {_DAY},? (?P<year>\d{{4}})(?!\d)",
        r"^(?P<year>\d{4})[/-](?P<month>\d\d?)[/-](?P<day>\d\d?)(?!\d)",
    )
]
_DAY_FIRST_DATE = re.compile(r"(?P<day>\d\d?)/(?P<month>\d\d?)/(?P<year>\d{4})(?!\d)")
_TIME = re.compile(
    r"(?<![\d+-])(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?:(?P<meridiem>[ap])\.?m\b\.?)?",
    re.IGNORECASE,
)
_ZONE = re.compile(
    r" ?\(?(?P<name>[A-Z]*) ?"
    r"(?:(?P<sign>[+-]|(?=[01]\d{3}\b))(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)


def parse_timestamp(text: str, *, is_day_first: bool = False) -> datetime | None:
    """Return `text` as an aware datetime, in UTC if it names no known zone, or None.

    An ambiguous date such as 01/02/2024 gives None unless `is_day_first` is set.
    """
    text = " ".join(text.split())[:_MAX_LENGTH]
    for parse in (
        _parse_digits,
        datetime.fromisoformat,
        lambda text: _parse_date_and_time(text, is_day_first),
        parsedate_to_datetime,
        lambda text: datetime.fromisoformat(text[:10]),
    ):
        with suppress(ValueError, OverflowError):
            if (parsed := parse(text)) and parsed.year in _VALID_YEARS:
                return parsed.replace(tzinfo=parsed.tzinfo or UTC)
    return None


def parse_utc_timestamp(text: str) -> datetime | None:
    """Return `text` in UTC and whole seconds. The epoch or earlier is a placeholder: None."""
    parsed = parse_timestamp(text)
    return parsed.astimezone(UTC).replace(microsecond=0) if parsed and parsed > _EPOCH else None


def _parse_digits(text: str) -> datetime | None:
    """Parse YYYYMMDDhhmm[ss], or a Unix or Chrome timestamp in any unit."""
    if match := _COMPACT_TIMESTAMP.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{match[1]}T{match[2]}")
    match = _EPOCH_TIMESTAMP.fullmatch(text) or _EPOCH_TIMESTAMP.fullmatch(
        _THOUSANDS_SEPARATOR.sub("", text)
    )
    if match is None:
        return None
    seconds = int(match[1])
    while seconds >= _MAX_SECONDS:
        seconds //= 1000
    if seconds > _CHROME_EPOCH_OFFSET:
        seconds -= _CHROME_EPOCH_OFFSET
    return _EPOCH + timedelta(seconds=seconds)


def _parse_date_and_time(text: str, is_day_first: bool) -> datetime | None:
    match = _DAY_FIRST_DATE.match(text)
    if match and not is_day_first and int(match["month"]) != int(match["day"]) <= 12:
        return None
    for candidate in [match] if match else (pattern.search(text) for pattern in _DATE_PATTERNS):
        if candidate and (month := _parse_month(candidate["month"])):
            year = int(candidate["year"])
            if len(candidate["year"]) == 2:
                # The POSIX rule for two-digit years.
                year += 1900 if year > 68 else 2000
            remainder = f"{text[: candidate.start()]} {text[candidate.end() :]}"
            return datetime.combine(
                date(year, month, int(candidate["day"])), _parse_time(remainder)
            )
    return None


def _parse_time(text: str) -> time:
    """Return the first time of day in `text` with its zone, or midnight if none is valid."""
    if match := _TIME.search(text):
        hour = int(match["hour"])
        if (meridiem := match["meridiem"]) and hour <= 12:
            hour = hour % 12 + (12 if meridiem in "pP" else 0)
        with suppress(ValueError):
            zone = _parse_zone(text[match.end() :].upper())
            return time(hour, int(match["minute"]), int(match["second"] or 0), tzinfo=zone)
    return time()


def _parse_zone(text: str) -> timezone:
    if (match := _ZONE.match(text)) is None:
        return UTC
    if not match["hours"]:
        return timezone(timedelta(hours=_ZONE_OFFSETS.get(match["name"], 0)))
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)


def _parse_month(text: str) -> int | None:
    if text.isdigit():
        return int(text)
    # English comes first, so that most dates load no other locale.
    name = text.lower()
    return _load_month_numbers("en").get(name) or _load_month_numbers(_MONTH_LANGUAGES).get(name)


@cache
def _load_month_numbers(languages: str) -> dict[str, int]:
    """Return month numbers by name and abbreviation, without those that are ambiguous."""
    numbers_by_name: dict[str, set[int]] = defaultdict(set)
    for language in languages.split():
        months = Locale(language).months
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in months[context][width].items():
                    for length in (3, 4, None):
                        numbers_by_name[name.lower().rstrip(".")[:length]].add(number)
    return {name: min(numbers) for name, numbers in numbers_by_name.items() if len(numbers) == 1}
