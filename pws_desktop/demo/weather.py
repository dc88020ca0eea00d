"""Synthetic weather data, in the format of Open-Meteo's forecast and geocoding APIs."""

import math
from collections.abc import Mapping
from copy import replace
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from random import Random

from pws_desktop.demo.http_messages import DemoRequest, DemoResponse
from pws_desktop.demo.sites import DemoSite

# For each unit: its symbol, and the factor and offset from the first unit.
_UNITS = {
    "temperature_unit": {"celsius": ("°C", 1, 0), "fahrenheit": ("°F", 1.8, 32)},
    "wind_speed_unit": {
        "kmh": ("km/h", 1, 0),
        "ms": ("m/s", 0.278, 0),
        "mph": ("mp/h", 0.621, 0),
        "kn": ("kn", 0.54, 0),
    },
    "precipitation_unit": {"mm": ("mm", 1, 0), "inch": ("inch", 0.0394, 0)},
}
_DRY_CODES, _WET_CODES = (0, 1, 2, 3), (51, 61, 63, 80)
_MAX_FORECAST_DAYS = 16


class WeatherSite:
    def __init__(self, site: DemoSite) -> None:
        self._site = site
        self._towns = site.load_table("towns.csv")

    def handle_request(self, request: DemoRequest) -> DemoResponse | None:
        match request.path:
            case "/":
                return DemoResponse(self._site.render("home.html", towns=self._towns).encode())
            case "/v1/search":
                return self._search_towns(request.query.get("name", "").casefold())
            case "/v1/forecast":
                try:
                    return DemoResponse.from_json(_build_forecast(request.query))
                except (KeyError, ValueError) as error:
                    error_response = DemoResponse.from_json(
                        {"error": True, "reason": f"Bad parameter: {error}"}
                    )
                    return replace(error_response, status=HTTPStatus.BAD_REQUEST)
        return None

    def _search_towns(self, name: str) -> DemoResponse:
        results = [
            {**town, "latitude": float(town["latitude"]), "longitude": float(town["longitude"])}
            for town in self._towns
            if len(name) > 1 and town["name"].casefold().startswith(name)
        ]
        return DemoResponse.from_json({"results": results} if results else {})


def _build_forecast(query: Mapping[str, str]) -> dict[str, object]:
    latitude, longitude = float(query["latitude"]), float(query["longitude"])
    day_count = int(query.get("forecast_days", "7"))
    if not (abs(latitude) <= 90 and abs(longitude) <= 180 and 0 < day_count <= _MAX_FORECAST_DAYS):
        raise ValueError("latitude, longitude or forecast_days is out of range")
    today = datetime.now(UTC).date()
    dates = [(today + timedelta(day_offset)).isoformat() for day_offset in range(day_count)]
    days = [_generate_day(latitude, longitude, day_offset) for day_offset in range(day_count)]
    forecast: dict[str, object] = {"latitude": latitude, "longitude": longitude, "timezone": "GMT"}
    for section in ("current", "daily"):
        units = {"time": "iso8601"}
        values: dict[str, object] = {"time": dates if section == "daily" else f"{dates[0]}T12:00"}
        for name in filter(None, query.get(section, "").split(",")):
            units[name], series = _convert_units(name, [day[name] for day in days], query)
            values[name] = series if section == "daily" else series[0]
        if section in query:
            forecast |= {f"{section}_units": units, section: values}
    return forecast


def _generate_day(latitude: float, longitude: float, day_offset: int) -> dict[str, float]:
    """Return deterministic weather for a location, warmer towards the equator."""
    rng = Random(f"{latitude:.1f} {longitude:.1f} {day_offset}")
    mean = 42 * math.cos(math.radians(latitude)) - 13 + rng.uniform(-2, 2)
    is_wet = rng.random() < 0.4
    return {
        "temperature_2m": mean + 2,
        "temperature_2m_min": mean - rng.uniform(3, 5),
        "temperature_2m_max": mean + rng.uniform(3, 5),
        "wind_speed_10m": rng.uniform(5, 28),
        "precipitation_sum": rng.uniform(0.5, 9) if is_wet else 0.0,
        "weather_code": rng.choice(_WET_CODES if is_wet else _DRY_CODES),
    }


def _convert_units(
    name: str, series: list[float], query: Mapping[str, str]
) -> tuple[str, list[float]]:
    for parameter, choices in _UNITS.items():
        if name.startswith(parameter.removesuffix("_unit")):
            symbol, factor, offset = choices[query.get(parameter, next(iter(choices)))]
            return symbol, [round(value * factor + offset, 1) for value in series]
    return "wmo code", series
