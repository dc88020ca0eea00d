"""Show one view at a time in the window's splitter."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QSplitter, QWidget

from pws_desktop.gui.common.navigator import ViewId


class ViewSwitcher:
    """Creates each view on first use, with its entry in `factories`."""

    def __init__(
        self, splitter: QSplitter, factories: Mapping[ViewId, Callable[[], QWidget]]
    ) -> None:
        self._splitter, self._factories = splitter, factories
        self._views: dict[ViewId, QWidget] = {}

    def get_view(self, view_id: ViewId) -> QWidget:
        if view_id not in self._views:
            view = self._views[view_id] = self._factories[view_id]()
            view.hide()
            self._splitter.addWidget(view)
            self._splitter.setStretchFactor(self._splitter.indexOf(view), 1)
        return self._views[view_id]

    def show_view(self, view_id: ViewId | None) -> None:
        """Show the view `view_id` and hide the others. None hides them all."""
        current_view = self.get_view(view_id) if view_id else None
        for view in self._views.values():
            view.setVisible(view is current_view)
