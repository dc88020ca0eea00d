"""The dock widget, which shows one panel at a time."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QLabel, QToolButton, QWidget

from pws_desktop.gui.common.navigator import PanelId
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.shell.window_frame import WindowFrame

_WIDTH = 300


class _DockTitleBar(QWidget):
    title: QLabel
    close_button: QToolButton

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "dock_title")


class DockController(QObject):
    """Creates each panel on first use, with its entry in `factories`."""

    def __init__(
        self, window: WindowFrame, factories: Mapping[PanelId, Callable[[], QWidget]]
    ) -> None:
        super().__init__(window)
        self._frame, self._factories = window, factories
        self.panels: dict[PanelId, QWidget] = {}
        self.current_panel: PanelId | None = None
        for panel_id in PanelId:
            window.action_registry.connect_action(
                panel_id.action_id, partial(self._toggle_panel, panel_id)
            )
        self._title_bar = _DockTitleBar(window.dock)
        self._title_bar.close_button.clicked.connect(lambda: self.show_panel(None))
        window.dock.setTitleBarWidget(self._title_bar)

    def show_panel(self, panel_id: PanelId | None) -> None:
        """Show the panel `panel_id`, or hide the dock if it is None."""
        window, self.current_panel = self._frame, panel_id
        for candidate in PanelId:
            window.action_registry.get_action(candidate.action_id).setChecked(candidate == panel_id)
        if panel_id:
            if panel_id not in self.panels:
                self.panels[panel_id] = self._factories[panel_id]()
                window.panels.addWidget(self.panels[panel_id])
            window.panels.setCurrentWidget(self.panels[panel_id])
            self._title_bar.title.setText(self.panels[panel_id].windowTitle())
            if window.dock.isHidden():
                window.resizeDocks([window.dock], [_WIDTH], Qt.Orientation.Horizontal)
        window.dock.setVisible(panel_id is not None)

    def _toggle_panel(self, panel_id: PanelId) -> None:
        self.show_panel(None if panel_id == self.current_panel else panel_id)
