"""Select among equivalent sources, and map the result to the first source's schema."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from copy import replace

from pws_desktop.core.errors import OperationCancelled
from pws_desktop.core.progress import Progress
from pws_desktop.models.fields import ValueType
from pws_desktop.models.watches import FieldValues, SourceStrategy
from pws_desktop.network.request_context import POLL_INTERVAL
from pws_desktop.watches.results import SourceResult

SourceFetcher = Callable[[Progress], SourceResult]


def select_source_result(
    strategy: SourceStrategy, fetchers: Sequence[SourceFetcher], progress: Progress
) -> SourceResult:
    """Fetch by `strategy`. If every source fails, return the first source's error."""
    if strategy is SourceStrategy.FIRST or len(fetchers) == 1:
        results = []
        for fetch in fetchers:
            results.append(fetch(progress))
            if results[-1].is_complete:
                break
    else:
        results = _fetch_concurrently(
            fetchers, progress, stop_at_first=strategy is SourceStrategy.FASTEST
        )

    def rank_result(result: SourceResult) -> tuple[bool, bool, float]:
        is_dated = strategy is SourceStrategy.FRESHEST and result.is_complete
        updated = result.updated_at.timestamp() if is_dated and result.updated_at else 0
        return result.is_complete, not result.error_message, updated

    return max(results, key=rank_result)


def _fetch_concurrently(
    fetchers: Sequence[SourceFetcher], progress: Progress, *, stop_at_first: bool
) -> list[SourceResult]:
    shared_progress, pool = Progress(), ThreadPoolExecutor(len(fetchers))
    futures = [pool.submit(fetch, shared_progress) for fetch in fetchers]
    try:
        pending = set(futures)
        while pending:
            if progress.cancel_event.is_set():
                raise OperationCancelled
            done, pending = wait(pending, POLL_INTERVAL, FIRST_COMPLETED)
            if stop_at_first and any(future.result().is_complete for future in done):
                break
        return [future.result() for future in futures if future not in pending]
    finally:
        shared_progress.cancel_event.set()
        pool.shutdown()


def match_names(expected: Sequence[str], actual: Sequence[str]) -> dict[str, str]:
    """Pair equal names, ignoring case. Equally many remaining names pair in order."""
    by_name = {name.casefold(): name for name in actual}
    pairs = {name: by_name[name.casefold()] for name in expected if name.casefold() in by_name}
    unpaired = [name for name in expected if name not in pairs]
    unused = [name for name in actual if name not in pairs.values()]
    return pairs | (
        dict(zip(unpaired, unused, strict=True)) if len(unpaired) == len(unused) else {}
    )


def align_result(result: SourceResult, schemas: Mapping[str, FieldValues]) -> SourceResult:
    """Rename the fields and columns of `result` to `schemas`, which rules and tiles use."""
    pairs, fields_by_name = (
        match_names(list(schemas), list(result.states)),
        {source_field.name: source_field for source_field in result.fields},
    )
    fields = []
    for name, schema in schemas.items():
        if field_values := fields_by_name.get(pairs.get(name, "")):
            source_columns = list(field_values.headings)
            # The columns before a value are its input columns.
            input_headings = (
                {} if field_values.has_items else dict.fromkeys(source_columns[:-1], ValueType.TEXT)
            )
            headings = {**input_headings, **schema.headings}
            columns = match_names(list(headings), source_columns)
            indexes = [
                source_columns.index(columns[heading]) if heading in columns else None
                for heading in headings
            ]
            rows = tuple(
                tuple(None if index is None else row[index] for index in indexes)
                for row in field_values.rows
            )
            fields.append(replace(field_values, name=name, headings=headings, rows=rows))
    return replace(
        result,
        states={name: result.states[pairs[name]] for name in schemas if name in pairs},
        fields=tuple(fields),
        clips={name: result.clips[other] for name, other in pairs.items() if other in result.clips},
    )
