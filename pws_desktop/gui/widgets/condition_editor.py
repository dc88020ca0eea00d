"""The editor row for a rule condition, and the filter dialog that contains one."""

import math
from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox, QLineEdit, QToolButton, QVBoxLayout, QWidget

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.rules import Condition, FieldReference, Operator

_EVENT_OPERATORS = (Operator.CHANGED, Operator.NEW_ROWS)
_PERCENT_OPERATORS = (Operator.RISES, Operator.FALLS)
FILTER_OPERATORS = (Operator.CONTAINS, Operator.BELOW, Operator.ABOVE)

# Maps each field reference to its label and the operators that apply to it.
ReferenceOptions = Mapping[FieldReference, tuple[str, Sequence[Operator]]]


class ConditionRow(QWidget):
    conjunction: QComboBox
    reference: QComboBox
    operator: QComboBox
    operand: QLineEdit
    remove_button: QToolButton

    def __init__(self, parent: QWidget, references: ReferenceOptions, condition: Condition) -> None:
        super().__init__(parent)
        load_form(self, "condition_row")
        # Keep a reference to a field that no longer exists, so that the rule does not change
        # silently.
        current_reference = condition.field_reference
        name, operators = references.get(
            current_reference, (current_reference.column or current_reference.field, ())
        )
        operators = list(dict.fromkeys([*operators, condition.operator]))
        self._references = {**references, current_reference: (name, operators)}
        self._operators: Sequence[Operator] = [condition.operator]
        self.reference.addItems([name for name, _unused_operators in self._references.values()])
        self.reference.setCurrentIndex(list(self._references).index(current_reference))
        policy = self.operand.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.operand.setSizePolicy(policy)
        self.reference.currentIndexChanged.connect(self._populate_operators)
        self.operator.currentIndexChanged.connect(self._update_operand)
        self._populate_operators()
        if condition.operator not in _EVENT_OPERATORS and (condition.text or condition.number):
            self.operand.setText(
                condition.text or _get_number_locale().toString(condition.number, "g", 15)
            )
        elif condition.operator in (Operator.BELOW, Operator.ABOVE):
            self.operand.setText("0")

    def get_condition(self) -> Condition:
        reference, operator = self._get_reference(), self._get_operator()
        text = self.operand.text().strip()
        if operator in _EVENT_OPERATORS:
            return Condition(operator, reference)
        if operator is Operator.CONTAINS:
            if not text:
                raise PwsError(_("Say what it must contain."))
            return Condition(operator, reference, text=text)
        number, is_valid = _get_number_locale().toDouble(text.removesuffix("%").strip())
        if (
            not is_valid
            or not math.isfinite(number)
            or (operator in _PERCENT_OPERATORS and number <= 0)
        ):
            raise PwsError(_("“{text}” is not a number that will do here.").format(text=text))
        return Condition(operator, reference, number)

    def _get_reference(self) -> FieldReference:
        return list(self._references)[self.reference.currentIndex()]

    def _get_operator(self) -> Operator:
        return self._operators[max(self.operator.currentIndex(), 0)]

    def _populate_operators(self) -> None:
        labels = {
            Operator.CHANGED: _("changes"),
            Operator.NEW_ROWS: _("has new rows"),
            Operator.BELOW: _("is below"),
            Operator.ABOVE: _("is above"),
            Operator.RISES: _("rises by per cent"),
            Operator.FALLS: _("falls by per cent"),
            Operator.CONTAINS: _("contains"),
        }
        previous_operator = self._get_operator()
        self.operator.clear()
        self._operators = operators = self._references[self._get_reference()][1]
        self.operator.addItems([labels[operator] for operator in operators])
        self.operator.setCurrentIndex(
            operators.index(previous_operator) if previous_operator in operators else 0
        )
        self._update_operand()

    def _update_operand(self) -> None:
        operator = self._get_operator()
        self.operand.setHidden(operator in _EVENT_OPERATORS)
        self.operand.setPlaceholderText(
            _("text") if operator is Operator.CONTAINS else _("a number")
        )


class FilterDialog(FormDialog):
    row_layout: QVBoxLayout

    def __init__(
        self,
        parent: QWidget,
        reference: FieldReference,
        is_numeric: bool,
        on_success: Callable[[Condition], object],
    ) -> None:
        super().__init__(parent, "filter_dialog", self._submit)
        self._on_success = on_success
        initial_condition = Condition(
            Operator.ABOVE if is_numeric else Operator.CONTAINS, reference
        )
        self.row = ConditionRow(
            self, {reference: (reference.column, FILTER_OPERATORS)}, initial_condition
        )
        self.row.conjunction.hide()
        self.row.remove_button.hide()
        self.row_layout.addWidget(self.row)
        self.row.operand.setFocus()
        self.row.operand.selectAll()

    def _submit(self) -> None:
        try:
            self._on_success(self.row.get_condition())
        except PwsError as error:
            self.show_error(str(error))
        else:
            self.accept()


def _get_number_locale() -> QLocale:
    locale = QLocale()
    locale.setNumberOptions(QLocale.NumberOption.OmitGroupSeparator)
    return locale
