"""A web view that a test can drive and whose pixels it can read."""

import json
from collections import Counter

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWebEngineCore import QWebEngineScript
from PySide6.QtWebEngineWidgets import QWebEngineView

TIMEOUT_MS = 15_000
# A color with fewer pixels may be antialiasing.
_MIN_PIXEL_COUNT = 400


class TabDriver(QWebEngineView):
    def __init__(self, qtbot, page_type, profile):
        super().__init__()
        self._qtbot = qtbot
        self.setPage(page_type(profile, self))
        self.resize(640, 480)
        self.show()

    def open_url(self, url):
        with self._qtbot.waitSignal(self.loadFinished, timeout=TIMEOUT_MS) as blocker:
            self.load(url)
        return blocker.args[0]

    def evaluate_js(self, expression):
        """Evaluate `expression` in an isolated world, which works with page scripts disabled."""
        world = QWebEngineScript.ScriptWorldId.ApplicationWorld
        with self._qtbot.waitCallback(timeout=TIMEOUT_MS) as callback:
            self.page().runJavaScript(f"JSON.stringify({expression})", world, callback)
        return json.loads(callback.args[0] or "null")

    def get_text(self):
        return self.evaluate_js("document.body.innerText")

    def wait_until(self, condition):
        self._qtbot.waitUntil(condition, timeout=TIMEOUT_MS)

    def get_colors(self):
        image = self.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        counts = Counter(image.constBits().cast("I"))
        return {
            f"#{pixel & 0xFFFFFF:06x}"
            for pixel, count in counts.items()
            if count > _MIN_PIXEL_COUNT
        }

    def wait_for_colors(self, expected_colors):
        def assert_all_painted():
            painted = self.get_colors()
            missing = [name for name, color in expected_colors.items() if color not in painted]
            assert not missing, missing

        self.wait_until(assert_all_painted)

    def click_element(self, selector):
        # Input events are dropped until the first frame is painted.
        self.wait_until(lambda: self.get_colors() >= {"#ffffff"} and self._has_content())
        rect = self.evaluate_js(
            f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()"
        )
        center = QPoint(int(rect["x"] + rect["width"] / 2), int(rect["y"] + rect["height"] / 2))
        self._qtbot.mouseClick(self.focusProxy(), Qt.MouseButton.LeftButton, pos=center)

    def _has_content(self):
        return len(set(self.grab().toImage().constBits().cast("I"))) > 1
