"""The domain graph in the sidebar."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from pws_desktop.gui.domains.domain_dialog import DomainDialog
from pws_desktop.models.changes import Change
from tests.gui.driver import LEFT_BUTTON, NO_MODIFIERS
from tests.sample_pages import build_article

FLAT_TREE = {"All pages": {}, "Energy": {}, "Home": {}, "Solar": {}}


@pytest.fixture
def app(space, open_app):
    for name in ("Energy", "Home", "Solar"):
        space.domains.add(name)
    return open_app()


def get_item_center(tree, name):
    [item, *_others] = tree.model().findItems(name, Qt.MatchFlag.MatchRecursive)
    return tree.visualRect(item.index()).center()


def drop_on_domain(app, target_name, mime_data=None, modifiers=NO_MODIFIERS):
    tree, mime_data = app.workspace.sidebar.tree, mime_data or QMimeData()
    tree.dropEvent(
        QDropEvent(
            QPointF(get_item_center(tree, target_name)),
            Qt.DropAction.MoveAction,
            mime_data,
            LEFT_BUTTON,
            modifiers,
        )
    )


def drag_domain(app, name, target_name, modifiers=NO_MODIFIERS):
    tree = app.workspace.sidebar.tree
    app.click_widget(tree.viewport(), get_item_center(tree, name))
    drop_on_domain(app, target_name, modifiers=modifiers)


def test_drag_moves_domain_and_ctrl_drag_adds_parent(app):
    drag_domain(app, "Solar", "Energy")
    app.wait_until(
        lambda: app.get_domain_tree() == {"All pages": {}, "Energy": {"Solar": {}}, "Home": {}}
    )
    drag_domain(app, "Solar", "Home", Qt.KeyboardModifier.ControlModifier)
    expected_tree = {"All pages": {}, "Energy": {"Solar": {}}, "Home": {"Solar": {}}}
    app.wait_until(lambda: app.get_domain_tree() == expected_tree)
    app.trigger_action("undo")
    app.trigger_action("undo")
    app.wait_until(lambda: app.get_domain_tree() == FLAT_TREE)


def test_drag_that_creates_cycle_is_rejected_with_notice(app):
    drag_domain(app, "Solar", "Energy")
    app.wait_until(lambda: app.get_domain_tree()["Energy"])
    drag_domain(app, "Energy", "Solar")
    app.wait_until(lambda: app.notices == ["That would put “Energy” inside itself."])
    assert app.get_domain_tree()["Energy"] == {"Solar": {}}


def test_domain_inline_rename_and_undoable_delete(app):
    tree = app.workspace.sidebar.tree
    app.click_widget(tree.viewport(), get_item_center(tree, "Home"))
    app.trigger_action("rename_domain")
    editor = tree.findChild(QLineEdit)
    QTest.keyClicks(editor, "House")
    # A change notification that leaves the tree unchanged must not close the editor.
    app.window.session.changed.emit(Change.DOMAINS)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    app.wait_until(lambda: "House" in app.get_domain_tree())
    app.trigger_action("remove_domain")
    app.wait_until(lambda: "House" not in app.get_domain_tree())
    app.click_widget(app.window.notice_undo_button)
    app.wait_until(lambda: "House" in app.get_domain_tree())


def test_duplicate_name_keeps_dialog_open(app):
    app.trigger_action("new_domain")
    dialog = app.wait_for_dialog(DomainDialog)
    dialog.seed_group.setChecked(False)
    app.type_text(dialog.name, "solar")
    app.click_widget(dialog.ok_button)
    app.wait_until(lambda: "already a domain" in dialog.error_label.text())
    app.type_text(dialog.name, "Wind")
    app.submit_dialog(dialog)
    assert "Wind" in app.get_domain_tree()


def test_dropped_pages_are_added_to_domain(site, save_page, app):
    page = save_page(site.put("/roof", build_article("Roof")))
    app.wait_until(app.get_titles)
    drop_on_domain(app, "Solar", app.table.page_model.create_mime_data([page.id]))
    app.wait_until(lambda: app.space.pages.list_entries([page.id])[0].domains == ("Solar",))
