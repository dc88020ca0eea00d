"""Simulate a year of page refreshes, with change rates learned online.

    python tests/benchmarks/freshness.py [--seeds 1 2 3] [--median DAYS] [--sigma S] [--rounds N]

Prints the interest-weighted fraction of time that saved pages are stale, against a baseline that
fetches every page weekly. Every page is fresh on the first day.
"""

import argparse
import heapq
import math
import random

from pws_desktop.archive.freshness import add_check, estimate_refresh_gain
from pws_desktop.models.pages import FetchHistory

PAGE_COUNT = 5000
DAYS = 365
DAYS_PER_FETCH = 7
WARM_UP_DAYS = 90
# For speed, each round ranks only the pages that would rank highest at the end of the day.
CANDIDATE_COUNT = 2 * PAGE_COUNT // DAYS_PER_FETCH
ZIPF = [1 / rank for rank in range(1, PAGE_COUNT + 1)]
INTERESTS = [weight / total for total in [sum(ZIPF)] for weight in ZIPF]


def compute_weekly_staleness(rates):
    """Return the exact steady-state staleness for a fixed refresh interval."""
    return sum(
        interest * (1 + math.expm1(-rate * DAYS_PER_FETCH) / (rate * DAYS_PER_FETCH))
        for rate, interest in zip(rates, INTERESTS, strict=True)
    )


def simulate_adaptive_staleness(rates, rng, rounds):
    """Return staleness for the year and after warm-up. The scheduler never sees `rates`."""
    histories = [FetchHistory()] * PAGE_COUNT
    checked_at = [0.0] * PAGE_COUNT
    stale_from = [rng.expovariate(rate) for rate in rates]
    stale_time = dict.fromkeys((0, WARM_UP_DAYS), 0.0)

    def select_top_pages(count, pages, now):
        return heapq.nlargest(
            count,
            pages,
            lambda page: estimate_refresh_gain(
                histories[page], now - checked_at[page], INTERESTS[page]
            ),
        )

    def add_stale_time(page, now):
        for start in stale_time:
            stale_time[start] += INTERESTS[page] * max(now - max(stale_from[page], start), 0)

    fetch_count = 0
    for day in range(DAYS):
        candidates = select_top_pages(CANDIDATE_COUNT, range(PAGE_COUNT), day + 1)
        for round_number in range(1, rounds + 1):
            now = day + round_number / rounds
            for page in select_top_pages(
                int(now * PAGE_COUNT / DAYS_PER_FETCH) - fetch_count, candidates, now
            ):
                add_stale_time(page, now)
                changed = stale_from[page] <= now
                histories[page] = add_check(histories[page], now - checked_at[page], changed)
                checked_at[page] = now
                stale_from[page] = now + rng.expovariate(rates[page])
                fetch_count += 1
    for page in range(PAGE_COUNT):
        add_stale_time(page, DAYS)
    return [loss / (DAYS - start) for start, loss in stale_time.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--median", type=float, default=14, help="days between changes")
    parser.add_argument("--sigma", type=float, default=2)
    parser.add_argument("--rounds", type=int, default=8, help="times a day that fetches are spent")
    options = parser.parse_args()
    for seed in options.seeds:
        rng = random.Random(seed)
        rates = [rng.lognormvariate(-math.log(options.median), options.sigma) for _ in ZIPF]
        weekly = compute_weekly_staleness(rates)
        year, after_warm_up = simulate_adaptive_staleness(rates, rng, options.rounds)
        print(
            f"seed {seed}: weekly {weekly:.3f}, learned {year:.3f} ({year / weekly:.2f} of weekly),"
            f" after day {WARM_UP_DAYS} {after_warm_up:.3f} ({after_warm_up / weekly:.2f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
