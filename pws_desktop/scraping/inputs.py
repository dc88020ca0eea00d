"""Convert user-entered input values to the values that forms submit."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import product

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.site_descriptions import InputType, SiteDescription, SiteInput

MAX_COMBINATIONS = 100
_TRUE_VALUES = ("yes", "true", "on", "1")
FALSE_VALUES = ("no", "false", "off", "0", "")
# The format that an HTML number input submits.
_NUMBER = re.compile(r"-?(\d+|\d*\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)

# One submitted value per input name.
InputValues = Mapping[str, str]


def expand_inputs(
    description: SiteDescription, raw_values: Mapping[str, Sequence[str]]
) -> list[InputValues]:
    """Return the Cartesian product of `raw_values`: one input set per run."""
    inputs = {site_input.name: site_input for site_input in description.inputs}
    if unknown_names := raw_values.keys() - inputs.keys():
        message = _("“{site}” has no input named “{name}”. It has: {names}.")
        names = ", ".join(inputs) or _("none")
        raise PwsError(message.format(site=description.name, name=min(unknown_names), names=names))
    choices = [
        list(
            dict.fromkeys(to_submitted_value(site_input, text) for text in raw_values.get(name, ()))
        )
        or [site_input.default]
        for name, site_input in inputs.items()
    ]
    for site_input, values in zip(inputs.values(), choices, strict=True):
        if site_input.is_required and not all(values):
            raise PwsError(_("The input “{name}” needs a value.").format(name=site_input.name))
    if math.prod(map(len, choices)) > MAX_COMBINATIONS:
        raise PwsError(
            _("These values would take more than {most} runs.").format(most=MAX_COMBINATIONS)
        )
    return [dict(zip(inputs, values, strict=True)) for values in product(*choices)]


def to_submitted_value(site_input: SiteInput, text: str) -> str:
    """Return the form value for `text`, which is a label or a value. Raise if invalid."""
    text = text.strip()
    if (value := _parse_value(site_input, text)) is not None:
        return value
    expected = {
        InputType.NUMBER: _("a number"),
        InputType.DATE: _("a date such as 2026-03-31"),
        InputType.CHECKBOX: _("yes or no"),
    }.get(site_input.input_type, ", ".join(choice.label for choice in site_input.choices))
    message = _("“{text}” will not do for “{name}”, which takes: {expected}.")
    raise PwsError(message.format(text=text, name=site_input.name, expected=expected))


def _parse_value(site_input: SiteInput, text: str) -> str | None:
    match site_input.input_type:
        case InputType.CHECKBOX if text.lower() in _TRUE_VALUES:
            return site_input.choices[0].value if site_input.choices else "on"
        case InputType.CHECKBOX if text.lower() in FALSE_VALUES:
            return ""
        case _ if not text:
            return ""
        case InputType.CHECKBOX | InputType.CHOICE:
            return _match_choice(site_input, text)
        case InputType.NUMBER:
            return text if _NUMBER.fullmatch(text) else None
        case InputType.DATE:
            try:
                return date.fromisoformat(text).isoformat()
            except ValueError:
                return None
    return text


def _match_choice(site_input: SiteInput, text: str) -> str | None:
    """Prefer labels to submitted values, and exact matches to case-insensitive ones."""
    spellings = [(choice.label, choice.value) for choice in site_input.choices]
    spellings += [(choice.value, choice.value) for choice in site_input.choices]
    exact = [value for spelling, value in spellings if spelling == text]
    case_insensitive = [
        value for spelling, value in spellings if spelling.casefold() == text.casefold()
    ]
    return next(iter(exact or case_insensitive), None)
