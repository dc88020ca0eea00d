"""A change feed of the commits of this process and of others."""

import threading
from collections import Counter
from collections.abc import Iterator

from pws_desktop.models.changes import Change
from pws_desktop.storage.database import Database

# Maximum latency for detecting another process's commit.
_POLL_SECONDS = 0.4
# Commits within this interval are reported as one change.
_DEBOUNCE_SECONDS = 0.15


def iter_changes(database: Database, cancel_event: threading.Event) -> Iterator[Change]:
    """Yield all `Change` flags once, then the changed ones until `cancel_event` is set."""
    revisions: Counter[str] | None = None
    while not cancel_event.is_set():
        commit_count = database.commit_count
        previous_revisions, revisions = revisions, database.get_counters()
        change = Change.NOTHING
        for name, kind in Change.__members__.items():
            if previous_revisions is None or revisions[name] != previous_revisions[name]:
                change |= kind
        if change:
            yield change
            cancel_event.wait(_DEBOUNCE_SECONDS)
        database.wait_for_commit(commit_count, _POLL_SECONDS)
