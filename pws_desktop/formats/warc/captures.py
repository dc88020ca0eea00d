"""The metadata that a scan records for each response, without loading its payload."""

from dataclasses import dataclass
from datetime import datetime
from typing import IO

from pws_desktop.core.url import Url


@dataclass(frozen=True, slots=True)
class PayloadLocation:
    """A payload's position in `file`, or in the gzip member at `member_offset`."""

    file: IO[bytes]
    start: int
    size: int
    codings: str
    is_complete: bool
    member_offset: int | None = None


@dataclass(slots=True)
class WarcCapture:
    url: Url
    requested_url: Url
    date: datetime
    status: int
    content_type: str
    location: Url | None
    payload: PayloadLocation | None  # None for a revisit, until its original is found
    # The identifiers of its payload or, for a revisit, of the original payload.
    identifiers: tuple[str, ...]
    page_id: str
    is_page: bool | None  # None if the archive does not specify it
