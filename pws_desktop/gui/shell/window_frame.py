"""The parts of the main window that need no open space: form, actions, theme and notices."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QDragEnterEvent,
    QDropEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QFrame,
    QLabel,
    QLineEdit,
    QMainWindow,
    QPushButton,
    QSplitter,
    QStackedWidget,
    QStatusBar,
    QToolBar,
    QToolButton,
)

from pws_desktop import APP_NAME
from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId, MenuId
from pws_desktop.gui.common.action_registry import ActionRegistry
from pws_desktop.gui.common.icons import get_icon
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.theme import apply_theme
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.settings.language_menu import add_language_menu

_NOTICE_MILLISECONDS = 12_000
_THEME_ACTIONS = {
    "system": ActionId.THEME_SYSTEM,
    "light": ActionId.THEME_LIGHT,
    "dark": ActionId.THEME_DARK,
}


class WindowFrame(QMainWindow):
    """The base class of `MainWindow`, with the widgets that the `Workspace` fills."""

    files_dropped = Signal(object)
    urls_dropped = Signal(object)

    splitter: QSplitter
    notice: QFrame
    notice_text: QLabel
    notice_undo_button: QPushButton
    notice_close_button: QToolButton
    tool_bar: QToolBar
    dock: QDockWidget
    panels: QStackedWidget
    status_bar: QStatusBar

    def __init__(self, directory: Path, user_name: str | None, *, is_demo: bool) -> None:
        super().__init__()
        self.directory, self.user_name, self.is_demo = directory, user_name, is_demo
        self.window_settings = QSettings(
            str(directory / "window.ini"), QSettings.Format.IniFormat, self
        )
        if not is_demo:
            self._apply_theme()
        load_form(self, "main_window")
        self.setWindowTitle(_("{app}: the tour").format(app=APP_NAME) if is_demo else APP_NAME)
        self.action_registry = ActionRegistry(self, self.tool_bar)
        self.omnibox = self._add_omnibox()
        self._init_theme_actions()
        self.restoreGeometry(cast(bytes, self.window_settings.value("geometry", b"")))
        self.action_registry.get_action(ActionId.QUIT).triggered.connect(self.close)

        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._notice_timer.timeout.connect(self.notice.hide)
        self.notice_close_button.clicked.connect(self.notice.hide)
        self.notice_undo_button.clicked.connect(
            self.action_registry.get_action(ActionId.UNDO).trigger
        )

        self.session = Session(self)
        self.session.notice_posted.connect(self._show_notice)

        self._connect_undo_stack()
        add_language_menu(self.session, self.action_registry.get_menu(MenuId.VIEW))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.files_dropped.emit([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])
        self.urls_dropped.emit([url.toString() for url in urls if not url.isLocalFile()])

    def _add_omnibox(self) -> QLineEdit:
        hint = _("Search your space, or type an address")
        omnibox = QLineEdit(self, placeholderText=hint, clearButtonEnabled=True)
        omnibox.setObjectName("omnibox")
        omnibox.setAccessibleName(hint)
        omnibox.addAction(get_icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.tool_bar.insertWidget(self.action_registry.get_action(ActionId.SAVE_PAGE), omnibox)
        for action_id in (ActionId.SAVE_PAGE, ActionId.PICK, ActionId.RECORD):
            button = self.action_registry.get_tool_button(action_id)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return omnibox

    def _init_theme_actions(self) -> None:
        group = QActionGroup(self)
        for theme, action_id in _THEME_ACTIONS.items():
            action = group.addAction(self.action_registry.get_action(action_id))
            action.setData(theme)
            action.setChecked(theme == self.window_settings.value("theme", "system"))
        group.triggered.connect(self._on_theme_selected)
        if not self.is_demo:
            QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def _on_theme_selected(self, action: QAction) -> None:
        self.window_settings.setValue("theme", action.data())
        self._apply_theme()

    def _apply_theme(self) -> None:
        apply_theme(str(self.window_settings.value("theme", "system")))

    def _connect_undo_stack(self) -> None:
        stack, undo, redo = (
            self.session.undo_stack,
            self.action_registry.get_action(ActionId.UNDO),
            self.action_registry.get_action(ActionId.REDO),
        )
        self.action_registry.connect_actions({ActionId.UNDO: stack.undo, ActionId.REDO: stack.redo})
        undo.triggered.connect(self.notice.hide)
        stack.canUndoChanged.connect(undo.setEnabled)
        stack.canRedoChanged.connect(redo.setEnabled)
        stack.indexChanged.connect(self._update_undo_labels)

    def _update_undo_labels(self) -> None:
        stack = self.session.undo_stack
        self.action_registry.get_action(ActionId.UNDO).setText(
            _("&Undo {change}").format(change=stack.undoText())
        )
        self.action_registry.get_action(ActionId.REDO).setText(
            _("&Redo {change}").format(change=stack.redoText())
        )
        # The notice's Undo button would now undo a different change.
        self.notice_undo_button.hide()

    def _show_notice(self, message: str, offers_undo: bool) -> None:
        self.notice_text.setText(message)
        self.notice_undo_button.setVisible(offers_undo)
        self.notice.show()
        self._notice_timer.start()
