"""The Dask client: probe the workers, plan, render, and replan when a worker is lost."""

import asyncio
import logging
import pickle
import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from distributed import Client, Security

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.editions.cluster import task_graph, worker
from pws_desktop.editions.cluster.placement import WorkerInfo
from pws_desktop.editions.cluster.planner import (
    RenderPlan,
    RenderRequest,
    WorkerAssignment,
    build_plan,
)
from pws_desktop.editions.cluster.tls_config import ClusterConfig, is_loopback_address
from pws_desktop.models.articles import Location
from pws_desktop.models.editions import ArticlesById, Edition, EditionFormat

_CONNECT_TIMEOUT_SECONDS = 3
# A worker's first response includes importing the app, possibly on a loaded machine.
_RESPONSE_TIMEOUT_SECONDS = 20
_STALL_TIMEOUT_SECONDS = 60
_POLL_SECONDS = 0.2
_MAX_PLAN_ATTEMPTS = 5

Planner = Callable[[Sequence[WorkerInfo], Sequence[RenderRequest], Mapping[int, int]], RenderPlan]


@dataclass(slots=True)
class ClusterResult:
    """`rendered` is keyed by edition index. Missing editions must be rendered locally."""

    plans: list[RenderPlan] = field(default_factory=list)
    rendered: dict[int, WorkerAssignment] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


@dataclass(frozen=True, slots=True)
class RenderJob:
    """`on_rendered` is called once per edition, with its index and content."""

    editions: Sequence[Edition]
    locations: Sequence[Location]
    articles: ArticlesById
    output_format: EditionFormat
    on_rendered: Callable[[int, bytes], None]
    progress: Progress


class _ClusterError(Exception):
    """A cluster failure. The affected editions are replanned or rendered locally."""


class ClusterClient:
    """Renders editions on a Dask cluster."""

    def __init__(self, config: ClusterConfig, planner: Planner = build_plan) -> None:
        self._config, self._planner = config, planner
        # Silence Dask's tracebacks; the same errors are reported as one-line notes.
        logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)

    def check_available(self) -> None:
        """Raise if the cluster has no workers, before any story is marked as published."""

        async def check_workers() -> None:
            async with self._open_client() as client:
                if not await _get_worker_names(client):
                    raise _ClusterError(_("it has no workers"))

        try:
            _check_reachable(self._config.address)
            asyncio.run(check_workers())
        except _ClusterError as error:
            raise PwsError(self._format_error(error)) from None

    def render(self, job: RenderJob) -> ClusterResult:
        result = ClusterResult()
        try:
            asyncio.run(self._render_with_retries(job, result))
        except _ClusterError as error:
            result.add_note(self._format_error(error))
        return result

    def _format_error(self, error: Exception) -> str:
        message = _("The scheduler at {address} cannot be used: {reason}.")
        return message.format(address=self._config.address, reason=error)

    @asynccontextmanager
    async def _open_client(self) -> AsyncIterator[Any]:
        settings: dict[str, object] = {"require_encryption": False}
        if files := self._config.certificates:
            settings = {
                "require_encryption": True,
                "tls_ca_file": str(files.ca_file),
                "tls_client_cert": str(files.certificate_file),
                "tls_client_key": str(files.key_file),
            }
        client = Client(
            self._config.address,
            security=Security(**settings),
            timeout=_CONNECT_TIMEOUT_SECONDS,
            asynchronous=True,
            set_as_default=False,
            direct_to_workers=False,
        )
        try:
            try:
                await asyncio.wait_for(client, _CONNECT_TIMEOUT_SECONDS + 2)
            except Exception as error:
                raise _ClusterError(_describe_connection_error(error, bool(files))) from None
            yield client
        finally:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), _CONNECT_TIMEOUT_SECONDS)

    async def _render_with_retries(self, job: RenderJob, result: ClusterResult) -> None:
        async with self._open_client() as client:
            for _attempt in range(_MAX_PLAN_ATTEMPTS):
                if len(result.rendered) == len(job.editions):
                    return
                if not (servers := await self._probe_workers(client, result)):
                    raise _ClusterError(_("it has no worker that can print"))
                try:
                    await self._execute_plan(client, servers, job, result)
                except _ClusterError as error:
                    lost_addresses = {server.address for server in servers} - (
                        await _get_worker_names(client)
                    ).keys()
                    if not lost_addresses:
                        raise error from None
                    for name in (
                        server.name for server in servers if server.address in lost_addresses
                    ):
                        result.add_note(_("The worker {name} was lost.").format(name=name))

    async def _probe_workers(self, client: Any, result: ClusterResult) -> list[WorkerInfo]:
        async def run_on_worker(address: str, function: object, *arguments: object) -> Any:
            return (await _wait_for_response(client.run(function, *arguments, workers=[address])))[
                address
            ]

        async def validate_worker(address: str) -> None:
            if not self._config.certificates and not is_loopback_address(address):
                raise _ClusterError(_("it is on another machine, and there is no TLS"))
            if (
                worker_version := await run_on_worker(address, worker.get_version)
            ) != worker.VERSION:
                message = _("it has version {theirs} of the app, and this is {ours}")
                raise _ClusterError(message.format(theirs=worker_version, ours=worker.VERSION))

        async def run_on_all(probe: Callable[[str], Any]) -> list[Any]:
            responses = await asyncio.gather(*map(probe, names), return_exceptions=True)
            for address, response in zip(list(names), responses, strict=True):
                if isinstance(response, BaseException):
                    message = _("The worker {name} is not used: {reason}.")
                    result.add_note(message.format(name=names.pop(address), reason=response))
            return [item for item in responses if not isinstance(item, BaseException)]

        names = await _get_worker_names(client)
        # Validate all workers first, so that no load measurement includes another worker importing
        # the app.
        await run_on_all(validate_worker)
        return await run_on_all(
            lambda address: run_on_worker(address, worker.describe_worker, address, names[address])
        )

    async def _execute_plan(
        self, client: Any, servers: Sequence[WorkerInfo], job: RenderJob, result: ClusterResult
    ) -> None:
        remaining = [index for index in range(len(job.editions)) if index not in result.rendered]
        editions = [job.editions[index] for index in remaining]
        requests = [
            RenderRequest(
                job.locations[index], frozenset(story.article_id for story in edition.stories)
            )
            for index, edition in zip(remaining, editions, strict=True)
        ]
        article_ids = {article_id for request in requests for article_id in request.article_ids}
        sources = {article_id: pickle.dumps(job.articles[article_id]) for article_id in article_ids}
        render_plan = self._planner(
            servers, requests, {article_id: len(item) for article_id, item in sources.items()}
        )
        result.plans.append(render_plan)
        submission = task_graph.submit_plan(
            client, render_plan, editions, sources, job.output_format
        )
        batches = await _wait_for_response(
            submission, _STALL_TIMEOUT_SECONDS + sum(map(len, sources.values())) / 1e5
        )
        pending = {
            asyncio.create_task(_wait_for_response(item.future, None)): item for item in batches
        }
        try:
            last_result_at = time.monotonic()
            while pending:
                job.progress.update(len(result.rendered), len(job.editions))
                done, _pending = await asyncio.wait(
                    pending, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done:
                    files, batch = worker.decode_batch(task.result()), pending.pop(task)
                    batch.future.release()
                    for request, content in zip(batch.edition_indexes, files, strict=True):
                        job.on_rendered(remaining[request], content)
                        result.rendered[remaining[request]] = batch.assignment
                    last_result_at = time.monotonic()
                # Dask would wait indefinitely for the worker that a task is pinned to.
                if (
                    not done
                    and {item.address for item in servers}
                    - (await _get_worker_names(client)).keys()
                ):
                    raise _ClusterError(_("a worker was lost"))
                if time.monotonic() - last_result_at > _STALL_TIMEOUT_SECONDS:
                    raise _ClusterError(_("its workers have stopped answering"))
        finally:
            for task, batch in pending.items():
                task.cancel()
                batch.future.release()
            await asyncio.gather(*pending, return_exceptions=True)


def _check_reachable(address: str) -> None:
    """Open a TCP connection first: Dask would retry until its timeout and hide the reason."""
    parts = urlsplit(address)
    try:
        socket.create_connection(
            (parts.hostname, parts.port or 0), _CONNECT_TIMEOUT_SECONDS
        ).close()
    except (OSError, UnicodeError) as error:
        raise _ClusterError(getattr(error, "strerror", None) or _("it does not answer")) from None


async def _get_worker_names(client: Any) -> dict[str, str]:
    """Return the names of the connected workers, by address."""
    if client.scheduler is None:
        raise _ClusterError(_("the connection was lost"))
    identity = await _wait_for_response(client.scheduler.identity(n_workers=-1))
    return {address: str(info["name"]) for address, info in identity["workers"].items()}


async def _wait_for_response(
    awaitable: Any, timeout: float | None = _RESPONSE_TIMEOUT_SECONDS
) -> Any:
    """Wrap any exception in _ClusterError, since Dask re-raises arbitrary remote ones."""
    try:
        return await asyncio.wait_for(awaitable, timeout)
    except TimeoutError:
        raise _ClusterError(_("it did not answer in time")) from None
    except Exception as error:
        raise _ClusterError(str(error).rstrip(".") or type(error).__name__) from error


def _describe_connection_error(error: Exception, has_tls: bool) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in f"{error} {error.__cause__}":
        return _("its certificate is not signed by the authority in --tls-ca")
    if not isinstance(error, OSError):
        return f"{type(error).__name__}: {error}"
    if has_tls:
        return _("it does not answer, or does not accept this certificate")
    return _("it does not answer")
