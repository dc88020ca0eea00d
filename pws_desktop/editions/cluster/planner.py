"""Pure planning of article transfers, rendering and forwarding among workers.

Source articles are small but cost CPU to render; editions are large and cost bandwidth. So a worker
with spare CPU receives articles, and one without receives finished editions from another.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pws_desktop.editions.cluster.placement import WorkerInfo, assign_workers, get_main_worker
from pws_desktop.models.articles import Location

# A resource above this utilization is saturated.
MAX_UTILIZATION = 0.8
# Planned work counts as load spread over this period.
_PLANNING_WINDOW_SECONDS = 300
# CPU seconds, rounded up from the benchmark's editions.
_CPU_SECONDS_PER_ARTICLE, _CPU_SECONDS_PER_EDITION = 0.002, 0.01


@dataclass(frozen=True, slots=True)
class RenderRequest:
    """The location and articles of one user's edition."""

    location: Location
    article_ids: frozenset[int]


@dataclass(frozen=True, slots=True)
class ArticleTransfer:
    source: WorkerInfo
    target: WorkerInfo
    article_ids: frozenset[int]


@dataclass(frozen=True, slots=True)
class WorkerAssignment:
    """The editions of `server`. If `renderer` is another worker, it forwards them."""

    server: WorkerInfo
    renderer: WorkerInfo
    edition_indexes: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class RenderPlan:
    """`main` starts with all articles. `transfers` are in dependency order."""

    main: WorkerInfo
    article_count: int
    transfers: tuple[ArticleTransfer, ...]
    assignments: tuple[WorkerAssignment, ...]


@dataclass(slots=True)
class _WorkerLoad:
    """A worker's load, including the work planned for it so far."""

    server: WorkerInfo
    cpu: float
    network: float
    stored_ids: frozenset[int] = frozenset()
    rendered_ids: frozenset[int] = frozenset()

    def estimate_cpu(self, article_ids: frozenset[int], edition_count: int) -> float:
        seconds = (
            _CPU_SECONDS_PER_ARTICLE * len(article_ids - self.rendered_ids)
            + _CPU_SECONDS_PER_EDITION * edition_count
        )
        return self.cpu + seconds / _PLANNING_WINDOW_SECONDS


def get_cpu_utilization(server: WorkerInfo) -> float:
    """Rendering is single-threaded, so a worker that uses one full core is saturated."""
    return min(max(server.load.other_cpu_fraction, server.load.own_cpu_cores), 1)


def get_network_utilization(server: WorkerInfo) -> float:
    return server.load.traffic / server.load.bandwidth


def build_plan(
    servers: Sequence[WorkerInfo], requests: Sequence[RenderRequest], sizes: Mapping[int, int]
) -> RenderPlan:
    """Plan the rendering of `requests`. `sizes` has each article's size in bytes."""
    # Step 1: compute each worker's load, and the articles that its users need.
    servers = sorted(servers, key=lambda item: item.name)
    loads = {
        item: _WorkerLoad(item, get_cpu_utilization(item), get_network_utilization(item))
        for item in servers
    }
    main = loads[get_main_worker(servers)]
    main.stored_ids = frozenset(sizes)
    indexes_by_worker: dict[WorkerInfo, list[int]] = {item: [] for item in servers}
    for index, server in enumerate(
        assign_workers([request.location for request in requests], servers)
    ):
        indexes_by_worker[server].append(index)
    required_ids = {
        server: frozenset(
            article_id for index in indexes for article_id in requests[index].article_ids
        )
        for server, indexes in indexes_by_worker.items()
    }
    transfers: list[ArticleTransfer] = []
    renderers: dict[WorkerInfo, WorkerInfo] = {}

    def can_render(item: _WorkerLoad, server: WorkerInfo) -> bool:
        return (
            item.estimate_cpu(required_ids[server], len(indexes_by_worker[server]))
            <= MAX_UTILIZATION
        )

    def assign_rendering(item: _WorkerLoad, server: WorkerInfo) -> None:
        transfers.extend(_plan_transfers(item, required_ids[server], loads.values(), main, sizes))
        item.cpu = item.estimate_cpu(required_ids[server], len(indexes_by_worker[server]))
        item.rendered_ids |= required_ids[server]
        renderers[server] = item.server

    # Step 2: a worker with enough CPU for its own users receives their articles.
    saturated = []
    for server in servers:
        if not indexes_by_worker[server] or can_render(loads[server], server):
            assign_rendering(loads[server], server)
        else:
            saturated.append(server)

    # Step 3: the least loaded worker renders for each saturated one, or the main worker if all are
    # saturated.
    for server in saturated:
        available = (
            item for item in loads.values() if can_render(item, server) and _can_send(item)
        )
        delegate = min(available, key=lambda item: item.cpu + item.network, default=main)
        assign_rendering(delegate, server)
        if delegate.server != server:
            edition_article_ids = (
                article_id
                for index in indexes_by_worker[server]
                for article_id in requests[index].article_ids
            )
            _add_network_load(
                delegate,
                loads[server],
                sum(sizes[article_id] for article_id in edition_article_ids),
            )

    assignments = (
        WorkerAssignment(item, renderers[item], tuple(indexes_by_worker[item])) for item in servers
    )
    return RenderPlan(main.server, len(sizes), tuple(transfers), tuple(assignments))


def _plan_transfers(
    target: _WorkerLoad,
    required_ids: frozenset[int],
    loads: Collection[_WorkerLoad],
    main: _WorkerLoad,
    sizes: Mapping[int, int],
) -> Iterator[ArticleTransfer]:
    """Send each missing article from the holder with the lowest network load."""
    while missing_ids := required_ids - target.stored_ids:
        holders = (load for load in loads if load.stored_ids & missing_ids and _can_send(load))
        source = min(holders, key=lambda load: load.network, default=main)
        sent_ids = source.stored_ids & missing_ids
        target.stored_ids |= sent_ids
        _add_network_load(source, target, sum(sizes[article_id] for article_id in sent_ids))
        yield ArticleTransfer(source.server, target.server, sent_ids)


def _can_send(load: _WorkerLoad) -> bool:
    return load.network <= MAX_UTILIZATION


def _add_network_load(source: _WorkerLoad, target: _WorkerLoad, size: int) -> None:
    for endpoint in (source, target):
        endpoint.network += size / _PLANNING_WINDOW_SECONDS / endpoint.server.load.bandwidth
