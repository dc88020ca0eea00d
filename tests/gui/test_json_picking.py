"""Picking fields from a JSON response, and setting the user's location."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pws_desktop.core.progress import Progress
from pws_desktop.gui.widgets.location_dialog import LocationDialog
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.locations import UserLocation
from tests.gui.test_scraping import get_draft, get_preview_rows, pick_element, save_description

JSON_RESPONSE = {
    "harbour": "<b>Slack</b> Water",
    "now": {"height": 1.234, "rising": True, "warning": None},
    "daily": {"day": ["Mon", "Tue", "Wed"], "high": [4.1, 4.4, 4.6], "low": [0.9, 0.7, 0.4]},
    "boats": [{"name": "Tern", "berth": 4}, {"name": "Skua", "berth": 9}],
}


def build_node_query(*keys, selector=":last-child"):
    path = " > ".join(f"[data-key='{json.dumps(key)}']" for key in keys)
    return f"document.querySelector({json.dumps(f'{path} > {selector}')})"


@pytest.mark.parametrize("policy", ["img-src *", "default-src 'none'; sandbox"])
def test_fields_picked_in_json_tree_replay_over_http(app, site, space, policy):
    headers = {"Content-Security-Policy": policy}
    app.navigate_to(
        site.put("/tides", json.dumps(JSON_RESPONSE), "application/json", headers=headers)
    )
    pick_element(app, build_node_query("now", "height"))
    assert get_preview_rows(app) == [["1.234"]]
    assert "<b>Slack</b>" in app.get_page_text()
    pick_element(app, build_node_query("daily", "day", "1"))
    assert get_preview_rows(app) == [["Mon"], ["Tue"], ["Wed"]]
    pick_element(app, build_node_query("daily", "low", "2"))
    assert get_preview_rows(app) == [["Mon", "0.9"], ["Tue", "0.7"], ["Wed", "0.4"]]
    pick_element(app, build_node_query("boats", "1", "name"))
    assert get_preview_rows(app) == [["Tern"], ["Skua"]]
    QTest.keyClick(app.workspace.features.scraping_controller.editor.picker, Qt.Key.Key_Up)
    app.wait_until(lambda: get_preview_rows(app) == [["Tern", "4"], ["Skua", "9"]])
    draft = get_draft(app)
    shapes = [field.shape for field in draft.description.fields]
    assert shapes == [FieldShape.VALUE, FieldShape.TABLE, FieldShape.TABLE]
    save_description(app, "Tides")
    app.wait_until(lambda: space.sites.list_sites())
    for field_result in space.sites.run("Tides", {}, Progress()).field_results:
        assert field_result.rows == draft.previews[field_result.field.name].rows


def test_location_dialog_disambiguates_town_name(demo_web, app, space):
    saved = []
    dialog = LocationDialog(app.window, app.window.session, lambda: saved.append(True))
    dialog.open()
    app.wait_until(lambda: "weather.localhost" in dialog.privacy.text())
    app.type_text(dialog.town, "Perth")
    app.click_widget(dialog.lookup_button)
    app.wait_until(lambda: dialog.towns.count() == 2)
    dialog.towns.setCurrentRow(1)
    app.submit_dialog(dialog)
    assert saved
    assert space.location.get() == UserLocation("Perth", "Scotland", "United Kingdom", 56.4, -3.43)
