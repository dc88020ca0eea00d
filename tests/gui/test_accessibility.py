"""Accessible names, keyboard picking, and layout on a small screen."""

import importlib

import pytest
import shiboken6
from lxml import etree
from PySide6 import QtWidgets
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QComboBox, QLabel, QTabBar, QWidget

from pws_desktop.core.paths import UI_DIRECTORY
from pws_desktop.gui.common.navigator import PanelId, ViewId
from pws_desktop.gui.common.theme import apply_theme
from pws_desktop.gui.common.ui_loader import load_form
from tests.gui.test_scraping import SHIFT_MODIFIER, get_draft, get_preview_rows

# A 1280x720 screen, minus a title bar and a task bar.
AVAILABLE_SIZE = QSize(1280, 650)
# Buttons that stay hidden until their text is set at run time.
DYNAMIC_TEXT_BUTTONS = {"switch_button", "message_button", "recovery_button", "suggestion_button"}


def get_accessible_name(control):
    if isinstance(control, QComboBox):
        # On Linux, Qt reports the current item as the name, and the label as a relation.
        labels = control.window().findChildren(QLabel)
        return control.accessibleName() or any(label.buddy() is control for label in labels)
    return QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name).strip(" .…")


def is_tab_stop(control):
    """Return whether Tab focuses `control`, excluding widgets named by their content."""
    return (
        control.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not control.focusProxy()
        and not isinstance(control.parent(), QComboBox | QWebEngineView)
        and not isinstance(control, QTabBar)
        and control.window().windowType() is not Qt.WindowType.Popup
    )


def find_unnamed_controls(container):
    return [
        f"{type(control).__name__} {control.objectName()} in {control.parent().objectName()}"
        for control in container.findChildren(QWidget)
        if is_tab_stop(control)
        and control.objectName() not in DYNAMIC_TEXT_BUTTONS
        and not get_accessible_name(control)
    ]


def is_within_available_size(widget):
    return (
        widget.minimumSizeHint().expandedTo(widget.minimumSize()).expandedTo(AVAILABLE_SIZE)
        == AVAILABLE_SIZE
    )


@pytest.mark.parametrize("name", sorted(path.stem for path in UI_DIRECTORY.glob("*.ui")))
def test_form_has_accessible_names_and_fits_screen(name, qapp):
    form = etree.parse(UI_DIRECTORY / f"{name}.ui")
    custom_widgets = [
        getattr(importlib.import_module(element.findtext("header")), element.findtext("class"))
        for element in form.iter("customwidget")
    ]
    apply_theme("light")
    container = getattr(QtWidgets, form.find("widget").get("class"))()
    load_form(container, name, *custom_widgets)
    for label in container.findChildren(QLabel):
        if label.buddy() and not label.text():
            label.setText("What the dialog asks")
    assert find_unnamed_controls(container) == []
    assert is_within_available_size(container), container.minimumSizeHint()
    if isinstance(container, QtWidgets.QDialog):
        assert container.size().expandedTo(AVAILABLE_SIZE) == AVAILABLE_SIZE
    shiboken6.delete(container)


def test_window_has_accessible_names_and_fits_screen_in_every_view(solar_domain, open_app):
    app = open_app()
    app.open_page("Solar cell")
    too_large = {}
    for view in (None, *ViewId):
        if view:
            app.workspace.sidebar.select_view(view)
        for panel in PanelId:
            app.workspace.dock.show_panel(panel)
            QtWidgets.QApplication.processEvents()
            if not is_within_available_size(app.window):
                too_large[view, panel] = app.window.minimumSizeHint()
    assert find_unnamed_controls(app.window) == []
    assert too_large == {}


def test_list_can_be_picked_and_corrected_by_keyboard(site, app):
    items = "".join(f"<li>{name}</li>" for name in ("Kelp", "Dulse", "Laver", "Wrack"))
    app.navigate_to(site.put("/", f"<h1>Stock</h1><p hidden>Unseen</p><ul>{items}</ul>"))
    app.trigger_action("pick")
    app.wait_until(lambda: get_draft(app))
    picker = app.window.focusWidget()
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Return):
        QTest.keyClick(picker, key)
    app.wait_until(lambda: len(get_preview_rows(app)) == 4)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Left):
        QTest.keyClick(picker, key)
    QTest.keyClick(picker, Qt.Key.Key_Return, SHIFT_MODIFIER)
    app.wait_until(lambda: get_preview_rows(app) == [["Kelp"], ["Dulse"], ["Wrack"]])
