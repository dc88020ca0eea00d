"""Definitions that the item models and item views share."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex

# The drag-and-drop format for page ids.
PAGES_MIME_TYPE = "application/x-pws-pages"

Index = QModelIndex | QPersistentModelIndex
