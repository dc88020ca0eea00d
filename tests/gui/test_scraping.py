"""Recording and picking with mouse events, and replay from the Sites view."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from pws_desktop.gui.scraping.site_dialogs import LoginDialog, PreviewDialog
from pws_desktop.models.fields import FieldShape, FieldState, ValueType
from pws_desktop.scraping.output import build_text_table
from tests.gui.driver import LEFT_BUTTON, NO_MODIFIERS
from tests.sample_pages import build_page

SHIFT_MODIFIER = Qt.KeyboardModifier.ShiftModifier


def build_text_query(text):
    """Return a JavaScript expression for the innermost element that starts with `text`."""
    all_elements = "[...document.querySelectorAll('body *')]"
    return f"{all_elements}.findLast(e => e.textContent.trim().startsWith({text!r}))"


def get_draft(app):
    return app.workspace.features.scraping_controller.editor.draft


def get_step_labels(app):
    return list(map(str, get_draft(app).description.steps)) if get_draft(app) else []


def get_preview_rows(app):
    draft = get_draft(app)
    preview = draft.previews.get(draft.current_field_name) if draft else None
    return [[cell and cell.text for cell in row] for row in preview.rows] if preview else []


def pick_element(app, expression, modifiers=NO_MODIFIERS):
    if not app.window.action_registry.get_action("pick").isChecked():
        app.trigger_action("pick")
    app.wait_until(lambda: get_draft(app))
    point, previous_draft = app.locate_element(expression), get_draft(app)
    QTest.mouseClick(
        app.workspace.features.scraping_controller.editor.picker, LEFT_BUTTON, modifiers, point
    )
    app.wait_until(lambda: get_draft(app).description.fields != previous_draft.description.fields)


def start_recording(app):
    app.trigger_action("record")
    app.wait_until(lambda: get_draft(app))


def fill_input(app, selector, text):
    app.click_element(selector)
    app.wait_until(lambda: app.evaluate_js(f"document.activeElement.matches({selector!r})"))
    QTest.keyClicks(app.browser.web_view.focusProxy(), text)
    app.wait_until(lambda: app.evaluate_js(f"document.querySelector({selector!r}).value") == text)


def save_description(app, name):
    panel = app.workspace.features.scraping_controller.panel
    app.type_text(panel.name, name)
    app.click_widget(panel.save_button)


def click_allow(app):
    message_box = app.wait_for_dialog(QMessageBox)
    app.click_widget(next(button for button in message_box.buttons() if button.text() == "Allow"))


def wait_for_results(app):
    view = app.workspace.features.scraping_controller.view
    app.wait_until(lambda: view.result and view.run_button.isEnabled())
    return build_text_table(view.result)


def run_description(app, **inputs):
    app.trigger_action("show_sites")
    view = app.workspace.features.scraping_controller.view
    app.wait_until(lambda: view.site)
    for name, value in inputs.items():
        app.type_text(view.inputs.editors[name], value)
    previous_result = view.result
    app.click_widget(view.run_button)
    app.wait_until(lambda: view.result is not previous_result)
    return wait_for_results(app)


def record_club_site(app, web):
    app.navigate_to(web.get_url("club", "/login"))
    start_recording(app)
    fill_input(app, "[name=user]", "member")
    fill_input(app, "[name=password]", "practice")
    app.click_element("button", "Log in")
    app.click_element("a", "Find seeds")
    fill_input(app, "[name=plant]", "tomato")
    app.click_element("button", "Search")
    for count in (5, 6):
        app.click_element("a", "Next")
        app.wait_until(
            lambda count=count: (
                len(get_step_labels(app)) == count and not app.browser.web_view.is_loading
            )
        )
        app.wait_until(
            lambda count=count: f"page={count - 3}" in app.browser.history_entry.url.href
        )


def test_login_form_and_pagination_replay_after_restart_and_redesign(
    demo_web, system_keyring, open_app
):
    app = open_app()
    record_club_site(app, demo_web)
    pick_element(app, "document.querySelector('tbody td')")
    assert get_step_labels(app)[1:] == ["Log in", "Follow “Find seeds”", get_step_labels(app)[3]]
    save_description(app, "Seeds")
    click_allow(app)
    [headings, *tomato_rows] = wait_for_results(app)
    assert headings == ["Variety", "Plant", "Region", "Packets", "Harvested"]
    assert [row[1].lower() for row in tomato_rows] == ["tomato"] * 13
    app.window.close()
    assert list(system_keyring.values()) == ['["member", "practice"]']
    assert b'"member"' not in (app.window.directory / "space.db").read_bytes()

    reopened_app, login_count = open_app(), demo_web.requests.count(("POST", "club", "/login"))
    [_headings, *bean_rows] = run_description(reopened_app, plant="bean")
    assert len(bean_rows) == 12
    assert demo_web.requests.count(("POST", "club", "/login")) == login_count

    demo_web.is_redesigned = True
    demo_web.expire_sessions()
    assert run_description(reopened_app, plant="bean") == [headings, *bean_rows]
    assert reopened_app.workspace.features.scraping_controller.view.site.direct_request is None


def test_expired_session_prompts_for_login_without_keyring(demo_web, open_app):
    app = open_app()
    record_club_site(app, demo_web)
    pick_element(app, "document.querySelector('tbody td')")
    save_description(app, "Seeds")
    click_allow(app)
    wait_for_results(app)
    app.window.close()
    demo_web.expire_sessions()

    reopened_app = open_app()
    run_description(reopened_app)
    view = reopened_app.workspace.features.scraping_controller.view
    assert view.error_label.text().startswith("Step 2, Log in: The site wants a login")
    reopened_app.click_widget(view.show_button)
    reopened_app.wait_for_dialog(PreviewDialog).close()
    reopened_app.click_widget(view.recovery_button)
    dialog = reopened_app.wait_for_dialog(LoginDialog)
    reopened_app.type_text(dialog.user, "member")
    reopened_app.type_text(dialog.password, "practice")
    reopened_app.submit_dialog(dialog)
    reopened_app.wait_until(lambda: view.result.is_healthy)
    assert len(wait_for_results(reopened_app)) == 1 + 13


def test_picks_create_list_columns_and_detail_page_field(demo_web, app):
    app.navigate_to(demo_web.get_url("shop", "/search?q=solar"))
    pick_element(app, "document.querySelector('a[href*=product]:not(:has(img))')")
    assert len(get_preview_rows(app)) == 6
    pick_element(app, "document.querySelector('[class*=price]')")
    assert [price is None for _name, price in get_preview_rows(app)] == [False, True, *[False] * 4]
    [cards] = get_draft(app).description.fields
    assert [column.type for column in cards.columns] == [ValueType.TEXT, ValueType.PRICE]

    app.click_widget(app.workspace.features.scraping_controller.panel.details_button)
    app.wait_until(
        lambda: (
            "/product/" in app.browser.history_entry.url.path
            and not app.browser.web_view.is_loading
        )
    )
    pick_element(app, build_text_query("ST-"))
    app.workspace.features.scraping_controller.panel.max_pages.setValue(5)
    save_description(app, "Shop")
    [_headings, *rows] = wait_for_results(app)
    assert len(rows) == len({sku for _name, _price, sku in rows}) == 16


def test_recording_and_picking_work_in_shadow_dom_and_iframe(demo_web, app):
    app.navigate_to(demo_web.get_url("app"))
    start_recording(app)
    app.click_element("#show")
    app.wait_until(lambda: get_step_labels(app)[1:] == ["Click “Show tides”"])
    pick_element(app, "document.querySelector('#tides li')")
    tides = get_preview_rows(app)
    pick_element(app, "document.querySelector('wind-gauge').shadowRoot.querySelector('#wind')")
    assert get_preview_rows(app) == [["14 knots"]]
    pick_element(
        app, "document.querySelector('iframe').contentDocument.querySelector('#temperature')"
    )
    assert get_preview_rows(app) == [["11.5 °C"]]
    save_description(app, "Tides")
    click_allow(app)
    assert wait_for_results(app)[1:] == [[*tide, "14 knots", "11.5 °C"] for tide in tides]
    app.wait_until(lambda: app.workspace.features.scraping_controller.view.site.needs_browser)


def test_saved_page_pick_narrows_to_number_and_shift_click_excludes_item(site, save_page, open_app):
    items = "".join(f"<li>{name}</li>" for name in ("Kelp", "Dulse", "Laver", "Wrack"))
    body = f"<h1>Stock</h1><div id=left>Only 37 left</div><ul style='width:9em'>{items}</ul>"
    save_page(site.put("/stock", f"<title>Stock</title>{body}"))
    app = open_app()
    app.open_page("Stock")
    pick_element(app, "document.querySelector('#left')")
    QTest.keyClick(app.workspace.features.scraping_controller.editor.picker, Qt.Key.Key_Down)
    app.wait_until(lambda: get_preview_rows(app) == [["37"]])
    assert get_draft(app).description.fields[0].type is ValueType.NUMBER
    pick_element(app, build_text_query("Kelp"))
    pick_element(app, build_text_query("Laver"), SHIFT_MODIFIER)
    assert get_preview_rows(app) == [["Kelp"], ["Dulse"], ["Wrack"]]


@pytest.mark.parametrize("shape", [FieldShape.VALUE, FieldShape.CLIP])
def test_lost_field_is_repaired_with_one_pick(site, pws, shape, open_app):
    url = site.put("/", build_page("Ferry", "Fare: <b id=fare>4.50</b>"))
    pws.run_json("site", "learn", "Ferry", url, f"--{shape}", "fare=#fare")
    site.put("/", "<h1>Boats</h1><div>A crossing takes an hour.</div><h2>five pounds</h2>")
    app = open_app()
    run_description(app)
    view = app.workspace.features.scraping_controller.view
    assert view.result.field_results[0].state is FieldState.LOST
    app.click_widget(view.recovery_button)
    app.wait_until(
        lambda: get_draft(app) and app.window.action_registry.get_action("pick").isChecked()
    )
    pick_element(app, build_text_query("five"))
    app.click_widget(app.workspace.features.scraping_controller.panel.save_button)
    app.wait_until(lambda: view.result and view.result.is_healthy)
    assert wait_for_results(app) == [["fare"], ["five pounds"]]


def test_smart_bookmark_opens_page_with_new_session(demo_web, system_keyring, app):
    record_club_site(app, demo_web)
    app.click_widget(app.workspace.features.scraping_controller.panel.save_button)
    view = app.workspace.features.scraping_controller.view
    app.wait_until(lambda: view.site and "club.localhost/results" in view.map_view.pages)
    demo_web.expire_sessions()
    request_count = demo_web.requests.count(("GET", "club", "/results"))
    app.click_widget(view.open_button)
    click_allow(app)
    app.wait_until(
        lambda: demo_web.requests.count(("GET", "club", "/results")) == request_count + 2
    )
    app.wait_until(lambda: not app.window.session.running_tasks)
    assert "page=3" in app.browser.history_entry.url.href
    app.wait_for_text("Tomato")
