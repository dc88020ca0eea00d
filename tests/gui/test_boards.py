"""Building and editing boards in the GUI."""

from copy import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pws_desktop.core.progress import Progress
from pws_desktop.gui.boards.watch_dialog import WatchDialog
from pws_desktop.gui.common.text_input_dialog import TextInputDialog
from pws_desktop.gui.widgets.condition_editor import FilterDialog
from pws_desktop.gui.widgets.location_dialog import LocationDialog
from pws_desktop.models.boards import GridArea
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.site_descriptions import StepType
from pws_desktop.models.watches import WatchSource, WatchSourceKind
from tests.gui.board_driver import BoardDriver, build_header_query, build_tile_query
from tests.gui.test_scraping import (
    build_text_query,
    click_allow,
    fill_input,
    get_draft,
    pick_element,
    start_recording,
)


def add_to_board(app, name=None):
    panel = app.workspace.features.scraping_controller.panel
    if name:
        app.type_text(panel.name, name)
    app.click_widget(panel.board_button)
    app.wait_until(lambda: app.workspace.sidebar.current_view == "show_boards")
    return BoardDriver(app)


def select_combo_item(combo_box, text):
    combo_box.setCurrentIndex(combo_box.findText(text))
    assert combo_box.currentText() == text


def get_column_texts(board, name, index=0):
    return [row[index].text for row in board.get_card(name).view_model.tables[0].field_values.rows]


def test_board_is_built_by_picking_without_typed_selectors(demo_web, app, save_screenshot):
    app.navigate_to(demo_web.get_url("quotes", "/news"))
    pick_element(app, build_text_query("Storms delay"))
    pick_element(app, "document.querySelector('li b')")
    board = add_to_board(app)
    board.wait_for_text("Market news", "A good rye harvest")

    app.navigate_to(demo_web.get_url("quotes", "/quote?symbol=SUNP"))
    pick_element(app, "document.querySelector('tbody td')")
    add_to_board(app).wait_for_text("Quotes", "42.15")
    symbol_column = list(board.get_card("Market news").view_model.tables[0].field_values.headings)[
        1
    ]
    board.drag_element(
        build_header_query("Market news", symbol_column), build_tile_query("Quotes", "h2")
    )
    board.select_menu_item("Look Up Each")
    board.wait_for_text("Quotes", "KILN")
    assert get_column_texts(board, "Quotes") == ["SUNP", "TIDL", "LOAF", "WREN", "MOSS", "KILN"]

    board.add_tile("Weather")
    location_dialog = app.wait_for_dialog(LocationDialog)
    app.type_text(location_dialog.town, "Bristol")
    app.submit_dialog(location_dialog)
    board.wait_for_text("Weather", "°C")

    board.select_tile_menu_item("Quotes", "Alert Me")
    dialog = app.wait_for_dialog(WatchDialog)
    select_combo_item(dialog.conditions[0].reference, "Last")
    select_combo_item(dialog.conditions[0].operator, "is above")
    app.type_text(dialog.conditions[0].operand, "210")
    save_screenshot(dialog, "rule")
    app.submit_dialog(dialog)
    demo_web.set_quote("KILN", 215.5)
    app.click_widget(board.view.check_button)
    board.wait_for_text("Quotes", "215.50")
    [alert] = app.space.inbox.list_alerts()
    assert "KILN" in str(alert)
    board.drag_element(build_tile_query("Weather", "h2"), (board.view.width() // 2, 0))
    app.wait_until(lambda: get_tile_area(board, "Weather").left == 6)
    board.drag_element(build_tile_query("Market news", ".grip"), (0, 2 * 56))
    app.wait_until(lambda: get_tile_area(board, "Market news").height == 8)

    app.navigate_to(demo_web.get_url("quotes", "/quote?symbol=SUNP"))
    app.trigger_action("pick")
    app.workspace.features.scraping_controller.editor.shape = FieldShape.VALUE
    pick_element(app, build_text_query("42.15"))
    add_to_board(app, "Sunwhistle Panels").wait_for_text("Sunwhistle Panels", "42.15")
    for price in (42.6, 41.9, 43.1, 43.4, 42.8, 44.2):
        demo_web.set_quote("SUNP", price)
        app.space.watch_checker.check_watches(
            list(app.space.watches.get_all().values()), Progress()
        )
    board.wait_for_text("Sunwhistle Panels", "41.90 to 44.20")
    board.drag_element(build_tile_query("Sunwhistle Panels", ".grip"), (board.view.width() // 6, 0))
    app.wait_until(lambda: get_tile_area(board, "Sunwhistle Panels").width == 6)
    app.window.omnibox.clear()
    app.window.notice.hide()
    app.window.resize(1280, 840)
    save_screenshot(app.window, "board")

    board.drag_element(
        build_header_query("Quotes", "Symbol"), build_header_query("Market news", symbol_column)
    )
    board.select_menu_item("Match Rows")
    board.wait_for_text("Market news", "215.50")

    demo_web.stop()
    app.click_widget(board.view.check_button)
    board.wait_for_text("Quotes", "Stale")
    assert "215.50" in board.get_tile_text("Quotes")
    save_screenshot(app.window, "board-stale")


@pytest.fixture
def populated_board(demo_web, space, pws):
    """Create a board with a table tile and a value tile, and check both watches."""
    url = str(demo_web.get_url("quotes", "/quote?symbol=SUNP,TIDL,LOAF"))
    pws.run_json("site", "learn", "Quotes", url, "--table", "rows=td")
    url = str(demo_web.get_url("quotes", "/quote?symbol=SUNP"))
    pws.run_json("site", "learn", "Price", url, "--value", "last=td+td")
    for name in ("Quotes", "Price"):
        _board, tile = space.boards.add_source(None, WatchSource(WatchSourceKind.SITE, name))
        space.watch_checker.check_watch(tile.watch_id, Progress())


def open_board(app):
    app.trigger_action("show_boards")
    board = BoardDriver(app)
    board.wait_for_text("Price", "42.15")
    return board


def get_tile_area(board, name):
    return board.get_card(name).view_model.tile.area


def test_tile_move_resize_and_remove_are_undoable(populated_board, app):
    board = open_board(app)
    initial_area = get_tile_area(board, "Price")
    board.drag_element(build_tile_query("Price", "h2"), (-board.view.width() // 2, 0))
    app.wait_until(lambda: get_tile_area(board, "Price").left == 0)
    assert get_tile_area(board, "Quotes").top == initial_area.height
    board.drag_element(build_tile_query("Price", ".grip"), (board.view.width() // 6, 56))
    app.wait_until(
        lambda: (
            get_tile_area(board, "Price")
            == GridArea(0, 0, initial_area.width + 2, initial_area.height + 1)
        )
    )

    board.evaluate_js(f"{build_tile_query('Price')}.focus()")
    QTest.keyClick(board.view.web_view.focusProxy(), Qt.Key.Key_Down)
    app.wait_until(lambda: get_tile_area(board, "Quotes").top == 0)
    app.wait_until(
        lambda: board.evaluate_js("document.querySelector('.tile').ariaLabel") == "Quotes"
    )
    QTest.keyClick(board.view.web_view.focusProxy(), Qt.Key.Key_Delete)
    app.wait_until(lambda: not board.get_tile_text("Price"))
    for _step in range(4):
        app.trigger_action("undo")
    app.wait_until(
        lambda: board.get_tile_text("Price") and get_tile_area(board, "Price") == initial_area
    )


def test_column_header_sorts_filters_and_rejects_cycle(populated_board, app):
    board = open_board(app)
    board.click_element(build_header_query("Quotes", "Last"))
    board.select_menu_item("Sort Descending")
    app.wait_until(lambda: get_column_texts(board, "Quotes") == ["TIDL", "SUNP", "LOAF"])
    board.wait_for_text("Quotes", "↓")
    board.click_element(build_header_query("Quotes", "Last"))
    board.select_menu_item("Filter")
    dialog = app.wait_for_dialog(FilterDialog)
    app.type_text(dialog.row.operand, "thirty")
    app.click_widget(dialog.ok_button)
    assert "thirty" in dialog.error_label.text()
    app.type_text(dialog.row.operand, "30")
    app.submit_dialog(dialog)
    board.wait_for_text("Quotes", "Filtered")
    assert get_column_texts(board, "Quotes") == ["TIDL", "SUNP"]

    board.click_element(build_header_query("Quotes", "Symbol"))
    board.select_menu_item("Price", "Look Up Each")
    board.wait_for_text("Price", "118.40")
    board.click_element(build_header_query("Price", "last"))
    board.select_menu_item("Quotes", "Look Up Each")
    app.wait_until(lambda: any("loop" in notice for notice in app.notices))


def test_value_tile_shows_chart_and_board_is_restored_on_restart(
    populated_board, demo_web, open_app
):
    app = open_app()
    board = open_board(app)
    demo_web.set_quote("SUNP", 46.5)
    board.select_tile_menu_item("Price", "Check Now")
    board.wait_for_text("Price", "▲ 10.3%")
    assert "42.15 to 46.50" in board.get_tile_text("Price")
    app.window.close()
    demo_web.stop()
    BoardDriver(open_app()).wait_for_text("Price", "46.50")


def test_watch_dialog_preserves_rule_and_adds_source(populated_board, space, app, save_screenshot):
    watch = space.watches.get_by_name("Price")
    rule = space.watches.parse_rule_text(watch, "last < 2.5 and Quotes.Bid rises 3% or changed")
    watch = space.watches.save(replace(watch, rule=rule))
    board = open_board(app)
    app.wait_until(lambda: board.get_card("Price").view_model.watch == watch)
    board.select_tile_menu_item("Price", "Name, Sources")
    dialog = app.wait_for_dialog(WatchDialog)
    next(
        action for action in dialog.add_source_button.menu().actions() if action.text() == "Price"
    ).trigger()
    save_screenshot(dialog, "sources")
    app.submit_dialog(dialog)
    assert space.watches.get_by_name("Price") == replace(watch, sources=watch.sources * 2)


def test_search_domain_and_smart_bookmark_tiles_open_their_pages(
    solar_domain, demo_web, app, save_screenshot
):
    app.navigate_to(demo_web.get_url("shop"))
    start_recording(app)
    fill_input(app, "[name=q]", "lantern")
    app.click_element("button", "Search")
    app.wait_until(lambda: get_draft(app).description.steps[-1].step_type is StepType.SUBMIT)
    app.wait_until(lambda: "/search" in get_draft(app).description.final_url)
    board = add_to_board(app, "Lanterns")
    board.wait_for_text("Lanterns", "Open")
    board.add_tile("Best New Pages", "Solar")
    board.add_tile("Saved Search")
    dialog = app.wait_for_dialog(TextInputDialog)
    app.type_text(dialog.line_edit, "albedo")
    app.submit_dialog(dialog)
    board.wait_for_text("Solar", "energy.localhost")
    board.wait_for_text("albedo", "Saved search")
    app.wait_until(lambda: board.get_card("albedo").view_model.tables)
    save_screenshot(app.window, "board-pages")
    board.click_element(build_tile_query("albedo", "li a"))
    app.wait_for_text("albedo")
    app.trigger_action("show_boards")
    board.click_element(build_tile_query("Lanterns", ".action"))
    app.wait_for_text("Solar lantern")


def test_clip_tile_renders_region_and_expired_login_offers_repair(demo_web, app, save_screenshot):
    app.navigate_to(demo_web.get_url("club", "/login"))
    start_recording(app)
    fill_input(app, "[name=user]", "member")
    fill_input(app, "[name=password]", "practice")
    app.click_element("button", "Log in")
    app.wait_for_text("Find seeds")
    panel = app.workspace.features.scraping_controller.panel
    panel.shape.setCurrentIndex(3)
    panel.shape.activated.emit(3)
    pick_element(app, "document.querySelector('main h1')")
    board = add_to_board(app, "Club")
    click_allow(app)
    app.wait_until(
        lambda: "<h1" in (board.evaluate_js(f"{build_tile_query('Club', 'iframe')}?.srcdoc") or "")
    )
    save_screenshot(app.window, "board-region")
    app.space.credentials.delete_login(demo_web.get_url("club"))
    app.click_widget(board.view.check_button)
    board.wait_for_text("Club", "login")
    board.click_element(build_tile_query("Club", "[data-do='mend']"))
    sites_view = app.workspace.features.scraping_controller.view
    app.wait_until(
        lambda: (
            sites_view.recovery_button.isVisible() and "Log In" in sites_view.recovery_button.text()
        )
    )
