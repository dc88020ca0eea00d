"""The dialog that derives a broader or narrower domain, with a preview."""

from copy import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.discovery import taxonomy_paths
from pws_desktop.discovery.domain_derivation import find_domain_by_name
from pws_desktop.gui.common.dialogs import FormDialog, add_checkable_item, iter_checked_ids
from pws_desktop.gui.common.session import Session
from pws_desktop.interests.taxonomy import ConceptsByName
from pws_desktop.models.domain_derivation import (
    PATH_SEPARATOR,
    DerivationDirection,
    DerivationResult,
    DomainProposal,
)
from pws_desktop.models.domains import Domain, split_keywords
from pws_desktop.models.engines import Engine
from pws_desktop.models.interests import Concept


class DeriveDomainDialog(FormDialog):
    """Broadening allows several taxonomy paths to be checked; narrowing allows one."""

    saved = Signal(object)

    heading: QLabel
    hint: QLabel
    choices: QListWidget
    name: QLineEdit
    keywords: QLineEdit
    path: QLabel
    summary: QLabel
    seed_checkbox: QCheckBox
    save_count: QSpinBox
    engines: QLabel

    def __init__(
        self, parent: QWidget, session: Session, domain: Domain, direction: DerivationDirection
    ) -> None:
        super().__init__(parent, "evolve_dialog", self._submit)
        self._session, self._domain, self._direction = session, domain, direction
        self._is_broadening = direction is DerivationDirection.BROADEN
        self._paths: dict[Concept, taxonomy_paths.TaxonomyPath] = {}
        self._engines: list[Engine] = []
        self._hint = ""
        self._base_proposal = self._empty_proposal = DomainProposal(
            domain.id, direction, "", (), ""
        )
        heading = _("Broaden “{name}”") if self._is_broadening else _("Narrow “{name}”")
        self.heading.setText(heading.format(name=domain.label))
        self.setWindowTitle(_("Broaden") if self._is_broadening else _("Narrow"))
        self.ok_button.setText(self.windowTitle())
        self.name.textChanged.connect(self._update_preview)
        self.seed_checkbox.toggled.connect(self._update_preview)
        space = session.space
        session.read_tasks.run(
            lambda: (space.taxonomy.get_concepts(), space.engines.list_engines()),
            lambda loaded: self._on_loaded(*loaded),
        )

    def _on_loaded(self, concepts: ConceptsByName, engines: list[Engine]) -> None:
        self._engines = [engine for engine in engines if engine.enabled]
        self.seed_checkbox.setEnabled(bool(self._engines))
        self.seed_checkbox.setChecked(bool(self._engines))
        self._paths = taxonomy_paths.find_paths(concepts, self._domain, self._direction)
        self._hint = self._get_hint(concepts)
        self.hint.setText(self._hint)
        if self._is_broadening:
            self._list_ancestors()
        else:
            self._list_descendants()
        self._update_preview()

    def _get_hint(self, concepts: ConceptsByName) -> str:
        if not self._paths:
            return taxonomy_paths.describe_choices(concepts, self._domain, self._direction)
        concept_titles = ", ".join(
            concept.title for concept in taxonomy_paths.match_concepts(concepts, self._domain)
        )
        if self._is_broadening:
            text = _(
                "In the dictionary it is {concept}. Tick paths, or none to use your own words."
            )
        else:
            text = _("In the dictionary it is {concept}. Choose a part of it.")
        return text.format(concept=concept_titles)

    def _list_ancestors(self) -> None:
        nearest = taxonomy_paths.get_adjacent_concepts(self._paths)
        for index, (concept, taxonomy_path) in enumerate(self._paths.items()):
            text = f"{concept.title}\n{taxonomy_paths.format_path(taxonomy_path)}"
            add_checkable_item(self.choices, text, index, concept in nearest)
        self.choices.itemChanged.connect(self._select_checked_paths)
        self._select_checked_paths()
        if not self._paths:
            self.choices.hide()
            self.resize(self.width(), self.minimumSizeHint().height())

    def _select_checked_paths(self) -> None:
        listed = list(self._paths.items())
        checked = dict(listed[index] for index in iter_checked_ids(self.choices))
        build_proposal = partial(
            taxonomy_paths.build_proposal_from_paths, self._domain, self._direction
        )
        self._select_proposal(build_proposal(checked) if checked else self._empty_proposal)

    def _list_descendants(self) -> None:
        self._add_proposal(_("Keywords of my own"), self._empty_proposal)
        for concept, taxonomy_path in self._paths.items():
            proposal = taxonomy_paths.build_proposal_from_paths(
                self._domain, self._direction, {concept: taxonomy_path}
            )
            self._add_proposal(f"{concept.title}\n{', '.join(concept.keywords)}", proposal)
        self.choices.currentItemChanged.connect(
            lambda item, _old: self._select_proposal(item.data(Qt.ItemDataRole.UserRole))
        )
        self.choices.setCurrentRow(1 if self._paths else 0)
        self.hint.setText(f"{self._hint} {_('Looking for groups among its pages…')}")
        suggest = partial(self._session.space.subdomains.suggest_subdomains, self._domain.id)
        self._session.long_tasks.run(suggest, self._list_clusters, self.show_error)

    def _list_clusters(self, proposals: list[DomainProposal]) -> None:
        cluster_hint = _("Groups among its pages are suggested too.") if proposals else ""
        self.hint.setText(f"{self._hint} {cluster_hint}")
        for row, proposal in enumerate(proposals, 1):
            count = len(proposal.page_ids)
            pages = ngettext("{count} page: {titles}", "{count} pages: {titles}", count)
            pages = pages.format(count=count, titles=", ".join(proposal.example_titles))
            self._add_proposal(f"{proposal.name}\n{pages}…", proposal, row)

    def _add_proposal(self, text: str, proposal: DomainProposal, row: int | None = None) -> None:
        item = QListWidgetItem(text)
        item.setData(Qt.ItemDataRole.UserRole, proposal)
        self.choices.insertItem(self.choices.count() if row is None else row, item)

    def _select_proposal(self, proposal: DomainProposal) -> None:
        if bool(proposal.page_ids) != bool(self._base_proposal.page_ids):
            # Keywords extracted from the user's pages are sent to an engine only on opt-in.
            self.seed_checkbox.setChecked(bool(self._engines) and not proposal.page_ids)
        self._base_proposal = proposal
        self.name.setText(proposal.name)
        self.keywords.setText(", ".join(proposal.keywords))
        self.keywords.setCursorPosition(0)
        self._update_preview()

    def _get_proposal(self) -> DomainProposal:
        name, base_proposal = self.name.text(), self._base_proposal
        own_label = taxonomy_paths.format_custom_label(self._domain, self._direction, name or "…")
        label = (
            base_proposal.label if base_proposal.label and not base_proposal.page_ids else own_label
        )
        return replace(
            base_proposal, name=name, keywords=split_keywords(self.keywords.text()), label=label
        )

    def _update_preview(self) -> None:
        proposal = self._get_proposal()
        existing = find_domain_by_name(self._session.domains, proposal.name)
        self.error_label.hide()
        self.path.setText(proposal.label.replace(PATH_SEPARATOR, "\n"))
        self.keywords.setEnabled(existing is None)
        self.save_count.setEnabled(self.seed_checkbox.isChecked())
        if existing:
            text = _("You have “{existing}” already. It is linked, with its own keywords: {words}.")
            summary = text.format(existing=existing.label, words=", ".join(existing.query))
        elif self._is_broadening:
            summary = _("A new domain will hold “{name}”.").format(name=self._domain.label)
        else:
            summary = _("A new domain will be inside “{name}”.").format(name=self._domain.label)
        if count := len(proposal.page_ids):
            text = ngettext("{count} page is filed in it.", "{count} pages are filed in it.", count)
            summary += " " + text.format(count=count)
        self.summary.setText(summary)
        if not self._engines:
            self.engines.setText(_("No search engine is turned on."))
        elif not self.seed_checkbox.isChecked():
            self.engines.setText(_("Nothing will be sent to a search engine."))
        else:
            text = _("The keywords will be sent to: {engines}.")
            if self._session.settings.offline:
                text = _("Once you are online, the keywords will be sent to: {engines}.")
            self.engines.setText(
                text.format(engines=", ".join(engine.name for engine in self._engines))
            )

    def _submit(self) -> None:
        derivation, proposal = self._session.space.domain_derivation, self._get_proposal()
        engines = self._engines if self.seed_checkbox.isChecked() else []
        save_count = self.save_count.value() or None
        last_result: DerivationResult | None = None

        def derive_domain() -> DerivationResult:
            nonlocal last_result
            last_result = derivation.derive_domain(
                proposal, engines, save_count, undone=last_result
            )
            return last_result

        self._session.apply_change(
            self.windowTitle(),
            derive_domain,
            derivation.undo,
            on_success=self._on_saved,
            on_error=self.show_error,
        )

    def _on_saved(self, result: DerivationResult) -> None:
        self.saved.emit(result.domain)
        self.accept()
