"""Check watches. Each check stores its values, history and alerts in one transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import replace
from datetime import datetime
from itertools import groupby

from pws_desktop.archive.preview import PreviewService
from pws_desktop.core.clock import Clock
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.models.alerts import Alert, AlertKind
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import WORKER_COUNT
from pws_desktop.models.watches import CheckResult, Watch, WatchStatus
from pws_desktop.storage.repositories.watches import StoredWatch
from pws_desktop.storage.store import Store
from pws_desktop.watches.history import iter_new_points
from pws_desktop.watches.images import download_images, get_required_image_names
from pws_desktop.watches.results import MAX_CONSECUTIVE_FAILURES, SourceResult, apply_source_result
from pws_desktop.watches.rules.evaluator import Observation, clear_watch_state, evaluate_rule
from pws_desktop.watches.scheduler import compute_depths, get_interval, get_next_check_delay
from pws_desktop.watches.sources import SourceService


class WatchChecker:
    """Fetches a watch's sources, evaluates its rule and stores the result."""

    def __init__(
        self,
        store: Store,
        sources: SourceService,
        previewer: PreviewService,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store, self._sources, self._previewer = store, sources, previewer
        self._user_id, self._clock = user_id, clock

    def check_watches(self, watches: Sequence[Watch], progress: Progress) -> list[CheckResult]:
        """Check `watches` concurrently, each after its input watches."""
        depths_by_id, checks = compute_depths({watch.id: watch for watch in watches}), {}
        with ThreadPoolExecutor(WORKER_COUNT) as pool:
            try:
                for _depth, group in groupby(
                    sorted(depths_by_id, key=depths_by_id.__getitem__), depths_by_id.get
                ):
                    for check in pool.map(
                        lambda watch_id: self.check_watch(
                            watch_id, Progress(progress.cancel_event)
                        ),
                        group,
                    ):
                        if check:
                            checks[check.watch.id] = check
                        progress.update(len(checks), len(watches))
            except BaseException:
                progress.cancel_event.set()
                raise
        return [checks[watch.id] for watch in watches if watch.id in checks]

    def check_watch(self, watch_id: int, progress: Progress) -> CheckResult | None:
        """Return None if the watch has been deleted."""
        while stored := self._store.watches.get_many([watch_id]).get(watch_id):
            if stored.watch.input_watch_ids:
                for other_id, input_watch in self._store.watches.get_many(
                    stored.watch.input_watch_ids
                ).items():
                    if input_watch.status.checked_at is None:
                        self.check_watch(other_id, progress)
            result = self._sources.fetch_watch(stored.watch, stored.status, progress)
            images = {}
            if result.fields:
                stored_digests = self._store.watches.get_image_digests(watch_id)
                images = download_images(
                    result, stored_digests, self._previewer, progress.cancel_event
                )
            with self._store.write(Change.WATCHES):
                # If the revision changed, an edit or another check intervened and `result` may be
                # stale, so fetch again.
                if self._store.watches.get_revision(watch_id) == stored.revision:
                    return self._save_result(stored, result, images)
        return None

    def _save_result(
        self, stored: StoredWatch, result: SourceResult, images: Mapping[str, tuple[str, str]]
    ) -> CheckResult:
        watch, old_status, repository, now = (
            stored.watch,
            stored.status,
            self._store.watches,
            self._clock(),
        )
        dependents = repository.list_dependents(watch.id)
        if result.fields and result.location_key != old_status.location_key:
            old_status = reset_watch_state(
                self._store, watch, replace(old_status, location_key=result.location_key)
            )
        status, accepted_fields = apply_source_result(old_status, result, now)
        alerts = []
        if accepted_fields and (not result.is_unchanged or watch.rule_watch_ids or dependents):
            observation = Observation(watch.id, accepted_fields, result.source_index, watch.name)
            alerts = self._evaluate_observations(
                watch,
                status,
                [*self._iter_initial_observations(watch, old_status), observation],
                now,
            )
            status = replace(status, has_rule_baseline=True)
            for dependent in dependents:
                if (
                    watch.id in dependent.watch.rule_watch_ids
                    and dependent.status.has_rule_baseline
                ):
                    alerts += self._evaluate_observations(
                        dependent.watch, dependent.status, [observation], now
                    )
        if status.field_values != old_status.field_values:
            self._store.watch_history.add(
                watch.id, iter_new_points(old_status, accepted_fields, now)
            )
            repository.mark_due(
                [
                    stored_dependent.watch.id
                    for stored_dependent in dependents
                    if watch.id in stored_dependent.watch.input_watch_ids
                ],
                now,
            )
        if result.fields:
            required_names = get_required_image_names(status.field_values)
            if images or not required_names.issuperset(repository.get_image_digests(watch.id)):
                repository.put_images(watch.id, images, required_names)
        if status.failure_count == MAX_CONSECUTIVE_FAILURES > old_status.failure_count:
            lines = (
                status.error_message,
                _("Its last good values stay, and it will be tried again."),
            )
            self._add_alert(
                watch, Alert(watch.id, watch.name, AlertKind.BROKEN, now, lines, status.url)
            )
        delay = get_next_check_delay(status, get_interval(self._store, watch, status))
        repository.set_status(watch.id, status, now, None if watch.is_paused else now + delay)
        return CheckResult(watch, status, tuple(alerts))

    def _iter_initial_observations(
        self, watch: Watch, status: WatchStatus
    ) -> Iterator[Observation]:
        """Yield the current values of the other watches that a new rule refers to."""
        if watch.rule_watch_ids and not status.has_rule_baseline:
            for other_id, other in self._store.watches.get_many(watch.rule_watch_ids).items():
                yield Observation(
                    other_id, other.status.field_values, other.status.source_index, other.watch.name
                )

    def _evaluate_observations(
        self, watch: Watch, status: WatchStatus, observations: Iterable[Observation], now: datetime
    ) -> list[Alert]:
        if not watch.rule:
            return []
        rule_state, lines = self._store.watches.get_rule_state(watch.id), list[str]()
        for observation in observations:
            rule_state, new_lines = evaluate_rule(watch.rule, watch.id, rule_state, observation)
            lines += new_lines
        self._store.watches.set_rule_state(watch.id, rule_state)
        alert = Alert(watch.id, watch.name, AlertKind.CHANGE, now, tuple(lines), status.url)
        return [self._add_alert(watch, alert)] if lines else []

    def _add_alert(self, watch: Watch, alert: Alert) -> Alert:
        with self._store.write(Change.ALERTS):
            return replace(alert, id=self._store.alerts.add(alert, watch.channels))


def reset_watch_state(store: Store, watch: Watch, status: WatchStatus) -> WatchStatus:
    """Clear the rule baselines for `watch`, so that its next result is not seen as a change."""
    for watch_id in {
        watch.id,
        *(dependent.watch.id for dependent in store.watches.list_dependents(watch.id)),
    }:
        store.watches.set_rule_state(
            watch_id, clear_watch_state(store.watches.get_rule_state(watch_id), watch.id)
        )
    return WatchStatus(location_key=status.location_key, history_start=status.checked_at)
