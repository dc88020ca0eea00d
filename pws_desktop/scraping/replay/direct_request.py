"""Replace a description's steps with one request that returns the same records."""

from collections.abc import Callable
from copy import replace

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.models.site_descriptions import DirectRequest, SiteDescription, StepType
from pws_desktop.scraping.inputs import InputValues
from pws_desktop.scraping.replay.drivers import HttpDriver, LoadedPage
from pws_desktop.scraping.replay.extraction import extract_field, get_records_key
from pws_desktop.scraping.replay.forms import is_submitted
from pws_desktop.scraping.url_sanitizer import is_secret_name, strip_secrets


def can_derive_direct_request(description: SiteDescription) -> bool:
    """Require a final form submission: its request is stable, unlike a link's target."""
    steps = description.steps
    is_private = any(
        step.needs_browser or any(site_input.is_secret for site_input in step.inputs)
        for step in steps
    )
    return bool(description.fields) and steps[-1].step_type is StepType.SUBMIT and not is_private


def matches_earlier_inputs(direct_request: DirectRequest, values: InputValues) -> bool:
    return all(values.get(name) == value for name, value in direct_request.earlier_inputs)


def fill_request(
    direct_request: DirectRequest, description: SiteDescription, values: InputValues
) -> DirectRequest:
    return replace(
        direct_request, constants=(*direct_request.constants, *_get_form_pairs(description, values))
    )


def derive_direct_request(
    description: SiteDescription,
    values: InputValues,
    create_driver: Callable[[], HttpDriver],
    run_steps: Callable[[HttpDriver], LoadedPage],
) -> DirectRequest | None:
    """Return a verified direct request, or None.

    `create_driver` returns a driver with no cookies, and `run_steps` runs the steps with it.
    """
    first_driver, second_driver, input_pairs = (
        create_driver(),
        create_driver(),
        _get_form_pairs(description, values),
    )
    earlier_inputs = tuple(
        (site_input.name, values[site_input.name])
        for step in description.steps[:-1]
        for site_input in step.inputs
    )
    try:
        expected_records, request = (
            _extract_records_key(description, run_steps(first_driver)),
            first_driver.last_form,
        )
        if (
            request is None
            or not any(expected_records)
            or not set(input_pairs) <= set(request.constants)
        ):
            return None
        constants = tuple(pair for pair in request.constants if pair not in input_pairs)
        direct_request = replace(request, constants=constants, earlier_inputs=earlier_inputs)
        if _contains_token(direct_request):
            return None
        run_steps(second_driver)
        # If two fresh sessions send different requests, the request contains a session id or token.
        if request != second_driver.last_form:
            return None
        direct_page = create_driver().send_request(
            fill_request(direct_request, description, values), {}
        )
    except PwsError:
        return None
    return (
        direct_request
        if not direct_page.error_info
        and _extract_records_key(description, direct_page) == expected_records
        else None
    )


def _contains_token(direct_request: DirectRequest) -> bool:
    """Detect tokens by name too, since some sites give all sessions the same one."""
    is_in_url = strip_secrets(Url.parse(direct_request.url)) != direct_request.url
    return is_in_url or any(is_secret_name(name) for name, _value in direct_request.constants)


def _extract_records_key(description: SiteDescription, page: LoadedPage) -> tuple[object, ...]:
    return get_records_key(
        extract_field(page.tree, field) for field in description.fields if not field.detail_of
    )


def _get_form_pairs(description: SiteDescription, values: InputValues) -> list[tuple[str, str]]:
    return [
        (site_input.control_name, values[site_input.name])
        for site_input in description.steps[-1].inputs
        if site_input.control_name
        and is_submitted(values[site_input.name], site_input.input_type, site_input.choices)
    ]
