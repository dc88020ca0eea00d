"""The dialog that creates or edits a domain and selects the engines that seed it."""

from copy import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGroupBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.dialogs import FormDialog, add_checkable_item, iter_checked_ids
from pws_desktop.gui.common.session import Session
from pws_desktop.models.domains import Domain, split_keywords
from pws_desktop.models.engines import Engine


class DomainDialog(FormDialog):
    """Edits `domain`, or creates one if its id is 0."""

    saved = Signal(object)

    name: QLineEdit
    keywords: QLineEdit
    parents_label: QLabel
    parents: QListWidget
    interval_label: QLabel
    interval: QComboBox
    seed_group: QGroupBox
    engines: QListWidget
    save_count: QSpinBox

    def __init__(
        self, parent: QWidget, session: Session, domain: Domain, *, is_seeding: bool
    ) -> None:
        super().__init__(parent, "domain_dialog", self._submit)
        self._session, self._domain = session, domain
        self._engines: dict[int, Engine] = {}
        edit_title = _("Find Pages") if is_seeding else _("Edit Domain")
        self.setWindowTitle(edit_title if domain.id else _("New Domain"))
        self.name.setText(domain.name)
        self.keywords.setText(", ".join(domain.keywords))
        for other in sorted(
            session.domains.values(), key=lambda other: formatting.get_natural_sort_key(other.label)
        ):
            if other.id != domain.id:
                add_checkable_item(
                    self.parents, other.label, other.id, other.id in domain.parent_ids
                )
        self._interval_labels = formatting.get_interval_labels()
        self._interval_labels.setdefault(domain.refresh_interval, str(domain.refresh_interval))
        self.interval.addItems(list(self._interval_labels.values()))
        self.interval.setCurrentIndex(list(self._interval_labels).index(domain.refresh_interval))
        for widget in (self.parents, self.parents_label):
            widget.setVisible(self.parents.count() > 0 and not (is_seeding and domain.id))
        self.interval.setVisible(not is_seeding)
        self.interval_label.setVisible(not is_seeding)
        self.seed_group.setVisible(is_seeding)
        self.seed_group.setChecked(is_seeding)
        self.seed_group.toggled.connect(self._update_ok_button)
        self._update_ok_button()
        session.read_tasks.run(session.space.engines.list_engines, self._show_engines)

    def _update_ok_button(self) -> None:
        self.ok_button.setText(_("&Find Pages") if self.seed_group.isChecked() else _("&Save"))

    def _show_engines(self, engines: list[Engine]) -> None:
        self._engines = {engine.id: engine for engine in engines}
        for engine in engines:
            text = f"{engine.name}  ·  {engine.error or engine.url.site}"
            add_checkable_item(self.engines, text, engine.id, engine.enabled)
        self.engines.setFixedHeight(self.engines.sizeHintForRow(0) * min(len(engines), 8) + 4)
        # Resize after the layouts have processed the new height.
        QTimer.singleShot(
            0, self, lambda: self.resize(self.width(), self.minimumSizeHint().height())
        )

    def _submit(self) -> None:
        domains, original = self._session.space.domains, self._domain
        if self.seed_group.isChecked() and not list(iter_checked_ids(self.engines)):
            self.show_error(_("Tick at least one engine."))
            return
        parent_ids = list(iter_checked_ids(self.parents))
        updated = replace(
            original,
            name=self.name.text(),
            keywords=split_keywords(self.keywords.text()),
            parent_ids=original.parent_ids
            if set(parent_ids) == set(original.parent_ids)
            else tuple(parent_ids),
            refresh_interval=list(self._interval_labels)[self.interval.currentIndex()],
        )
        created: list[Domain] = []

        def create_domain() -> Domain:
            # Redo restores the same domain, with its pages.
            if created:
                domains.restore_domains([created[0].id])
            else:
                created.append(domains.add(updated.name, updated.keywords, updated.parent_ids))
            return created[0]

        if original.id and updated == original:
            self._on_saved(original)
        else:
            self._session.apply_change(
                _("Edit Domain") if original.id else _("New Domain"),
                (lambda: domains.update(updated)) if original.id else create_domain,
                lambda domain: (
                    domains.update(original) if original.id else domains.remove(domain.id)
                ),
                on_success=self._on_saved,
                on_error=self.show_error,
            )

    def _on_saved(self, domain: Domain) -> None:
        if self.seed_group.isChecked():
            engines = [self._engines[engine_id] for engine_id in iter_checked_ids(self.engines)]
            save_count = self.save_count.value() or None
            self._session.write_tasks.run(
                lambda: self._session.space.domain_seeder.seed_domain(
                    domain.id, engines, save_count
                )
            )
        self.saved.emit(domain)
        self.accept()
