"""Find the link, button or form of a recorded step on the current page."""

import re

from rapidfuzz import fuzz

from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.values.locator import locate_value
from pws_desktop.models.fields import FieldState
from pws_desktop.models.site_descriptions import InputType, SiteInput, SiteStep, StepType
from pws_desktop.scraping.replay.forms import (
    FormControl,
    HtmlForm,
    get_control_caption,
    get_control_key,
    parse_control,
    parse_forms,
)
from pws_desktop.scraping.url_sanitizer import get_clean_path

_CLICKABLE = (
    "a, button, summary, input[type=button], input[type=submit], [role], [onclick], [tabindex]"
)
# "Next" against "Next page" scores 100; "Log in" against "Log out" 77.
_MIN_SIMILARITY = 85
_NEXT_LABEL = re.compile(
    r"\W*(next( page| results)?|older( posts| entries)?|weiter|nächste( seite)?|(page )?suivante?"
    r"|siguiente|次へ|下一页)\W*|[›»>→]",
    re.IGNORECASE,
)


def is_next_label(label: str) -> bool:
    return _NEXT_LABEL.fullmatch(label) is not None


def find_target(tree: PageTree, step: SiteStep) -> int | None:
    """Find the element of `step` by label, then locator, link path and similar label."""
    is_link = step.step_type is StepType.FOLLOW
    captions = {
        element: get_control_caption(tree, element)
        for element in tree.select_elements("a[href]" if is_link else _CLICKABLE)
    }
    state, located = _locate_target(tree, step)
    by_label = [
        element for element, caption in captions.items() if caption and caption == step.label
    ]
    by_path = [
        element
        for element in captions
        if is_link and (url := tree.get_cell(element).link) and get_clean_path(url) == step.path
    ]
    if by_label:
        return min(by_label, key=lambda element: (element != located, element not in by_path))
    if located is not None and (state is FieldState.FOUND or located in by_path):
        return located
    if len({tree.get_cell(element).link for element in by_path}) == 1:
        return by_path[0]
    by_similar_label = [
        element for element, caption in captions.items() if _is_similar(caption, step.label)
    ]
    if located in by_similar_label or (located is not None and not is_link):
        return located
    return by_similar_label[0] if len(by_similar_label) == 1 else None


def find_next_link(tree: PageTree, label: str) -> int | None:
    """Return the link or button to the next page of a list."""
    enabled = ":not([disabled], [aria-disabled=true], .disabled)"
    captions = {
        element: get_control_caption(tree, element)
        for element in tree.select_elements(f"a[href]{enabled}, button{enabled}")
    }
    for candidates in (
        [element for element, caption in captions.items() if label and caption == label],
        tree.select_elements("a[href][rel~=next]"),
        [element for element, caption in captions.items() if is_next_label(caption)],
    ):
        if candidates:
            # Prefer links, since a button is likely a carousel's; and "›" over "»", which leads to
            # the last page.
            return min(
                candidates,
                key=lambda element: (tree.get_tag(element) != "a", captions.get(element) == "»"),
            )
    return None


def find_form(
    tree: PageTree, step: SiteStep
) -> tuple[HtmlForm, dict[SiteInput, FormControl]] | None:
    """Return the form that has all inputs of `step`, and the control for each."""
    candidates = []
    for form in parse_forms(tree):
        controls = {
            site_input: _find_input_control(site_input, form.controls) for site_input in step.inputs
        }
        action_matches = form.action is not None and get_clean_path(form.action) == step.path
        label_matches = any(
            get_control_caption(tree, button) == step.label for button in form.buttons
        )
        if all(controls.values()) and (step.inputs or (label_matches and action_matches)):
            matched_controls = {
                site_input: control for site_input, control in controls.items() if control
            }
            candidates.append((action_matches, label_matches, form, matched_controls))
    best = max(candidates, key=lambda candidate: candidate[:2], default=None)
    return best[2:] if best else None


def find_button(tree: PageTree, form: HtmlForm, label: str) -> int | None:
    """Return the button that matches `label`, or the only one. A wrong one could do harm."""
    similar = [
        button for button in form.buttons if _is_similar(get_control_caption(tree, button), label)
    ]
    exact = [button for button in similar if get_control_caption(tree, button) == label]
    return next(iter(exact or similar or (form.buttons if len(form.buttons) == 1 else ())), None)


def find_control(tree: PageTree, step: SiteStep) -> FormControl | None:
    """Return the control of a step that sets a value without submitting a form."""
    elements = tree.select_elements("input, select, textarea")
    controls = tuple(parse_control(tree, element) for element in elements)
    if control := _find_input_control(step.inputs[0], controls):
        return control
    _state, located = _locate_target(tree, step)
    return next(
        (
            candidate
            for candidate in _filter_compatible_controls(step.inputs[0], controls)
            if candidate.element == located
        ),
        None,
    )


def _find_input_control(
    site_input: SiteInput, controls: tuple[FormControl, ...]
) -> FormControl | None:
    compatible = _filter_compatible_controls(site_input, controls)
    key = get_control_key(site_input.control_name, site_input.input_type, site_input.choices)
    by_name = [control for control in compatible if site_input.control_name and control.key == key]
    by_label = [
        control for control in compatible if site_input.label and control.label == site_input.label
    ]
    # Checkboxes may share a name; their labels then distinguish them.
    return next(
        iter([control for control in by_name if control in by_label] or by_name or by_label), None
    )


def _filter_compatible_controls(
    site_input: SiteInput, controls: tuple[FormControl, ...]
) -> list[FormControl]:
    """Match password inputs only to password controls, and the reverse."""
    is_password = site_input.input_type is InputType.PASSWORD
    return [
        candidate
        for candidate in controls
        if candidate.widget and (candidate.widget is InputType.PASSWORD) == is_password
    ]


def _locate_target(tree: PageTree, step: SiteStep) -> tuple[FieldState, int | None]:
    if step.target is None:
        return FieldState.LOST, None
    match = locate_value(tree, step.target)
    return match.state, next(iter(match.elements), None)


def _is_similar(caption: str, label: str) -> bool:
    return fuzz.token_set_ratio(caption.casefold(), label.casefold()) >= _MIN_SIMILARITY
