"""Language selection and the gettext catalog shared by code, forms and templates."""

import gettext
import os
import plistlib
import re
import sys
from pathlib import Path

from platformdirs import user_config_path

from pws_desktop.core.paths import TRANSLATIONS_DIRECTORY

# Native names, readable by a user who does not know the current language.
LANGUAGES = {"en": "English", "fr": "Français", "de": "Deutsch"}


def load_language_setting() -> str:
    """Return the language code set in the GUI, or "" to use the system language."""
    try:
        code = _get_setting_path().read_text(encoding="ascii", errors="replace").strip()
    except OSError:
        return ""
    return code if code in LANGUAGES else ""


def save_language_setting(code: str) -> None:
    _get_setting_path().parent.mkdir(parents=True, exist_ok=True)
    _get_setting_path().write_text(code, encoding="ascii")


def detect_language() -> str:
    # Many desktops set LANGUAGE automatically, so it must not override the user's setting.
    requested = (
        os.environ.get("PWS_LANGUAGE") or load_language_setting() or os.environ.get("LANGUAGE")
    )
    names = requested.split(":") if requested else _get_system_languages()
    codes = (re.split(r"[-_.@]", name)[0].lower() for name in names)
    return next((code for code in codes if code in LANGUAGES), "en")


def _get_setting_path() -> Path:
    # Stored outside any space, because translations are needed before a space is opened.
    return user_config_path("pws", appauthor=False) / "language"


def _get_system_languages() -> list[str]:
    if name := next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), ""):
        return [name]
    return _get_macos_languages() if sys.platform == "darwin" else _get_windows_languages()


def _get_macos_languages() -> list[str]:
    try:
        preferences = (Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes()
        return list(plistlib.loads(preferences).get("AppleLanguages", ()))
    except OSError, ValueError:
        return []


def _get_windows_languages() -> list[str]:
    if sys.platform == "win32":
        import ctypes
        import locale

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    return []


catalog = gettext.translation("pws", TRANSLATIONS_DIRECTORY, [detect_language()], fallback=True)
_ = catalog.gettext
ngettext = catalog.ngettext
LANGUAGE = catalog.info().get("language", "en")
