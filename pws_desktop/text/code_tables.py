"""Code tables that a site description can use to map a service's codes to text."""

from collections.abc import Callable

from pws_desktop.core.i18n import _

WMO_WEATHER = "wmo-weather"


def _describe_weather_code(code: str) -> str:
    """Describe a code from the subset of WMO code table 4677 that forecasts use."""
    descriptions = {
        "0": _("Clear"),
        "1": _("Mostly clear"),
        "2": _("Partly cloudy"),
        "3": _("Overcast"),
        "45": _("Fog"),
        "48": _("Freezing fog"),
        "51": _("Light drizzle"),
        "53": _("Drizzle"),
        "55": _("Heavy drizzle"),
        "56": _("Light freezing drizzle"),
        "57": _("Freezing drizzle"),
        "61": _("Light rain"),
        "63": _("Rain"),
        "65": _("Heavy rain"),
        "66": _("Light freezing rain"),
        "67": _("Freezing rain"),
        "71": _("Light snow"),
        "73": _("Snow"),
        "75": _("Heavy snow"),
        "77": _("Snow grains"),
        "80": _("Light showers"),
        "81": _("Showers"),
        "82": _("Violent showers"),
        "85": _("Light snow showers"),
        "86": _("Heavy snow showers"),
        "95": _("Thunderstorm"),
        "96": _("Thunderstorm with hail"),
        "99": _("Thunderstorm with heavy hail"),
    }
    return descriptions.get(code.removesuffix(".0")) or _("Weather code {code}").format(code=code)


CODE_TABLES: dict[str, Callable[[str], str]] = {WMO_WEATHER: _describe_weather_code}
