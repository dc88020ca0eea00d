"""A built-in site description for the Open-Meteo forecast at the user's location."""

from copy import replace
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.locators.json_locator import build_json_locator
from pws_desktop.models.fields import Column, Field, FieldShape, Locator, ValueType
from pws_desktop.models.locations import LocationField
from pws_desktop.models.site_descriptions import (
    InputChoice,
    InputType,
    Site,
    SiteDescription,
    SiteInput,
    SiteStep,
    StepType,
)
from pws_desktop.models.watches import WatchSource, WatchSourceKind
from pws_desktop.text.code_tables import WMO_WEATHER
from pws_desktop.users.location import LocationService

if TYPE_CHECKING:
    from pws_desktop.scraping.service import SiteService

# The data licence requires this attribution, and a tile displays its source's name.
WEATHER_SITE_NAME = "Weather by Open-Meteo"
# The licence also requires a link to this URL wherever the data is displayed.
WEATHER_ATTRIBUTION_URL = "https://open-meteo.com/"
_COORDINATES = (LocationField.LATITUDE, LocationField.LONGITUDE)
_QUERY = {
    "latitude": "",
    "longitude": "",
    "current": "temperature_2m,weather_code,wind_speed_10m",
    "daily": "weather_code,temperature_2m_min,temperature_2m_max,precipitation_sum",
    "timezone": "auto",
    "forecast_days": "5",
    "temperature_unit": "celsius",
    "wind_speed_unit": "kmh",
    "precipitation_unit": "mm",
}


def install_weather(sites: SiteService, locations: LocationService) -> WatchSource:
    """Store the site description if it is missing, and return a source for a watch."""
    if _find_weather_site(sites) is None:
        sites.save(Site(_build_description(locations.get_forecast_url()), needs_browser=False))
    return WatchSource(
        WatchSourceKind.SITE,
        WEATHER_SITE_NAME,
        {location_field.value: location_field for location_field in _COORDINATES},
    )


def update_weather_url(sites: SiteService, old_url: Url, new_url: Url) -> None:
    """Change the description's URL to `new_url`, unless it no longer uses `old_url`."""
    if (site := _find_weather_site(sites)) is None:
        return
    first, *others = site.description.steps
    base_url, separator, query = first.url.partition("?")
    if base_url == old_url.without_fragment:
        steps = (replace(first, url=new_url.without_fragment + separator + query), *others)
        updated_site = replace(site, description=replace(site.description, steps=steps))
        sites.save(updated_site, replaces=WEATHER_SITE_NAME)


def _find_weather_site(sites: SiteService) -> Site | None:
    return next(
        (site for site in sites.list_sites() if site.description.name == WEATHER_SITE_NAME), None
    )


def _build_description(service_url: Url) -> SiteDescription:
    inputs = (
        SiteInput("latitude", "latitude", InputType.NUMBER, label=_("Latitude"), is_required=True),
        SiteInput(
            "longitude", "longitude", InputType.NUMBER, label=_("Longitude"), is_required=True
        ),
        _build_unit_input("temperature_unit", _("Temperature in"), celsius="°C", fahrenheit="°F"),
        _build_unit_input(
            "wind_speed_unit", _("Wind in"), kmh="km/h", ms="m/s", mph="mph", kn="kn"
        ),
        _build_unit_input("precipitation_unit", _("Rain in"), mm="mm", inch="inch"),
    )
    step = SiteStep(
        StepType.OPEN,
        f"{service_url.without_fragment}?{urlencode(_QUERY, safe=',')}",
        inputs=inputs,
    )
    columns = (
        Column(_("day"), build_json_locator("column", ()), ValueType.DATE),
        Column(_("sky"), _build_locator("daily", "weather_code")),
        Column(_("low"), _build_locator("daily", "temperature_2m_min"), ValueType.NUMBER),
        Column(_("high"), _build_locator("daily", "temperature_2m_max"), ValueType.NUMBER),
        Column(_("rain"), _build_locator("daily", "precipitation_sum"), ValueType.NUMBER),
    )
    fields = (
        Field(
            _("temperature"),
            FieldShape.VALUE,
            _build_locator("current", "temperature_2m"),
            ValueType.NUMBER,
        ),
        Field(_("sky"), FieldShape.VALUE, _build_locator("current", "weather_code")),
        Field(
            _("wind"),
            FieldShape.VALUE,
            _build_locator("current", "wind_speed_10m"),
            ValueType.NUMBER,
        ),
        Field(
            _("days"),
            FieldShape.TABLE,
            build_json_locator("list", ("daily", "time")),
            columns=columns,
        ),
    )
    return SiteDescription(WEATHER_SITE_NAME, (step,), fields, decimal_mark=".")


def _build_unit_input(name: str, label: str, **labels: str) -> SiteInput:
    choices = tuple(InputChoice(text, value) for value, text in labels.items())
    return SiteInput(
        name, name, InputType.CHOICE, _QUERY[name], label, is_required=True, choices=choices
    )


def _build_locator(section: str, variable: str) -> Locator:
    is_daily, is_code = section == "daily", variable == "weather_code"
    return build_json_locator(
        "column" if is_daily else "value",
        (section, variable),
        is_parallel=is_daily,
        unit_keys=() if is_code else (f"{section}_units", variable),
        code_table=WMO_WEATHER if is_code else "",
    )
