"""Downloads the stylesheets, images, fonts and frames that a page references."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole, list_references
from pws_desktop.models.http import Request, RequestPurpose
from pws_desktop.models.page_versions import Resource
from pws_desktop.network.http_client import HttpClient
from pws_desktop.storage.store import Store

# Limits per page, each well above the largest news pages.
MAX_ASSETS = 1000
MAX_BYTES = 150_000_000
MAX_SECONDS = 120
MAX_NESTING = 6
# Pages of one site share most assets, which are fetched only once in this interval.
_REUSE_INTERVAL = timedelta(hours=1)
# The number of connections that a browser opens per host.
_MAX_CONNECTIONS = 6
# The live page lacks such an asset too, so a version without it is complete.
_BROKEN_REFERENCE_CODES = frozenset({ErrorCode.GONE, ErrorCode.UNKNOWN_HOST})


@dataclass(slots=True)
class DownloadedAssets:
    assets: dict[str, Resource] = field(default_factory=dict)
    fetched_at: dict[str, datetime] = field(default_factory=dict)
    # Assets that a browser may get, but that are not in `assets`.
    missing_count: int = 0


class AssetDownloader:
    """Downloads assets recursively, within limits on count, size, time and depth."""

    # These abort the download. Any other error only makes its asset missing.
    _fatal_codes: tuple[ErrorCode, ...] = (ErrorCode.OFFLINE,)

    def __init__(
        self, store: Store, http_client: HttpClient, parser_executor: Executor, clock: Clock
    ) -> None:
        self._store = store
        self._http_client = http_client
        self._parser_executor = parser_executor
        self._clock = clock

    def download_assets(
        self,
        page_url: Url | None,
        roles_by_url: Mapping[Url, AssetRole],
        available_assets: Mapping[str, Resource],
        previous_version_id: int | None,
        cancel_event: threading.Event,
    ) -> DownloadedAssets:
        """Download the URLs of `roles_by_url` that are not in `available_assets`.

        An asset that fails is taken from `previous_version_id`, or counted as missing.
        """
        downloaded, seen_urls, total_size = DownloadedAssets(), set[Url](), 0
        broken_urls, throttled_origins = set[Url](), set[str]()
        deadline, versions = time.monotonic() + MAX_SECONDS, self._store.page_versions

        stored_references = set(
            versions.list_asset_references(previous_version_id) if previous_version_id else ()
        )

        def get_asset(url: Url) -> Resource | None:
            nonlocal total_size
            asset = available_assets.get(url.href)
            may_fetch = total_size < MAX_BYTES and time.monotonic() < deadline
            if asset is None and may_fetch and url.origin not in throttled_origins:
                try:
                    asset, downloaded.fetched_at[url.href] = self._fetch_asset(
                        url, page_url, previous_version_id, cancel_event
                    )
                except ItemError as error:
                    if error.info.code in self._fatal_codes:
                        raise
                    if error.info.code is ErrorCode.THROTTLED:
                        throttled_origins.add(url.origin)
                    elif error.info.code in _BROKEN_REFERENCE_CODES:
                        broken_urls.add(url)
            if asset is None and previous_version_id is not None:
                asset = versions.get_asset(previous_version_id, url.href)
            total_size += len(asset.body) if asset else 0
            return asset

        with ThreadPoolExecutor(_MAX_CONNECTIONS) as pool:
            for _level in range(MAX_NESTING):
                # Stylesheets first: they are the most important assets if a limit is reached.
                # Then new assets, so that a throttling server's quota is not spent on stored ones.
                urls = sorted(
                    (url for url in roles_by_url if url not in seen_urls),
                    key=lambda url: (
                        roles_by_url[url] is not AssetRole.STYLESHEET,
                        url.href in stored_references,
                    ),
                )
                allowed_urls = urls[: max(MAX_ASSETS - len(seen_urls), 0)]
                seen_urls.update(urls)
                nested_roles: dict[Url, AssetRole] = {}
                for url, asset in zip(allowed_urls, pool.map(get_asset, allowed_urls), strict=True):
                    if asset is not None:
                        downloaded.assets[url.href] = asset
                        nested_roles |= self._find_references(asset, roles_by_url[url])
                roles_by_url = nested_roles
        downloaded.missing_count = sum(
            url.href not in downloaded.assets for url in seen_urls - broken_urls
        )
        return downloaded

    def _find_references(self, asset: Resource, role: AssetRole) -> dict[Url, AssetRole]:
        if role is not AssetRole.MEDIA:
            with suppress(ItemError):
                return self._parser_executor(partial(list_references, asset, role))
        return {}

    def _fetch_asset(
        self,
        url: Url,
        page_url: Url | None,
        previous_version_id: int | None,
        cancel_event: threading.Event,
    ) -> tuple[Resource, datetime]:
        now = self._clock()
        # A new version may have a new image at the same URL, so it reuses no recent asset.
        if previous_version_id is None and (
            recent := self._store.page_versions.find_recent_asset(url.href, now - _REUSE_INTERVAL)
        ):
            return recent
        # Hotlink protection requires a Referer, or refuses a foreign one. A browser sends the
        # page's; the second attempt is a direct visit, or without `page_url` one from the site.
        for referrer in (page_url, None if page_url else url):
            request = Request(url, RequestPurpose.ASSET, referrer=referrer)
            response = self._http_client.get(request, cancel_event)
            if response.status != 403:
                break
        response.raise_for_status()
        return Resource(response.url, response.content_type, response.body), now
