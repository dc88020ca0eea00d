from PySide6.QtWidgets import QMessageBox

from pws_desktop.core.url import Url

URL = "https://bees.test/winter-feeding"
ARTICLE = "<title>Winter feeding</title>" + "<p>Winter feeding lasts until the willow flowers." * 20


def click_button(app, box, text):
    app.click_widget(next(button for button in box.buttons() if button.text() == text))


def test_dead_links_of_import_are_rescued_after_confirmation(
    wayback, open_app, tmp_path, save_screenshot
):
    wayback.add_capture(URL, 2015, ARTICLE)
    path = tmp_path / "links.txt"
    path.write_text(f"{URL}\nhttps://bees.test/report?token=s3cr3tvalue\n")
    app = open_app()
    app.workspace.file_actions.import_file(path)
    app.wait_until(lambda: "1 link is dead" in "".join(app.notices))
    app.trigger_action("rescue_dead_links")
    box = app.wait_for_dialog(QMessageBox)
    assert "Send 1 address" in box.text()
    save_screenshot(box, "rescue_consent")
    assert wayback.site.requests == []
    click_button(app, box, "Send")
    app.wait_until(lambda: "Copies from the Wayback Machine: 1 of 1." in app.notices)
    app.open_page("Winter feeding")
    app.wait_for_text("willow")
    assert (
        f"web.archive.org/web/20150101120000/{URL}"
        in app.workspace.browser.banner.warning_text.text()
    )
    save_screenshot(app.window, "rescued_copy")
    assert not any("s3cr3t" in path for path in wayback.site.requested_paths)


def test_banner_offers_rescue_and_cancel_sends_nothing(
    wayback, space, save_page, open_app, save_screenshot
):
    save_page(URL)
    # The window would otherwise load the live page, which Chromium resolves by itself.
    space.settings.update(offline=True)
    app = open_app()
    app.workspace.browser.open_url(Url.parse(URL))
    button = app.workspace.browser.banner.rescue_button
    app.wait_until(button.isVisible)
    save_screenshot(app.window, "rescue_offer")
    app.click_widget(button)
    click_button(app, app.wait_for_dialog(QMessageBox), "Cancel")
    assert space.jobs.list_jobs(open_only=True) == []
    assert wayback.site.requests == []
