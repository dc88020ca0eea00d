"""Search engines and their responses."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.url import Url


class EngineKind(StrEnum):
    WIKIPEDIA = "wikipedia"
    MARGINALIA = "marginalia"
    MWMBL = "mwmbl"
    HACKERNEWS = "hackernews"
    ARXIV = "arxiv"
    STACKEXCHANGE = "stackexchange"
    SEARXNG = "searxng"
    SITE = "site"  # uses the site description of the same name


class EngineState(StrEnum):
    READY = "ready"
    OK = "ok"
    THROTTLED = "throttled"
    BLOCKED = "blocked"
    FAILED = "failed"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class Engine:
    id: int
    name: str
    kind: EngineKind
    url: Url
    enabled: bool = True
    queried_at: datetime | None = None
    result_count: int = 0
    error: ErrorInfo | None = None
    backoff_until: datetime | None = None

    @property
    def state(self) -> EngineState:
        if not self.enabled:
            return EngineState.OFF
        if self.error is None:
            return EngineState.OK if self.queried_at else EngineState.READY
        states_by_code = {
            ErrorCode.THROTTLED: EngineState.THROTTLED,
            ErrorCode.BLOCKED: EngineState.BLOCKED,
        }
        return states_by_code.get(self.error.code, EngineState.FAILED)


@dataclass(frozen=True, slots=True)
class EngineResult:
    """One search result. `title` and `summary` are plain text."""

    url: Url
    title: str
    summary: str = ""
    # The page's body as unsanitized HTML, if the engine supplies it.
    content: str = ""


@dataclass(frozen=True, slots=True)
class EngineResponse:
    """An engine's results, best first, and the delay that it requested."""

    results: tuple[EngineResult, ...]
    backoff: timedelta = timedelta()
