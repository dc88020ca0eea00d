"""Extracts an article's locations from its metadata and dateline."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from babel import Locale

from pws_desktop.formats.articles.metadata import ArticleMetadata, extract_names, to_plain_text
from pws_desktop.models.articles import Location, TextBlock

_MAX_LOCATIONS = 5
_MAX_NAME_LENGTH = 50
# "LONDON (Reuters) - " and "AUSTIN, Texas — ".
_DATELINE = re.compile(
    r"(?P<town>[^\W\d][\w.' -]{2,28}?)(?:, (?P<wider>[A-Z][A-Za-z. ]{1,24}?))?"
    r"(?:,? [A-Z][a-z]{2,8}\.? \d\d?(?:, \d{4})?)?\s*(?:\([\w ./]{2,24}\))?\s*(?:[—–]|--?\s|:\s)"
)
_INVALID_TOWN = re.compile(
    r"update|breaking|exclusive|note|watch|video|photo|read|warning|related|new$|edit|opinion"
    r"|dear |analysis|review|spoiler|live$|summary|correction|important|\.\w{2}",
    re.IGNORECASE,
)


def extract_locations(metadata: ArticleMetadata, body: Sequence[TextBlock]) -> tuple[Location, ...]:
    declared_locations = [
        *metadata.get_json_ld_values("contentLocation"),
        *metadata.get_json_ld_values("spatialCoverage"),
    ]
    candidates = [*map(_parse_json_ld_location, declared_locations), _parse_meta_location(metadata)]
    datelines = [f"{line} — " for line in extract_names(metadata.get_json_ld_values("dateline"))]
    candidates += _iter_dateline_locations(
        [*datelines, *(block.text for block in body[:2])], len(datelines)
    )
    locations_by_name: dict[str, Location] = {}
    for location in candidates:
        parts = (location.town, location.region, location.country)
        if any(parts) and max(map(len, parts)) <= _MAX_NAME_LENGTH:
            locations_by_name.setdefault(next(filter(None, parts)).casefold(), location)
    implied_countries = {
        Location(country=p.country) for p in locations_by_name.values() if p.town or p.region
    }
    return tuple(
        location for location in locations_by_name.values() if location not in implied_countries
    )[:_MAX_LOCATIONS]


@cache
def _get_country_names() -> dict[str, str]:
    """Return English country names, keyed by code and by uppercase name."""
    by_code = {code: name for code, name in Locale("en").territories.items() if code.isalpha()}
    del by_code["ZZ"]
    by_code |= {"USA": by_code["US"], "UK": by_code["GB"]}
    return by_code | {name.upper(): name for name in by_code.values()}


def _parse_location_name(name: str) -> Location:
    parts = [part.strip() for part in name.split(",")]
    # After a town, a two-letter code is as likely to be a state as a country.
    is_country = len(parts[-1]) > 2 and parts[-1].upper() in _get_country_names()
    country = _get_country_names()[parts.pop().upper()] if is_country else ""
    town, region, *_extra = [*parts, "", ""]
    return Location(town, region, country)


def _parse_json_ld_location(value: Any) -> Location:
    address = value.get("address") if isinstance(value, dict) else None
    if not isinstance(address, dict):
        return _parse_location_name("".join(extract_names(value)[:1]))
    town, region, country = (
        "".join(extract_names(address.get(f"address{part}"))[:1])
        for part in ("Locality", "Region", "Country")
    )
    return Location(town, region, _get_country_names().get(country.upper(), country))


def _parse_meta_location(metadata: ArticleMetadata) -> Location:
    def get_first_meta(*keys: str) -> str:
        return to_plain_text("".join(metadata.get_meta_values(*keys)[:1]))

    location = _parse_location_name(get_first_meta("geo.placename", "og:locality"))
    code = get_first_meta("geo.region", "geo.country", "og:country-name").partition("-")[0]
    country = location.country or _get_country_names().get(code.upper(), "")
    return Location(location.town, location.region or get_first_meta("og:region"), country)


def _iter_dateline_locations(texts: Sequence[str], declared_count: int) -> Iterator[Location]:
    for index, text in enumerate(texts):
        if (match := _DATELINE.match(text)) and not _INVALID_TOWN.search(
            town := match["town"].strip()
        ):
            # Without uppercase letters or a news agency, it is only the start of a sentence.
            is_dateline = (town.isupper() and len(town) > 4) or (town.istitle() and "(" in match[0])
            if index < declared_count or is_dateline:
                yield _parse_location_name(", ".join(filter(None, [town.title(), match["wider"]])))
