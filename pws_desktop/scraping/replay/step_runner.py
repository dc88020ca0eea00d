"""Execute a description's steps with the site's current links, tokens and session."""

from collections.abc import Callable, Sequence
from copy import replace

from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.site_descriptions import (
    Credentials,
    InputType,
    Site,
    SiteInput,
    SiteStep,
    StepFailure,
    StepType,
)
from pws_desktop.scraping.inputs import InputValues
from pws_desktop.scraping.replay import element_lookup
from pws_desktop.scraping.replay.drivers import Driver, LoadedPage
from pws_desktop.scraping.replay.forms import FormControl, parse_form
from pws_desktop.scraping.url_sanitizer import get_clean_path, replace_query_values

# Error codes that an unexpected login page would otherwise produce.
_LOGIN_WALL_CODES = (ErrorCode.ELEMENT_NOT_FOUND, ErrorCode.BLOCKED)
_PASSWORD_SELECTOR = "input[type=password i]"
# A page with a password input and more text than this merely includes a login form.
_MAX_LOGIN_PAGE_LENGTH = 1500


class ReplayError(PwsError):
    def __init__(self, failure: StepFailure) -> None:
        super().__init__(str(failure))
        self.failure = failure


def build_step_url(step: SiteStep, values: InputValues) -> Url:
    """Return the URL of an open step, with `values` as its query parameters."""
    return replace_query_values(
        Url.parse(step.url),
        {site_input.control_name: values[site_input.name] for site_input in step.inputs},
    )


def is_login_wall(page: LoadedPage) -> bool:
    return page.tree.get_text_length(0) < _MAX_LOGIN_PAGE_LENGTH and bool(
        page.tree.select_elements(_PASSWORD_SELECTOR)
    )


def _has_login_prompt(page: LoadedPage, login_page: Url, earlier_steps: Sequence[SiteStep]) -> bool:
    """Detect a login form or link, since member URLs may also load when logged out."""
    tree = page.tree
    if tree.select_elements(_PASSWORD_SELECTOR):
        return True
    if earlier_steps and earlier_steps[-1].step_type is StepType.FOLLOW:
        return element_lookup.find_target(tree, replace(earlier_steps[-1], target=None)) is not None
    paths = {
        get_clean_path(url)
        for element in tree.select_elements("a[href]")
        if (url := tree.get_link_url(element))
    }
    return get_clean_path(login_page) in paths - {"/", get_clean_path(tree.url)}


class StepRunner:
    """Executes the steps of one run. `current_page` is the last loaded page."""

    def __init__(
        self, site: Site, driver: Driver, get_login: Callable[[str], Credentials | None]
    ) -> None:
        self._site, self._steps = site, site.description.steps
        self._driver = driver
        self._get_login = get_login
        self._step_index, self._login_origin = 0, ""
        self.current_page: LoadedPage | None = None
        self.has_skipped_login = False

    @property
    def page(self) -> LoadedPage:
        """`current_page`, which must have been set by a step."""
        assert self.current_page is not None
        return self.current_page

    def run_steps(self, values: InputValues, *, force_login: bool = False) -> LoadedPage:
        first_index = 0 if force_login else self._try_resume_session()
        self.has_skipped_login = first_index > 0
        for index in range(first_index, len(self._steps)):
            self._step_index = index
            try:
                self.set_page(self._execute_step(self._steps[index], values))
            except ItemError as error:
                raise self.create_error(error.info) from None
        return self.page

    def set_page(self, page: LoadedPage) -> LoadedPage:
        self.current_page = page
        if page.error_info:
            raise ItemError(page.error_info.code, page.error_info.detail)
        return page

    def wait_for[T](self, find: Callable[[LoadedPage], T | None]) -> T | None:
        """Poll the page until `find` returns a value, so that scripts can finish."""
        page = self.current_page
        while page is not None:
            self.current_page = page
            if (result := find(page)) is not None:
                return result
            page = self._driver.poll_page()
        return None

    def create_error(self, error_info: ErrorInfo, activity: str = "") -> ReplayError:
        """Build a ReplayError. An unexpected login page is reported as an expired login."""
        is_expected = self._steps[self._step_index].is_login and not activity
        has_login_wall = (
            self.current_page is not None and is_login_wall(self.current_page) and not is_expected
        )
        if has_login_wall and error_info.code in _LOGIN_WALL_CODES:
            error_info = ErrorInfo(
                ErrorCode.LOGIN_REQUIRED, _("it has expired; log in to the site again")
            )
        step_number = self._step_index + 1 + bool(activity)
        page_info = self.current_page.page_info if self.current_page else None
        activity = activity or str(self._steps[self._step_index])
        return ReplayError(
            StepFailure(step_number, activity, error_info, page_info, self._login_origin)
        )

    def _try_resume_session(self) -> int:
        """Return the step index after the login if the saved session is valid, else 0."""
        login_index = max(
            (index for index, step in enumerate(self._steps) if step.is_login), default=0
        )
        earlier_steps, later_steps = self._steps[1:login_index], self._steps[login_index + 1 :]
        member_url = Url.try_parse(
            later_steps[0].url if later_steps else self._site.description.final_url
        )
        if (
            not login_index
            or member_url is None
            or any(step.step_type is StepType.SUBMIT for step in earlier_steps)
        ):
            return 0
        try:
            page = self._driver.open_url(member_url)
        except ItemError:
            return 0
        if page.error_info or get_clean_path(page.tree.url) != get_clean_path(member_url):
            return 0
        if _has_login_prompt(page, Url.parse(self._steps[login_index].url), earlier_steps):
            return 0
        self.current_page, self._step_index = page, login_index
        return login_index + 1

    def _execute_step(self, step: SiteStep, values: InputValues) -> LoadedPage:
        if step.step_type is StepType.OPEN:
            return self._driver.open_url(build_step_url(step, values))
        if step.step_type is StepType.SUBMIT:
            return self._submit_form(step, values)
        if step.step_type is StepType.SET:
            page, control = self._require_element(
                lambda page: element_lookup.find_control(page.tree, step)
            )
            return self._driver.set_control(
                page, control, self._resolve_value(step, step.inputs[0], control, values)
            )
        page, element = self._require_element(
            lambda page: element_lookup.find_target(page.tree, step)
        )
        return self._driver.click_element(page, element)

    def _submit_form(self, step: SiteStep, values: InputValues) -> LoadedPage:
        page, (form, controls) = self._require_element(
            lambda page: element_lookup.find_form(page.tree, step)
        )
        button = element_lookup.find_button(page.tree, form, step.label)
        if button is None and step.label and len(form.buttons) > 1:
            raise ItemError(ErrorCode.ELEMENT_NOT_FOUND, step.label)
        form = parse_form(page.tree, form.element, button)
        if form.is_post and not self._site.is_approved:
            raise ItemError(ErrorCode.UNAPPROVED)
        if step.is_login and form.action and form.action.origin != page.tree.url.origin:
            raise ItemError(
                ErrorCode.LOGIN_REQUIRED, _("its form would send the password to another site")
            )
        control_values = {
            control: self._resolve_value(step, site_input, control, values)
            for site_input, control in controls.items()
        }
        result_page = self._driver.submit_form(page, form, control_values, button)
        if step.is_login and element_lookup.find_form(result_page.tree, step):
            self.current_page, self._login_origin = result_page, page.tree.url.origin
            raise ItemError(
                ErrorCode.LOGIN_REQUIRED, _("the site refused the name or the password")
            )
        return result_page

    def _require_element[T](self, find: Callable[[LoadedPage], T | None]) -> tuple[LoadedPage, T]:
        result = self.wait_for(find)
        if result is None:
            raise ItemError(ErrorCode.ELEMENT_NOT_FOUND)
        return self.page, result

    def _resolve_value(
        self, step: SiteStep, site_input: SiteInput, control: FormControl, values: InputValues
    ) -> str:
        if site_input.is_secret:
            return self._get_credential(site_input)
        value = values[site_input.name]
        values_by_label = {choice.label: choice.value for choice in control.choices}
        # A radio button that is set on its own does not list the other choices of its group.
        is_single_radio = step.step_type is StepType.SET and len(values_by_label) < 2
        if site_input.input_type is not InputType.CHOICE or not value or is_single_radio:
            return value
        # Match by label first: submitted values change more often than labels.
        if (
            site_input.get_choice_label(value) not in values_by_label
            and value not in values_by_label.values()
        ):
            raise ItemError(ErrorCode.ELEMENT_NOT_FOUND, site_input.get_choice_label(value))
        return values_by_label.get(site_input.get_choice_label(value), value)

    def _get_credential(self, site_input: SiteInput) -> str:
        """Use the login of the current page's origin, regardless of the description."""
        origin = self.page.tree.url.origin
        if (login := self._get_login(origin)) is None:
            self._login_origin = origin
            raise ItemError(
                ErrorCode.LOGIN_REQUIRED, _("it has expired, and no password is stored")
            )
        return login.password if site_input.input_type is InputType.PASSWORD else login.user
