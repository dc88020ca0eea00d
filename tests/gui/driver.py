"""Drives the main window with mouse and keyboard events."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIERS = Qt.KeyboardModifier.NoModifier


class WindowDriver:
    def __init__(self, qtbot, window):
        self._qtbot = qtbot
        self.window = window
        self.notices = []
        window.session.notice_posted.connect(lambda text, _undo: self.notices.append(text))
        window.show()
        self.wait_until(lambda: window.workspace is not None)
        window.activateWindow()
        self.workspace = window.workspace
        self.space = window.session.space
        self.table = self.workspace.page_list.table
        self.browser = self.workspace.browser

    def wait_until(self, condition):
        def assert_condition():
            assert condition(), self.notices

        self._qtbot.waitUntil(assert_condition, timeout=20_000)

    def trigger_action(self, name):
        action = self.window.action_registry.get_action(name)
        self.wait_until(action.isEnabled)
        action.trigger()

    def click_widget(self, widget, point=None):
        self.wait_until(lambda: widget.isVisible() and widget.isEnabled())
        QTest.mouseClick(widget, LEFT_BUTTON, NO_MODIFIERS, point or widget.rect().center())

    def type_text(self, widget, text, *, press_enter=False):
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, text)
        if press_enter:
            QTest.keyClick(widget, Qt.Key.Key_Return)

    def set_slider(self, slider, value):
        self.click_widget(slider, _get_slider_point(slider.rect(), value))

    def wait_for_dialog(self, dialog_class=QDialog):
        def find_visible_dialogs():
            return [
                widget
                for widget in QApplication.topLevelWidgets()
                if isinstance(widget, dialog_class) and widget.isVisible()
            ]

        self.wait_until(find_visible_dialogs)
        return find_visible_dialogs()[0]

    def submit_dialog(self, dialog):
        self.click_widget(dialog.ok_button)
        self.wait_until(dialog.isHidden)

    def wait_for_jobs(self):
        self.wait_until(
            lambda: self.space.jobs.list_jobs() and not self.space.jobs.list_jobs(open_only=True)
        )

    def get_titles(self):
        """Return the page list's titles and group headings, in display order."""
        rows = self.table.page_model.lines
        entries = self.space.pages.list_entries(row for row in rows if isinstance(row, int))
        headings = {entry.page.id: entry.page.display_title for entry in entries}
        return [headings.get(row, row) for row in rows]

    def get_row_rect(self, title):
        self.wait_until(lambda: title in self.get_titles())
        index = self.table.page_model.index(self.get_titles().index(title))
        self.table.scrollTo(index)
        return self.table.visualRect(index)

    def open_page(self, title):
        self.click_widget(
            self.table.viewport(), self.get_row_rect(title).topLeft() + QPoint(40, 16)
        )
        self.wait_until(
            lambda: self.browser.entry and self.browser.entry.page.display_title == title
        )

    def rate_page(self, title, value):
        area = self.table.delegate.get_slider_area(self.get_row_rect(title))
        self.click_widget(self.table.viewport(), _get_slider_point(area, value))

    def navigate_to(self, url):
        self.type_text(self.window.omnibox, str(url), press_enter=True)
        self.wait_until(
            lambda: self.browser.is_showing_live_page and not self.browser.web_view.is_loading
        )

    def get_page_text(self):
        is_visible = self.browser.web_view and self.browser.web_view.isVisible()
        return (is_visible and self.evaluate_js("document.body.innerText")) or ""

    def wait_for_text(self, text):
        self.wait_until(lambda: text in self.get_page_text())

    def evaluate_js(self, script, web_view=None):
        """Return the result of `script`, or None if the page navigated away first."""
        results = []
        (web_view or self.browser.web_view).page().runJavaScript(script, 1, results.append)
        for _attempt in range(400):
            if not results:
                self._qtbot.wait(5)
        return next(iter(results), None)

    def locate_element(self, expression, web_view=None):
        """Scroll the element that `expression` evaluates to into view, and return its center."""
        web_view = web_view or self.browser.web_view
        self.wait_until(lambda: self.evaluate_js(f"Boolean({expression})", web_view))
        self._qtbot.wait(50)
        self.wait_until(lambda: self.evaluate_js("innerWidth", web_view) == web_view.width())
        coordinates = self.evaluate_js(
            f"""(() => {{
                const element = {expression};
                element.scrollIntoView({{block: "center", behavior: "instant"}});
                const box = element.getBoundingClientRect();
                const frame = element.ownerDocument.defaultView.frameElement;
                const {{x, y}} = frame?.getBoundingClientRect() ?? {{x: 0, y: 0}};
                const middle = [x + box.x + box.width / 2, y + box.y + box.height / 2];
                return middle.map(Math.round).join();
            }})()""",
            web_view,
        )
        # Input events are dropped until the page has painted.
        self._qtbot.wait(250)
        return QPoint(*map(int, coordinates.split(",")))

    def click_element(self, selector, text=""):
        elements = f"[...document.querySelectorAll({selector!r})]"
        point = self.locate_element(f"{elements}.find(e => e.textContent.includes({text!r}))")
        self.click_widget(self.browser.web_view.focusProxy(), point)

    def get_domain_tree(self, parent=None):
        """Return the sidebar's item names as nested dictionaries."""
        model = self.workspace.sidebar.tree.model()
        parent = parent or model.invisibleRootItem()
        items = map(parent.child, range(parent.rowCount()))
        return {item.text(): self.get_domain_tree(item) for item in items}


def _get_slider_point(rect, value):
    return QPoint(rect.left() + 8 + round(value / 10 * (rect.width() - 16)), rect.center().y())
