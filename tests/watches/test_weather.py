"""Tests for the user's location and the weather source, against the demo server."""

import threading
from copy import replace

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoServer
from pws_desktop.models.locations import LocationField, UserLocation
from pws_desktop.models.site_descriptions import Site
from pws_desktop.models.watches import Watch, WatchSource, WatchSourceKind
from pws_desktop.scraping import serialization
from pws_desktop.watches.weather import WEATHER_SITE_NAME, install_weather

CANCEL_EVENT = threading.Event()


@pytest.fixture
def demo_server(space):
    with DemoServer() as server:
        space.location.set_service_urls(server.get_url("weather"))
        yield server


def get_coordinates(space):
    return [
        space.location.get_field_value(part, CANCEL_EVENT)
        for part in (LocationField.LATITUDE, LocationField.LONGITUDE)
    ]


def test_town_is_geocoded_lazily_and_once(space, demo_server):
    space.location.save(UserLocation("perth", country="UK"))
    assert space.location.get_field_value(LocationField.TOWN, CANCEL_EVENT) == "perth"
    assert not demo_server.requests
    assert get_coordinates(space) == get_coordinates(space) == ["56.4", "-3.43"]
    assert demo_server.requests == [("GET", "weather", "/v1/search")]


def test_changing_town_clears_coordinates(space, demo_server):
    space.location.save(UserLocation("Bristol", latitude=1.5, longitude=0.0))
    assert get_coordinates(space) == ["1.5", "0"]
    space.location.save(replace(space.location.get(), town="Portland", region="Maine"))
    assert get_coordinates(space) == ["43.66", "-70.26"]


@pytest.mark.parametrize(
    ("location", "error_message"),
    [
        (UserLocation(), "town is not set"),
        (UserLocation("Portland", country="US"), "could be: Portland, Oregon.*; Portland, Maine"),
        (UserLocation("Perth", country="Canada"), "No town fits “Perth, Canada”"),
        (UserLocation("Bris"), "closest names are: Bristol"),
        (UserLocation("Atlantis"), "No town named"),
    ],
)
def test_ambiguous_or_unknown_location_is_rejected(space, demo_server, location, error_message):
    space.location.save(location)
    with pytest.raises(PwsError, match=error_message):
        get_coordinates(space)
    assert space.location.get() == location


@pytest.mark.parametrize("degrees", [(91, 0), (0, -181), (float("nan"), 0), (5, None)])
def test_invalid_coordinates_are_rejected(space, degrees):
    with pytest.raises(PwsError, match="latitude"):
        space.location.save(UserLocation("Here", "", "", *degrees))


def test_malformed_geocoding_response_is_reported(space, site):
    site.put("/v1/search", '{"results": [{"name": 5}]}', "application/json")
    space.location.set_service_urls(Url.parse(site.origin))
    with pytest.raises(PwsError, match="not a list of towns"):
        space.location.find_candidates(UserLocation("Perth"), CANCEL_EVENT)


def test_weather_has_units_descriptions_and_forecast_table(space, demo_server):
    space.location.save(UserLocation("Bristol"))
    source = install_weather(space.sites, space.location)
    inputs = {
        name: [space.location.get_field_value(part, CANCEL_EVENT)]
        for name, part in source.inputs.items()
    }
    result = space.sites.run(source.name, inputs | {"temperature_unit": ["°F"]}, Progress())
    temperature, sky, wind, days = result.field_results
    assert temperature.rows[0][0].text.endswith(" °F")
    assert wind.rows[0][0].text.endswith(" km/h")
    assert not any(map(str.isdigit, sky.rows[0][0].text))
    assert list(days.headings) == ["day", "sky", "low", "high", "rain"]
    assert len(days.rows) == 5
    assert days.rows[0][1] == sky.rows[0][0]
    serialized = serialization.export_description(result.description)
    assert serialization.parse_description(serialized.encode()) == result.description


def test_location_change_makes_dependent_watches_due(space, demo_server, clock):
    install_weather(space.sites, space.location)
    space.location.save(UserLocation("Perth", country="UK"))
    location_inputs = {"latitude": LocationField.LATITUDE, "longitude": LocationField.LONGITUDE}
    dependent_watch, fixed_watch = (
        space.watches.save(
            Watch(name, (WatchSource(WatchSourceKind.SITE, WEATHER_SITE_NAME, inputs),))
        )
        for name, inputs in [
            ("Here", location_inputs),
            ("There", dict.fromkeys(location_inputs, ("1",))),
        ]
    )
    space.watch_checker.check_watches([dependent_watch, fixed_watch], Progress())
    space.location.save(space.location.get())
    assert not space._store.watches.list_due(clock())
    space.location.save(UserLocation("Lisbon"))
    assert list(space._store.watches.list_due(clock())) == [dependent_watch.id]


def test_install_preserves_edited_weather_description(space, demo_server):
    install_weather(space.sites, space.location)
    description = space.sites.get_by_name(WEATHER_SITE_NAME).description
    space.sites.save(
        Site(replace(description, fields=description.fields[:1])), replaces=WEATHER_SITE_NAME
    )
    install_weather(space.sites, space.location)
    assert len(space.sites.get_by_name(WEATHER_SITE_NAME).description.fields) == 1


def test_place_command_sets_location_and_weather_service(space, pws, demo_server):
    install_weather(space.sites, space.location)
    pws.run_json("place", "--town", "Perth", "--latitude", "56.4", "--longitude", "-3.43")
    assert pws.run_json("place")[0]["longitude"] == -3.43
    [record] = pws.run_json(
        "place", "--town", "Lisbon", "--service", demo_server.get_url("shop").href
    )
    assert (record["town"], record["latitude"]) == ("Lisbon", None)
    assert (
        space.sites.get_by_name(WEATHER_SITE_NAME).description.start_url.origin
        == demo_server.get_url("shop").origin
    )
