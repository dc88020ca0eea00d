import json
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.models.locations import LocationField, UserLocation

# Latitude, country code, and the town, region and country in each language.
TOWNS = [
    (52.5, "DE", {"en": ("Berlin", "Land Berlin", "Germany")}),
    (44.4, "US", {"en": ("Berlin", "New Hampshire", "United States")}),
    (
        48.1,
        "DE",
        {"en": ("Munich", "Bavaria", "Germany"), "de": ("München", "Bayern", "Deutschland")},
    ),
    (
        52.2,
        "PL",
        {"en": ("Warsaw", "Mazovia", "Poland"), "pl": ("Warszawa", "Mazowieckie", "Polska")},
    ),
]


@pytest.fixture
def get_latitude(space, site):
    def handle_search(request):
        query = {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}
        results = [
            dict(
                zip(
                    ("name", "admin1", "country"),
                    names.get(query["language"], names["en"]),
                    strict=True,
                )
            )
            | {"latitude": latitude, "longitude": 1, "country_code": code}
            for latitude, code, names in TOWNS
            if query["name"] in (town for town, _region, _country in names.values())
        ]
        request.send_reply(json.dumps({"results": results}), "application/json")

    site.add_route("/v1/search", handle_search)
    space.location.set_service_urls(Url.parse(site.origin))

    def geocode_location(location):
        space.location.save(location)
        return space.location.get_field_value(LocationField.LATITUDE, threading.Event())

    return geocode_location


@pytest.mark.parametrize(
    ("location", "expected_latitude"),
    [
        (UserLocation("Berlin", country="Deutschland"), "52.5"),
        (UserLocation("Berlin", country="Allemagne"), "52.5"),
        (UserLocation("Berlin", country="États-Unis"), "44.4"),
        (UserLocation("Berlin, Deutschland"), "52.5"),
        (UserLocation("Berlin, Deutschland", country="DE"), "52.5"),
        (UserLocation("Berlin, New Hampshire"), "44.4"),
        (UserLocation("München, Bayern, Deutschland"), "48.1"),
        (UserLocation("Warszawa", country="Polska"), "52.2"),
    ],
)
def test_location_is_found_in_any_language(get_latitude, location, expected_latitude):
    assert get_latitude(location) == expected_latitude


def test_town_in_another_country_is_rejected(get_latitude):
    with pytest.raises(PwsError, match="No town fits"):
        get_latitude(UserLocation("Berlin, Österreich"))
