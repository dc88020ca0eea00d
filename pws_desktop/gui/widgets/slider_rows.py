"""A vertical list of labeled rating sliders."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from pws_desktop.gui.common.icons import get_icon
from pws_desktop.gui.common.messages import escape_rich_text
from pws_desktop.gui.widgets.rating_slider import RatingSlider


@dataclass(frozen=True, slots=True)
class SliderItem:
    """One slider's data. The row has a close button only if `dismiss_label` is set."""

    key: Hashable
    text: str
    value: int | None
    dismiss_label: str = ""
    role: str = ""


class SliderRow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._text = ""
        self.label = QLabel(self, textFormat=Qt.TextFormat.PlainText)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.slider = RatingSlider(self)
        self.button = QToolButton(self, autoRaise=True)
        self.button.setIcon(get_icon("close"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.slider)
        layout.addWidget(self.button)
        self.setMinimumHeight(self.fontMetrics().height() + 9)

    def show_item(self, item: SliderItem) -> None:
        if self.label.property("role") != item.role:
            self.label.setProperty("role", item.role)
            self.label.style().polish(self.label)
        self._text = item.text
        self._update_label()
        self.slider.setAccessibleName(item.text)
        self.slider.show_rating(item.value)
        self.button.setVisible(bool(item.dismiss_label))
        self.button.setToolTip(item.dismiss_label)
        self.button.setAccessibleName(item.dismiss_label)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._update_label()

    def _update_label(self) -> None:
        label = self.label
        elided_text = label.fontMetrics().elidedText(
            self._text, Qt.TextElideMode.ElideRight, label.width()
        )
        label.setText(elided_text)
        label.setToolTip("" if elided_text == self._text else escape_rich_text(self._text))


class SliderList(QWidget):
    rated = Signal(object, int)
    dismissed = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: dict[Hashable, SliderRow] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)

    def show_items(self, items: Sequence[SliderItem]) -> None:
        """Update the rows in place, so that the focus is kept and none moves under the pointer."""
        for key in self.rows.keys() - {item.key for item in items}:
            self.rows.pop(key).deleteLater()
        for index, item in enumerate(items):
            if is_new := item.key not in self.rows:
                row = self.rows[item.key] = SliderRow(self)
                row.slider.rated.connect(partial(self.rated.emit, item.key))
                row.button.clicked.connect(
                    lambda _checked=False, key=item.key: self.dismissed.emit(key)
                )
            row = self.rows[item.key]
            row.show_item(item)
            if is_new or not self.underMouse():
                self._layout.insertWidget(min(index, self._layout.count()), row)

    def iter_controls(self) -> Iterator[QWidget]:
        """Yield the sliders and buttons from top to bottom."""
        for row in sorted(self.rows.values(), key=self._layout.indexOf):
            yield from (row.slider, row.button)


def set_tab_order(controls: Iterable[QWidget]) -> None:
    """Set the tab order of `controls`. The default is their creation order."""
    for control, next_control in pairwise(controls):
        QWidget.setTabOrder(control, next_control)
