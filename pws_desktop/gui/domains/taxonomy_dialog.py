"""The taxonomy editor."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.dialogs import FormDialog, add_checkable_item, iter_checked_ids
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.interests.taxonomy import ConceptsByName
from pws_desktop.models.changes import Change
from pws_desktop.models.domains import split_keywords
from pws_desktop.models.interests import Concept
from pws_desktop.text.tokenizer import fold_text

_NAME_ROLE = Qt.ItemDataRole.UserRole
_NAME_COLUMN_WIDTH = 250


class TaxonomyDialog(QDialog):
    filter: QLineEdit
    tree: QTreeWidget
    add_button: QPushButton
    edit_button: QPushButton
    remove_button: QPushButton
    undo_button: QPushButton
    reset_button: QPushButton
    status_label: QLabel
    buttons: QDialogButtonBox

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        load_form(self, "dictionary_dialog")
        self._session, self._taxonomy = session, session.space.taxonomy
        self._load_runner = LatestTaskRunner(session.read_tasks)
        self._concepts: ConceptsByName = {}
        self.items: list[QTreeWidgetItem] = []
        self._pending_selection = ""
        self.tree.setHeaderLabels([_("Concept"), _("Keywords")])
        self.tree.setColumnWidth(0, _NAME_COLUMN_WIDTH)
        self.tree.setExpandsOnDoubleClick(False)
        self.tree.currentItemChanged.connect(self._update_buttons)
        self.tree.itemActivated.connect(self._edit_concept)
        self.filter.textChanged.connect(self._apply_filter)
        self.add_button.clicked.connect(self._add_concept)
        self.edit_button.clicked.connect(self._edit_concept)
        self.remove_button.clicked.connect(self._remove_concept)
        self.undo_button.clicked.connect(lambda: self._run_write(self._taxonomy.undo, _("Undone.")))
        self.reset_button.clicked.connect(
            lambda: self._run_write(
                self._taxonomy.reset, _("This is the built-in dictionary again.")
            )
        )
        delete_shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.tree)
        delete_shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete_shortcut.activated.connect(self._remove_concept)
        self.buttons.rejected.connect(self.reject)
        # Enter in the filter or the tree must not close the dialog.
        self.buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        session.changed.connect(self._on_data_changed)
        self._on_data_changed(Change.INTERESTS)

    def _on_data_changed(self, change: Change) -> None:
        if Change.INTERESTS in change:
            taxonomy = self._taxonomy
            self._load_runner.run(
                lambda: (taxonomy.get_concepts(), taxonomy.is_edited(), taxonomy.can_undo()),
                lambda loaded: self._show_concepts(*loaded),
            )

    def _show_concepts(self, concepts: ConceptsByName, is_edited: bool, can_undo: bool) -> None:
        self.reset_button.setEnabled(is_edited)
        self.undo_button.setEnabled(can_undo)
        if concepts != self._concepts:
            self._populate_tree(concepts)
        self._update_buttons()

    def _populate_tree(self, concepts: ConceptsByName) -> None:
        current, scroll_offset = self._get_current_concept(), self.tree.verticalScrollBar().value()
        expanded_names = {item.data(0, _NAME_ROLE) for item in self.items if item.isExpanded()}
        self._concepts, self.items = concepts, []
        self.tree.clear()
        children_by_parent = defaultdict(list)
        for concept in sorted(
            concepts.values(), key=lambda child: formatting.get_natural_sort_key(child.title)
        ):
            for parent in concept.parents or [""]:
                children_by_parent[parent].append(concept)
        queue = [(self.tree.invisibleRootItem(), "")]
        for parent_item, name in queue:
            for concept in children_by_parent[name]:
                item = QTreeWidgetItem(parent_item, [concept.title, ", ".join(concept.keywords)])
                item.setData(0, _NAME_ROLE, concept.name)
                item.setExpanded(concept.name in expanded_names)
                self.items.append(item)
                queue.append((item, concept.name))
        self._apply_filter()
        self.tree.verticalScrollBar().setValue(scroll_offset)
        self._select_concept(self._pending_selection or (current.name if current else ""))

    def _select_concept(self, name: str) -> None:
        """Select `name`, or defer that until a newly saved concept appears in the tree."""
        item = next((item for item in self.items if item.data(0, _NAME_ROLE) == name), None)
        self._pending_selection = "" if item else name
        if item:
            self.tree.setCurrentItem(item)
            self.tree.scrollToItem(item)

    def _apply_filter(self) -> None:
        filter_text = fold_text(self.filter.text().strip())
        for item in reversed(self.items):
            children = filter(None, map(item.child, range(item.childCount())))
            has_visible_child = any(not child.isHidden() for child in children)
            item.setHidden(
                not has_visible_child
                and filter_text not in fold_text(f"{item.text(0)} {item.text(1)}")
            )
            if filter_text:
                item.setExpanded(has_visible_child)

    def _get_current_concept(self) -> Concept | None:
        item = self.tree.currentItem()
        return self._concepts.get(item.data(0, _NAME_ROLE)) if item else None

    def _update_buttons(self) -> None:
        for button in (self.edit_button, self.remove_button):
            button.setEnabled(self._get_current_concept() is not None)

    def _add_concept(self) -> None:
        current = self._get_current_concept()
        self._open_concept_dialog(Concept("", (), (current.name,) if current else ()))

    def _edit_concept(self) -> None:
        if concept := self._get_current_concept():
            self._open_concept_dialog(concept)

    def _open_concept_dialog(self, concept: Concept) -> None:
        dialog = ConceptDialog(self, self._session, self._concepts, concept)
        dialog.saved.connect(self._select_concept)
        dialog.saved.connect(self.status_label.clear)
        dialog.open()

    def _remove_concept(self) -> None:
        def show_result(removed: list[Concept]) -> None:
            text = ngettext("Deleted {count} concept.", "Deleted {count} concepts.", len(removed))
            self.status_label.setText(text.format(count=len(removed)))

        if concept := self._get_current_concept():
            remove = partial(self._taxonomy.remove, concept.name)
            self._session.write_tasks.run(remove, show_result, self.status_label.setText)

    def _run_write(self, task: Callable[[], None], success_message: str) -> None:
        show_status = self.status_label.setText
        self._session.write_tasks.run(
            task, lambda _result: show_status(success_message), show_status
        )


class ConceptDialog(FormDialog):
    """Edits the concept `original`, or creates one if its name is empty."""

    saved = Signal(str)

    name: QLineEdit
    keywords: QLineEdit
    parents: QListWidget

    def __init__(
        self, parent: QWidget, session: Session, concepts: ConceptsByName, original: Concept
    ) -> None:
        super().__init__(parent, "concept_dialog", self._submit)
        self._session, self._original = session, original
        self.setWindowTitle(_("Edit Concept") if original.name else _("New Concept"))
        self.name.setText(original.title if original.name else "")
        self.keywords.setText(", ".join(original.keywords))
        self._parent_candidates = [concepts[name] for name in original.parents] + sorted(
            (
                candidate
                for candidate in concepts.values()
                if candidate.name not in (original.name, *original.parents)
            ),
            key=lambda concept: formatting.get_natural_sort_key(concept.title),
        )
        for index, other in enumerate(self._parent_candidates):
            add_checkable_item(self.parents, other.title, index, other.name in original.parents)

    def _submit(self) -> None:
        taxonomy = self._session.space.taxonomy
        parents = [self._parent_candidates[index].name for index in iter_checked_ids(self.parents)]
        title, keywords = self.name.text(), split_keywords(self.keywords.text())
        save = (
            partial(taxonomy.update, self._original.name) if self._original.name else taxonomy.add
        )
        self._session.write_tasks.run(
            lambda: save(title, keywords, parents), self._on_saved, self.show_error
        )

    def _on_saved(self, concept: Concept) -> None:
        self.saved.emit(concept.name)
        self.accept()
