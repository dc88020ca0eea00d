"""Estimates a page's change rate, its version's freshness and the gain of a refresh.

Changes are modelled as a Poisson process with an unknown rate. Each estimate is an expectation over
the posterior of the rate, given the page's fetch history.
"""

import math
from copy import replace
from datetime import timedelta
from functools import lru_cache

from pws_desktop.models.pages import FetchHistory

# Log-normal prior: one change per two weeks, within a factor of e², which covers both front pages
# and archives.
_PRIOR_DAYS = 14.0
_PRIOR_SPREAD = 2.0
# Changes per day, from one in 60 years to one in 13 minutes, in steps of a factor of 1.6.
_LOG_OFFSETS = [step / 2 for step in range(-15, 16)]
_RATES = [math.exp(offset) / _PRIOR_DAYS for offset in _LOG_OFFSETS]
_LOG_PRIOR = [-((offset / _PRIOR_SPREAD) ** 2) / 2 for offset in _LOG_OFFSETS]
# Rates less probable than this fraction of the mode are dropped, for speed.
_MIN_RELATIVE_PROBABILITY = 0.001
# A change within a zero interval, as when the clock was set back, counts as within one minute.
_MIN_INTERVAL_DAYS = 1 / (24 * 60)
# A page is refreshed at most hourly and at least yearly.
_MIN_INTERVAL = timedelta(hours=1)
_MAX_INTERVAL = timedelta(days=365)


def add_check(history: FetchHistory, days: float, changed: bool) -> FetchHistory:
    """Return `history` with a successful check, made `days` after the previous one."""
    days = max(days, 0.0)
    return replace(
        history,
        success_count=history.success_count + 1,
        change_count=history.change_count + changed,
        changed_days=history.changed_days + (days if changed else 0.0),
        unchanged_days=history.unchanged_days + (0.0 if changed else days),
    )


def estimate_freshness(history: FetchHistory, days_since_check: float) -> float:
    """Return the probability that the stored version is still up to date."""
    days = max(days_since_check, 0.0)
    stale_probability = -sum(
        probability * math.expm1(-rate * days)
        for rate, probability in _compute_rate_posterior(history)
    )
    return max(1 - stale_probability, 0.0)


def estimate_age(history: FetchHistory, days_since_check: float) -> float:
    """Return the expected days for which the version is outdated (Cho and Garcia-Molina)."""
    days = max(days_since_check, 0.0)
    fresh_days = -sum(
        probability * math.expm1(-rate * days) / rate
        for rate, probability in _compute_rate_posterior(history)
    )
    return max(days - fresh_days, 0.0)


@lru_cache(maxsize=16_384)
def estimate_change_interval(history: FetchHistory) -> timedelta:
    """Return the typical time between two changes."""
    # Geometric mean, because an unlikely but very low rate would dominate the arithmetic mean.
    days = math.exp(
        -sum(probability * math.log(rate) for rate, probability in _compute_rate_posterior(history))
    )
    return min(max(timedelta(days=days), _MIN_INTERVAL), _MAX_INTERVAL)


def estimate_refresh_gain(history: FetchHistory, days_since_check: float, interest: float) -> float:
    """Return the fresh days, weighted by `interest`, that one more fetch gains.

    A fetch allowance is spent optimally when this is equal for all pages. It grows with
    `days_since_check`, and stays low for a page that changes too fast to track. A page with little
    history has a broad posterior, so no separate exploration rule is needed.
    """
    days = max(days_since_check, 0.0)
    fresh_days = 0.0
    for rate, probability in _compute_rate_posterior(history):
        expected_changes = rate * days
        fresh_days += (
            probability * (1 - (1 + expected_changes) * math.exp(-expected_changes)) / rate
        )
    return interest * max(fresh_days, 0.0)


# About 2 kB per cached history.
@lru_cache(maxsize=16_384)
def _compute_rate_posterior(history: FetchHistory) -> tuple[tuple[float, float], ...]:
    """Return change rates, each with its posterior probability given `history`."""
    # Only the sum of the intervals with a change is stored, so they are assumed to be equal.
    interval = max(history.changed_days / max(history.change_count, 1), _MIN_INTERVAL_DAYS)
    log_posteriors = [
        prior
        + history.change_count * math.log(-math.expm1(-rate * interval))
        - rate * history.unchanged_days
        for rate, prior in zip(_RATES, _LOG_PRIOR, strict=True)
    ]
    max_log_posterior = max(log_posteriors)
    weighted_rates = [
        (rate, weight)
        for rate, log_posterior in zip(_RATES, log_posteriors, strict=True)
        if (weight := math.exp(log_posterior - max_log_posterior)) > _MIN_RELATIVE_PROBABILITY
    ]
    total = sum(weight for _rate, weight in weighted_rates)
    return tuple((rate, weight / total) for rate, weight in weighted_rates)
