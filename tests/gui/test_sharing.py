from pws_desktop.gui.common.navigator import ViewId
from pws_desktop.gui.sharing.sharing_dialogs import ShareDialog, SyncDirectoryDialog


def test_share_dialog_previews_data_before_publishing(
    space, add_liked_domain, open_app, tmp_path, save_screenshot
):
    domain = add_liked_domain(space, "sky")
    (sync_directory := tmp_path / "synced").mkdir()
    app = open_app()
    assert app.workspace.sidebar.suggestions_button.isHidden()
    app.trigger_action("set_sharing_folder")
    dialog = app.wait_for_dialog(SyncDirectoryDialog)
    app.wait_until(dialog.ok_button.isEnabled)
    app.type_text(dialog.directory, str(sync_directory))
    save_screenshot(dialog, "sharing-folder")
    app.submit_dialog(dialog)

    app.workspace.sidebar.select_domain(domain.id)
    for label, file_count in (("Share", 0), ("Stop Sharing", 1)):
        app.trigger_action("share_domain")
        dialog = app.wait_for_dialog(ShareDialog)
        app.wait_until(dialog.ok_button.isEnabled)
        assert "https://news.test/comets" in dialog.preview.toPlainText()
        assert (dialog.ok_button.text(), len(list(sync_directory.iterdir()))) == (label, file_count)
        save_screenshot(dialog, "share")
        app.submit_dialog(dialog)
    assert not any(sync_directory.iterdir())


def test_accepting_and_dismissing_suggestions_is_undoable(
    space, add_liked_domain, create_user_services, open_app, site, save_screenshot
):
    own_domain = add_liked_domain(space, "sky", page_names=[])
    guest_services = create_user_services("Guest")
    guest_services.sharing.share_domain(
        add_liked_domain(guest_services, "sky", site.origin, page_names=["comets", "moons"]).id
    )
    app = open_app()
    button = app.workspace.sidebar.suggestions_button
    app.click_widget(button)
    view = app.workspace.views.get_view(ViewId.SUGGESTIONS)
    app.wait_until(lambda: view.accept_button.width() >= view.accept_button.sizeHint().width())
    save_screenshot(app.window, "suggestions")
    app.click_widget(view.accept_button)
    app.wait_until(lambda: space.pages.count_by_domain()[own_domain.id] == 1)
    app.click_widget(view.dismiss_button)
    app.wait_until(lambda: button.isHidden() and view.isHidden())
    app.wait_until(lambda: app.window.session.undo_stack.count() == 2)
    app.window.session.undo_stack.undo()
    app.window.session.undo_stack.undo()
    app.wait_until(lambda: button.isVisible() and view.suggestion_list.count() == 2)
    assert space.pages.count_by_domain()[own_domain.id] == 0
