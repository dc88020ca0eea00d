"""The base class of dock panels."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.models.changes import Change


class Panel(QWidget):
    """Calls `reload_callback` when shown and, while visible, on changes in `change_mask`."""

    def __init__(
        self, session: Session, change_mask: Change, reload_callback: Callable[[], None]
    ) -> None:
        super().__init__()
        self.session = session
        self.load_runner = LatestTaskRunner(session.read_tasks)
        self._change_mask, self._reload_callback = change_mask, reload_callback
        session.changed.connect(self._on_data_changed)

    def reload_if_visible(self) -> None:
        if self.isVisible():
            self._reload_callback()

    def showEvent(self, _event: QShowEvent) -> None:
        self._reload_callback()

    def _on_data_changed(self, change: Change) -> None:
        if change & self._change_mask:
            self.reload_if_visible()
