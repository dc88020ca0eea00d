"""Query the Open-Meteo geocoding API and select the matching town."""

from collections.abc import Sequence
from copy import replace
from functools import cache
from urllib.parse import urlencode

import msgspec
from msgspec import Struct, field

from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import LANGUAGE, _
from pws_desktop.core.url import Url
from pws_desktop.models.locations import UserLocation
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.tokenizer import fold_text, tokenize_words

# The API's maximum. Region and country are filtered locally, so they are never sent.
_RESULT_COUNT = 100
# Results within this many degrees (about 10 km) are treated as the same town.
_SAME_TOWN_DEGREES = 0.1
_MAX_NAMES_IN_ERROR = 5
# Each language costs one request.
_MAX_FALLBACK_LANGUAGES = 3
# A country is recognized in these languages and in its own.
_COUNTRY_NAME_LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl", "pl", "ru", "zh", "ja", "ar")
_COUNTRY_ALIASES = {"GB": ("UK", "Great Britain"), "US": ("USA", "United States of America")}


class GeocodingResult(Struct, frozen=True):
    """One geocoding result. The field names are the API's JSON keys."""

    name: str = field(name="name")
    latitude: float = field(name="latitude")
    longitude: float = field(name="longitude")
    country: str = field(name="country", default="")
    country_code: str = field(name="country_code", default="")
    admin1: str = field(name="admin1", default="")
    admin2: str = field(name="admin2", default="")
    admin3: str = field(name="admin3", default="")
    postcodes: tuple[str, ...] = field(name="postcodes", default=())

    @property
    def location(self) -> UserLocation:
        names = map(sanitize_line, (self.name, self.admin1, self.country or self.country_code))
        return UserLocation(next(names), next(names), next(names), self.latitude, self.longitude)

    def has_name(self, town_name: str) -> bool:
        return _matches_any_name(town_name, self.name, *self.postcodes)

    def matches_region(self, location: UserLocation) -> bool:
        return _matches_any_name(
            location.region, self.admin1, self.admin2, self.admin3
        ) and self.matches_country(location.country)

    def matches_country(self, name: str) -> bool:
        """`name` may also be a region, as in "Portland, Maine"."""
        aliases = _COUNTRY_ALIASES.get(self.country_code, ())
        return _matches_any_name(
            name, self.country, self.country_code, self.admin1, *aliases
        ) or _matches_any_name(name, *_list_country_names(self.country_code))

    def matches_location(self, location: UserLocation) -> bool:
        return self.has_name(location.town) and self.matches_region(location)


class _GeocodingResponse(Struct, frozen=True):
    # The API omits this key when there are no results.
    results: tuple[GeocodingResult, ...] = field(name="results", default=())


def split_town_name(location: UserLocation) -> UserLocation:
    """Split a town written as "town, country" or "town, region, country". The API takes a name."""
    names = [name.strip() for name in location.town.split(",") if name.strip()]
    if len(names) < 2:
        return location
    town, *qualifiers = names
    region = location.region or (qualifiers[0] if len(qualifiers) > 1 else "")
    return replace(location, town=town, region=region, country=location.country or qualifiers[-1])


def list_fallback_languages(location: UserLocation, towns: Sequence[GeocodingResult]) -> list[str]:
    """Return the languages in which `location` may be written, given the English results."""
    codes = [town.country_code for town in towns if town.matches_country(location.country)]
    languages = dict.fromkeys([LANGUAGE, *(_list_official_languages(codes[0]) if codes else ())])
    return [language for language in languages if language != "en"][:_MAX_FALLBACK_LANGUAGES]


def build_search_url(service_url: Url, town: str, language: str) -> Url:
    query = urlencode({"name": town, "count": _RESULT_COUNT, "language": language})
    return Url.parse(f"{service_url.without_fragment}?{query}")


def parse_towns(body: bytes) -> tuple[GeocodingResult, ...]:
    try:
        return msgspec.json.decode(body, type=_GeocodingResponse).results
    except msgspec.DecodeError, UnicodeError, RecursionError:
        raise ItemError(ErrorCode.MALFORMED, _("it is not a list of towns")) from None


def format_location(location: UserLocation) -> str:
    return ", ".join(filter(None, (location.town, location.region, location.country)))


def select_town(location: UserLocation, towns: Sequence[GeocodingResult]) -> GeocodingResult:
    """Return the one town that matches `location`; raise if none or several do."""
    matches = [town for town in towns if town.matches_location(location)]
    if matches and all(_is_near(matches[0], other) for other in matches):
        return matches[0]
    if matches:
        message = _("“{place}” could be: {towns}. Give its region and country, or its coordinates.")
    elif towns:
        message = _("No town fits “{place}”. The closest names are: {towns}.")
    else:
        message = _("No town named “{place}” was found. Check its name, or give its coordinates.")
    names = list(dict.fromkeys(format_location(town.location) for town in matches or towns))
    raise PwsError(
        message.format(
            place=format_location(location), towns="; ".join(names[:_MAX_NAMES_IN_ERROR])
        )
    )


def _list_official_languages(country_code: str) -> list[str]:
    from babel.languages import get_official_languages

    languages = get_official_languages(country_code, de_facto=True)
    return [language.partition("_")[0] for language in languages]


@cache
def _list_country_names(country_code: str) -> list[str]:
    from babel import Locale, localedata

    languages = (*_COUNTRY_NAME_LANGUAGES, *_list_official_languages(country_code))
    return [
        name
        for language in filter(localedata.exists, languages)
        if (name := Locale(language).territories.get(country_code))
    ]


def _is_near(town: GeocodingResult, other: GeocodingResult) -> bool:
    deltas = town.latitude - other.latitude, town.longitude - other.longitude
    return max(map(abs, deltas)) <= _SAME_TOWN_DEGREES


def _matches_any_name(query: str, *names: str) -> bool:
    return not query or _normalize_name(query) in map(_normalize_name, names)


def _normalize_name(name: str) -> str:
    return "".join(tokenize_words(fold_text(name))) or name
