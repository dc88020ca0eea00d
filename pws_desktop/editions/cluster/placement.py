"""Pure functions that assign each user to the nearest worker by town, region and country."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from pws_desktop.models.articles import Location
from pws_desktop.models.system_load import SystemLoad
from pws_desktop.text.tokenizer import fold_text


@dataclass(frozen=True, slots=True)
class WorkerInfo:
    """A worker's self-reported name, location and load."""

    address: str
    name: str
    location: Location = field(default_factory=Location)
    load: SystemLoad = field(default_factory=SystemLoad)
    is_main: bool = False


def get_main_worker(servers: Sequence[WorkerInfo]) -> WorkerInfo:
    return min(servers, key=lambda server: (not server.is_main, server.name))


def assign_workers(
    user_locations: Sequence[Location], servers: Sequence[WorkerInfo]
) -> list[WorkerInfo]:
    """Return each user's worker, balancing among equally near ones.

    A user with no near worker gets one at the main worker's location.
    """
    main, user_counts = get_main_worker(servers), Counter[str]()

    @cache
    def find_nearest(user_location: Location) -> list[WorkerInfo]:
        best_proximity = max(
            _compute_proximity(user_location, server.location) for server in servers
        )
        if best_proximity:
            return [
                server
                for server in servers
                if _compute_proximity(user_location, server.location) == best_proximity
            ]
        return [
            server
            for server in servers
            if _normalize_names(server.location) == _normalize_names(main.location)
        ]

    assignments = []
    for user_location in user_locations:
        assignments.append(
            min(
                find_nearest(user_location),
                key=lambda candidate: (
                    user_counts[candidate.address],
                    candidate != main,
                    candidate.name,
                ),
            )
        )
        user_counts[assignments[-1].address] += 1
    return assignments


def _compute_proximity(user_location: Location, worker_location: Location) -> int:
    """Return 3 for the same town, 2 for region, 1 for country. Paris, Texas is not Paris."""
    proximity = 0
    for level, (user_name, worker_name) in enumerate(
        zip(_normalize_names(user_location), _normalize_names(worker_location), strict=True), 1
    ):
        if user_name and worker_name:
            if user_name != worker_name:
                break
            proximity = level
    return proximity


def _normalize_names(location: Location) -> list[str]:
    return [
        fold_text(name).replace("-", " ")
        for name in (location.country, location.region, location.town)
    ]
