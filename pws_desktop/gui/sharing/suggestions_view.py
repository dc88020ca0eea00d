"""The view of pages suggested by users with similar interests."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QListWidget, QPushButton

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.url import Url
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.sharing import Suggestion


class SuggestionsView(QFrame):
    suggestion_list: QListWidget
    open_button: QPushButton
    accept_button: QPushButton
    dismiss_button: QPushButton

    def __init__(self, session: Session, open_url: Callable[[Url], object]) -> None:
        super().__init__()
        load_form(self, "suggestions")
        self._session, self._suggestions = session, session.space.suggestions
        self._open_url = open_url
        self.suggestions: list[Suggestion] = []
        self.suggestion_list.itemSelectionChanged.connect(self._update_buttons)
        self.suggestion_list.itemActivated.connect(self._open_selected)
        self.open_button.clicked.connect(self._open_selected)
        self.accept_button.clicked.connect(self._accept_selected)
        self.dismiss_button.clicked.connect(self._dismiss_selected)

    def show_suggestions(self, suggestions: list[Suggestion]) -> None:
        if suggestions == self.suggestions:
            return
        selected_urls, row = (
            {suggestion.url for suggestion in self._get_selected()},
            max(self.suggestion_list.currentRow(), 0),
        )
        self.suggestion_list.clear()
        self.suggestions = suggestions
        self.suggestion_list.addItems(
            [self._format_suggestion(suggestion) for suggestion in suggestions]
        )
        selected_indices = [
            index for index, suggestion in enumerate(suggestions) if suggestion.url in selected_urls
        ]
        self.suggestion_list.setCurrentRow(
            selected_indices[0] if selected_indices else min(row, len(suggestions) - 1)
        )
        for index in selected_indices:
            self.suggestion_list.item(index).setSelected(True)
        self._update_buttons()

    def _format_suggestion(self, suggestion: Suggestion) -> str:
        user_names = list(suggestion.user_names)
        if remote_count := suggestion.like_count - len(user_names):
            template = ngettext(
                "{count} reader elsewhere", "{count} readers elsewhere", remote_count
            )
            user_names.append(template.format(count=remote_count))
        domain = self._session.domains.get(suggestion.domain_id or 0)
        details = (
            _("Liked by {readers}").format(readers=", ".join(user_names)),
            _("for {domain}").format(domain=domain.label) if domain else _("for your interests"),
            ", ".join(suggestion.words),
        )
        return "\n".join(
            (
                suggestion.title or suggestion.url.site,
                suggestion.url.href,
                " · ".join(filter(None, details)),
            )
        )

    def _get_selected(self) -> list[Suggestion]:
        return [self.suggestions[index.row()] for index in self.suggestion_list.selectedIndexes()]

    def _update_buttons(self) -> None:
        count = len(self.suggestion_list.selectedIndexes())
        self.open_button.setEnabled(count == 1)
        self.accept_button.setEnabled(count > 0)
        self.dismiss_button.setEnabled(count > 0)

    def _open_selected(self) -> None:
        for suggestion in self._get_selected()[:1]:
            self._open_url(suggestion.url)

    def _accept_selected(self) -> None:
        selected = self._pop_selected()
        self._session.apply_change(
            _("Accept Suggestions"),
            partial(self._suggestions.accept_suggestions, selected),
            self._suggestions.undo_acceptance,
            notice=ngettext("The page was added.", "The pages were added.", len(selected)),
        )

    def _dismiss_selected(self) -> None:
        selected = self._pop_selected()
        self._session.apply_change(
            _("Dismiss Suggestions"),
            partial(self._suggestions.dismiss_suggestions, selected),
            self._suggestions.restore_suggestions,
            notice=ngettext(
                "The suggestion was dismissed.", "The suggestions were dismissed.", len(selected)
            ),
        )

    def _pop_selected(self) -> list[Suggestion]:
        """Remove and return the selection, so that a second click cannot repeat the action."""
        selected = self._get_selected()
        self.show_suggestions(
            [suggestion for suggestion in self.suggestions if suggestion not in selected]
        )
        return selected
