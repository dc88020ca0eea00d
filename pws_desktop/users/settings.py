"""A space's settings, and the network policy derived from them."""

import time
from collections.abc import Iterable
from copy import replace
from typing import Any

from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.models.settings import Settings
from pws_desktop.storage.store import Store

# Maximum latency for detecting another process's change to the policy.
_POLICY_TTL_SECONDS = 0.25


class SettingsService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cached_policy: tuple[float, NetworkPolicy] | None = None

    def get(self) -> Settings:
        return self._store.settings.get()

    def update(self, **values: Any) -> Settings:
        with self._store.write(Change.SETTINGS):
            settings = replace(self.get(), **values)
            self._store.settings.put(settings)
            if values.get("offline") is False:
                for job_id in self._store.jobs.get_active_owners():
                    self._store.jobs.retry_deferred(job_id)
        self._cached_policy = None
        return settings

    def allow_origins(self, urls: Iterable[Url]) -> None:
        """Allow the origins of the user-entered `urls`, even if they are private."""
        with self._store.write(Change.SETTINGS):
            self._store.settings.allow_origins({url.origin for url in urls})
        self._cached_policy = None

    def get_network_policy(self) -> NetworkPolicy:
        cached, now = self._cached_policy, time.monotonic()
        if cached is None or now - cached[0] > _POLICY_TTL_SECONDS:
            settings, allowed_origins = self.get(), self._store.settings.get_allowed_origins()
            cached = self._cached_policy = (
                now,
                NetworkPolicy(settings.offline, allowed_origins, settings.delay),
            )
        return cached[1]
