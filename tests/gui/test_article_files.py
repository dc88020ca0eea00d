"""Article import and export in the GUI."""

from copy import replace

from PySide6.QtWidgets import QFileDialog

from pws_desktop.formats.articles.etel_xml import parse_articles, serialize_article
from tests.formats.test_etel_xml import build_full_article


def select_file(app, action, path):
    app.trigger_action(action)
    file_dialog = app.wait_for_dialog(QFileDialog)
    file_dialog.fileSelected.emit(str(path))
    file_dialog.close()


def test_article_import_and_export_round_trip(app, site, tmp_path, save_screenshot):
    article, output_path = (
        replace(build_full_article(), url=f"{site.origin}/tide"),
        tmp_path / "out.xml",
    )
    (tmp_path / "in.xml").write_bytes(serialize_article(article))
    select_file(app, "import_file", tmp_path / "in.xml")
    app.wait_until(lambda: any(notice.startswith("Added 1") for notice in app.notices))
    app.wait_until(lambda: app.get_titles() == [article.title])
    app.open_page(article.title)
    app.wait_for_text("Moonlight.")
    save_screenshot(app.window, "imported-article")
    select_file(app, "export_page", output_path)
    app.wait_until(lambda: f"Saved {output_path}." in app.notices)
    assert parse_articles(output_path.read_bytes()) == [article]
