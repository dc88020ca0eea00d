"""Proposals and results of broadening or narrowing a domain."""

from dataclasses import dataclass
from enum import Enum, auto

from pws_desktop.models.domains import Domain

PATH_SEPARATOR = "; "


class DerivationDirection(Enum):
    BROADEN = auto()
    NARROW = auto()


@dataclass(frozen=True, slots=True)
class DomainProposal:
    """A proposed parent or child of a domain. `label` is the label of the new edge.

    A proposal from a cluster also has its `page_ids` and the most typical titles.
    """

    origin_id: int
    direction: DerivationDirection
    name: str
    keywords: tuple[str, ...]
    label: str
    page_ids: tuple[int, ...] = ()
    example_titles: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class DerivationResult:
    """The result of applying a proposal. `existing` and `origin` hold the prior state."""

    proposal: DomainProposal
    domain: Domain
    existing: Domain | None
    origin: Domain
    added_page_ids: tuple[int, ...]
    job_id: int | None
