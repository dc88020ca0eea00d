from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.text.timestamps import parse_timestamp, parse_utc_timestamp


@pytest.mark.parametrize(
    "text",
    [
        *("January 25, 2024", "Jan 25, 2024", "Jan. 25th, 2024", "25 Jan 2024", "25 janvier 2024"),
        *("25. Januar 2024", "25 de enero de 2024", "2024/01/25", "2024/1/25", "25/01/2024"),
        *("2024-01-25", "20240125", "2024-01-25 (updated)", "1706140800", "1,706,140,800,000"),
    ],
)
def test_date_formats_are_parsed(text):
    assert parse_timestamp(text) == datetime(2024, 1, 25, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "Sat, 09 Jan 2027 15:00:00 GMT+7",
        "Sat, 09 Jan 2027 09:00:00 CET",
        "sab, 09 gen 2027 08:00:00 GMT",
        "mar, 09 gen 2027 08:00:00 GMT",
        "Sat, 09 Jan 2027 13:30:00 +05:30",
        "Sat, 09 Jan 2027 13:30:00 GMT+530",
        "Sat, 09 Jan 2027 09:00:00 0100",
        "Sat, 09 Jan 27 03:00 EST",
        "Sat, 9 Jan 2027 00:00:00 -0800 (PST)",
        "Saturday, 09-Jan-27 08:00:00 GMT",
        "Sat Jan  9 08:00:00 2027",
        "Sat Jan 09 09:00:00 +0100 2027",
        "Sat Jan 09 2027 09:00:00 GMT+0100",
        "January 9, 2027 5:00 PM JST",
        "09/Jan/2027:09:00:00 +0100",
        "2027-01-09 08:00:00 UTC",
        "2027-01-09 10:00:00 EET",
        "2027/01/09 08:00:00",
        "202701090800",
    ],
)
def test_times_and_zones_are_parsed(text):
    assert parse_timestamp(text) == datetime(2027, 1, 9, 8, tzinfo=UTC)


def test_ambiguous_date_needs_day_first():
    assert parse_timestamp("01/02/2024") is None
    assert parse_timestamp("01/02/2024", is_day_first=True) == datetime(2024, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["", "soon", "31 Feb 2024", "0001-01-01T00:00:00Z", "Thu, 01 Jan 1970 00:00:00 GMT"]
)
def test_invalid_and_placeholder_dates_give_none(text):
    assert parse_utc_timestamp(text) is None


@given(st.lists(st.sampled_from(["9", "Jan", "2027", "25:61", "8:00", "+99", "²", "-", " ", "pm"])))
def test_any_text_gives_none_or_aware_datetime(parts):
    parsed = parse_timestamp("".join(parts))
    assert parsed is None or parsed.tzinfo is not None
