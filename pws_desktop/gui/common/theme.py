"""The light and dark themes. The system setting applies unless the user overrides it."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from pws_desktop.core.paths import RESOURCES_DIRECTORY


@dataclass(frozen=True, slots=True)
class ThemeColors:
    window: str
    surface: str
    text: str
    muted: str
    icon: str
    border: str
    track: str
    thumb: str
    hover: str
    selection: str
    accent: str
    success: str
    success_background: str
    warning_background: str
    error: str


# Every text color has a contrast ratio of at least 4.5 on `window` and `surface`.
LIGHT = ThemeColors(
    window="#f4f5f7",
    surface="#ffffff",
    text="#1c1f24",
    muted="#656c77",
    icon="#454b55",
    border="#dfe2e7",
    track="#d3d8df",
    thumb="#b0b6c0",
    hover="#e9ebef",
    selection="#dce8fa",
    accent="#2361c4",
    success="#1d6f42",
    success_background="#dff2e5",
    warning_background="#fdf2d0",
    error="#b23a24",
)
DARK = ThemeColors(
    window="#25272c",
    surface="#1c1d21",
    text="#e6e8ec",
    muted="#9ba1ab",
    icon="#c3c8d0",
    border="#383b42",
    track="#454a54",
    thumb="#636975",
    hover="#30333a",
    selection="#263a58",
    accent="#82b1f7",
    success="#7fd49f",
    success_background="#1f3a2a",
    warning_background="#463c1c",
    error="#f29b85",
)
_HIGHLIGHT = "#2b6cd4"


@cache
def get_theme_colors() -> ThemeColors:
    return DARK if QApplication.palette().base().color().lightness() < 128 else LIGHT


def apply_theme(theme_name: str) -> None:
    """Apply `theme_name`: "light", "dark" or "system"."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints.setColorScheme(schemes.get(theme_name, Qt.ColorScheme.Unknown))
    theme = DARK if schemes.get(theme_name, hints.colorScheme()) is Qt.ColorScheme.Dark else LIGHT
    style = Template((RESOURCES_DIRECTORY / "style.qss").read_text(encoding="utf-8")).substitute(
        asdict(theme)
    )
    if style != application.styleSheet():
        if not application.styleSheet():
            application.setStyle("Fusion")
        get_theme_colors.cache_clear()
        application.setPalette(_build_palette(theme))
        application.setStyleSheet(style)


def _build_palette(theme: ThemeColors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.window), QColor(theme.window))
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, color in (
        (text_roles, theme.text),
        ((role.Base, role.ToolTipBase), theme.surface),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Accent), _HIGHLIGHT),
        ((role.HighlightedText,), "white"),
        ((role.Link,), theme.accent),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    for color_role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, QColor(theme.thumb))
    return palette
