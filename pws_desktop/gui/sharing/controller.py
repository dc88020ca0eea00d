"""Connect sharing to the window. Its sidebar button is hidden without suggestions."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.domains.sidebar import Sidebar
from pws_desktop.gui.sharing.sharing_dialogs import ShareDialog, SyncDirectoryDialog
from pws_desktop.gui.sharing.suggestions_view import SuggestionsView
from pws_desktop.models.changes import Change
from pws_desktop.models.sharing import Suggestion

_RELEVANT_CHANGES = Change.PAGES | Change.DOMAINS | Change.INTERESTS | Change.VISITS | Change.USERS
# Throttle reloads, since a crawl changes pages many times per second.
_RELOAD_DELAY_MILLISECONDS = 3000


class SharingController(QObject):
    def __init__(self, context: GuiContext, parent: QWidget, sidebar: Sidebar) -> None:
        super().__init__(parent)
        self._context = context
        self._dialog_parent, self._session, self._sidebar = parent, context.session, sidebar
        self._view: SuggestionsView | None = None
        self._load_runner = LatestTaskRunner(context.session.read_tasks)
        self._suggestions: list[Suggestion] = []
        self._reload_timer = QTimer(self, singleShot=True, interval=_RELOAD_DELAY_MILLISECONDS)
        self._reload_timer.timeout.connect(self._reload_suggestions)
        self._action = context.actions.get_action(ActionId.SHOW_SUGGESTIONS)
        sidebar.suggestions_button.setDefaultAction(self._action)
        self._update_button()
        context.actions.connect_actions(
            {
                ActionId.SHARE_DOMAIN: self._share_domain,
                ActionId.SET_SYNC_DIRECTORY: lambda: SyncDirectoryDialog(
                    parent, context.session
                ).open(),
            }
        )
        context.session.changed.connect(self._on_data_changed)

    def create_view(self) -> SuggestionsView:
        view = self._view = SuggestionsView(self._session, self._context.navigator.open_url)
        view.show_suggestions(self._suggestions)
        return view

    def _share_domain(self) -> None:
        if domain := self._session.domains.get(self._sidebar.domain_id or 0):
            ShareDialog(self._dialog_parent, self._session, domain).open()

    def _on_data_changed(self, change: Change) -> None:
        if Change.SHARING in change:
            self._reload_suggestions()
        elif change & _RELEVANT_CHANGES and not self._reload_timer.isActive():
            self._reload_timer.start()

    def _reload_suggestions(self) -> None:
        self._load_runner.run(
            self._session.space.suggestions.list_suggestions, self._show_suggestions
        )

    def _show_suggestions(self, suggestions: list[Suggestion]) -> None:
        self._suggestions = suggestions
        self._update_button()
        if self._view:
            self._view.show_suggestions(suggestions)
        if not suggestions and self._sidebar.current_view == ViewId.SUGGESTIONS:
            self._sidebar.select_domain(self._sidebar.domain_id)

    def _update_button(self) -> None:
        count = len(self._suggestions)
        self._action.setIconText(_("Suggestions ({count})").format(count=count))
        self._action.setVisible(count > 0)
        self._sidebar.suggestions_button.setVisible(count > 0)
