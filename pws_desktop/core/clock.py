"""An injectable clock."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]


def compute_days_between(start: datetime, end: datetime) -> float:
    return (end - start) / timedelta(days=1)


def get_current_time() -> datetime:
    return datetime.now(UTC)
