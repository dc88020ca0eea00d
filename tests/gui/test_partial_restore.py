"""Restoring a damaged backup in the window."""

from PySide6.QtWidgets import QMessageBox

from tests.backup_helpers import corrupt_version
from tests.sample_pages import build_article


def test_partial_restore_lists_losses_and_asks(
    site, pws, other_pws, tmp_path, open_app, create_driver
):
    urls = [
        site.put(f"/{title}", build_article(title, f"On {title}.")) for title in ("Lost", "Intact")
    ]
    other_pws.run_json("add", *urls)
    other_pws.run_json("backup", backup := tmp_path / "backup.zip")
    corrupt_version(backup, other_pws.directory / "space.db", urls[0])
    app = open_app()

    app.window.restore_action.restore_backup(backup)
    box = app.wait_for_dialog(QMessageBox)
    assert urls[0] in box.detailedText()
    box.button(QMessageBox.StandardButton.Cancel).click()
    app.wait_until(lambda: not list(pws.directory.glob("*.part")))
    assert app.window.successor is None

    app.window.restore_action.restore_backup(backup)
    next(
        button
        for button in app.wait_for_dialog(QMessageBox).buttons()
        if button.text() == "Restore"
    ).click()
    app.wait_until(lambda: app.window.successor)
    restored = create_driver(app.window.successor)
    restored.wait_until(lambda: sorted(restored.get_titles()) == ["Intact", "Lost"])
