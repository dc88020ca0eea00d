"""Extracts the placeholders and accelerators that a translation must preserve."""

import re
from string import Formatter
from xml.etree import ElementTree

from pws_desktop.core.paths import UI_DIRECTORY

# Labels that the code adds to a menu or form at run time.
RUNTIME_LABELS = {"view_menu": ["Lang&uage"]}


def find_placeholders(text):
    return {
        name for _text, name, _format, _conversion in Formatter().parse(text) if name is not None
    }


def find_accelerators(text):
    return [letter.lower() for letter in re.findall(r"&(\w)", text.replace("&&", ""))]


def get_accelerator_groups():
    """Return the source labels with accelerators, grouped by menu or by form."""
    groups = {}
    for path in sorted(UI_DIRECTORY.glob("*.ui")):
        form = ElementTree.parse(path)
        menus = [
            element
            for element in form.iter("widget")
            if element.get("class") in ("QMenu", "QMenuBar")
        ]
        labels = {
            element.get("name"): element.findtext(f"property[@name='{label}']/string", "")
            for elements, label in ((form.iter("action"), "text"), (menus, "title"))
            for element in elements
        }
        for menu in menus:
            entries = (labels.get(entry.get("name"), "") for entry in menu.findall("addaction"))
            groups[menu.get("name")] = [*entries, *RUNTIME_LABELS.get(menu.get("name"), ())]
        if not menus:
            groups[path.name] = [string.text or "" for string in form.iter("string")]
    return {name: sorted(set(filter(find_accelerators, texts))) for name, texts in groups.items()}
