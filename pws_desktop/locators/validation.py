"""Deserializes locators and rejects any that this app could not have written."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.locators.json_locator import JsonLocatorData, is_json_locator
from pws_desktop.locators.schema import LOCATOR_KINDS, VERSION, LocatorData
from pws_desktop.text.code_tables import CODE_TABLES
from pws_desktop.text.sanitization import sanitize_line

# msgspec reports the cause and the JSON path only in the text of its error.
_FIELD_ERROR = re.compile(
    r"Object (contains unknown|missing required) field `(.*?)`(?: - at `\$[^`]*`)?", re.DOTALL
)
_LAST_PATH_KEY = re.compile(r"(\w+)(?:\[\d+\])*`$")


def validate_locator(data: object) -> None:
    (parse_json_locator if isinstance(data, Mapping) and is_json_locator(data) else parse_locator)(
        data
    )


def parse_locator(data: object) -> LocatorData:
    kind, entries = _parse_header(data)
    return _parse_object(LOCATOR_KINDS[kind], entries)


def parse_json_locator(data: object) -> JsonLocatorData:
    locator_data = _parse_object(JsonLocatorData, _parse_header(data)[1])
    if locator_data.code_table and locator_data.code_table not in CODE_TABLES:
        raise _create_validation_error(
            _("A locator names an unknown code book, “{name}”."), locator_data.code_table
        )
    return locator_data


def _parse_header(data: object) -> tuple[str, dict[Any, object]]:
    """Validate `kind` and `version`, and return the kind and the remaining entries."""
    if not isinstance(data, Mapping):
        raise PwsError(_("A locator must be a JSON object."))
    kind, version = data.get("kind"), data.get("version")
    if not isinstance(kind, str) or kind not in LOCATOR_KINDS:
        raise PwsError(_("A locator’s “kind” must be “value”, “list” or “column”."))
    if type(version) is int and version > VERSION:
        raise PwsError(_("A locator comes from a newer version of this app."))
    if version != VERSION:
        raise PwsError(_("A locator has no valid “version”."))
    return kind, {key: value for key, value in data.items() if key not in ("kind", "version")}


def _parse_object[T](struct_type: type[T], entries: dict[Any, object]) -> T:
    try:
        return msgspec.convert(entries, struct_type)
    except msgspec.ValidationError as error:
        raise _translate_error(str(error)) from None
    except UnicodeEncodeError as error:
        # A key contains a lone surrogate.
        raise _translate_error(f"Object contains unknown field `{error.object}`") from None


def _translate_error(text: str) -> PwsError:
    """Return a localized error for the `text` of a `msgspec.ValidationError`."""
    if field_error := _FIELD_ERROR.fullmatch(text):
        is_missing = field_error[1] == "missing required"
        return _create_validation_error(
            _("A locator lacks its “{name}”.")
            if is_missing
            else _("A locator holds an unknown entry, “{name}”."),
            field_error[2],
        )
    if text.startswith("Expected `array` of length"):
        message = _("A locator’s “{name}” has too many entries.")
    elif text.startswith("Expected `str` of length"):
        message = _("A locator’s “{name}” is too long.")
    elif text.startswith(("Expected `int` >=", "Expected `int` <=")):
        message = _("A locator’s “{name}” is out of range.")
    else:
        message = _("A locator’s “{name}” is of the wrong type.")
    key = _LAST_PATH_KEY.search(text)
    return _create_validation_error(message, key[1] if key else "")


def _create_validation_error(message: str, name: str) -> PwsError:
    return PwsError(message.format(name=sanitize_line(name, 40)))
