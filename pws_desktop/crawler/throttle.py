"""Postpone scheduled crawls while the machine is busy or on battery."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pws_desktop.models.crawls import Crawl
from pws_desktop.models.system_load import LoadProbe

# A crawl starts after this delay even if the machine is never idle or plugged in.
_MAX_POSTPONEMENT = timedelta(days=1)
# Above one of two cores, so that one busy process on a small laptop does not count.
_BUSY_CPU_THRESHOLD = 0.7


def select_startable(
    due_crawls: Sequence[Crawl], probe: LoadProbe, now: datetime
) -> Sequence[Crawl]:
    """Return the crawls that may start now. The slow `probe` is called only if needed."""
    overdue = [
        crawl
        for crawl in due_crawls
        if crawl.next_run_at and abs(now - crawl.next_run_at) >= _MAX_POSTPONEMENT
    ]
    if len(overdue) == len(due_crawls):
        return due_crawls
    load = probe()
    return (
        overdue if load.on_battery or load.other_cpu_fraction > _BUSY_CPU_THRESHOLD else due_crawls
    )
