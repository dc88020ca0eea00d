"""Download a watch's images and region styles during a check, for offline display."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from pws_desktop.archive.preview import PreviewService
from pws_desktop.archive.viewer import to_data_url
from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.models.fields import FieldShape, ValueType
from pws_desktop.models.watches import FieldValues
from pws_desktop.storage.blobs import compute_digest
from pws_desktop.watches.results import SourceResult

_MAX_IMAGES = 60
_MAX_IMAGE_BYTES = 1_000_000
_MAX_REGION_BYTES = 10_000_000


def get_required_image_names(fields: Sequence[FieldValues]) -> set[str]:
    """Return the names under which the images and regions of `fields` are stored."""
    regions = {values.name for values in fields if values.shape is FieldShape.CLIP}
    return regions | {url.href for url in _list_image_urls(fields)}


def download_images(
    result: SourceResult,
    stored_digests: Mapping[str, str],
    previewer: PreviewService,
    cancel_event: threading.Event,
) -> dict[str, tuple[str, str]]:
    """Return (digest, data) by name for the missing images and the changed regions.

    If a download fails, the tile shows text.
    """
    downloaded = {}
    for name, html in result.clips.items():
        if (digest := compute_digest(html.encode(errors="replace")).hex()) != stored_digests.get(
            name
        ):
            downloaded[name] = "", ""
            with suppress(PwsError):
                page = previewer.embed_assets(html, Url.parse(result.url), cancel_event)
                downloaded[name] = digest, page.decode() if len(page) <= _MAX_REGION_BYTES else ""
    if missing := [
        url for url in _list_image_urls(result.fields) if url.href not in stored_digests
    ]:
        with suppress(PwsError):
            for href, image in previewer.download_images(missing, cancel_event).items():
                is_valid = (
                    image.mime_type.startswith("image/") and len(image.body) <= _MAX_IMAGE_BYTES
                )
                downloaded[href] = "", to_data_url(image) if is_valid else ""
    return downloaded


def _list_image_urls(fields: Iterable[FieldValues]) -> list[Url]:
    urls = (
        cell.image_url
        for field_values in fields
        if ValueType.IMAGE in field_values.headings.values()
        for row in field_values.rows
        for cell, value_type in zip(row, field_values.headings.values(), strict=True)
        if value_type is ValueType.IMAGE and cell and cell.image_url
    )
    return list(islice(urls, _MAX_IMAGES))
