"""Starts the app as `pws` does, and triggers the window action named on stdin."""

import sys
import threading

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from pws_desktop.cli.main import main


def trigger_action(name):
    [window] = [widget for widget in QApplication.topLevelWidgets() if hasattr(widget, "session")]
    window.action_registry.get_action(name).trigger()


def read_action():
    name = sys.stdin.readline().strip()
    if name:
        QTimer.singleShot(0, QApplication.instance(), lambda: trigger_action(name))


if __name__ == "__main__":
    threading.Thread(target=read_action, daemon=True).start()
    sys.exit(main())
