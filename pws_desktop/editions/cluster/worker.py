"""Functions that run on a Dask worker, which has no space and uses only its arguments.

All payloads are bytes, which Dask transfers without inspecting them.
"""

import asyncio
import hashlib
import os
import pickle
from collections.abc import Iterable
from compression import zstd
from copy import replace
from pathlib import Path

import msgspec

from pws_desktop import __version__
from pws_desktop.core.i18n import LANGUAGE, _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.editions import renderers
from pws_desktop.editions.cluster.placement import WorkerInfo
from pws_desktop.editions.renderers.renderer import EditionRenderer
from pws_desktop.jobs.system_load import BYTES_PER_MEGABIT, measure_load
from pws_desktop.models.articles import Location
from pws_desktop.models.editions import EditionFormat

# The editions of a batch share stories, which a 64 MB window deduplicates.
_COMPRESSION_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: 26,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}


def _compute_version() -> str:
    """Include a digest of the renderers and templates: checkouts can share a version."""
    digest = hashlib.sha256()
    code, templates = Path(renderers.__file__).parent, RESOURCES_DIRECTORY / "templates"
    groups = code.glob("*.py"), templates.glob("*.css"), templates.glob("edition/[!.]*.*")
    for path in (path for group in groups for path in sorted(group)):
        digest.update(b"\n".join(path.read_bytes().splitlines()))
    return f"{__version__} ({digest.hexdigest()[:8]}, {LANGUAGE})"


VERSION = _compute_version()


def get_version() -> str:
    return VERSION


async def describe_worker(address: str, name: str) -> WorkerInfo:
    """A coroutine, not a task, so that a worker with no free thread still responds."""
    load = await asyncio.to_thread(measure_load)
    location_parts = [part.strip() for part in os.environ.get("PWS_WORKER_PLACE", ",,").split(",")]
    if len(location_parts) != 3:
        raise ValueError(_("PWS_WORKER_PLACE must be “town, region, country”"))
    if megabits := os.environ.get("PWS_WORKER_MBITS"):
        if not megabits.isdecimal() or not int(megabits):
            raise ValueError(_("PWS_WORKER_MBITS must be a whole number above 0"))
        load = replace(load, bandwidth=int(megabits) * BYTES_PER_MEGABIT)
    return WorkerInfo(
        address, name, Location(*location_parts), load, os.environ.get("PWS_WORKER_MAIN") == "1"
    )


def encode_bundle(sources: dict[int, bytes]) -> bytes:
    """`sources` are pickled articles, since msgpack would convert their dates to UTC."""
    return msgspec.msgpack.encode(sources)


def extract_bundle(article_ids: Iterable[int], *bundles: bytes) -> bytes:
    sources = _decode_bundles(bundles)
    return encode_bundle({article_id: sources[article_id] for article_id in article_ids})


class RenderContext:
    """One per worker and job, so that each article is rendered once. Dask frees it."""

    def __init__(self, *bundles: bytes) -> None:
        self._bundles, self.renderer = bundles, EditionRenderer()
        self.articles = {
            article_id: pickle.loads(source)
            for article_id, source in _decode_bundles(bundles).items()
        }

    def __reduce__(self) -> tuple[type, tuple[bytes, ...]]:
        # Dask pickles the context when it spills to disk.
        return RenderContext, self._bundles


def render_batch(context: RenderContext, editions: bytes, output_format: EditionFormat) -> bytes:
    files = [
        context.renderer.render(edition, context.articles, output_format)
        for edition in pickle.loads(editions)
    ]
    return zstd.compress(msgspec.msgpack.encode(files), options=_COMPRESSION_OPTIONS)


def receive_batch(batch: bytes) -> bytes:
    """An identity task, which makes Dask transfer `batch` to the worker that runs it."""
    return batch


def decode_batch(batch: bytes) -> list[bytes]:
    return msgspec.msgpack.decode(zstd.decompress(batch), type=list[bytes])


def _decode_bundles(bundles: Iterable[bytes]) -> dict[int, bytes]:
    decoded = (msgspec.msgpack.decode(bundle, type=dict[int, bytes]) for bundle in bundles)
    return {article_id: source for sources in decoded for article_id, source in sources.items()}
