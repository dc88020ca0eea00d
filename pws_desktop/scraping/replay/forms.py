"""Parses HTML forms and builds the data that a browser would submit."""

import re
from collections import defaultdict
from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass
from html import unescape
from itertools import chain

from w3lib.encoding import resolve_encoding

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.models.site_descriptions import InputChoice, InputType
from pws_desktop.text.sanitization import sanitize_line

FormData = list[tuple[str, str]]

_BUTTON_TYPES = {"submit", "image", "button", "reset"}
_WIDGETS_BY_TYPE = {
    "password": InputType.PASSWORD,
    "checkbox": InputType.CHECKBOX,
    "radio": InputType.CHOICE,
    "number": InputType.NUMBER,
    "range": InputType.NUMBER,
    "date": InputType.DATE,
}
_LABEL_LENGTH = 60
_TAG = re.compile(r'<(?:[^>"]|"[^"]*")*>')


@dataclass(frozen=True, slots=True)
class FormControl:
    """A form field. A hidden input has no `widget`; a radio group is one control."""

    element: int
    name: str
    widget: InputType | None
    values: tuple[str, ...]
    label: str = ""
    is_required: bool = False
    choices: tuple[InputChoice, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        return get_control_key(self.name, self.widget, self.choices)


def get_control_key(
    name: str, widget: InputType | None, choices: tuple[InputChoice, ...]
) -> tuple[str, str]:
    """Return a unique key. Checkboxes often share a name and differ only by value."""
    return name, choices[0].value if widget is InputType.CHECKBOX and choices else ""


@dataclass(frozen=True, slots=True)
class HtmlForm:
    """A parsed form. `button_data` is what its submit button adds, and `encoding` comes from
    `accept-charset`.
    """

    element: int
    action: Url | None
    is_post: bool
    is_multipart: bool
    controls: tuple[FormControl, ...]
    buttons: tuple[int, ...]
    button_data: tuple[tuple[str, str], ...]
    encoding: str | None

    def build_form_data(self, values: Mapping[FormControl, str]) -> FormData:
        """Return the data to submit. Controls not in `values` send their current values."""
        pairs = [
            (control.name, re.sub(r"\r\n?|\n", "\r\n", value))
            for control in self.controls
            for value in ((values[control],) if control in values else control.values)
            if control.name and is_submitted(value, control.widget, control.choices)
        ]
        return [*pairs, *self.button_data]


def is_submitted(value: str, widget: InputType | None, choices: tuple[InputChoice, ...]) -> bool:
    """Return False for an unchecked checkbox and for a radio group with no selection."""
    if value or widget not in (InputType.CHECKBOX, InputType.CHOICE):
        return True
    return widget is InputType.CHOICE and any(not choice.value for choice in choices)


def parse_forms(tree: PageTree) -> list[HtmlForm]:
    return [parse_form(tree, element) for element in tree.select_elements("form")]


def is_post_button(tree: PageTree, element: int) -> bool:
    return any(
        element in form.buttons and parse_form(tree, form.element, element).is_post
        for form in parse_forms(tree)
    )


def parse_form(tree: PageTree, form: int, button: int | None = None) -> HtmlForm:
    """Parse `form` as submitted by `button`, which may override the action and method."""

    def get_form_attribute(name: str) -> str:
        override = None if button is None else tree.get_attribute(button, f"form{name}")
        return override or tree.get_attribute(form, name) or ""

    members = tree.get_cached(_group_controls_by_form).get(form, [])
    controls: dict[object, FormControl] = {}
    for element in members:
        if _get_control_type(tree, element) in _BUTTON_TYPES | {"file"}:
            continue
        control = parse_control(tree, element)
        key = control.name if _get_control_type(tree, element) == "radio" else element
        if existing_control := controls.get(key):
            control = replace(
                existing_control,
                values=existing_control.values + control.values,
                choices=existing_control.choices + control.choices,
            )
        controls[key] = control
    return HtmlForm(
        form,
        Url.try_parse(
            get_form_attribute("action") or tree.url.href, tree.get_cached(_get_base_url)
        ),
        get_form_attribute("method").lower() == "post",
        get_form_attribute("enctype").lower() == "multipart/form-data",
        tuple(controls.values()),
        tuple(
            element
            for element in members
            if _get_control_type(tree, element) in ("submit", "image")
        ),
        () if button is None else _get_button_data(tree, button),
        _parse_accept_charset(tree.get_attribute(form, "accept-charset") or ""),
    )


def parse_control(tree: PageTree, element: int) -> FormControl:
    control_type, value = _get_control_type(tree, element), tree.get_attribute(element, "value")
    name, label = tree.get_attribute(element, "name") or "", _get_label(tree, element)
    widget = (
        None if control_type == "hidden" else _WIDGETS_BY_TYPE.get(control_type, InputType.TEXT)
    )
    values: tuple[str, ...] = (value or "",)
    choices: tuple[InputChoice, ...] = ()
    if control_type in ("checkbox", "radio"):
        choices = (InputChoice(label or value or name, "on" if value is None else value),)
        values = (choices[0].value,) if _has_attribute(tree, element, "checked") else ()
        label = label if control_type == "checkbox" else ""
    elif control_type == "select":
        options = {
            e: _parse_option(tree, e)
            for e in tree.get_subtree(element)
            if tree.get_tag(e) == "option"
        }
        selected = [choice for e, choice in options.items() if _has_attribute(tree, e, "selected")]
        widget, choices = InputType.CHOICE, tuple(options.values())
        if not _has_attribute(tree, element, "multiple"):
            selected = selected[-1:] or list(choices[:1])
        values = tuple(choice.value for choice in selected)
    elif control_type == "textarea":
        values = (_get_raw_text(tree, element),)
    return FormControl(
        element, name, widget, values, label, _has_attribute(tree, element, "required"), choices
    )


def get_control_caption(tree: PageTree, element: int) -> str:
    """Return the visible or accessible name of a link or button."""
    attribute_labels = (
        tree.get_attribute(element, name) for name in ("aria-label", "title", "value", "alt")
    )
    alt_texts = (tree.get_attribute(descendant, "alt") for descendant in tree.get_subtree(element))
    return sanitize_line(
        next(filter(None, chain([tree.get_text(element)], attribute_labels, alt_texts)), ""),
        _LABEL_LENGTH,
    )


def _group_controls_by_form(tree: PageTree) -> dict[int, list[int]]:
    """Return each form's enabled controls and buttons."""
    forms_by_id = {
        tree.get_attribute(form, "id"): form for form in reversed(tree.select_elements("form"))
    }
    disabled = set(tree.select_elements(":is([disabled], fieldset[disabled] *)"))
    members = defaultdict(list)
    form, form_range = 0, range(0)
    for element in tree.select_elements("form, input, select, textarea, button"):
        if tree.get_tag(element) == "form":
            form, form_range = element, _get_form_range(tree, element)
        elif element not in disabled:
            form_id = tree.get_attribute(element, "form")
            owner = forms_by_id.get(form_id) if form_id else form if element in form_range else None
            if owner is not None:
                members[owner].append(element)
    return members


def _get_form_range(tree: PageTree, form: int) -> range:
    """The parser empties a form between table rows, but it still owns their controls."""
    if tree.get_tag(tree.get_parent(form) or 0) not in ("table", "tbody", "tr"):
        return tree.get_subtree(form)
    return tree.get_subtree(
        next((e for e in tree.iter_ancestors(form) if tree.get_tag(e) == "table"), form)
    )


def _get_button_data(tree: PageTree, button: int) -> tuple[tuple[str, str], ...]:
    name = tree.get_attribute(button, "name")
    if _get_control_type(tree, button) == "image":
        return tuple((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
    return ((name, tree.get_attribute(button, "value") or ""),) if name else ()


def _parse_accept_charset(accept_charset: str) -> str | None:
    return next(filter(None, map(resolve_encoding, accept_charset.replace(",", " ").split())), None)


def _get_base_url(tree: PageTree) -> Url:
    declared = (
        Url.try_parse(tree.get_attribute(e, "href") or "", tree.url)
        for e in tree.select_elements("base[href]")
    )
    return next(declared, None) or tree.url


def _get_control_type(tree: PageTree, element: int) -> str:
    tag = tree.get_tag(element)
    default = {"input": "text", "button": "submit"}.get(tag)
    return (tree.get_attribute(element, "type") or default).lower() if default else tag


def _has_attribute(tree: PageTree, element: int, name: str) -> bool:
    return tree.get_attribute(element, name) is not None


def _get_raw_text(tree: PageTree, element: int) -> str:
    """Return the text of an option or textarea, which the visible text excludes."""
    return unescape(_TAG.sub("", tree.get_html(element)))


def _parse_option(tree: PageTree, option: int) -> InputChoice:
    label, value = sanitize_line(_get_raw_text(tree, option)), tree.get_attribute(option, "value")
    return InputChoice(label, label if value is None else value)


def _index_labels(tree: PageTree) -> dict[str | None, int]:
    return {
        tree.get_attribute(label, "for"): label
        for label in reversed(tree.select_elements("label[for]"))
    }


def _get_label(tree: PageTree, element: int) -> str:
    enclosing_labels = (e for e in tree.iter_ancestors(element) if tree.get_tag(e) == "label")
    if label := tree.get_cached(_index_labels).get(tree.get_attribute(element, "id")) or next(
        enclosing_labels, None
    ):
        text = tree.get_text(label).removesuffix(tree.get_text(element))
        return sanitize_line(text, _LABEL_LENGTH).rstrip(":* ")
    hint = tree.get_attribute(element, "aria-label") or tree.get_attribute(element, "placeholder")
    return sanitize_line(hint or "", _LABEL_LENGTH)
