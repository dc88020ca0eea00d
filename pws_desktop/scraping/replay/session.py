"""One scrape of a site: run the steps and extract the fields for each input set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.progress import Progress
from pws_desktop.models.fields import FieldResult, FieldState
from pws_desktop.models.site_descriptions import Credentials, ScrapeResult, Site, StepFailure
from pws_desktop.scraping.inputs import InputValues
from pws_desktop.scraping.replay.drivers import Driver, LoadedPage
from pws_desktop.scraping.replay.extraction import create_empty_result, merge_run_results
from pws_desktop.scraping.replay.pagination import PaginatedExtractor
from pws_desktop.scraping.replay.step_runner import ReplayError, StepRunner

# Takes a runner to the page that has the fields.
NavigateFunction = Callable[[StepRunner, InputValues], LoadedPage]


@dataclass(frozen=True, slots=True)
class ScrapeSession:
    site: Site
    driver: Driver
    get_login: Callable[[str], Credentials | None]
    progress: Progress

    def run(self, input_sets: Sequence[InputValues], navigate: NavigateFunction) -> ScrapeResult:
        try:
            pages, results_by_run = zip(
                *(self._scrape_input_set(values, navigate) for values in input_sets), strict=True
            )
        except ReplayError as error:
            return create_failed_result(self.site, error.failure)
        results = tuple(
            merge_run_results(field_results) for field_results in zip(*results_by_run, strict=True)
        )
        tree = pages[0].tree
        return ScrapeResult(
            self.site.description, tree.url, results, tree.language, page=pages[0].page_info
        )

    def _scrape_input_set(
        self, values: InputValues, navigate: NavigateFunction
    ) -> tuple[LoadedPage, list[FieldResult]]:
        runner = StepRunner(self.site, self.driver, self.get_login)
        extractor = PaginatedExtractor(self.site.description, runner, self.driver, self.progress)
        try:
            return navigate(runner, values), extractor.extract_fields()
        except ItemError as error:
            raise runner.create_error(error.info) from None
        except ReplayError as error:
            if (
                not runner.has_skipped_login
                or error.failure.error.code is not ErrorCode.LOGIN_REQUIRED
            ):
                raise
        # The saved session only appeared valid, so log in again.
        return self._scrape_input_set(values, partial(StepRunner.run_steps, force_login=True))


def create_failed_result(site: Site, failure: StepFailure) -> ScrapeResult:
    description = site.description
    results = tuple(
        create_empty_result(field, FieldState.FAILED)
        for field in description.fields
        if not field.detail_of
    )
    return ScrapeResult(description, description.start_url, results, failure=failure)
