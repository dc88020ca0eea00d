"""Parses the JSON of Chrome, Firefox, Pinboard, Karakeep, ArchiveBox and this app."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.formats.bookmarks.collector import MAX_FOLDER_DEPTH, BookmarkCollector
from pws_desktop.formats.bookmarks.records import (
    URL_FIELDS,
    add_record,
    coerce_list,
    coerce_text,
    normalize_field_name,
)
from pws_desktop.models.import_export import FolderPath

JsonObject = dict[str, Any]

_VALUE_SEPARATOR = re.compile(r"[\s,]*")


def parse_json_bookmarks(text: str, collector: BookmarkCollector) -> None:
    pending: list[tuple[object, FolderPath]] = [(list(_iter_json_values(text)), ())]
    while pending:
        node, folder = pending.pop()
        if isinstance(node, list):
            pending += ((child, folder) for child in reversed(node))
        elif isinstance(node, str):
            collector.add(node, folder=folder)
        elif not isinstance(node, dict) or node.get("type") == "text/x-moz-place-separator":
            continue
        elif (children := _get_children(node)) is None:
            add_record(node | _get_firefox_note(node), collector, folder)
        else:
            pending.append((children, collector.add_folder(folder, _get_folder_name(node))))


def _iter_json_values(text: str) -> Iterator[object]:
    """Yield the single value of a JSON file, or each value of a JSON Lines file."""
    # Numbers stay strings, to avoid the digit limit of integer conversion.
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    position = 0
    while (separator := _VALUE_SEPARATOR.match(text, position)) and separator.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, separator.end())
        except json.JSONDecodeError as error:
            message = _("The file’s JSON is damaged or cut short at line {line}, column {column}.")
            raise PwsError(message.format(line=error.lineno, column=error.colno)) from error
        except RecursionError as error:
            raise PwsError(_("The file’s JSON is nested too deeply.")) from error
        yield value


def _get_children(node: JsonObject) -> list[object] | None:
    """Return the children of a folder or an export, or None if `node` is a bookmark."""
    if "children" in node or node.get("type") in ("folder", "text/x-moz-place-container"):
        # Old Firefox backups list every tagged bookmark again under each of its tags.
        return [] if node.get("root") == "tagsFolder" else coerce_list(node.get("children"))
    if any(normalize_field_name(name) in URL_FIELDS and coerce_text(node[name]) for name in node):
        return None
    if isinstance(node.get("roots"), dict):
        return [root for root in node["roots"].values() if isinstance(root, dict)]
    if isinstance(node.get("bookmarks"), list):
        return _list_karakeep_bookmarks(node)
    for name in ("links", "urls", "snapshots", "pages", "posts", "items", "results", "data"):
        if isinstance(node.get(name), list):
            return coerce_list(node[name])
    return None


def _get_folder_name(node: JsonObject) -> str:
    # Firefox stores "menu", "toolbar" and "unfiled" for these display names.
    display_names = {
        "menu": _("Bookmarks Menu"),
        "toolbar": _("Bookmarks Toolbar"),
        "unfiled": _("Other Bookmarks"),
        "mobile": _("Mobile Bookmarks"),
    }
    name = coerce_text(node.get("title") or node.get("name"))
    return display_names.get(name, name) if "root" in node else name


def _list_objects(value: object) -> list[JsonObject]:
    return [item for item in coerce_list(value) if isinstance(item, dict)]


def _get_firefox_note(node: JsonObject) -> JsonObject:
    for annotation in _list_objects(node.get("annos")):
        if annotation.get("name") == "bookmarkProperties/description":
            return {"note": annotation.get("value")}
    return {}


def _list_karakeep_bookmarks(export: JsonObject) -> list[object]:
    """Karakeep stores the URL under `content` and refers to folders by id."""
    lists = {coerce_text(item.get("id")): item for item in _list_objects(export.get("lists"))}

    def get_folder_path(list_id: object) -> list[object]:
        names: list[object] = []
        while (item := lists.get(coerce_text(list_id))) and len(names) <= MAX_FOLDER_DEPTH:
            names.insert(0, item.get("name"))
            list_id = item.get("parentId")
        return names

    for bookmark in _list_objects(export["bookmarks"]):
        for content in _list_objects(bookmark.get("content")):
            bookmark["url"] = content.get("url")
            bookmark["name"] = content.get("title") or content.get("text")
            bookmark["folders"] = [
                get_folder_path(list_id) for list_id in coerce_list(bookmark.get("lists"))
            ]
    return coerce_list(export["bookmarks"])
