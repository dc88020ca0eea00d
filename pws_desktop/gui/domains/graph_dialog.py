"""The domain graph dialog. Its selection is synchronized with the sidebar."""

from collections.abc import Mapping

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QPushButton, QScrollArea, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.domains.graph_view import GraphView
from pws_desktop.models.domain_derivation import PATH_SEPARATOR


class GraphDialog(QDialog):
    scroll_area: QScrollArea
    details: QLabel
    broaden_button: QPushButton
    narrow_button: QPushButton
    buttons: QDialogButtonBox

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "graph_dialog")
        self._session = context.session
        self._domain_id: int | None = None
        self._page_counts: Mapping[int | None, int] = {}
        self.graph = GraphView()
        self.scroll_area.setWidget(self.graph)
        self.graph.domain_selected.connect(context.navigator.select_domain)
        self.graph.domain_activated.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.broaden_button.clicked.connect(
            context.actions.get_action(ActionId.BROADEN_DOMAIN).trigger
        )
        self.narrow_button.clicked.connect(
            context.actions.get_action(ActionId.NARROW_DOMAIN).trigger
        )

    def show_page_counts(self, page_counts: Mapping[int | None, int]) -> None:
        self._page_counts = page_counts
        self._update_graph()

    def select_domain(self, domain_id: int | None) -> None:
        self._domain_id = domain_id
        self._scroll_to_selection()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.graph.setFocus()
        self._scroll_to_selection()

    def _scroll_to_selection(self) -> None:
        self._update_graph()
        if box := self.graph.boxes.get(self._domain_id or 0):
            center = box.center().toPoint()
            self.scroll_area.ensureVisible(
                center.x(), center.y(), round(box.width()), round(box.height())
            )

    def _update_graph(self) -> None:
        if not self.isVisible():
            return
        domains = self._session.domains
        domain = domains.get(self._domain_id or 0)
        self.graph.show_domains(domains, self._page_counts)
        self.graph.select_domain(self._domain_id)
        for button in (self.broaden_button, self.narrow_button):
            button.setEnabled(domain is not None)
        if domain:
            paths = dict.fromkeys(
                path
                for _parent_id, label in domain.edge_labels
                for path in label.split(PATH_SEPARATOR)
            )
            text = "  ·  ".join(filter(None, [domain.label, ", ".join(domain.keywords), *paths]))
        elif domains:
            text = _("Click a domain, or move with the arrow keys. Enter goes to its pages.")
        else:
            text = _("There are no domains yet. Make one with New Domain.")
        self.details.setText(text)
        self.graph.setAccessibleDescription(text)
