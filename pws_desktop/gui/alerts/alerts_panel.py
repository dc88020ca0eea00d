"""The panel that lists alerts, newest first."""

from functools import partial

from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.url import Url
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.alerts import Alert
from pws_desktop.models.changes import Change
from pws_desktop.text.sanitization import sanitize_line

# Each card loads a .ui file; this many can be created without a visible delay.
_PAGE_SIZE = 20


class AlertCard(QFrame):
    title: QLabel
    new_badge: QLabel
    time: QLabel
    lines: QLabel
    pending_deliveries: QLabel
    failed_deliveries: QLabel
    open_button: QToolButton
    read_button: QToolButton
    retry_button: QToolButton
    clear_button: QToolButton

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "alert_card")

    def show_alert(self, alert: Alert) -> None:
        self.title.setText(sanitize_line(alert.title))
        self.time.setText(formatting.format_datetime(alert.created_at))
        self.lines.setText("\n".join(map(sanitize_line, alert.lines)))
        self.pending_deliveries.setText(
            "\n".join(str(delivery) for delivery in alert.unsent_deliveries if not delivery.error)
        )
        self.failed_deliveries.setText(
            "\n".join(str(delivery) for delivery in alert.unsent_deliveries if delivery.error)
        )
        for label in (self.lines, self.pending_deliveries, self.failed_deliveries):
            label.setVisible(bool(label.text()))
        self.new_badge.setHidden(alert.is_read)
        self.read_button.setHidden(alert.is_read)
        self.open_button.setVisible(Url.try_parse(alert.url) is not None)
        self.retry_button.setVisible(bool(self.failed_deliveries.text()))


class AlertsPanel(Panel):
    empty_state: QWidget
    card_layout: QVBoxLayout
    more_button: QPushButton
    read_button: QPushButton
    clear_button: QPushButton
    delivery_button: QToolButton

    def __init__(self, context: GuiContext) -> None:
        super().__init__(context.session, Change.ALERTS | Change.WATCHES, self._reload_alerts)
        load_form(self, "alerts")
        self._inbox, self._navigator = context.session.space.inbox, context.navigator
        self._limit = _PAGE_SIZE
        self.cards: dict[int, AlertCard] = {}
        self.more_button.clicked.connect(self._show_more)
        self.read_button.clicked.connect(
            lambda: self.session.write_tasks.run(self._inbox.mark_read)
        )
        self.clear_button.clicked.connect(lambda: self._clear_alerts(None))
        self.delivery_button.clicked.connect(
            context.actions.get_action(ActionId.SET_DELIVERY).trigger
        )

    def _reload_alerts(self) -> None:
        def load(limit: int = self._limit) -> tuple[list[Alert], bool, int]:
            alerts = self._inbox.list_alerts(limit=limit + 1)
            return alerts[:limit], len(alerts) > limit, self._inbox.count_unread()

        self.load_runner.run(load, lambda loaded: self._show_alerts(*loaded))

    def _show_alerts(self, alerts: list[Alert], has_more: bool, unread_count: int) -> None:
        for alert_id in self.cards.keys() - {alert.id for alert in alerts}:
            self.cards.pop(alert_id).deleteLater()
        for index, alert in enumerate(alerts):
            card = self.cards.get(alert.id) or self._add_card(alert)
            if self.card_layout.indexOf(card) != index:
                self.card_layout.insertWidget(index, card)
            card.show_alert(alert)
        self.empty_state.setVisible(not alerts)
        self.more_button.setVisible(has_more)
        self.read_button.setEnabled(unread_count > 0)
        self.clear_button.setEnabled(bool(alerts))

    def _add_card(self, alert: Alert) -> AlertCard:
        card = self.cards[alert.id] = AlertCard(self)
        alert_ids, run_write = [alert.id], self.session.write_tasks.run
        card.open_button.clicked.connect(lambda: self._open_alert(alert))
        card.read_button.clicked.connect(
            lambda: run_write(partial(self._inbox.mark_read, alert_ids))
        )
        card.retry_button.clicked.connect(
            lambda: run_write(partial(self._inbox.retry_deliveries, alert_ids))
        )
        card.clear_button.clicked.connect(lambda: self._clear_alerts(alert_ids))
        return card

    def _show_more(self) -> None:
        self._limit += _PAGE_SIZE
        self.reload_if_visible()

    def _open_alert(self, alert: Alert) -> None:
        self.session.write_tasks.run(partial(self._inbox.mark_read, [alert.id]))
        self._navigator.open_url(Url.parse(alert.url))

    def _clear_alerts(self, alert_ids: list[int] | None) -> None:
        count = len(alert_ids or self.cards)
        self.session.apply_change(
            _("Clear Alerts"),
            partial(self._inbox.clear, alert_ids),
            self._inbox.restore_alerts,
            notice=ngettext("The alert was cleared.", "The alerts were cleared.", count),
        )
