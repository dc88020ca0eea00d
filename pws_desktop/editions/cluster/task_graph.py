"""Convert a render plan into Dask tasks, each pinned to its planned worker."""

import pickle
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from itertools import batched
from typing import Any

from pws_desktop.editions.cluster import worker
from pws_desktop.editions.cluster.placement import WorkerInfo
from pws_desktop.editions.cluster.planner import RenderPlan, WorkerAssignment
from pws_desktop.models.editions import Edition, EditionFormat

# Large enough to amortize task overhead, small enough to redo cheaply if a worker is lost.
BATCH_SIZE = 20


@dataclass(frozen=True, slots=True)
class RenderBatch:
    assignment: WorkerAssignment
    edition_indexes: tuple[int, ...]
    future: Any


async def submit_plan(
    client: Any,
    plan: RenderPlan,
    editions: Sequence[Edition],
    sources: Mapping[int, bytes],
    output_format: EditionFormat,
) -> list[RenderBatch]:
    def submit_to(server: WorkerInfo, function: object, *arguments: object) -> Any:
        return client.submit(function, *arguments, workers=[server.address], pure=False)

    bundles = defaultdict[WorkerInfo, list[Any]](list)
    full_bundle = worker.encode_bundle(dict(sources))
    bundles[plan.main] = await client.scatter(
        [full_bundle], workers=[plan.main.address], hash=False
    )
    for transfer in plan.transfers:
        # Build each bundle on its source worker, so that Dask can fetch it from nowhere else.
        article_ids, source = sorted(transfer.article_ids), transfer.source
        bundles[transfer.target].append(
            submit_to(source, worker.extract_bundle, article_ids, *bundles[source])
        )
    renderers = {item.renderer for item in plan.assignments if item.edition_indexes}
    contexts = {
        server: submit_to(server, worker.RenderContext, *bundles[server]) for server in renderers
    }
    batches = []
    for assignment in plan.assignments:
        renderer = assignment.renderer
        for edition_indexes in batched(assignment.edition_indexes, BATCH_SIZE, strict=False):
            payload = serialize_editions([editions[index] for index in edition_indexes])
            future = submit_to(
                renderer, worker.render_batch, contexts[renderer], payload, output_format
            )
            if renderer != assignment.server:
                future = submit_to(assignment.server, worker.receive_batch, future)
            batches.append(RenderBatch(assignment, edition_indexes, future))
    return batches


def serialize_editions(editions: Sequence[Edition]) -> bytes:
    """Pickle `editions` without the alerts' read and delivery state, which stays local."""
    return pickle.dumps(
        [
            replace(
                edition,
                alerts=tuple(
                    replace(alert, is_read=False, unsent_deliveries=()) for alert in edition.alerts
                ),
            )
            for edition in editions
        ]
    )
