"""Run a site description by the cheapest verified method: direct request, HTTP or browser."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import replace
from dataclasses import astuple
from datetime import timedelta
from functools import partial
from http.cookiejar import CookieJar

from pws_desktop.core.browser_protocol import BrowserCommandChannel, HeadlessBrowserFactory
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie, Request, RequestPurpose
from pws_desktop.models.site_descriptions import (
    DirectRequest,
    ScrapeResult,
    Site,
    SiteStep,
    StepFailure,
    StepType,
)
from pws_desktop.network.cookies import create_cookie_jar, list_cookies
from pws_desktop.network.http_client import HttpClient
from pws_desktop.scraping.inputs import InputValues, expand_inputs
from pws_desktop.scraping.logins import LoginStore
from pws_desktop.scraping.replay.conditional_fetch import ResponseFingerprint, scrape_response
from pws_desktop.scraping.replay.direct_request import (
    can_derive_direct_request,
    derive_direct_request,
    fill_request,
    matches_earlier_inputs,
)
from pws_desktop.scraping.replay.drivers import BrowserDriver, Driver, HttpDriver, LoadedPage
from pws_desktop.scraping.replay.extraction import get_records_key
from pws_desktop.scraping.replay.session import (
    NavigateFunction,
    ScrapeSession,
    create_failed_result,
)
from pws_desktop.scraping.replay.step_runner import StepRunner, build_step_url

# A site can silently start ignoring a parameter, so a direct request is verified again after this
# time.
_DIRECT_REQUEST_TTL = timedelta(days=7)
_TRANSIENT_CAUSES = (
    ErrorCode.TIMEOUT,
    ErrorCode.CONNECTION,
    ErrorCode.OFFLINE,
    ErrorCode.NO_NETWORK,
)
_DYNAMIC_CONTENT = re.compile(r"<(script|iframe|frame)\b|http-equiv=.?refresh", re.IGNORECASE)


class SiteReplayer:
    """Runs site descriptions and detects which method each needs."""

    def __init__(
        self,
        http_client: HttpClient,
        logins: LoginStore,
        browser: HeadlessBrowserFactory | None,
        clock: Clock,
    ) -> None:
        self._http_client = http_client
        self._logins = logins
        self._browser = browser
        self._clock = clock

    def run(
        self, site: Site, inputs: Mapping[str, Sequence[str]], progress: Progress
    ) -> tuple[ScrapeResult, Site]:
        """Return the result, and `site` updated with what the run detected."""
        input_sets = expand_inputs(site.description, inputs)
        if site.needs_approval:
            return _create_unapproved_result(site), site
        age = timedelta(seconds=self._clock().timestamp() - (site.derivation_attempted_at or 0))
        is_expired = abs(age) > _DIRECT_REQUEST_TTL
        if (
            site.direct_request
            and not is_expired
            and all(matches_earlier_inputs(site.direct_request, item) for item in input_sets)
        ):
            return self._run_direct_request(site, site.direct_request, input_sets, progress)
        scrape_result, site = self._run_steps(site, input_sets, progress)
        has_rows = scrape_result.is_healthy and any(
            item.rows for item in scrape_result.field_results
        )
        if (
            is_expired
            and has_rows
            and site.needs_browser is False
            and can_derive_direct_request(site.description)
        ):
            site = self._update_direct_request(site, input_sets[0], progress)
        return scrape_result, site

    def fetch_if_changed(
        self,
        site: Site,
        values: InputValues,
        fingerprint: str,
        parser_executor: Executor,
        progress: Progress,
    ) -> tuple[ScrapeResult | None, str]:
        """Fetch a single-request site, and parse it only if it differs from `fingerprint`."""
        url = build_step_url(site.description.steps[0], values)
        previous = ResponseFingerprint.from_text(fingerprint, site, url)
        try:
            with self._open_cookie_jar() as jar:
                request = Request(
                    url, RequestPurpose.REPLAY, previous.conditional_headers, cookie_jar=jar
                )
                response = self._http_client.get(request, progress.cancel_event)
            if current := previous.match_response(response):
                return None, current.text
            return parser_executor(partial(scrape_response, site, response, previous))
        except ItemError as error:
            return create_failed_result(site, _create_first_step_failure(site, error.info)), ""

    def run_on_url(self, site: Site, url: Url, progress: Progress) -> ScrapeResult:
        """Extract the fields from `url`, skipping the steps."""
        single_page_description = replace(
            site.description, steps=(SiteStep(StepType.OPEN, url.href),), max_pages=1
        )
        scrape_result, _site = self._run_steps(
            replace(site, description=single_page_description), [{}], progress
        )
        return scrape_result

    def replay_in_browser(
        self, site: Site, inputs: Mapping[str, Sequence[str]], channel: BrowserCommandChannel
    ) -> None:
        """Run the steps in the visible browser behind `channel`."""
        if site.needs_approval:
            raise ItemError(ErrorCode.UNAPPROVED)
        runner = StepRunner(
            site, BrowserDriver(channel, can_interact=site.is_approved), self._logins.get
        )
        runner.run_steps(expand_inputs(site.description, inputs)[0])

    def run_on_page(self, site: Site, page: LoadedPage, progress: Progress) -> ScrapeResult:
        """Extract the fields from `page`, which is already loaded."""
        with self._open_http_driver(progress) as driver:
            return self._run_session(
                site, [{}], driver, lambda runner, _values: runner.set_page(page), progress
            )

    def fetch_page(self, url: Url, progress: Progress) -> LoadedPage:
        with self._open_http_driver(progress) as driver:
            page = driver.open_url(url)
        if page.error_info:
            raise ItemError(page.error_info.code, page.error_info.detail)
        return page

    def _run_direct_request(
        self,
        site: Site,
        direct_request: DirectRequest,
        input_sets: list[InputValues],
        progress: Progress,
    ) -> tuple[ScrapeResult, Site]:
        with self._open_http_driver(progress) as driver:

            def send_request(runner: StepRunner, values: InputValues) -> LoadedPage:
                return runner.set_page(
                    driver.send_request(fill_request(direct_request, site.description, values), {})
                )

            direct_result = self._run_session(site, input_sets, driver, send_request, progress)
        # An empty result can also mean that the site no longer accepts the request, so compare with
        # the steps.
        if direct_result.is_complete:
            return direct_result, site
        steps_result, site = self._run_steps(site, input_sets, progress)
        if steps_result.is_healthy and not _has_same_records(direct_result, steps_result):
            site = replace(site, direct_request=None, derivation_attempted_at=None)
        return steps_result, site

    def _run_steps(
        self, site: Site, input_sets: list[InputValues], progress: Progress
    ) -> tuple[ScrapeResult, Site]:
        if site.needs_browser or any(step.needs_browser for step in site.description.steps):
            return self._run_in_browser(site, input_sets, progress), replace(
                site, needs_browser=True
            )
        with self._open_http_driver(progress) as driver:
            http_result = self._run_session(
                site, input_sets, driver, StepRunner.run_steps, progress
            )
        if self._browser is None or not _should_try_browser(site, http_result):
            return http_result, replace(
                site, needs_browser=False
            ) if http_result.is_healthy else site
        browser_result = self._run_in_browser(site, input_sets, progress)
        if not browser_result.is_healthy:
            return browser_result if _is_inconclusive(
                http_result, browser_result
            ) else http_result, site
        if not _has_same_records(http_result, browser_result):
            return browser_result, replace(site, needs_browser=True)
        # Two empty results do not show that HTTP is sufficient.
        is_conclusive = not http_result.field_results or any(
            result.rows for result in http_result.field_results
        )
        return http_result, replace(site, needs_browser=False) if is_conclusive else site

    def _run_in_browser(
        self, site: Site, input_sets: list[InputValues], progress: Progress
    ) -> ScrapeResult:
        if self._browser is None:
            return create_failed_result(
                site, _create_first_step_failure(site, ErrorInfo(ErrorCode.NEEDS_BROWSER))
            )
        old_cookies = self._logins.load_cookies()
        try:
            with self._browser(progress.cancel_event) as channel:
                channel({"do": "cookies", "add": list(map(astuple, old_cookies))})
                driver = BrowserDriver(channel, can_interact=site.is_approved)
                scrape_result = self._run_session(
                    site, input_sets, driver, StepRunner.run_steps, progress
                )
                changes = channel({"do": "cookies", "add": []})
        except ItemError as error:
            return create_failed_result(site, _create_first_step_failure(site, error.info))
        added, removed = (
            {Cookie(*values) for values in changes[key]} for key in ("added", "removed")
        )
        # Keep a cookie that was removed and then set again unchanged.
        self._logins.update_cookies(added.difference(old_cookies), removed - added)
        return scrape_result

    @contextmanager
    def _open_http_driver(self, progress: Progress) -> Iterator[HttpDriver]:
        with self._open_cookie_jar() as jar:
            yield HttpDriver(self._http_client, jar, progress.cancel_event)

    @contextmanager
    def _open_cookie_jar(self) -> Iterator[CookieJar]:
        jar = create_cookie_jar(self._logins.load_cookies())
        before = set(list_cookies(jar))
        try:
            yield jar
        finally:
            after = set(list_cookies(jar))
            self._logins.update_cookies(after - before, before - after)

    def _run_session(
        self,
        site: Site,
        input_sets: list[InputValues],
        driver: Driver,
        navigate: NavigateFunction,
        progress: Progress,
    ) -> ScrapeResult:
        return ScrapeSession(site, driver, self._logins.get, progress).run(input_sets, navigate)

    def _update_direct_request(self, site: Site, values: InputValues, progress: Progress) -> Site:
        direct_request = derive_direct_request(
            site.description,
            values,
            lambda: HttpDriver(self._http_client, create_cookie_jar([]), progress.cancel_event),
            lambda driver: StepRunner(site, driver, lambda _origin: None).run_steps(values),
        )
        return replace(
            site, direct_request=direct_request, derivation_attempted_at=self._clock().timestamp()
        )


def _should_try_browser(site: Site, http_result: ScrapeResult) -> bool:
    """Scripts may replace a plausible value, so scripted pages are run both ways once."""
    if http_result.failure and http_result.failure.error.code is ErrorCode.NEEDS_BROWSER:
        return True
    page = http_result.failure.page if http_result.failure else http_result.page
    return (
        site.needs_browser is None and page is not None and bool(_DYNAMIC_CONTENT.search(page.html))
    )


def _is_inconclusive(http_result: ScrapeResult, browser_result: ScrapeResult) -> bool:
    """Return whether the browser failed in a way that leaves `http_result` without support."""
    cause = browser_result.failure.error.code if browser_result.failure else None
    # Without a browser, even a healthy value may be a placeholder that a script replaces.
    return cause is ErrorCode.CHILD_PROCESS or (
        cause in _TRANSIENT_CAUSES and not http_result.is_healthy
    )


def _has_same_records(first: ScrapeResult, second: ScrapeResult) -> bool:
    are_healthy = first.is_healthy and second.is_healthy
    return are_healthy and get_records_key(first.field_results) == get_records_key(
        second.field_results
    )


def _create_first_step_failure(site: Site, error_info: ErrorInfo) -> StepFailure:
    return StepFailure(1, str(site.description.steps[0]), error_info)


def _create_unapproved_result(site: Site) -> ScrapeResult:
    steps = enumerate(site.description.steps, 1)
    number, step = next((step_number, step) for step_number, step in steps if step.has_side_effects)
    return create_failed_result(
        site, StepFailure(number, str(step), ErrorInfo(ErrorCode.UNAPPROVED))
    )
