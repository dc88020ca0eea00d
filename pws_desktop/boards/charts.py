"""Draw a value's history as a step chart, since each value holds until the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pws_desktop.models.watches import HistoryPoint
from pws_desktop.text.time_formatting import format_duration

# Padding for the stroke width, in a 100 by 100 view box.
_MARGIN = 6
# Minimum percentage of the width for the last value, so that a recent change is visible.
_MIN_LAST_STEP_WIDTH = 4


@dataclass(frozen=True, slots=True)
class Chart:
    svg_path: str
    lowest: str
    highest: str
    duration_text: str
    # Relative to the previous distinct value; 0 if that value was 0.
    percent_change: float
    has_increased: bool


def build_chart(points: Sequence[HistoryPoint], until: datetime) -> Chart | None:
    """Return None if `points` has fewer than two distinct numbers."""
    samples = [(point, point.number) for point in points if point.number is not None]
    if len({number for _point, number in samples}) < 2:
        return None
    (lowest, low), (highest, high) = (
        select(samples, key=lambda pair: pair[1]) for select in (min, max)
    )
    start, last = samples[0][0].recorded_at, samples[-1][1]
    seconds = max((max(until, samples[-1][0].recorded_at) - start).total_seconds(), 1e-6)

    def compute_y(number: float) -> float:
        return 100 - _MARGIN - (100 - 2 * _MARGIN) * (number - low) / (high - low)

    width = 100 - _MIN_LAST_STEP_WIDTH
    steps = (
        f"H{width * (point.recorded_at - start).total_seconds() / seconds:.1f}"
        f"V{compute_y(number):.1f}"
        for point, number in samples[1:]
    )
    previous = next(number for _point, number in reversed(samples) if number != last)
    return Chart(
        f"M0 {compute_y(samples[0][1]):.1f}{''.join(steps)}H100",
        lowest.text,
        highest.text,
        format_duration(until - start),
        abs((last - previous) / previous * 100) if previous else 0,
        last > previous,
    )
