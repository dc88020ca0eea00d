"""Serialize site descriptions as JSON, and validate untrusted ones on import."""

import json
from copy import replace

import msgspec
from msgspec import Struct

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.locators.validation import parse_locator, validate_locator
from pws_desktop.models.fields import FieldShape, Locator
from pws_desktop.models.site_descriptions import (
    MAX_DETAIL_PAGES,
    MAX_NAME_LENGTH,
    MAX_PAGES,
    Site,
    SiteDescription,
    SiteInput,
    SiteStep,
    StepType,
)
from pws_desktop.scraping.redaction import Redactor, find_description_secrets, redact_url
from pws_desktop.scraping.secret_detection import is_secret_parameter
from pws_desktop.scraping.url_sanitizer import strip_secrets
from pws_desktop.text.sanitization import sanitize_line

MAX_FILE_BYTES = 2_000_000
MAX_STEPS = 50
MAX_FIELDS = 200
_FILE_KIND, _FORMAT_VERSION = "pws-site-description", 1


class _FileHeader(Struct, frozen=True):
    kind: str = msgspec.field(name="kind")
    format: int = msgspec.field(name="format")


class _DescriptionFile(_FileHeader, frozen=True):
    description: SiteDescription = msgspec.field(name="description")


def serialize_site(site: Site) -> str:
    return json.dumps(msgspec.to_builtins(site))


def deserialize_site(text: str) -> Site:
    return msgspec.convert(json.loads(text), Site)


def strip_step_secrets(description: SiteDescription) -> SiteDescription:
    """Remove tokens from the URLs of the intermediate pages of a recording."""
    steps = tuple(
        step if step.step_type is StepType.OPEN else replace(step, url=_strip_url_secrets(step.url))
        for step in description.steps
    )
    return replace(description, steps=steps, final_url=_strip_url_secrets(description.final_url))


def export_description(description: SiteDescription) -> str:
    """Return shareable JSON, without the secrets in URLs or input defaults."""
    steps = tuple(
        replace(
            step,
            url=redact_url(step.url, is_strict=True),
            path=redact_url(step.path, is_strict=True),
            inputs=tuple(map(_clear_secret_default, step.inputs)),
        )
        for step in description.steps
    )
    ends_at = redact_url(description.final_url, is_strict=True)
    sanitized = replace(description, steps=steps, final_url=ends_at)
    # Labels and locators quote the page, and with it any key in its text or links.
    redactor = Redactor.from_secrets(find_description_secrets(description))
    document = redactor.redact_value(
        msgspec.to_builtins(_DescriptionFile(_FILE_KIND, _FORMAT_VERSION, sanitized))
    )
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def parse_description(data: bytes) -> SiteDescription:
    if len(data) > MAX_FILE_BYTES:
        raise PwsError(_("It is larger than 2 MB, which no site description is."))
    try:
        # The round trip rejects lone surrogates, NaN and Infinity.
        document = json.loads(
            json.dumps(json.loads(data), ensure_ascii=False, allow_nan=False).encode()
        )
        if not isinstance(document, dict) or document.get("kind") != _FILE_KIND:
            raise PwsError(_("It is not a site description."))
        if (format_version := msgspec.convert(document, _FileHeader).format) > _FORMAT_VERSION:
            message = _("It has format {found}; this release reads up to {known}.")
            raise PwsError(message.format(found=format_version, known=_FORMAT_VERSION))
        return validate_description(msgspec.convert(document, _DescriptionFile).description)
    except RecursionError:
        raise PwsError(_("It is nested too deeply to be a site description.")) from None
    except (ValueError, msgspec.ValidationError) as error:
        raise PwsError(
            _("It is malformed: {reason}").format(reason=sanitize_line(str(error)))
        ) from None


def validate_description(description: SiteDescription) -> SiteDescription:
    """Return `description`; raise if it cannot be replayed or exceeds a limit."""
    steps, fields = description.steps, description.fields
    list_names = {field.name for field in fields if field.has_items}
    _check_names([description.name])
    _check_names([field.name for field in fields])
    _check_names([site_input.name for site_input in description.inputs])
    for is_valid, message in (
        (steps and steps[0].step_type is StepType.OPEN, _("The first step must open a page.")),
        (len(steps) <= MAX_STEPS, _("It has more than 50 steps.")),
        (
            sum(1 + len(candidate.columns) for candidate in fields) <= MAX_FIELDS,
            _("It has more than 200 fields."),
        ),
        (1 <= description.max_pages <= MAX_PAGES, _("It can follow 1 to 200 pages.")),
        (
            0 <= description.max_detail_pages <= MAX_DETAIL_PAGES,
            _("It can open 500 detail pages at most."),
        ),
        (description.decimal_mark in ("", ".", ","), _("A decimal mark is “.” or “,”.")),
        (
            all(
                bool(candidate.columns) == (candidate.shape is FieldShape.TABLE)
                for candidate in fields
            ),
            _("Tables, and only tables, must have columns."),
        ),
        (
            all(
                candidate.detail_of in list_names and candidate.shape is FieldShape.VALUE
                for candidate in fields
                if candidate.detail_of
            ),
            _("A detail must be a value, and belong to one of the lists."),
        ),
        (
            all(len(step.inputs) == 1 for step in steps if step.step_type is StepType.SET),
            _("A step that sets something must have one input."),
        ),
        (not any(map(_contains_login, steps)), _("It must not hold a login.")),
    ):
        if not is_valid:
            raise PwsError(message)
    for url in [*(step.url for step in steps), *filter(None, [description.final_url])]:
        Url.parse(url)
    for field in fields:
        details = [other.name for other in fields if other.detail_of == field.name]
        _check_names([*(column.name for column in field.columns), *details])
        _check_locator(field.locator, "list" if field.has_items else "value")
        for column in field.columns:
            _check_locator(column.locator, "column")
    for step in steps:
        if step.target is not None:
            _check_locator(step.target, "value")
            # A click target must be a DOM locator, not a JSON locator.
            parse_locator(step.target)
    return description


def _strip_url_secrets(url: str) -> str:
    return url and strip_secrets(Url.parse(url))


def _contains_login(step: SiteStep) -> bool:
    return any(
        site_input.is_secret and (site_input.default or step.step_type is StepType.OPEN)
        for site_input in step.inputs
    )


def _clear_secret_default(site_input: SiteInput) -> SiteInput:
    is_secret = (
        site_input.default
        and not site_input.choices
        and is_secret_parameter(site_input.control_name, site_input.default)
    )
    return replace(site_input, default="", is_required=True) if is_secret else site_input


def _check_locator(locator: Locator, kind: str) -> None:
    validate_locator(locator)
    if locator["kind"] != kind:
        raise PwsError(_("A locator’s “kind” must be “{kind}” here.").format(kind=kind))


def _check_names(names: list[str]) -> None:
    seen = set()
    for name in names:
        if not name or sanitize_line(name, MAX_NAME_LENGTH) != name:
            message = _("A name must be one line of 1 to {most} characters.")
            raise PwsError(message.format(most=MAX_NAME_LENGTH))
        if name in seen:
            raise PwsError(_("The name “{name}” is used twice.").format(name=name))
        seen.add(name)
