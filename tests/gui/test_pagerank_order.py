"""The "Key pages" (PageRank) sort order in the GUI."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.archive.test_pagerank_service import linked_pages  # noqa: F401


def test_key_pages_order_is_personalized_to_open_page(linked_pages, open_app, save_screenshot):  # noqa: F811
    app = open_app()
    app.wait_until(lambda: len(app.get_titles()) == 6)
    app.open_page("ash")
    pages = app.workspace.page_list
    QTest.keyClick(pages.order, Qt.Key.Key_End)
    assert pages.order.currentText() == "Key pages"
    app.wait_until(lambda: "around “ash”" in pages.subheading.text())
    app.wait_until(lambda: app.space.pagerank.is_ready(None, pages.request.anchor_page))
    ranked = app.space.pages.list_entries(
        app.space.pagerank.rank_pages(None, pages.request.anchor_page)
    )
    app.wait_until(lambda: app.get_titles() == [entry.page.title for entry in ranked])
    assert app.get_titles().index("elm") < app.get_titles().index("wren")
    app.open_page("swift")
    assert pages.request.anchor_page.title == "ash"
    app.trigger_action("why")
    save_screenshot(app.window, "key-pages")
