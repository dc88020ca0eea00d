"""Parses one bookmark from named fields, whose names differ between services."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from pws_desktop.formats.bookmarks.collector import READING_STATES, BookmarkCollector
from pws_desktop.models.import_export import FolderPath

# Each in order of preference, as returned by `normalize_field_name`.
URL_FIELDS = ("url", "href", "uri", "link", "address", "urls", "links", "website")
_TITLE_FIELDS = ("title", "name")
_NOTE_FIELDS = ("note", "notes", "extended", "selection", "comment", "description", "excerpt")
_TAG_FIELDS = ("tags", "tag", "tagsstr", "labels")
_TRUE_VALUES = ("true", "yes", "1")
_DATE_FIELDS = (
    *("added", "addedat", "dateadded", "timeadded", "bookmarkedat"),
    *("timestamp", "time", "createdat", "created", "date"),
)


@lru_cache(maxsize=256)
def normalize_field_name(name: str) -> str:
    """Return the same name for `time_added`, `timeAdded` and `Time Added`."""
    return re.sub(r"[\W_]", "", name).lower()


def coerce_text(value: object) -> str:
    return str(value) if type(value) in (str, int, float) else ""


def coerce_list(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def add_record(
    record: Mapping[str, object], collector: BookmarkCollector, parent: FolderPath = ()
) -> None:
    fields = {normalize_field_name(name): value for name, value in record.items()}

    def get_first_value(names: tuple[str, ...]) -> object:
        return next(filter(None, map(fields.get, names)), None)

    separator = "[,|]" if "timeadded" in fields else ","  # Pocket
    if "href" in fields and "title" not in fields and "name" not in fields:  # Pinboard
        fields["title"], separator = fields.pop("description", None), " "
    if "selection" in fields and fields.get("folder") in READING_STATES:  # Instapaper
        del fields["folder"]

    paths = coerce_list(fields.get("folders")) or [fields.get("folder")]
    for path in paths:
        collector.add(
            coerce_text(get_first_value(URL_FIELDS)),
            coerce_text(get_first_value(_TITLE_FIELDS)),
            coerce_text(get_first_value(_NOTE_FIELDS)),
            _parse_tags(get_first_value(_TAG_FIELDS), separator),
            coerce_text(get_first_value(_DATE_FIELDS)),
            collector.add_folder(parent, *map(coerce_text, coerce_list(path))) if path else parent,
            pinned=str(fields.get("pinned")).strip().lower() in _TRUE_VALUES,
            # Other services use these names singly, and for other things.
            saved=coerce_text(fields.get("saved")) if "text" in fields else "",
            text=coerce_text(fields.get("text")),
        )


def _parse_tags(value: object, separator: str) -> list[str]:
    # Instapaper puts a JSON array in a CSV cell.
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        return [coerce_text(tag.get("name") if isinstance(tag, dict) else tag) for tag in value]
    return re.split(separator, coerce_text(value))
