"""Fetch a watch's sources, with literal inputs, location inputs or another watch's values."""

from collections.abc import Mapping, Sequence
from copy import replace
from functools import partial

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.models.fields import FieldState
from pws_desktop.models.locations import LocationField
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.site_descriptions import ScrapeResult, SiteInput
from pws_desktop.models.watches import (
    FieldValues,
    InputBinding,
    Watch,
    WatchSource,
    WatchSourceKind,
    WatchStatus,
)
from pws_desktop.scraping.inputs import InputValues, expand_inputs
from pws_desktop.scraping.replay.extraction import create_empty_result, merge_run_results
from pws_desktop.scraping.service import SiteService
from pws_desktop.storage.store import Store
from pws_desktop.users.location import LocationService
from pws_desktop.watches.local_sources import LOCAL_SOURCE_SCHEMA, LocalSourceService
from pws_desktop.watches.results import SourceResult, build_source_result
from pws_desktop.watches.source_selection import align_result, select_source_result


class SourceService:
    """Validates and fetches the sources of watches."""

    def __init__(
        self,
        store: Store,
        sites: SiteService,
        local_sources: LocalSourceService,
        locations: LocationService,
        clock: Clock,
    ) -> None:
        self._store, self._sites, self._local_sources, self._locations = (
            store,
            sites,
            local_sources,
            locations,
        )
        self._clock = clock

    def get_title(self, source: WatchSource) -> str:
        return (
            source.name
            if source.kind is WatchSourceKind.SITE
            else self._local_sources.get_title(source)
        )

    def get_inputs(self, source: WatchSource) -> tuple[SiteInput, ...]:
        is_site = source.kind is WatchSourceKind.SITE
        return self._sites.get_by_name(source.name).description.inputs if is_site else ()

    def get_schemas(self, source: WatchSource) -> dict[str, FieldValues]:
        """Return the fields of `source` by name, with their columns and no rows."""
        if source.kind is not WatchSourceKind.SITE:
            return LOCAL_SOURCE_SCHEMA
        fields = self._sites.get_by_name(source.name).description.fields
        return {
            field.name: FieldValues(
                field.name,
                field.shape,
                {
                    **create_empty_result(field, FieldState.EMPTY).headings,
                    **{other.name: other.type for other in fields if other.detail_of == field.name},
                },
            )
            for field in fields
            if not field.detail_of
        }

    def validate_source(self, source: WatchSource) -> None:
        """Raise if `source` does not exist or its literal inputs are invalid."""
        if source.kind is not WatchSourceKind.SITE:
            self._local_sources.get_title(source)
            if source.inputs:
                raise PwsError(_("A domain or a saved search has no inputs."))
            return
        description = self._sites.get_by_name(source.name).description
        literal_inputs = {
            name: binding for name, binding in source.inputs.items() if isinstance(binding, tuple)
        }
        deferred_names = source.inputs.keys() - literal_inputs.keys()
        steps = tuple(
            replace(
                step,
                inputs=tuple(
                    replace(
                        site_input,
                        is_required=site_input.is_required
                        and site_input.name not in deferred_names,
                    )
                    for site_input in step.inputs
                ),
            )
            for step in description.steps
        )
        expand_inputs(
            replace(description, steps=steps),
            {**literal_inputs, **dict.fromkeys(deferred_names, ())},
        )

    def resolve_inputs(self, source: WatchSource, progress: Progress) -> dict[str, list[str]]:
        """Return the current values of the inputs of `source`."""
        return {
            name: list(self._resolve_binding(binding, progress))
            for name, binding in source.inputs.items()
        }

    def get_location_key(self, watch: Watch) -> str:
        """Serialize the location inputs of `watch`. Results with different keys are not
        compared.
        """
        bindings = [binding for source in watch.sources for binding in source.inputs.values()]
        if not (
            location_fields := sorted(
                {binding for binding in bindings if isinstance(binding, LocationField)}
            )
        ):
            return ""
        location = self._locations.get()
        return repr([getattr(location, location_field) for location_field in location_fields])

    def fetch_watch(self, watch: Watch, status: WatchStatus, progress: Progress) -> SourceResult:
        fetchers = [
            partial(self._fetch_source, watch, index, status) for index in range(len(watch.sources))
        ]
        result = select_source_result(watch.source_strategy, fetchers, progress)
        if not (result.error_message or result.is_unchanged) and (
            name := _find_missing_reference(watch, result)
        ):
            message = _("The rule is about “{name}”, which the description no longer has.")
            return replace(result, error_message=message.format(name=name))
        return result

    def _fetch_source(
        self, watch: Watch, index: int, status: WatchStatus, progress: Progress
    ) -> SourceResult:
        source = watch.sources[index]
        try:
            if source.kind is WatchSourceKind.SITE:
                # Several sources are compared with each other, so each needs an unconditional
                # fetch.
                fingerprint = status.fingerprint if len(watch.sources) == 1 else ""
                result = self._fetch_site(watch, source, fingerprint, progress)
            else:
                result = self._local_sources.fetch_source(source, self._clock())
            if index:
                result = align_result(result, self.get_schemas(watch.sources[0]))
        except PwsError as error:
            is_network_error = isinstance(error, ItemError) and error.info.is_offline_error
            result = SourceResult(error_message=str(error), is_network_error=is_network_error)
        return replace(result, source_index=index)

    def _fetch_site(
        self, watch: Watch, source: WatchSource, fingerprint: str, progress: Progress
    ) -> SourceResult:
        inputs = self.resolve_inputs(source, progress)
        # Read the location before the request, since it may change during the fetch.
        location_key = self.get_location_key(watch)
        scrape_result, fingerprint = self._sites.fetch_if_changed(
            source.name, inputs, fingerprint, progress
        )
        if scrape_result is None:
            return SourceResult(is_unchanged=True, fingerprint=fingerprint)
        input_sets: Sequence[InputValues] = expand_inputs(scrape_result.description, inputs)
        has_watch_input = any(
            isinstance(binding, FieldReference) for binding in source.inputs.values()
        )
        if has_watch_input and len(input_sets) > 1 and _is_not_found(scrape_result):
            scrape_result, input_sets = self._fetch_individually(
                scrape_result, input_sets, progress
            )
        result = build_source_result(
            scrape_result, input_sets, source.variable_inputs, self._clock()
        )
        return replace(result, fingerprint=fingerprint, location_key=location_key)

    def _fetch_individually(
        self, combined_result: ScrapeResult, input_sets: Sequence[InputValues], progress: Progress
    ) -> tuple[ScrapeResult, Sequence[InputValues]]:
        """Run each of `input_sets` separately, skipping the values that the site lacks."""
        successes: list[tuple[ScrapeResult, InputValues]] = []
        for input_set in input_sets:
            inputs: Mapping[str, list[str]] = {name: [value] for name, value in input_set.items()}
            scrape_result = self._sites.run(combined_result.description.name, inputs, progress)
            if scrape_result.is_healthy:
                successes.append((scrape_result, input_set))
            elif not _is_not_found(scrape_result):
                return scrape_result, input_sets
        if not any(scrape_result.is_complete for scrape_result, _input_set in successes):
            return combined_result, input_sets
        results_by_field = zip(
            *(scrape_result.field_results for scrape_result, _input_set in successes), strict=True
        )
        return replace(
            successes[0][0], field_results=tuple(map(merge_run_results, results_by_field))
        ), [success[1] for success in successes]

    def _resolve_binding(self, binding: InputBinding, progress: Progress) -> Sequence[str]:
        if isinstance(binding, LocationField):
            return [self._locations.get_field_value(binding, progress.cancel_event)]
        if isinstance(binding, tuple):
            return binding
        input_watch = next(
            iter(self._store.watches.get_many([binding.watch_id or 0]).values()), None
        )
        if input_watch is None:
            raise PwsError(_("The watch that feeds this one has been deleted."))
        field_values = input_watch.status.get_field_values(binding.field)
        cells = field_values.get_column(binding.column) if field_values else []
        if not (texts := [cell.text for cell in cells if cell and cell.text and not cell.is_ad]):
            message = _("“{watch}” has nothing in “{column}” to look up.")
            raise PwsError(
                message.format(watch=input_watch.watch.name, column=binding.column or binding.field)
            )
        return list(dict.fromkeys(texts))


def _find_missing_reference(watch: Watch, result: SourceResult) -> str:
    """Return a field or column name that the rule uses and `result` lacks, or ""."""
    headings = {field_values.name: field_values.headings for field_values in result.fields}
    for reference in (condition.field_reference for group in watch.rule for condition in group):
        if reference.field and reference.watch_id in (None, watch.id):
            if reference.field not in headings:
                return reference.field
            if reference.column and reference.column not in headings[reference.field]:
                return reference.column
    return ""


def _is_not_found(scrape_result: ScrapeResult) -> bool:
    return (
        scrape_result.failure.error.code is ErrorCode.GONE
        if scrape_result.failure
        else not scrape_result.is_healthy
    )
