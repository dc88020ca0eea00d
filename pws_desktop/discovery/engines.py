"""The search engines of a space, with their last status and rate limit."""

import json
import threading
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters import ADAPTERS
from pws_desktop.models.changes import Change
from pws_desktop.models.engines import Engine, EngineKind, EngineResponse, EngineResult
from pws_desktop.models.trash import TrashKind, TrashReason, TrashRecord
from pws_desktop.network.http_client import HttpClient
from pws_desktop.network.rate_limiter import parse_retry_after
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.users.settings import SettingsService

if TYPE_CHECKING:
    from pws_desktop.scraping.service import SiteService

# Wait for a backoff up to this long; during a longer one, report the engine as throttled.
_MAX_BLOCKING_BACKOFF = timedelta(seconds=10)
_MAX_BACKOFF = timedelta(days=1)


class EngineService:
    """Configures and queries search engines."""

    def __init__(
        self,
        store: Store,
        http_client: HttpClient,
        preferences: SettingsService,
        get_sites: Callable[[], SiteService],
        clock: Clock,
    ) -> None:
        self._get_sites = get_sites
        self._store = store
        self._http_client = http_client
        self._preferences = preferences
        self._clock = clock

    def add_defaults(self) -> None:
        for kind, adapter in ADAPTERS.items():
            if adapter.default_url:
                self.save(adapter.title, kind)

    def list_engines(self) -> list[Engine]:
        return self._store.engines.list_all()

    def get_by_name(self, name: str) -> Engine:
        if engine := self._find_by_name(name):
            return engine
        raise PwsError(_("There is no engine named “{name}”.").format(name=name))

    def save(self, name: str, kind: EngineKind, url: Url | None = None) -> Engine:
        """Add an engine, or replace the one named `name`."""
        name = sanitize_line(name)
        if kind is EngineKind.SITE:
            engine_url: Url | None = self._get_sites().get_engine_url(name)
        else:
            engine_url = url or ADAPTERS[kind].default_url
        if not name:
            raise PwsError(_("An engine needs a name."))
        if engine_url is None:
            raise PwsError(_("A SearXNG engine needs the address of your instance."))
        self._preferences.allow_origins([url] if url else [])
        with self._store.write(Change.ENGINES):
            if existing := self._find_by_name(name):
                self._store.engines.delete(existing.id)
                if (existing.kind, existing.url) != (kind, engine_url):
                    self._add_to_trash(existing, TrashReason.REPLACED)
            self._store.engines.add(name, kind, engine_url)
        return self.get_by_name(name)

    def set_enabled(self, engine_id: int, enabled: bool) -> None:
        self._update_engine(engine_id, enabled=enabled)

    def remove(self, engine_id: int) -> None:
        with self._store.write(Change.ENGINES):
            for engine in self.list_engines():
                if engine.id == engine_id:
                    self._store.engines.delete(engine_id)
                    self._add_to_trash(engine, TrashReason.REMOVED)

    def restore_record(self, record: TrashRecord) -> str:
        """Add the record's engine in place of any of the same name, and return its name."""
        values, table = json.loads(record.document), self._store.engines
        with self._store.write(Change.ENGINES):
            if current := self._find_by_name(record.name):
                table.delete(current.id)
                self._add_to_trash(current, TrashReason.REVERTED)
            engine_id = table.add(record.name, EngineKind(values["kind"]), Url.parse(values["url"]))
            table.update(engine_id, enabled=values["enabled"])
        return record.name

    def query_engine(
        self, engine: Engine, keywords: Sequence[str], cancel_event: threading.Event
    ) -> list[EngineResult]:
        """Query `engine` and record its status. An error is raised, never returned as []."""
        self._wait_for_backoff(engine, cancel_event)
        backoff = timedelta()
        try:
            if engine.kind is EngineKind.SITE:
                engine_response = EngineResponse(
                    tuple(
                        self._get_sites().search_site(engine.name, keywords, Progress(cancel_event))
                    )
                )
            else:
                adapter = ADAPTERS[engine.kind]
                response = self._http_client.get(
                    adapter.build_request(engine.url, keywords), cancel_event
                )
                seconds = parse_retry_after(response.headers.get("retry-after", ""), self._clock())
                backoff = timedelta(seconds=min(seconds, _MAX_BACKOFF.total_seconds()))
                engine_response = adapter.parse_response(response)
        except ItemError as error:
            self._record_query(engine, backoff, error=error.info, result_count=0)
            raise
        self._record_query(
            engine,
            max(backoff, engine_response.backoff),
            error=None,
            result_count=len(engine_response.results),
        )
        return list(engine_response.results)

    def _add_to_trash(self, engine: Engine, reason: TrashReason) -> None:
        values = {"kind": engine.kind, "url": engine.url.href, "enabled": engine.enabled}
        self._store.trash.add(
            TrashKind.ENGINE, engine.name, json.dumps(values), self._clock(), reason=reason
        )

    def _wait_for_backoff(self, engine: Engine, cancel_event: threading.Event) -> None:
        now = self._clock()
        backoff = (engine.backoff_until or now) - now
        if _MAX_BLOCKING_BACKOFF < backoff <= _MAX_BACKOFF:
            detail = _("it asked for {seconds} more seconds").format(seconds=backoff.seconds)
            error = ItemError(ErrorCode.THROTTLED, detail)
            self._update_engine(engine.id, error=error.info)
            raise error
        if timedelta() < backoff <= _MAX_BLOCKING_BACKOFF and cancel_event.wait(
            backoff.total_seconds()
        ):
            raise OperationCancelled

    def _record_query(self, engine: Engine, backoff: timedelta, **values: object) -> None:
        now = self._clock()
        self._update_engine(
            engine.id, queried_at=now, backoff_until=now + min(backoff, _MAX_BACKOFF), **values
        )

    def _update_engine(self, engine_id: int, **values: object) -> None:
        with self._store.write(Change.ENGINES):
            self._store.engines.update(engine_id, **values)

    def _find_by_name(self, name: str) -> Engine | None:
        def normalize_name(text: str) -> str:
            return "".join(text.split()).casefold()

        return next(
            (
                engine
                for engine in self.list_engines()
                if normalize_name(engine.name) == normalize_name(name)
            ),
            None,
        )
