"""The base class of search engine adapters."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pws_desktop.core.url import Url
from pws_desktop.models.engines import EngineResponse
from pws_desktop.models.http import Request, Response

# Three pages of a web search, and within every service's per-request limit.
MAX_RESULTS = 30


class EngineAdapter(ABC):
    """Builds requests for one kind of search engine, and parses its responses."""

    title: str
    default_url: Url | None = None

    @abstractmethod
    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        """Build the search request. Raise PwsError if `keywords` contains no word."""

    @abstractmethod
    def parse_response(self, response: Response) -> EngineResponse:
        """Parse `response` of any status. Raise ItemError if it is an error or malformed."""
