from itertools import combinations

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pws_desktop.discovery.taxonomy_paths import build_proposal
from pws_desktop.gui.domains.derive_dialog import DeriveDomainDialog
from pws_desktop.gui.domains.graph_dialog import GraphDialog
from pws_desktop.gui.domains.taxonomy_dialog import ConceptDialog, TaxonomyDialog
from pws_desktop.gui.interests.onboarding_dialog import OnboardingDialog
from pws_desktop.interests.taxonomy import list_children, load_builtin_concepts
from pws_desktop.models.domain_derivation import DerivationDirection
from tests.discovery.topic_pages import add_topic_pages
from tests.sample_pages import build_article


def open_derive_dialog(app, domain, action):
    app.workspace.sidebar.select_domain(domain.id)
    app.trigger_action(action)
    dialog = app.wait_for_dialog(DeriveDomainDialog)
    app.wait_until(dialog.hint.text)
    return dialog


def test_broaden_is_previewed_seeded_and_undoable(
    space, site, create_engine, open_app, save_screenshot
):
    create_engine("Local", [site.put("/a", build_article("Seeing"))])
    domain, app = space.domains.add("Computer vision"), open_app()
    initial_tree = app.get_domain_tree()
    dialog = open_derive_dialog(app, domain, "broaden_domain")
    assert dialog.name.text() == "Computer science + Vision"
    assert "Local" in dialog.engines.text()
    save_screenshot(dialog, "broaden")
    dialog.choices.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert dialog.path.text() == "Computer science → Computer vision"
    app.submit_dialog(dialog)
    app.wait_until(lambda: app.get_titles() == ["Seeing"])
    app.trigger_action("undo")
    app.wait_until(lambda: app.get_domain_tree() == initial_tree)
    app.trigger_action("redo")
    app.wait_until(lambda: app.get_domain_tree().get("Computer science") == {"Computer vision": {}})


def test_domain_outside_taxonomy_is_broadened_manually(space, open_app, save_screenshot):
    domain, app = space.domains.add("Zither"), open_app()
    dialog = open_derive_dialog(app, domain, "broaden_domain")
    app.click_widget(dialog.ok_button)
    app.wait_until(dialog.error_label.isVisible)
    app.type_text(dialog.name, "Strings")
    save_screenshot(dialog, "own")
    app.submit_dialog(dialog)
    app.wait_until(lambda: app.get_domain_tree().get("Strings") == {"Zither": {}})


def test_narrowing_to_cluster_adds_pages_without_querying_engines(
    space, create_engine, open_app, save_screenshot
):
    create_engine("Local")
    domain = space.domains.add("Science")
    add_topic_pages(space, domain.id)
    app = open_app()
    dialog = open_derive_dialog(app, domain, "narrow_domain")
    app.wait_until(lambda: "6 pages" in dialog.choices.item(1).text())
    dialog.choices.setCurrentRow(1)
    save_screenshot(dialog, "narrow")
    app.submit_dialog(dialog)
    app.wait_until(lambda: len(app.get_titles()) == 6)
    assert not any(domain.seeded_at for domain in space.domains.get_all().values())


def test_taxonomy_edits_appear_in_onboarding(app, save_screenshot):
    app.trigger_action("edit_dictionary")
    editor = app.wait_for_dialog(TaxonomyDialog)
    app.wait_until(lambda: editor.items)
    app.click_widget(editor.add_button)
    form = app.wait_for_dialog(ConceptDialog)
    app.type_text(form.name, "Science")
    app.click_widget(form.ok_button)
    app.wait_until(lambda: "already has" in form.error_label.text())
    save_screenshot(form, "concept")
    app.type_text(form.name, "Night vision")
    app.submit_dialog(form)
    app.wait_until(lambda: editor.tree.currentItem())
    assert editor.tree.currentItem().text(0) == "Night vision"
    app.type_text(editor.filter, "vision", press_enter=True)
    visible_names = {item.text(0) for item in editor.items if not item.isHidden()}
    assert editor.isVisible()
    assert {"Science", "Computer vision"} <= visible_names
    assert "Physics" not in visible_names
    save_screenshot(editor, "dictionary")
    app.click_widget(editor.remove_button)
    app.wait_until(lambda: editor.status_label.text() == "Deleted 1 concept.")
    app.click_widget(editor.undo_button)
    app.wait_until(lambda: editor.status_label.text() == "Undone.")
    editor.reject()
    app.trigger_action("interview")
    onboarding_dialog = app.wait_for_dialog(OnboardingDialog)
    app.wait_until(
        lambda: "Night vision" in [concept.title for concept in onboarding_dialog.groups]
    )


def test_graph_of_over_50_domains_has_no_overlaps_and_is_navigable(
    space, open_app, save_screenshot
):
    def derive_domain(domain, direction, *targets):
        proposal = build_proposal(load_builtin_concepts(), domain, direction, targets)
        return space.domain_derivation.derive_domain(proposal).domain

    for name in ("Computing", "Science", "Nature", "Health"):
        root_domain = space.domains.add(name)
        for concept in list_children(load_builtin_concepts(), name):
            derive_domain(root_domain, DerivationDirection.NARROW, concept)
    vision_domain = derive_domain(
        space.domains.get_by_name("Computer science"),
        DerivationDirection.NARROW,
        load_builtin_concepts()["Computer vision"],
    )
    broader_domain = derive_domain(vision_domain, DerivationDirection.BROADEN)
    derive_domain(
        space.domains.get_by_name("Computing"),
        DerivationDirection.NARROW,
        load_builtin_concepts()["Computer vision"],
    )
    for number in range(12):
        space.domains.add(f"Year {number}")
    app = open_app()
    app.trigger_action("show_graph")
    dialog = app.wait_for_dialog(GraphDialog)
    graph, sidebar = dialog.graph, app.workspace.sidebar
    assert len(graph.boxes) == len(space.domains.get_all()) > 50
    rects = [*graph.boxes.values(), *(label for _path, label in graph.edges.values())]
    assert not any(first.intersects(second) for first, second in combinations(rects, 2))

    app.click_widget(graph, graph.boxes[broader_domain.id].center().toPoint())
    assert sidebar.domain_id == broader_domain.id
    QTest.keyClick(graph, Qt.Key.Key_Right)
    assert sidebar.domain_id == vision_domain.id
    save_screenshot(dialog, "graph")
    save_screenshot(graph, "whole")
    QTest.keyClick(graph, "y")
    assert dialog.details.text().startswith("Year")
    assert graph.visibleRegion().contains(graph.boxes[sidebar.domain_id].center().toPoint())
    QTest.keyClick(graph, Qt.Key.Key_Return)
    assert dialog.isHidden()
