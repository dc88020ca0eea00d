"""Commands apply only to what is visible and selected."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.sample_pages import build_article

TITLES = ("Alpha", "Beta", "Gamma")
VIEWS = ("show_today", "show_boards", "show_feeds", "show_sites")
PAGE_ACTIONS = (
    *("remove_page", "rate_up", "rate_down", "pin", "keep", "unfile", "refresh_page", "unfold"),
    *("more_like", "export_page", "copy_address", "open_outside", "explore_page"),
    *("back", "reload", "find", "reading_view"),
)
DOMAIN_ACTIONS = ("remove_domain", "rename_domain", "edit_domain", "share_domain", "refresh_domain")


@pytest.fixture
def domain(space):
    return space.domains.add("Letters", ("letters",))


@pytest.fixture
def page_ids(site, save_page, domain):
    link = '<p><a href="/Gamma">third</a></p>'
    return {
        title: save_page(site.put(f"/{title}", build_article(title) + link), domain.id).id
        for title in TITLES
    }


@pytest.fixture
def app(page_ids, domain, open_app):
    driver = open_app()
    driver.workspace.sidebar.select_domain(domain.id)
    driver.wait_until(
        lambda: driver.workspace.page_list._displayed_request == driver.workspace.page_list.request
    )
    return driver


def toggle_row(app, title):
    point = app.get_row_rect(title).topLeft() + QPoint(40, 16)
    modifier = Qt.KeyboardModifier.ControlModifier
    QTest.mouseClick(app.table.viewport(), Qt.MouseButton.LeftButton, modifier, point)


def wait_for_open_page(app, title):
    app.wait_until(lambda: app.browser.entry and app.browser.entry.page.display_title == title)


def select_rows(app, first_title, second_title):
    app.open_page(first_title)
    toggle_row(app, second_title)
    wait_for_open_page(app, second_title)


def get_page_states(app, page_ids):
    """Return each stored page's rating and `pinned`, after all queued writes."""
    results = []
    app.window.session.write_tasks.run(lambda: None, results.append)
    app.wait_until(lambda: results)
    entries = app.space.pages.list_entries(page_ids.values())
    return {entry.page.display_title: (entry.rating, entry.page.pinned) for entry in entries}


@pytest.mark.parametrize("view", VIEWS)
def test_page_and_domain_commands_are_disabled_in_other_views(app, page_ids, domain, view):
    select_rows(app, "Alpha", "Beta")
    states = get_page_states(app, page_ids)
    app.trigger_action(view)
    names = PAGE_ACTIONS + DOMAIN_ACTIONS
    assert [name for name in names if app.window.action_registry.get_action(name).isEnabled()] == []
    assert not app.window.action_registry.get_menu("file_menu").isEnabled()
    assert not app.window.action_registry.get_menu("period_menu").isEnabled()
    QTest.keyClick(app.window, Qt.Key.Key_Down, Qt.KeyboardModifier.ControlModifier)
    for name in names:
        app.window.action_registry.get_action(name).trigger()
    assert get_page_states(app, page_ids) == states
    assert domain.id in app.space.domains.get_all()

    app.workspace.sidebar.select_domain(domain.id)
    app.trigger_action("remove_page")
    assert get_page_states(app, page_ids).keys() == {"Gamma"}


def test_selection_follows_back_and_forward(app, page_ids):
    select_rows(app, "Alpha", "Beta")
    for action, title in (("back", "Alpha"), ("forward", "Beta"), ("back", "Alpha")):
        app.trigger_action(action)
        wait_for_open_page(app, title)
        assert app.table.get_selected_ids() == [page_ids[title]]
    app.trigger_action("remove_page")
    assert get_page_states(app, page_ids).keys() == {"Beta", "Gamma"}


def test_delete_immediately_after_back_spares_previous_page(app, page_ids):
    app.open_page("Alpha")
    app.open_page("Beta")
    app.trigger_action("back")
    app.window.action_registry.get_action("remove_page").trigger()
    assert "Beta" in get_page_states(app, page_ids)


def test_delete_immediately_after_selecting_row_spares_previous_page(app, page_ids):
    app.open_page("Alpha")
    app.table.setCurrentIndex(app.table.page_model.index(app.get_titles().index("Beta")))
    app.window.action_registry.get_action("remove_page").trigger()
    assert get_page_states(app, page_ids).keys() == {"Alpha", "Gamma"}


def test_selection_follows_link(app, page_ids):
    select_rows(app, "Alpha", "Beta")
    app.wait_until(lambda: app.evaluate_js("document.title") == "Beta")
    app.click_element("a", "third")
    wait_for_open_page(app, "Gamma")
    app.trigger_action("rate_down")
    ratings = {title: state[0] for title, state in get_page_states(app, page_ids).items()}
    assert ratings == {"Alpha": None, "Beta": None, "Gamma": 4}


def test_live_page_outside_space_clears_selection(app, site):
    select_rows(app, "Alpha", "Beta")
    app.navigate_to(site.put("/other", build_article("Other")))
    assert app.table.get_selected_ids() == []
    assert not app.window.action_registry.get_action("remove_page").isEnabled()


def test_deselecting_open_page_opens_remaining_row(app, page_ids):
    select_rows(app, "Alpha", "Beta")
    toggle_row(app, "Beta")
    wait_for_open_page(app, "Alpha")
    app.trigger_action("remove_page")
    assert get_page_states(app, page_ids).keys() == {"Beta", "Gamma"}


def test_keep_pins_only_open_page(app, page_ids):
    app.space.pages.set_pinned(list(page_ids.values()), False)
    select_rows(app, "Alpha", "Beta")
    app.trigger_action("keep")
    states = get_page_states(app, page_ids)
    assert [title for title, (_rating, is_pinned) in states.items() if is_pinned] == ["Beta"]
