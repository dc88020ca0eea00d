"""The dialog that edits a watch's interval, sources, rule and alert channels."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenu,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.gui.boards.source_card import SourceCard
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.widgets.condition_editor import ConditionRow, ReferenceOptions
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.rules import Condition, FieldReference, Operator, Rule
from pws_desktop.models.site_descriptions import SiteInput
from pws_desktop.models.watches import SourceStrategy, Watch, WatchSource, WatchSourceKind
from pws_desktop.text.time_formatting import format_duration
from pws_desktop.watches.rules.conditions import NUMERIC_TYPES

if TYPE_CHECKING:
    from pws_desktop.app import Space

_INTERVAL_MINUTES = (1, 5, 10, 20, 30, 60, 180, 360, 720, 1440, 10080)


@dataclass(frozen=True, slots=True)
class WatchDialogOptions:
    """The fields, columns and sites that the dialog lists for a watch."""

    references: ReferenceOptions
    columns: Mapping[FieldReference, str]
    sites: Mapping[str, Sequence[SiteInput]]
    title: str
    default_interval: timedelta


def load_watch_options(space: Space, watch: Watch) -> WatchDialogOptions:
    watches, event_operators = space.watches, [Operator.CHANGED, Operator.NEW_ROWS]
    references: dict[FieldReference, tuple[str, Sequence[Operator]]] = {
        FieldReference(): (_("Anything"), event_operators)
    }
    columns = {}
    for other in [
        watch,
        *(candidate for candidate in watches.get_all().values() if candidate.id != watch.id),
    ]:
        watch_id, prefix = (None, "") if other is watch else (other.id, f"{other.name} ▸ ")
        for field, schema in watches.get_schemas(other).items():
            is_scalar = list(schema.headings) == [field]
            field_operators = event_operators if schema.has_items else event_operators[:1]
            references[FieldReference(field, "", watch_id)] = (
                prefix + field,
                [*field_operators, Operator.CONTAINS],
            )
            for column, value_type in schema.headings.items():
                numeric_operators = [Operator.BELOW, Operator.ABOVE, Operator.RISES, Operator.FALLS]
                operators = (
                    [*numeric_operators, Operator.CONTAINS]
                    if value_type in NUMERIC_TYPES
                    else [Operator.CONTAINS, *numeric_operators]
                )
                reference = FieldReference(field, "" if is_scalar else column, watch_id)
                references[reference] = (
                    prefix + column,
                    [*(field_operators if is_scalar else field_operators[:1]), *operators],
                )
                if watch_id:
                    columns[FieldReference(field, column, watch_id)] = prefix + column
    title = watch.sources[0].name
    with suppress(PwsError):
        title = watches.sources.get_title(watch.sources[0])
    sites = {site.description.name: site.description.inputs for site in space.sites.list_sites()}
    default_interval = watches.get_interval(
        replace(watch, interval=None), watches.get_statuses([watch.id])[watch.id]
    )
    return WatchDialogOptions(references, columns, sites, title, default_interval)


class WatchDialog(FormDialog):
    name: QLineEdit
    interval: QComboBox
    strategy: QComboBox
    add_source_button: QToolButton
    source_layout: QVBoxLayout
    add_condition_button: QToolButton
    no_rule_label: QLabel
    condition_layout: QVBoxLayout
    mail: QCheckBox
    webhook: QCheckBox
    delivery_button: QToolButton

    def __init__(
        self,
        context: GuiContext,
        parent: QWidget,
        watch: Watch,
        options: WatchDialogOptions,
        for_alerts: bool,
    ) -> None:
        """If `for_alerts` is set, a watch without a rule gets the default condition."""
        super().__init__(parent, "watch_dialog", self._submit)
        self._session, self._watch, self._options = context.session, watch, options
        self.cards: list[SourceCard] = []
        self.conditions: list[ConditionRow] = []
        self._channels = {AlertChannel.MAIL: self.mail, AlertChannel.WEBHOOK: self.webhook}
        self.name.setText(watch.name)
        self._populate_intervals()
        self._populate_sites()
        self.strategy.setCurrentIndex(list(SourceStrategy).index(watch.source_strategy))
        for source in watch.sources:
            self._add_source(source)
        for group in watch.rule or ([[Condition(Operator.CHANGED)]] if for_alerts else []):
            for index, condition in enumerate(group):
                self._add_condition(condition, starts_group=index == 0)
        for channel, checkbox in self._channels.items():
            checkbox.setChecked(channel in watch.channels)
        self.add_condition_button.clicked.connect(
            lambda: self._add_condition(Condition(Operator.CHANGED))
        )
        self.delivery_button.clicked.connect(
            context.actions.get_action(ActionId.SET_DELIVERY).trigger
        )

    def _populate_intervals(self) -> None:
        default_text, current_interval = (
            format_duration(self._options.default_interval),
            self._watch.interval,
        )
        intervals = sorted(
            {
                *(timedelta(minutes=count) for count in _INTERVAL_MINUTES),
                *filter(None, [current_interval]),
            }
        )
        self._intervals = [None, *intervals]
        self.interval.addItem(
            _("As often as its pages change (now: {span})").format(span=default_text)
        )
        self.interval.addItems(
            [_("Every {span}").format(span=format_duration(interval)) for interval in intervals]
        )
        self.interval.setCurrentIndex(self._intervals.index(current_interval))

    def _populate_sites(self) -> None:
        menu, first_source = QMenu(self), self._watch.sources[0]
        for name, inputs in self._options.sites.items():
            shared_inputs = {
                site_input.name: first_source.inputs[site_input.name]
                for site_input in inputs
                if site_input.name in first_source.inputs
            }
            source = WatchSource(WatchSourceKind.SITE, name, shared_inputs)
            menu.addAction(escape_menu_text(name), partial(self._add_source, source))
        self.add_source_button.setMenu(menu)
        self.add_source_button.setVisible(first_source.kind is WatchSourceKind.SITE)

    def _add_source(self, source: WatchSource) -> None:
        is_site, options = source.kind is WatchSourceKind.SITE, self._options
        inputs = options.sites.get(source.name, ()) if is_site else ()
        card = SourceCard(
            self, source, source.name if is_site else options.title, inputs, options.columns
        )
        card.remove_button.clicked.connect(lambda: self._remove_row(card))
        self.cards.append(card)
        self.source_layout.addWidget(card)
        self._update_controls()

    def _add_condition(self, condition: Condition, *, starts_group: bool = False) -> None:
        row = ConditionRow(self, self._options.references, condition)
        row.conjunction.setCurrentIndex(int(starts_group))
        row.remove_button.clicked.connect(lambda: self._remove_row(row))
        self.conditions.append(row)
        self.condition_layout.addWidget(row)
        self._update_controls()

    def _remove_row(self, widget: QWidget) -> None:
        self.cards = [card for card in self.cards if card is not widget]
        self.conditions = [row for row in self.conditions if row is not widget]
        widget.hide()
        widget.deleteLater()
        self._update_controls()

    def _update_controls(self) -> None:
        self.strategy.setVisible(len(self.cards) > 1)
        for card in self.cards:
            card.remove_button.setVisible(len(self.cards) > 1)
        self.no_rule_label.setHidden(bool(self.conditions))
        for index, row in enumerate(self.conditions):
            policy = row.conjunction.sizePolicy()
            policy.setRetainSizeWhenHidden(len(self.conditions) > 1)
            row.conjunction.setSizePolicy(policy)
            row.conjunction.setVisible(index > 0)

    def _get_rule(self) -> Rule:
        groups: list[tuple[Condition, ...]] = []
        for row in self.conditions:
            is_joined = groups and row.conjunction.currentIndex() == 0
            groups.append((*(groups.pop() if is_joined else ()), row.get_condition()))
        return tuple(groups)

    def _submit(self) -> None:
        try:
            edited = replace(
                self._watch,
                name=self.name.text(),
                interval=self._intervals[self.interval.currentIndex()],
                sources=tuple(card.get_source() for card in self.cards),
                source_strategy=list(SourceStrategy)[self.strategy.currentIndex()],
                rule=self._get_rule(),
                channels=frozenset(
                    channel for channel, checkbox in self._channels.items() if checkbox.isChecked()
                ),
            )
        except PwsError as error:
            self.show_error(str(error))
            return
        watches = self._session.space.watches
        self._session.apply_change(
            _("Edit Watch"),
            partial(watches.save, edited),
            lambda _updated: watches.save(self._watch),
            on_success=lambda _updated: self.accept(),
            on_error=self.show_error,
        )
