"""Create, validate, edit and delete a user's watches."""

from collections.abc import Iterable, Mapping
from copy import replace
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.files import write_csv
from pws_desktop.core.i18n import _
from pws_desktop.models.changes import Change
from pws_desktop.models.rules import FieldReference, Rule
from pws_desktop.models.site_descriptions import SiteInput
from pws_desktop.models.watches import FieldValues, HistoryPoint, Watch, WatchStatus
from pws_desktop.scraping.authoring.recording import make_unique_name
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import validate_name
from pws_desktop.watches.checker import reset_watch_state
from pws_desktop.watches.history import format_history_csv
from pws_desktop.watches.results import prepend_input_headings
from pws_desktop.watches.rules.syntax import parse_rule
from pws_desktop.watches.scheduler import MIN_INTERVAL, get_interval
from pws_desktop.watches.source_selection import match_names
from pws_desktop.watches.sources import SourceService

MAX_SOURCES = 10


class WatchService:
    """Manages one user's watches."""

    def __init__(self, store: Store, sources: SourceService, user_id: int, clock: Clock) -> None:
        self._store, self._user_id, self._clock = store, user_id, clock
        self.sources = sources

    def get_all(self) -> dict[int, Watch]:
        return self._store.watches.list_for_user(self._user_id)

    def has_active_watches(self) -> bool:
        return self._store.watches.has_active_watches(self._user_id)

    def get_by_name(self, name: str) -> Watch:
        for watch in self.get_all().values():
            if watch.name == name.strip():
                return watch
        raise PwsError(_("There is no watch named “{name}”.").format(name=name))

    def get_unique_name(self, base_name: str) -> str:
        return make_unique_name(base_name, (watch.name for watch in self.get_all().values()))

    def get_statuses(self, watch_ids: Iterable[int]) -> dict[int, WatchStatus]:
        return {
            watch_id: stored.status
            for watch_id, stored in self._store.watches.get_many(watch_ids).items()
        }

    def get_interval(self, watch: Watch, status: WatchStatus) -> timedelta:
        return get_interval(self._store, watch, status)

    def get_schemas(self, watch: Watch) -> dict[str, FieldValues]:
        """Return the field schemas of `watch`, or {} if its site description is missing."""
        source = watch.sources[0]
        try:
            schemas = self.sources.get_schemas(source)
        except PwsError:
            return {}
        if not source.variable_inputs:
            return schemas
        varying_inputs = [
            item.name for item in self.get_inputs(watch) if item.name in source.variable_inputs
        ]
        return {
            name: item
            if item.has_items
            else replace(item, headings=prepend_input_headings(item.headings, varying_inputs))
            for name, item in schemas.items()
        }

    def get_inputs(self, watch: Watch) -> tuple[SiteInput, ...]:
        try:
            return self.sources.get_inputs(watch.sources[0])
        except PwsError:
            return ()

    def parse_rule_text(self, watch: Watch, text: str) -> Rule:
        others = {
            other.name: (other.id, self._get_columns(other))
            for other in self.get_all().values()
            if other.id != watch.id and f"{other.name}.".casefold() in text.casefold()
        }
        self.sources.validate_source(watch.sources[0])
        return parse_rule(text, self._get_columns(watch), others)

    def resolve_column(self, watch: Watch, name: str) -> FieldReference:
        """Resolve `name`: a field, FIELD.COLUMN, or a column name that only one field has."""
        schemas = self.get_schemas(watch)
        matches = [
            FieldReference(field, column, watch.id)
            for field, schema in schemas.items()
            for column in schema.headings
            if name.casefold() in (column.casefold(), f"{field}.{column}".casefold())
        ]
        # All single-value fields share the same input columns, so that is not ambiguous.
        is_input = all(not schemas[item.field].has_items for item in matches)
        if not matches or (len(matches) > 1 and not is_input):
            names = (
                column_name if column_name == field_name else f"{field_name}.{column_name}"
                for field_name, item in schemas.items()
                for column_name in item.headings
            )
            message = _("“{name}” is not one column of “{watch}”, which has: {names}.")
            raise PwsError(message.format(name=name, watch=watch.name, names=", ".join(names)))
        return matches[0]

    def save(self, watch: Watch) -> Watch:
        """Add `watch`, or update the one with its id, and make it due."""
        watch, repository = replace(watch, name=validate_name(watch.name)), self._store.watches
        with self._store.write(Change.WATCHES):
            self._validate_watch(watch, self.get_all())
            if not watch.id:
                return replace(watch, id=repository.add(self._user_id, watch, self._clock()))
            if (stored := repository.get_many([watch.id]).get(watch.id)) is None:
                raise PwsError(_("There is no watch named “{name}”.").format(name=watch.name))
            status = replace(stored.status, fingerprint="", has_rule_baseline=False)
            if watch.sources[0] != stored.watch.sources[0]:
                status = reset_watch_state(self._store, watch, status)
            elif not stored.watch.rule:
                # The stored rule state is stale: it predates the removal of the previous rule.
                repository.set_rule_state(watch.id, b"")
            repository.update(watch, status, self._clock())
        return watch

    def retry_site_watches(self, site_name: str) -> None:
        """Make the failing watches that use `site_name` due now."""
        watch_ids = [
            watch_id
            for watch_id, watch in self.get_all().items()
            if site_name in (source.name for source in watch.sources)
        ]
        if failing_ids := [
            watch_id
            for watch_id, status in self.get_statuses(watch_ids).items()
            if status.error_message
        ]:
            with self._store.write():
                self._store.watches.mark_due(failing_ids, self._clock())

    def list_dependents(self, watch_id: int) -> list[Watch]:
        """Return the watches whose inputs or rules refer to `watch_id`."""
        return [other.watch for other in self._store.watches.list_dependents(watch_id)]

    def remove(self, watch: Watch) -> None:
        with self._store.write(Change.WATCHES | Change.BOARDS | Change.ALERTS):
            if dependents := self.list_dependents(watch.id):
                message = _("“{other}” depends on “{name}”. Change or delete that first.")
                raise PwsError(message.format(other=dependents[0].name, name=watch.name))
            self._store.watches.set_removed(watch.id, self._clock())

    def restore_watch(self, watch_id: int) -> None:
        repository = self._store.watches
        with self._store.write(Change.WATCHES | Change.BOARDS | Change.ALERTS):
            if watch := repository.list_for_user(self._user_id, removed=True).get(watch_id):
                watch = replace(watch, name=self.get_unique_name(watch.name))
                repository.set_removed(watch_id, None)
                repository.update(
                    watch, repository.get_many([watch_id])[watch_id].status, self._clock()
                )
                for dependency_id in watch.input_watch_ids | watch.rule_watch_ids:
                    self.restore_watch(dependency_id)

    def get_history(self, watch: Watch) -> list[HistoryPoint]:
        return self._store.watch_history.list_for_watch(watch.id)

    def export_history(self, watch: Watch, path: Path) -> None:
        write_csv(path, format_history_csv(self.get_history(watch)))

    def _get_columns(self, watch: Watch) -> dict[str, list[str]]:
        return {
            name: [] if list(schema.headings) == [name] else list(schema.headings)
            for name, schema in self.get_schemas(watch).items()
        }

    def _validate_watch(self, watch: Watch, existing: Mapping[int, Watch]) -> None:
        if any(other.name == watch.name and other.id != watch.id for other in existing.values()):
            raise PwsError(_("There is already a watch named “{name}”.").format(name=watch.name))
        if not 1 <= len(watch.sources) <= MAX_SOURCES:
            raise PwsError(_("A watch has 1 to {most} sources.").format(most=MAX_SOURCES))
        if watch.interval is not None and watch.interval < MIN_INTERVAL:
            raise PwsError(_("A watch can be checked once a minute at most."))
        if not (watch.input_watch_ids | watch.rule_watch_ids) <= existing.keys():
            raise PwsError(_("The watch that feeds this one has been deleted."))
        # Validate sources only if they changed, so a watch whose site was deleted can still be
        # paused or renamed.
        if watch.id not in existing or existing[watch.id].sources != watch.sources:
            self._validate_sources(watch)
        _check_no_cycles({**existing, watch.id: watch})

    def _validate_sources(self, watch: Watch) -> None:
        for source in watch.sources:
            self.sources.validate_source(source)
        first, *others = map(self.sources.get_schemas, watch.sources)
        for source, schemas in zip(watch.sources[1:], others, strict=True):
            pairs = match_names(list(first), list(schemas))
            for name, expected in first.items():
                if name not in pairs or not _is_compatible(expected, schemas[pairs[name]]):
                    message = _("“{source}” has no field that could stand in for “{name}”.")
                    raise PwsError(message.format(source=self.sources.get_title(source), name=name))


def _is_compatible(expected: FieldValues, actual: FieldValues) -> bool:
    pairs = match_names(list(expected.headings), list(actual.headings))
    return expected.has_items == actual.has_items and len(pairs) == len(expected.headings)


def _check_no_cycles(watches: Mapping[int, Watch]) -> None:
    try:
        TopologicalSorter(
            {watch_id: watch.input_watch_ids for watch_id, watch in watches.items()}
        ).prepare()
    except CycleError as error:
        cycle = " → ".join(watches[watch_id].name for watch_id in error.args[1])
        raise PwsError(
            _("Tiles cannot feed each other in a loop: {loop}.").format(loop=cycle)
        ) from None
