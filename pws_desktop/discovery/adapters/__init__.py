"""Request builders and response parsers for each search engine. They perform no I/O."""

from collections.abc import Mapping
from types import MappingProxyType

from pws_desktop.discovery.adapters.arxiv import ArxivAdapter
from pws_desktop.discovery.adapters.base import EngineAdapter
from pws_desktop.discovery.adapters.hackernews import HackerNewsAdapter
from pws_desktop.discovery.adapters.marginalia import MarginaliaAdapter
from pws_desktop.discovery.adapters.mwmbl import MwmblAdapter
from pws_desktop.discovery.adapters.searxng import SearxngAdapter
from pws_desktop.discovery.adapters.stackexchange import StackExchangeAdapter
from pws_desktop.discovery.adapters.wikipedia import WikipediaAdapter
from pws_desktop.models.engines import EngineKind

__all__ = ["ADAPTERS", "EngineAdapter"]

ADAPTERS: Mapping[EngineKind, EngineAdapter] = MappingProxyType(
    {
        EngineKind.WIKIPEDIA: WikipediaAdapter(),
        EngineKind.MARGINALIA: MarginaliaAdapter(),
        EngineKind.MWMBL: MwmblAdapter(),
        EngineKind.HACKERNEWS: HackerNewsAdapter(),
        EngineKind.ARXIV: ArxivAdapter(),
        EngineKind.STACKEXCHANGE: StackExchangeAdapter(),
        EngineKind.SEARXNG: SearxngAdapter(),
    }
)
