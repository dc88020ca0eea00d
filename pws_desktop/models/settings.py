"""User-configurable settings of a space."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec import Struct, field

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

UNDO_RETENTION = timedelta(days=30)
MEGABYTE = 1_000_000
MAX_QUOTA_MB = 100_000_000
MAX_DELAY = 600


class Settings(Struct, frozen=True):
    quota_mb: float = field(name="budget_mb", default=2000)
    offline: bool = field(name="offline", default=False)
    # Minimum seconds between two page requests to one host.
    delay: float = field(name="delay", default=1.0)
    # Maximum number of automatic page refreshes per day.
    max_daily_refreshes: float = field(name="refreshes", default=500)

    def __post_init__(self) -> None:
        if not 0 < self.quota_mb <= MAX_QUOTA_MB:
            raise PwsError(_("The disk budget must be above 0 and at most 100 TB."))
        if not 0 <= self.delay <= MAX_DELAY:
            raise PwsError(_("The delay must be from 0 to {most} seconds.").format(most=MAX_DELAY))

    @property
    def quota_bytes(self) -> int:
        return round(self.quota_mb * MEGABYTE)


@dataclass(frozen=True, slots=True)
class StorageUsage:
    """The bytes used by page versions, and their limit."""

    used_bytes: int
    quota_bytes: int

    @property
    def is_full(self) -> bool:
        return self.used_bytes >= self.quota_bytes
