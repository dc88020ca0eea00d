"""The language menu, and the locale of Qt's own dialogs, dates and numbers."""

from functools import partial

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from pws_desktop.core.i18n import (
    LANGUAGE,
    LANGUAGES,
    _,
    load_language_setting,
    save_language_setting,
)
from pws_desktop.gui.common.session import Session


def translate_qt(application: QCoreApplication) -> None:
    # Keep the system locale if its language matches, to preserve regional formats such as de_CH
    # numbers.
    if QLocale().language() != QLocale(LANGUAGE).language():
        QLocale.setDefault(QLocale(LANGUAGE))
    directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    translator = QTranslator(application)
    if translator.load(f"qtbase_{LANGUAGE}", directory):
        application.installTranslator(translator)


def add_language_menu(session: Session, parent_menu: QMenu) -> None:
    menu = parent_menu.addMenu(_("Lang&uage"))
    group = QActionGroup(menu)
    for code, name in {"": _("&System"), **LANGUAGES}.items():
        label = name if code in ("", "en") else _("{language} (machine-translated)")
        action = group.addAction(menu.addAction(label.format(language=name)))
        action.setCheckable(True)
        action.setData(code)

    def check_language(selected: str) -> None:
        for action in group.actions():
            action.setChecked(action.data() == selected)

    def save_language(action: QAction) -> None:
        session.write_tasks.run(
            partial(save_language_setting, action.data()),
            lambda _result: session.show_notice(_("The language changes at the next start.")),
        )

    session.read_tasks.run(load_language_setting, check_language)
    group.triggered.connect(save_language)
