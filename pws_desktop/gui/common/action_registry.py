"""Typed access to the main window's actions and menus."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton, QWidget

from pws_desktop.gui.common.action_ids import ActionId, MenuId


class ActionRegistry:
    """Indexes the actions and menus that `main_window.ui` has loaded into `window`."""

    def __init__(self, window: QWidget, tool_bar: QToolBar) -> None:
        actions = {action.objectName(): action for action in window.findChildren(QAction)}
        menus = {menu.objectName(): menu for menu in window.findChildren(QMenu)}
        self._actions = {action_id: actions[action_id] for action_id in ActionId}
        self._menus = {menu_id: menus[menu_id] for menu_id in MenuId}
        self._tool_bar = tool_bar

    def get_action(self, action_id: ActionId) -> QAction:
        return self._actions[action_id]

    def get_menu(self, menu_id: MenuId) -> QMenu:
        return self._menus[menu_id]

    def get_tool_button(self, action_id: ActionId) -> QToolButton:
        """Return the button of `action_id`, which must be in the tool bar."""
        button = self._tool_bar.widgetForAction(self.get_action(action_id))
        assert isinstance(button, QToolButton)
        return button

    def connect_action(self, action_id: ActionId, handler: Callable[[], object]) -> None:
        """Call `handler`, without arguments, whenever `action_id` is triggered."""
        self.get_action(action_id).triggered.connect(lambda _checked=False: handler())

    def connect_actions(self, handlers: Mapping[ActionId, Callable[[], object]]) -> None:
        for action_id, handler in handlers.items():
            self.connect_action(action_id, handler)
