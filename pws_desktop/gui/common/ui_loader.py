"""Load Qt Designer .ui files and bind their widgets to annotated attributes."""

import html
import re
from annotationlib import Format, get_annotations

from PySide6.QtCore import QBuffer, QCoreApplication, QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtUiTools import QUiLoader
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.paths import UI_DIRECTORY
from pws_desktop.gui.common.icons import get_icon

# Designer adds an attribute to untranslatable strings, so they do not match.
TRANSLATABLE_STRING = re.compile(r"<string>([^<]+)</string>")


class _FormLoader(QUiLoader):
    def __init__(self, owner: QWidget, custom_widgets: tuple[type[QWidget], ...]) -> None:
        # With library paths set, QUiLoader loads the Designer plugins, and QtWebEngine with them.
        paths = QCoreApplication.libraryPaths()
        QCoreApplication.setLibraryPaths([])
        super().__init__()
        QCoreApplication.setLibraryPaths(paths)
        self._owner = owner
        self._custom_widgets = {
            widget_class.__name__: widget_class for widget_class in custom_widgets
        }

    def createWidget(
        self, class_name: str, parent: QWidget | None = None, name: str = ""
    ) -> QWidget:
        if parent is None:
            return self._owner
        if class_name not in self._custom_widgets:
            return super().createWidget(class_name, parent, name)
        widget = self._custom_widgets[class_name](parent)
        widget.setObjectName(name)
        return widget


def load_form(owner: QWidget, name: str, *custom_widgets: type[QWidget]) -> None:
    """Load `ui/<name>.ui` into `owner`, and set each attribute that its class annotates."""
    source = (UI_DIRECTORY / f"{name}.ui").read_text(encoding="utf-8")
    buffer = QBuffer()
    buffer.setData(TRANSLATABLE_STRING.sub(_translate_match, source).encode())
    _FormLoader(owner, custom_widgets).load(buffer)
    # Use only the size of the form's geometry, and let the window manager choose the position.
    owner.setAttribute(Qt.WidgetAttribute.WA_Moved, False)
    # Read annotations as strings, since some types are imported only under TYPE_CHECKING.
    annotated_names = {
        name
        for widget_class in type(owner).__mro__
        for name in get_annotations(widget_class, format=Format.STRING)
    }
    for child in owner.findChildren(QObject):
        if child.objectName() in annotated_names:
            setattr(owner, child.objectName(), child)
        if isinstance(child, QLabel):
            # Otherwise Qt would render a page title that looks like HTML as HTML.
            child.setTextFormat(Qt.TextFormat.PlainText)
        elif isinstance(child, QAction | QAbstractButton) and (
            icon_name := child.property("glyph")
        ):
            child.setIcon(get_icon(icon_name))


def _translate_match(match: re.Match[str]) -> str:
    return f"<string>{html.escape(_(html.unescape(match[1])))}</string>"
