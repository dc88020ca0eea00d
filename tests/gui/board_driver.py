"""Drives board tiles and their menus with real mouse events."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from tests.gui.driver import LEFT_BUTTON, NO_MODIFIERS


def build_tile_query(name, selector=""):
    return f"document.querySelector(\".tile[aria-label='{name}'] {selector}\")"


def build_header_query(name, column):
    return build_tile_query(name, f"[data-column='{column}']")


class BoardDriver:
    def __init__(self, app):
        self._app = app
        self.view = app.workspace.features.board_controller.view

    def evaluate_js(self, script):
        return self.view.web_view and self._app.evaluate_js(script, self.view.web_view)

    def get_tile_text(self, name):
        return self.evaluate_js(f"{build_tile_query(name)}?.textContent") or ""

    def wait_for_text(self, name, text):
        self._app.wait_until(lambda: text in self.get_tile_text(name))

    def get_card(self, name):
        return next(
            card
            for card in self.view.state.tile_contexts.values()
            if card.view_model.watch.name == name
        )

    def locate_element(self, expression):
        return self._app.locate_element(expression, self.view.web_view)

    def click_element(self, expression):
        self._app.click_widget(self.view.web_view.focusProxy(), self.locate_element(expression))

    def drag_element(self, expression, target):
        """Drag `expression` to `target`: another JavaScript expression, or an (x, y) offset."""
        end = self.locate_element(target) if isinstance(target, str) else None
        start, widget = self.locate_element(expression), self.view.web_view.focusProxy()
        end = end or start + QPoint(*target)
        QTest.mousePress(widget, LEFT_BUTTON, NO_MODIFIERS, start)
        for step in range(1, 6):
            QTest.mouseMove(widget, start + (end - start) * step / 5)
            QTest.qWait(20)
        QTest.mouseRelease(widget, LEFT_BUTTON, NO_MODIFIERS, end)

    def select_menu_item(self, *path):
        """Trigger an item of the open menu. `path` holds a label prefix for each level."""

        def find_open_menus():
            return [menu for menu in self._app.window.findChildren(QMenu) if menu.isVisible()]

        self._app.wait_until(find_open_menus)
        root_menu = menu = find_open_menus()[0]
        for text in path:
            action = next(
                candidate for candidate in menu.actions() if candidate.text().startswith(text)
            )
            menu = action.menu()
        action.trigger()
        root_menu.close()

    def add_tile(self, *path):
        self.view.add_button.menu().popup(QPoint())
        self.select_menu_item(*path)

    def select_tile_menu_item(self, name, *path):
        self.click_element(build_tile_query(name, ".menu"))
        self.select_menu_item(*path)
