"""Onboarding and rating sliders in the GUI."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pws_desktop.gui.interests.onboarding_dialog import OnboardingDialog
from pws_desktop.models.interests import TopicKey, TopicKind

BIRD_TITLES = {"Common swift", "Listening to the dawn chorus", "Eurasian oystercatcher"}
SWIFT_TITLE = "Common swift"


def find_slider(onboarding_dialog, name):
    groups = (rows for pair in onboarding_dialog.groups.values() for rows in pair)
    return next((rows.rows[name].slider for rows in groups if name in rows.rows), None)


def test_onboarding_and_ratings_reorder_page_list(solar_domain, open_app):
    app = open_app()
    app.wait_until(lambda: len(app.get_titles()) == 20)
    assert BIRD_TITLES.isdisjoint(app.get_titles()[:8])

    app.trigger_action("interview")
    onboarding_dialog = app.wait_for_dialog(OnboardingDialog)
    app.wait_until(lambda: onboarding_dialog.groups)
    assert find_slider(onboarding_dialog, "Birds") is None
    app.set_slider(find_slider(onboarding_dialog, "Nature"), 8)
    app.set_slider(find_slider(onboarding_dialog, "Birds"), 10)
    app.set_slider(find_slider(onboarding_dialog, "Energy and climate"), 0)
    app.click_widget(onboarding_dialog.ok_button)
    app.wait_until(lambda: onboarding_dialog.proposed_domains.count() == 1)
    assert onboarding_dialog.ok_button.isDefault()
    assert onboarding_dialog.proposed_domains.item(0).text().startswith("Birds")
    app.wait_until(lambda: set(app.get_titles()[:3]) == BIRD_TITLES)
    app.submit_dialog(onboarding_dialog)
    app.wait_for_jobs()
    app.wait_until(lambda: "Birds" in app.get_domain_tree())

    app.workspace.sidebar.select_domain(solar_domain.id)
    app.wait_until(
        lambda: len(app.get_titles()) == 20 and not app.space.jobs.list_jobs(open_only=True)
    )
    app.rate_page("Lithium-ion battery", 10)
    app.wait_until(lambda: app.get_titles()[0] == "Lithium-ion battery")
    order_after_high_rating = app.get_titles()
    app.rate_page("Lithium-ion battery", 0)
    app.wait_until(lambda: app.get_titles()[-1] == "Lithium-ion battery")
    app.trigger_action("undo")
    app.wait_until(lambda: app.get_titles() == order_after_high_rating)


def test_pages_are_rated_by_keyboard_and_banner_slider(solar_domain, open_app):
    app = open_app()
    app.open_page(SWIFT_TITLE)
    QTest.keyClick(app.table, Qt.Key.Key_8)
    QTest.keyClick(app.table, Qt.Key.Key_Right)
    app.wait_until(lambda: app.browser.entry.rating == 9 and app.get_titles()[0] == SWIFT_TITLE)
    app.set_slider(app.browser.banner.slider, 1)
    app.wait_until(lambda: app.get_titles()[-1] == SWIFT_TITLE)
    app.trigger_action("rate_up")
    app.wait_until(lambda: app.browser.entry.rating == 2)


def test_tab_moves_from_rated_concept_to_its_children(app):
    app.trigger_action("interview")
    onboarding_dialog = app.wait_for_dialog(OnboardingDialog)
    app.wait_until(lambda: onboarding_dialog.groups)
    parent_rows, child_rows = next(iter(onboarding_dialog.groups.values()))
    slider = next(parent_rows.iter_controls())
    slider.setFocus()
    QTest.keyClick(slider, Qt.Key.Key_Right)
    app.wait_until(next(child_rows.iter_controls()).isVisible)
    QTest.keyClick(slider, Qt.Key.Key_Tab)
    assert onboarding_dialog.focusWidget() is next(child_rows.iter_controls())


def test_explanation_names_rated_page_and_lists_similar_pages(solar_domain, open_app):
    app = open_app()
    app.rate_page("Power inverter", 10)
    app.open_page("Solar cell")
    app.trigger_action("why")
    explanation_panel = app.workspace.dock.panels["why"]
    app.wait_until(
        lambda: (
            "+ It is like “Power inverter”, which you rated 10" in explanation_panel.reasons.text()
        )
    )
    assert "current" in explanation_panel.words.text()
    app.click_widget(explanation_panel.similar_button)
    app.wait_until(lambda: 0 < len(app.get_titles()) < 19)
    assert "Power inverter" in app.get_titles()


def test_learned_word_can_be_overridden_and_profile_reset(solar_domain, open_app):
    app = open_app()
    app.wait_until(lambda: len(app.get_titles()) == 20)
    initial_order = app.get_titles()
    app.rate_page("Lithium-ion battery", 8)
    app.trigger_action("show_interests")
    panel, lithium = (
        app.workspace.dock.panels["show_interests"],
        TopicKey(TopicKind.WORD, "lithium"),
    )
    app.wait_until(lambda: lithium in panel.words.rows)
    assert 5 not in [row.slider.value() for row in panel.words.rows.values()]
    app.click_widget(panel.words.rows[lithium].button)
    app.wait_until(lambda: panel.words.rows[lithium].label.text() == "lithium (forgotten)")
    app.type_text(panel.new_word, "oystercatcher", press_enter=True)
    app.wait_until(lambda: "Eurasian oystercatcher" in app.get_titles()[:2])
    app.click_widget(panel.reset_button)
    app.wait_until(lambda: app.get_titles() == initial_order)
