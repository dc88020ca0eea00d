"""Non-blocking file dialogs."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from pws_desktop.core.i18n import _

if TYPE_CHECKING:
    from pws_desktop.gui.common.session import Session

_MAX_STEM_LENGTH = 60


def choose_file_to_open(
    parent: QWidget, title: str, on_selected: Callable[[Path], object], directory: str = ""
) -> None:
    dialog = _create_dialog(parent, title, directory, on_selected)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def choose_directory(parent: QWidget, title: str, on_selected: Callable[[Path], object]) -> None:
    dialog = _create_dialog(parent, title, "", on_selected)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_file_to_save(
    parent: QWidget,
    title: str,
    file_name: str,
    on_selected: Callable[[Path], object],
    *name_filters: str,
) -> None:
    dialog = _create_dialog(parent, title, str(Path.home()), on_selected)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if name_filters:
        dialog.setNameFilters(name_filters)
    dialog.selectFile(file_name)
    dialog.open()


def export_to_chosen_file(
    parent: QWidget, session: Session, file_name: str, write: Callable[[Path], object]
) -> None:
    """Ask for a path and call `write` with it on a worker thread."""

    def start_export(path: Path) -> None:
        notice = _("Saved {file}.").format(file=path)
        session.long_tasks.run(partial(write, path), lambda _result: session.show_notice(notice))

    choose_file_to_save(parent, _("Exporting"), file_name, start_export)


def _create_dialog(
    parent: QWidget, title: str, directory: str, on_selected: Callable[[Path], object]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, directory or str(Path.home()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda file_name: on_selected(Path(file_name)))
    return dialog


def to_file_stem(title: str) -> str:
    """Reduce `title` to word characters, so that it cannot contain a path separator."""
    return " ".join(re.findall(r"\w+", title))[:_MAX_STEM_LENGTH] or "page"
