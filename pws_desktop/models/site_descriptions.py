"""Site descriptions. They hold no password, cookie or hidden form value, so are shareable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import msgspec
from msgspec import Struct

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.fields import Field, FieldResult, Locator

MAX_PAGES = 200
MAX_DETAIL_PAGES = 500

# Applies to the names of descriptions, fields and columns.
MAX_NAME_LENGTH = 100


class InputType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    DATE = "date"
    CHOICE = "choice"
    CHECKBOX = "checkbox"
    USER = "user"
    PASSWORD = "password"


class InputChoice(Struct, frozen=True):
    label: str = msgspec.field(name="shown")
    value: str = msgspec.field(name="submitted")


class SiteInput(Struct, frozen=True):
    """A form input. `control_name` is its name on the site, and `name` in the application.

    `default` is the submitted value. A checked checkbox submits its only choice.
    """

    name: str = msgspec.field(name="name")
    control_name: str = msgspec.field(name="control")
    input_type: InputType = msgspec.field(name="widget", default=InputType.TEXT)
    default: str = msgspec.field(name="default", default="")
    label: str = msgspec.field(name="label", default="")
    is_required: bool = msgspec.field(name="mandatory", default=False)
    choices: tuple[InputChoice, ...] = msgspec.field(name="choices", default=())

    @property
    def is_secret(self) -> bool:
        return self.input_type in (InputType.USER, InputType.PASSWORD)

    def get_choice_label(self, value: str) -> str:
        return next((choice.label for choice in self.choices if choice.value == value), value)


class StepType(StrEnum):
    OPEN = "open"
    FOLLOW = "follow"
    SUBMIT = "submit"
    # CLICK and SET require a browser.
    CLICK = "click"
    SET = "set"


class SiteStep(Struct, frozen=True):
    """One recorded user action. `url` is the page it ran on, or the URL to open."""

    step_type: StepType = msgspec.field(name="move")
    url: str = msgspec.field(name="url")
    label: str = msgspec.field(name="label", default="")
    # The URL path that the link or form led to.
    path: str = msgspec.field(name="path", default="")
    is_post: bool = msgspec.field(name="posts", default=False)
    inputs: tuple[SiteInput, ...] = msgspec.field(name="inputs", default=())
    target: Locator | None = msgspec.field(name="target", default=None)

    @property
    def is_login(self) -> bool:
        return any(site_input.input_type is InputType.PASSWORD for site_input in self.inputs)

    @property
    def needs_browser(self) -> bool:
        return self.step_type in (StepType.CLICK, StepType.SET)

    @property
    def has_side_effects(self) -> bool:
        """Whether replaying the step might modify the site or send it credentials."""
        return (
            self.is_post
            or self.needs_browser
            or any(site_input.is_secret for site_input in self.inputs)
        )

    def __str__(self) -> str:
        names = ", ".join(site_input.label or site_input.name for site_input in self.inputs)
        templates = {
            StepType.OPEN: _("Open {url}"),
            StepType.FOLLOW: _("Follow “{label}”"),
            StepType.SUBMIT: _("Fill in {names}") if names else _("Press “{label}”"),
            StepType.CLICK: _("Click “{label}”"),
            StepType.SET: _("Set {names}"),
        }
        text = _("Log in") if self.is_login else templates[self.step_type]
        return text.format(url=self.url, label=self.label, names=names)


class SiteDescription(Struct, frozen=True):
    """Recorded steps and fields. Without `fields`, it is a smart bookmark.

    `next_label` is the text of a non-standard next-page link. `final_url` is the page on which the
    recording ended.
    """

    name: str = msgspec.field(name="name")
    steps: tuple[SiteStep, ...] = msgspec.field(name="steps")
    fields: tuple[Field, ...] = msgspec.field(name="fields", default=())
    final_url: str = msgspec.field(name="ends_at", default="")
    max_pages: int = msgspec.field(name="most_pages", default=1)
    next_label: str = msgspec.field(name="next_label", default="")
    max_detail_pages: int = msgspec.field(name="most_details", default=20)
    # "." or ",", to override the decimal mark implied by the page's language.
    decimal_mark: str = msgspec.field(name="decimal_mark", default="")

    @property
    def start_url(self) -> Url:
        return Url.parse(self.steps[0].url)

    @property
    def login_url(self) -> Url:
        return Url.parse(next((step for step in self.steps if step.is_login), self.steps[0]).url)

    @property
    def inputs(self) -> tuple[SiteInput, ...]:
        return tuple(
            site_input
            for step in self.steps
            for site_input in step.inputs
            if not site_input.is_secret
        )

    @property
    def has_side_effects(self) -> bool:
        return any(step.has_side_effects for step in self.steps)


class DirectRequest(Struct, frozen=True):
    """A single request that is equivalent to all the steps of a description.

    The last step's inputs are added to `constants`. Inputs of earlier steps may affect the request
    in any way, so it is valid only for the values in `earlier_inputs`.
    """

    url: str = msgspec.field(name="url")
    is_post: bool = msgspec.field(name="posts")
    encoding: str = msgspec.field(name="encoding")
    constants: tuple[tuple[str, str], ...] = msgspec.field(name="constants")
    earlier_inputs: tuple[tuple[str, str], ...] = msgspec.field(name="earlier", default=())


class Site(Struct, frozen=True):
    """A site description with its local state: approval and replay optimizations."""

    description: SiteDescription = msgspec.field(name="description")
    is_approved: bool = msgspec.field(name="is_approved", default=False)
    # None until a run has shown whether plain HTTP gives the same result as a browser.
    needs_browser: bool | None = msgspec.field(name="needs_browser", default=None)
    direct_request: DirectRequest | None = msgspec.field(name="shortcut", default=None)
    # Unix time of the last attempt to derive `direct_request`.
    derivation_attempted_at: float | None = msgspec.field(name="flattened_at", default=None)

    @property
    def needs_approval(self) -> bool:
        return self.description.has_side_effects and not self.is_approved


@dataclass(frozen=True, slots=True)
class Credentials:
    user: str = field(repr=False)
    password: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class PageInfo:
    """A page that was loaded during a replay."""

    url: Url
    title: str
    html: str = field(repr=False)
    # The response's Cache-Control, ETag and Last-Modified headers.
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StepFailure:
    """A failed step. `step_number` is 1-based; `login_origin` is set if a login would help."""

    step_number: int
    step_label: str
    error: ErrorInfo
    page: PageInfo | None = None
    login_origin: str = ""

    def __str__(self) -> str:
        parts = {"number": self.step_number, "doing": self.step_label, "fault": self.error}
        if self.page is None:
            return _("Step {number}, {doing}: {fault}.").format(**parts)
        # The query string or a path parameter after ";" may hold a session ID.
        url = self.page.url.origin + self.page.url.path.partition(";")[0]
        text = _("Step {number}, {doing}: {fault}. The page was “{title}”, at {url}")
        return text.format(**parts, title=self.page.title, url=url)


@dataclass(frozen=True, slots=True)
class ScrapeResult:
    """The result of replaying a site description."""

    description: SiteDescription
    url: Url
    field_results: tuple[FieldResult, ...]
    language: str = ""
    failure: StepFailure | None = None
    # The first page from which fields were extracted.
    page: PageInfo | None = None

    @property
    def is_healthy(self) -> bool:
        return self.failure is None and all(
            field_result.is_healthy for field_result in self.field_results
        )

    @property
    def is_complete(self) -> bool:
        """Whether every field has rows, which proves that the replay method works."""
        return self.failure is None and all(
            field_result.rows for field_result in self.field_results
        )
