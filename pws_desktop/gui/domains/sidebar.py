"""The left pane: the domain tree, the view buttons and the domain actions."""

from collections.abc import Callable
from copy import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId, MenuId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.domains.domain_dialog import DomainDialog
from pws_desktop.gui.domains.domain_tree import DomainTree
from pws_desktop.models.changes import Change
from pws_desktop.models.domain_derivation import DerivationDirection
from pws_desktop.models.domains import Domain

if TYPE_CHECKING:
    from pws_desktop.gui.domains.graph_dialog import GraphDialog
    from pws_desktop.gui.domains.taxonomy_dialog import TaxonomyDialog

_DOMAIN_ACTIONS = (
    ActionId.BROADEN_DOMAIN,
    ActionId.NARROW_DOMAIN,
    ActionId.SEED_DOMAIN,
    ActionId.NEW_SUBDOMAIN,
    ActionId.EDIT_DOMAIN,
    ActionId.RENAME_DOMAIN,
    ActionId.SHARE_DOMAIN,
    ActionId.REMOVE_DOMAIN,
)


class Sidebar(QFrame):
    domain_selected = Signal(object)
    counts_changed = Signal()
    view_selected = Signal()

    tree: DomainTree
    today_button: QToolButton
    boards_button: QToolButton
    feeds_button: QToolButton
    sites_button: QToolButton
    suggestions_button: QToolButton
    add_button: QToolButton

    def __init__(self, context: GuiContext, parent: QWidget, domain_id: int | None) -> None:
        super().__init__(parent)
        load_form(self, "sidebar", DomainTree)
        self._context = context
        self._dialog_parent, self._session = parent, context.session
        self._count_runner = LatestTaskRunner(context.session.read_tasks)
        self.domain_id = domain_id
        self.current_view: ViewId | None = None
        refresher = context.session.space.refresher
        context.actions.connect_actions(
            {
                ActionId.NEW_DOMAIN: self.create_domain,
                ActionId.NEW_SUBDOMAIN: lambda: self.create_domain(parent_id=self.domain_id),
                ActionId.SEED_DOMAIN: lambda: self._edit_domain(is_seeding=True),
                ActionId.EDIT_DOMAIN: lambda: self._edit_domain(is_seeding=False),
                ActionId.RENAME_DOMAIN: lambda: self.tree.edit(self.tree.currentIndex()),
                ActionId.BROADEN_DOMAIN: lambda: self._derive_domain(DerivationDirection.BROADEN),
                ActionId.NARROW_DOMAIN: lambda: self._derive_domain(DerivationDirection.NARROW),
                ActionId.SHOW_GRAPH: self._show_graph,
                ActionId.EDIT_TAXONOMY: lambda: self._taxonomy_dialog.open(),
                ActionId.REMOVE_DOMAIN: self._remove_domain,
                ActionId.REFRESH_DOMAIN: lambda: self._refresh_pages(
                    refresher.list_due, _("No copy is stale.")
                ),
                ActionId.FETCH_DOMAIN: lambda: self._refresh_pages(
                    refresher.list_unfetched, _("Every page has a copy.")
                ),
            }
        )
        for view_id in ViewId:
            context.actions.connect_action(view_id.action_id, partial(self.select_view, view_id))
        self.today_button.setDefaultAction(context.actions.get_action(ActionId.SHOW_TODAY))
        self.boards_button.setDefaultAction(context.actions.get_action(ActionId.SHOW_BOARDS))
        self.feeds_button.setDefaultAction(context.actions.get_action(ActionId.SHOW_FEEDS))
        self.sites_button.setDefaultAction(context.actions.get_action(ActionId.SHOW_SITES))
        self.add_button.clicked.connect(context.actions.get_action(ActionId.NEW_DOMAIN).trigger)
        delete_shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.tree)
        delete_shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete_shortcut.activated.connect(
            context.actions.get_action(ActionId.REMOVE_DOMAIN).trigger
        )
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._show_context_menu)
        self.tree.domain_selected.connect(self._on_domain_selected)
        self.tree.domain_renamed.connect(self._rename_domain)
        self.tree.domain_moved.connect(self._move_domain)
        self._session.changed.connect(self._on_data_changed)
        # The tree measures its rows only once, so apply the style sheet's padding first.
        self.ensurePolished()
        self._show_domains()

    @property
    def selected_domain_id(self) -> int | None:
        """The highlighted domain. `domain_id` persists while another view is open."""
        return None if self.current_view else self.domain_id

    def select_domain(self, domain_id: int | None) -> None:
        self.tree.select_domain(domain_id)
        self._on_domain_selected(domain_id)

    def select_view(self, view_id: ViewId) -> None:
        self._set_current_view(view_id)
        self._update_actions()
        self.tree.setCurrentIndex(QModelIndex())
        self.view_selected.emit()

    def close_view(self) -> None:
        """Switch to all pages without clearing the search that is being typed."""
        self.domain_id = None
        self.tree.select_domain(None)
        self._set_current_view(None)
        self._update_actions()
        self.view_selected.emit()

    def create_domain(
        self, parent_id: int | None = None, name: str = "", keywords: tuple[str, ...] = ()
    ) -> None:
        new_domain = Domain(0, name, name, keywords, () if parent_id is None else (parent_id,))
        self._open_dialog(
            DomainDialog(self._dialog_parent, self._session, new_domain, is_seeding=True)
        )

    @cached_property
    def _graph_dialog(self) -> GraphDialog:
        from pws_desktop.gui.domains.graph_dialog import GraphDialog

        dialog = GraphDialog(self._context, self._dialog_parent)
        dialog.show_page_counts(self.tree.counts)
        dialog.select_domain(self.domain_id)
        self.counts_changed.connect(lambda: dialog.show_page_counts(self.tree.counts))
        self.domain_selected.connect(dialog.select_domain)
        # `close_view` resets `domain_id` without emitting `domain_selected`.
        self.view_selected.connect(lambda: dialog.select_domain(self.domain_id))
        return dialog

    @cached_property
    def _taxonomy_dialog(self) -> TaxonomyDialog:
        from pws_desktop.gui.domains.taxonomy_dialog import TaxonomyDialog

        return TaxonomyDialog(self._dialog_parent, self._session)

    def _show_graph(self) -> None:
        self._graph_dialog.show()
        self._graph_dialog.raise_()
        self._graph_dialog.activateWindow()

    def _derive_domain(self, direction: DerivationDirection) -> None:
        from pws_desktop.gui.domains.derive_dialog import DeriveDomainDialog

        if domain := self._get_current_domain():
            dialog = DeriveDomainDialog(self._dialog_parent, self._session, domain, direction)
            dialog.saved.connect(self._on_domain_saved)
            dialog.open()

    def _edit_domain(self, *, is_seeding: bool) -> None:
        if domain := self._get_current_domain():
            self._open_dialog(
                DomainDialog(self._dialog_parent, self._session, domain, is_seeding=is_seeding)
            )

    def _open_dialog(self, dialog: DomainDialog) -> None:
        dialog.saved.connect(self._on_domain_saved)
        dialog.open()

    def _on_domain_saved(self, domain: Domain) -> None:
        self._session.domains = {**self._session.domains, domain.id: domain}
        self._show_domains()
        self.select_domain(domain.id)

    def _get_current_domain(self) -> Domain | None:
        return self._session.domains.get(self.selected_domain_id or 0)

    def _on_domain_selected(self, domain_id: int | None) -> None:
        self.domain_id = domain_id
        self._set_current_view(None)
        self._update_actions()
        self.domain_selected.emit(domain_id)

    def _set_current_view(self, view_id: ViewId | None) -> None:
        self.current_view = view_id
        for candidate in ViewId:
            self._context.actions.get_action(candidate.action_id).setChecked(candidate == view_id)

    def _update_actions(self) -> None:
        for action_id in _DOMAIN_ACTIONS:
            self._context.actions.get_action(action_id).setEnabled(
                self.selected_domain_id is not None
            )
        for action_id in (ActionId.REFRESH_DOMAIN, ActionId.FETCH_DOMAIN):
            self._context.actions.get_action(action_id).setEnabled(not self.current_view)

    def _on_data_changed(self, change: Change) -> None:
        if Change.DOMAINS in change:
            self._show_domains()
        if change & (Change.DOMAINS | Change.PAGES):
            self._count_runner.run(self._session.space.pages.count_by_domain, self._show_counts)

    def _show_domains(self) -> None:
        if self.domain_id is not None and self.domain_id not in self._session.domains:
            self._on_domain_selected(None)
        self.tree.show_domains(self._session.domains, self.domain_id)
        if self.current_view:
            self.tree.setCurrentIndex(QModelIndex())
        self._update_actions()

    def _show_counts(self, counts: dict[int | None, int]) -> None:
        self.tree.show_counts(counts)
        self.counts_changed.emit()

    def _show_context_menu(self, point: QPoint) -> None:
        self._context.actions.get_menu(MenuId.DOMAIN).popup(self.tree.viewport().mapToGlobal(point))

    def _rename_domain(self, domain_id: int, name: str) -> None:
        self._update_domain(_("Rename"), replace(self._session.domains[domain_id], name=name))

    def _move_domain(
        self, domain_id: int, old_parent_id: int | None, new_parent_id: int | None
    ) -> None:
        domain = self._session.domains[domain_id]
        other_parent_ids = [
            parent_id
            for parent_id in domain.parent_ids
            if parent_id not in (old_parent_id, new_parent_id)
        ]
        self._update_domain(
            _("Move"),
            replace(domain, parent_ids=(*other_parent_ids, new_parent_id) if new_parent_id else ()),
        )

    def _update_domain(self, text: str, edited: Domain) -> None:
        domains, original = self._session.space.domains, self._session.domains[edited.id]
        if edited != original:
            self._session.apply_change(
                text, lambda: domains.update(edited), lambda _updated: domains.update(original)
            )

    def _refresh_pages(
        self, select_page_ids: Callable[[int | None], list[int]], empty_message: str
    ) -> None:
        session, domain_id = self._session, self.domain_id

        def start_refresh() -> bool:
            if page_ids := select_page_ids(domain_id):
                session.space.refresher.refresh_pages(page_ids)
            return bool(page_ids)

        session.long_tasks.run(
            start_refresh,
            lambda has_started: None if has_started else session.show_notice(empty_message),
        )

    def _remove_domain(self) -> None:
        domains = self._session.space.domains
        if domain := self._get_current_domain():
            self._session.apply_change(
                _("Delete Domain"),
                lambda: domains.remove(domain.id),
                domains.restore_domains,
                notice=_("Deleted “{name}”. Its pages are still in All pages.").format(
                    name=domain.name
                ),
            )
