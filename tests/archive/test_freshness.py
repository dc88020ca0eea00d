import math
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.archive.freshness import (
    add_check,
    estimate_age,
    estimate_change_interval,
    estimate_freshness,
    estimate_refresh_gain,
)
from pws_desktop.models.pages import FetchHistory

# Daily checks of a page that changes every ten days.
TEN_DAY_HISTORY = FetchHistory(change_count=95, changed_days=95, unchanged_days=905)
VOLATILE_HISTORY = FetchHistory(change_count=200, changed_days=10)
STATIC_HISTORY = FetchHistory(unchanged_days=2000)
DAYS = st.floats(0, 100_000)


def test_check_counts_success_and_adds_changed_or_unchanged_days():
    history = add_check(add_check(FetchHistory(failure_count=1), 2, changed=True), 3, changed=False)
    assert history == FetchHistory(
        success_count=2, failure_count=1, change_count=1, changed_days=2, unchanged_days=3
    )


def test_negative_elapsed_time_counts_as_zero():
    history = add_check(FetchHistory(), -5, changed=True)
    assert history.changed_days == 0
    assert (
        estimate_freshness(history, -1),
        estimate_age(history, -1),
        estimate_refresh_gain(history, -1, 1),
    ) == (1, 0, 0)


def test_default_refresh_interval_is_two_weeks():
    assert estimate_change_interval(FetchHistory()) / timedelta(days=14) == pytest.approx(1)


def test_refresh_interval_follows_history_between_hour_and_year():
    assert estimate_change_interval(TEN_DAY_HISTORY) / timedelta(days=10) == pytest.approx(
        1, rel=0.2
    )
    assert estimate_change_interval(VOLATILE_HISTORY) == timedelta(hours=1)
    assert estimate_change_interval(STATIC_HISTORY) == timedelta(days=365)


def test_freshness_and_age_match_estimated_change_rate():
    assert estimate_freshness(TEN_DAY_HISTORY, 10) == pytest.approx(1 / math.e, rel=0.2)
    assert estimate_age(TEN_DAY_HISTORY, 10) == pytest.approx(10 / math.e, rel=0.2)


def test_gain_is_low_for_static_and_volatile_pages():
    min_gain = min(
        estimate_refresh_gain(TEN_DAY_HISTORY, 7, 1), estimate_refresh_gain(FetchHistory(), 7, 1)
    )
    assert min_gain > 10 * max(
        estimate_refresh_gain(STATIC_HISTORY, 7, 1), estimate_refresh_gain(VOLATILE_HISTORY, 7, 1)
    )


def test_gain_increases_with_elapsed_time_and_interest():
    assert (
        estimate_refresh_gain(TEN_DAY_HISTORY, 1, 1)
        < estimate_refresh_gain(TEN_DAY_HISTORY, 2, 1)
        < estimate_refresh_gain(TEN_DAY_HISTORY, 2, 3)
    )


@given(st.integers(0, 1_000_000), DAYS, DAYS, DAYS)
def test_estimates_stay_in_range_for_any_history(changes, changed_days, unchanged_days, days):
    history = FetchHistory(
        change_count=changes, changed_days=changed_days, unchanged_days=unchanged_days
    )
    assert 0 <= estimate_freshness(history, days) <= 1
    assert 0 <= estimate_age(history, days) <= days + 1e-6
    assert estimate_refresh_gain(history, days, 1) >= 0
