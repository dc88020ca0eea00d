"""The location that a user has entered."""

from enum import StrEnum

from msgspec import Struct, field


class LocationField(StrEnum):
    TOWN = "town"
    REGION = "region"
    COUNTRY = "country"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"


class UserLocation(Struct, frozen=True):
    town: str = field(name="town", default="")
    region: str = field(name="region", default="")
    country: str = field(name="country", default="")
    latitude: float | None = field(name="latitude", default=None)
    longitude: float | None = field(name="longitude", default=None)
