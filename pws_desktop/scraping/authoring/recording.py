"""Convert recorded browser events into steps."""

import re
from collections.abc import Iterable, Mapping
from copy import replace
from dataclasses import dataclass, field
from itertools import chain, count, takewhile
from typing import Any

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.values.locator import learn_value
from pws_desktop.models.site_descriptions import (
    Credentials,
    InputType,
    SiteDescription,
    SiteInput,
    SiteStep,
    StepType,
)
from pws_desktop.scraping.replay.drivers import find_by_node_id, get_node_id
from pws_desktop.scraping.replay.element_lookup import is_next_label
from pws_desktop.scraping.replay.forms import (
    FormControl,
    get_control_caption,
    parse_control,
    parse_form,
)
from pws_desktop.scraping.url_sanitizer import (
    get_clean_path,
    is_secret_name,
    parse_query,
    strip_session,
)
from pws_desktop.text.sanitization import sanitize_line

# Page limit once the recording shows that the list is paginated.
DEFAULT_MAX_PAGES = 10
_MAX_INPUT_NAME_LENGTH = 40


@dataclass(frozen=True, slots=True)
class Recording:
    """Recorded steps. `logins` holds typed credentials by origin; steps never do."""

    steps: tuple[SiteStep, ...] = ()
    logins: Mapping[str, Credentials] = field(default_factory=dict)


def create_open_step(url: Url) -> SiteStep:
    """Return a step that opens `url`, with its query parameters as inputs."""
    clean_url = strip_session(url)
    pairs = parse_query(Url.parse(clean_url))
    names = [name for name, _value in pairs]
    inputs = tuple(
        SiteInput(name, name, default=value)
        for name, value in pairs
        if re.fullmatch(r"[\w.\[\]-]{1,40}", name)
        and names.count(name) == 1
        and not is_secret_name(name)
    )
    return SiteStep(StepType.OPEN, clean_url, inputs=inputs)


def with_step(recording: Recording, step: SiteStep) -> Recording:
    steps = recording.steps
    if step.step_type in (StepType.SUBMIT, StepType.SET):
        # A submit step includes filling in its form, and only a control's last value counts.
        steps = tuple(
            earlier_step
            for index, earlier_step in enumerate(steps)
            if not _is_superseded(steps[index:], step)
        )
    if step.is_login and steps and steps[-1].is_login and steps[-1].path == step.path:
        # A repeated login means that the first attempt failed, so replace it.
        step, steps = replace(step, url=steps[-1].url), steps[:-1]
    if step.step_type is StepType.OPEN and all(
        earlier.step_type is StepType.OPEN for earlier in steps
    ):
        steps = ()
    existing_names = [site_input.name for earlier in steps for site_input in earlier.inputs]
    inputs = []
    for site_input in step.inputs:
        inputs.append(replace(site_input, name=make_unique_name(site_input.name, existing_names)))
        existing_names.append(inputs[-1].name)
    return replace(recording, steps=(*steps, replace(step, inputs=tuple(inputs))))


def with_event(recording: Recording, event: Mapping[str, Any]) -> Recording:
    """Add a recorder script event: its kind, a DOM snapshot and node ids within it."""
    url = Url.try_parse(event["url"])
    tree = PageTree(event["html"], url) if url else None
    element = find_by_node_id(tree, event["mark"]) if tree else None
    if tree is None or element is None:
        return recording
    base_step = SiteStep(StepType.CLICK, strip_session(tree.url))
    if event["kind"] == "click":
        return with_step(recording, _build_click_step(tree, element, base_step))
    if event["kind"] == "change":
        controls = [parse_control(tree, element)]
        step = replace(base_step, step_type=StepType.SET, target=learn_value(tree, element))
    else:
        button = find_by_node_id(tree, event.get("button") or 0)
        form = parse_form(tree, element, button)
        controls = [
            control
            for control in form.controls
            if control.widget and not tree.is_hidden(control.element)
        ]
        step = replace(
            base_step,
            step_type=StepType.SUBMIT,
            label="" if button is None else get_control_caption(tree, button),
            path=get_clean_path(form.action) if form.action else "",
            is_post=form.is_post,
        )
    inputs = tuple(_build_input(tree, control) for control in controls)
    if passwords := [candidate for candidate in controls if candidate.widget is InputType.PASSWORD]:
        inputs, user = _convert_login_inputs(inputs)
        password = event["passwords"].get(str(get_node_id(tree, passwords[0].element)), "")
        recording = replace(
            recording, logins={**recording.logins, tree.url.origin: Credentials(user, password)}
        )
    return with_step(recording, replace(step, inputs=inputs))


def infer_pagination(description: SiteDescription) -> SiteDescription:
    """Convert trailing clicks on "Next" into pagination settings."""
    steps, last = list(description.steps), description.steps[-1]
    is_repeated = len(steps) > 2 and (steps[-2].step_type, steps[-2].label) == (
        last.step_type,
        last.label,
    )
    if last.step_type not in (StepType.FOLLOW, StepType.CLICK) or not (
        is_repeated or is_next_label(last.label)
    ):
        return description
    while (steps[-1].step_type, steps[-1].label) == (last.step_type, last.label):
        ends_at = steps.pop().url
    max_pages = max(len(description.steps) - len(steps) + 1, DEFAULT_MAX_PAGES)
    return replace(
        description,
        steps=tuple(steps),
        final_url=ends_at,
        max_pages=max_pages,
        next_label=last.label,
    )


def make_unique_name(base_name: str, existing_names: Iterable[str]) -> str:
    existing_names = set(existing_names)
    numbered = (f"{base_name} {number}" for number in count(2))
    return next(name for name in chain([base_name], numbered) if name not in existing_names)


def _build_click_step(tree: PageTree, element: int, base_step: SiteStep) -> SiteStep:
    link = tree.get_cell(element).link if tree.get_tag(element) == "a" else None
    is_navigation = link is not None and not (
        tree.get_attribute(element, "href") or "#"
    ).startswith("#")
    return replace(
        base_step,
        step_type=StepType.FOLLOW if is_navigation else StepType.CLICK,
        label=get_control_caption(tree, element),
        path=get_clean_path(link) if link and is_navigation else "",
        target=learn_value(tree, element),
    )


def _build_input(tree: PageTree, control: FormControl) -> SiteInput:
    name = control.name or control.label or tree.get_attribute(control.element, "id") or _("input")
    value = next(iter(control.values), "")
    return SiteInput(
        sanitize_line(name.replace("=", " "), _MAX_INPUT_NAME_LENGTH) or _("input"),
        control.name,
        control.widget or InputType.TEXT,
        value,
        control.label,
        is_required=control.is_required,
        choices=control.choices,
    )


def _convert_login_inputs(inputs: tuple[SiteInput, ...]) -> tuple[tuple[SiteInput, ...], str]:
    """Clear the credentials in `inputs`; also return the user name before the password."""
    preceding = takewhile(
        lambda site_input: site_input.input_type is not InputType.PASSWORD, inputs
    )
    user = next(
        (
            site_input
            for site_input in reversed(list(preceding))
            if site_input.input_type is InputType.TEXT
        ),
        None,
    )
    cleared = (
        replace(
            site_input,
            input_type=InputType.USER if site_input is user else site_input.input_type,
            default="",
            is_required=False,
        )
        if site_input is user or site_input.is_secret
        else site_input
        for site_input in inputs
    )
    return tuple(cleared), user.default if user else ""


def _is_superseded(steps: tuple[SiteStep, ...], step: SiteStep) -> bool:
    """Return whether `steps[0]` sets a control that `step` sets again on the same page."""
    if steps[0].step_type is not StepType.SET or not all(
        later_step.url == step.url and later_step.needs_browser for later_step in steps
    ):
        return False
    [earlier_input] = steps[0].inputs
    return any(
        other.control_name == earlier_input.control_name
        and (earlier_input.control_name or other.label == earlier_input.label)
        for other in step.inputs
    )
