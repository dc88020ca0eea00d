"""Progress reporting and cancellation of long operations."""

import threading
from dataclasses import dataclass, field

from pws_desktop.core.errors import OperationCancelled


@dataclass(slots=True)
class Progress:
    """Updated by the worker and readable from any thread. A `total` of 0 means unknown."""

    cancel_event: threading.Event = field(default_factory=threading.Event)
    done: int = 0
    total: int = 0

    def update(self, done: int, total: int) -> None:
        """Record progress, or raise `OperationCancelled` if `cancel_event` is set."""
        if self.cancel_event.is_set():
            raise OperationCancelled
        self.done, self.total = done, total
