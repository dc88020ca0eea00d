"""The asset directories that ship with the code, and the standard names inside a space."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# A wheel has the directories inside the package; a checkout has them next to it.
_DATA_ROOT = (
    _PACKAGE_DIRECTORY / "_bundled"
    if (_PACKAGE_DIRECTORY / "_bundled").is_dir()
    else _PACKAGE_DIRECTORY.parent
)

RESOURCES_DIRECTORY = _DATA_ROOT / "resources"
TRANSLATIONS_DIRECTORY = _DATA_ROOT / "translations"
UI_DIRECTORY = _DATA_ROOT / "ui"

DATABASE_NAME = "space.db"
BACKUP_DIRECTORY_NAME = "backups"
