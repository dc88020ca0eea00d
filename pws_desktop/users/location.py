"""The user's location, and the URLs of the geocoding and forecast services."""

import threading
from copy import replace

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.http import Request, RequestPurpose
from pws_desktop.models.locations import LocationField, UserLocation
from pws_desktop.network.http_client import HttpClient
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.users.geocoding import (
    GeocodingResult,
    build_search_url,
    list_fallback_languages,
    parse_towns,
    select_town,
    split_town_name,
)
from pws_desktop.users.settings import SettingsService

_DEFAULT_FORECAST_ORIGIN = "https://api.open-meteo.com"
_DEFAULT_GEOCODING_ORIGIN = "https://geocoding-api.open-meteo.com"
_PREFERENCE_KEY = "home"
_MAX_NAME_LENGTH = 100


class LocationService:
    """Stores and geocodes one user's location."""

    def __init__(
        self,
        store: Store,
        http_client: HttpClient,
        preferences: SettingsService,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store, self._http_client, self._clock = store, http_client, clock
        self._preferences, self._user_id = preferences, user_id
        # Watches that are checked concurrently share one geocoding request.
        self._geocoding_lock = threading.Lock()

    def get(self) -> UserLocation:
        return self._store.user_preferences.get(self._user_id, _PREFERENCE_KEY, UserLocation())

    def save(self, location: UserLocation, *, is_geocoded: bool = False) -> None:
        """Save `location`. A new town clears the old coordinates unless `is_geocoded`."""
        location = _validate_location(location)
        with self._store.write(Change.WATCHES):
            old_location = self.get()
            has_old_coordinates = (location.latitude, location.longitude) == (
                old_location.latitude,
                old_location.longitude,
            )
            if (
                location != old_location
                and has_old_coordinates
                and old_location.town
                and not is_geocoded
            ):
                location = replace(location, latitude=None, longitude=None)
            self._store.user_preferences.put(self._user_id, _PREFERENCE_KEY, location)
            self._reschedule_watches(
                {
                    location_field
                    for location_field in LocationField
                    if getattr(location, location_field) != getattr(old_location, location_field)
                }
            )

    def get_field_value(self, location_field: LocationField, cancel_event: threading.Event) -> str:
        """Return `location_field` formatted as a site input value."""
        if location_field in (LocationField.LATITUDE, LocationField.LONGITUDE):
            return format_degrees(getattr(self._ensure_coordinates(cancel_event), location_field))
        text: str = getattr(self.get(), location_field)
        if not text:
            raise _build_unset_error(location_field)
        return text

    def find_candidates(
        self, location: UserLocation, cancel_event: threading.Event
    ) -> list[UserLocation]:
        """Return the geocoding results for `location`, best match first."""
        location = split_town_name(_validate_location(location))
        towns = sorted(
            self._fetch_towns(location, cancel_event),
            key=lambda result: (
                not result.matches_region(location),
                not result.has_name(location.town),
            ),
        )
        return [town.location for town in towns]

    def set_service_urls(self, url: Url | None, geocoding_url: Url | None = None) -> None:
        """Use `url` for forecasts, and for geocoding unless `geocoding_url` is given.

        None restores Open-Meteo.
        """
        self._preferences.allow_origins(filter(None, (url, geocoding_url)))
        with self._store.write(Change.WATCHES):
            self._store.settings.set_values(
                forecasts=_get_base_url(url, "/v1/forecast"),
                geocoding=_get_base_url(geocoding_url, "/v1/search")
                or _get_base_url(url, "/v1/forecast"),
            )

    def has_custom_service(self) -> bool:
        return bool(self._store.settings.get_value("forecasts"))

    def get_forecast_url(self) -> Url:
        return Url.parse(
            f"{self._store.settings.get_value('forecasts') or _DEFAULT_FORECAST_ORIGIN}/v1/forecast"
        )

    def get_geocoding_url(self) -> Url:
        return Url.parse(
            f"{self._store.settings.get_value('geocoding') or _DEFAULT_GEOCODING_ORIGIN}/v1/search"
        )

    def _reschedule_watches(self, changed_fields: set[LocationField]) -> None:
        # Coordinates that are not geocoded yet change whenever a name changes.
        if changed_fields and self.get().latitude is None:
            changed_fields = changed_fields | {LocationField.LATITUDE, LocationField.LONGITUDE}
        watches = self._store.watches
        affected_ids = (
            watch_id
            for watch_id, watch in watches.list_for_user(self._user_id).items()
            if any(
                binding in changed_fields
                for source in watch.sources
                for binding in source.inputs.values()
            )
        )
        watches.mark_due(affected_ids, self._clock())

    def _ensure_coordinates(self, cancel_event: threading.Event) -> UserLocation:
        with self._geocoding_lock:
            location = self.get()
            if location.latitude is not None:
                return location
            query = split_town_name(location)
            town = select_town(query, self._fetch_towns(query, cancel_event))
            geocoded = _validate_location(
                replace(location, latitude=town.latitude, longitude=town.longitude)
            )
            with self._store.write(Change.WATCHES):
                # Skip the write if the location changed during the request.
                if self.get() == location:
                    self._store.user_preferences.put(self._user_id, _PREFERENCE_KEY, geocoded)
            return geocoded

    def _fetch_towns(
        self, location: UserLocation, cancel_event: threading.Event
    ) -> tuple[GeocodingResult, ...]:
        """The API returns names in one language, so others are tried if no English one matches."""
        if not location.town:
            raise _build_unset_error(LocationField.TOWN)
        towns = self._request_towns(location.town, "en", cancel_event)
        if not any(town.matches_location(location) for town in towns):
            for language in list_fallback_languages(location, towns):
                localized_towns = self._request_towns(location.town, language, cancel_event)
                if any(town.matches_location(location) for town in localized_towns):
                    return localized_towns
        return towns

    def _request_towns(
        self, name: str, language: str, cancel_event: threading.Event
    ) -> tuple[GeocodingResult, ...]:
        request = Request(
            build_search_url(self.get_geocoding_url(), name, language), RequestPurpose.API
        )
        response = self._http_client.get(request, cancel_event)
        response.raise_for_status()
        return parse_towns(response.body)


def format_degrees(number: float | None) -> str:
    """Format `number` in fixed-point notation with 5 decimals (about a metre)."""
    return "" if number is None else f"{number:.5f}".rstrip("0").rstrip(".")


def _validate_location(location: UserLocation) -> UserLocation:
    town, region, country = (
        sanitize_line(name) for name in (location.town, location.region, location.country)
    )
    if max(map(len, (town, region, country))) > _MAX_NAME_LENGTH:
        raise PwsError(
            _("A place’s name can have {most} characters.").format(most=_MAX_NAME_LENGTH)
        )
    if (location.latitude is None) != (location.longitude is None):
        raise PwsError(_("Give both the latitude and the longitude, or neither."))
    if not (abs(location.latitude or 0) <= 90 and abs(location.longitude or 0) <= 180):
        raise PwsError(_("A latitude is from -90 to 90, and a longitude from -180 to 180."))
    return replace(location, town=town, region=region, country=country)


def _get_base_url(url: Url | None, endpoint: str) -> str:
    return url.origin + url.path.rstrip("/").removesuffix(endpoint) if url else ""


def _build_unset_error(location_field: LocationField) -> PwsError:
    message = {
        LocationField.REGION: _(
            "Your region is not set. Set it in Your Place, or with “pws place”."
        ),
        LocationField.COUNTRY: _(
            "Your country is not set. Set it in Your Place, or with “pws place”."
        ),
    }.get(location_field, _("Your town is not set. Set it in Your Place, or with “pws place”."))
    return PwsError(message)
