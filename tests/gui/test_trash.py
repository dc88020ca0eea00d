"""Undo removals from the window."""

from copy import replace

from pws_desktop.core.progress import Progress
from pws_desktop.gui.settings.trash_dialog import TrashDialog
from pws_desktop.models.watches import WatchSource, WatchSourceKind


def test_board_deleted_by_command_is_restored_in_dialog(
    pws, space, create_fare_site, open_app, save_screenshot
):
    create_fare_site("Ferry")
    _board_id, tile = space.boards.add_source(None, WatchSource(WatchSourceKind.SITE, "Ferry"))
    watch = space.watch_checker.check_watch(tile.watch_id, Progress()).watch
    boards = space.boards.get_all()
    assert pws("board", "remove", "My board").exit_code == 0
    app = open_app()
    app.trigger_action("show_trash")
    dialog = app.wait_for_dialog(TrashDialog)
    app.wait_until(dialog.table.topLevelItemCount)
    assert not dialog.restore_button.isEnabled()
    rows = map(dialog.table.topLevelItem, range(dialog.table.topLevelItemCount()))
    [row] = (row for row in rows if row.text(0) == "My board")
    app.click_widget(dialog.table.viewport(), dialog.table.visualItemRect(row).center())
    assert "Values in history: 1" in dialog.details.text()
    save_screenshot(dialog, "trash")
    app.click_widget(dialog.restore_button)
    app.wait_until(lambda: dialog.message.text() == "Restored “My board”.")
    assert space.boards.get_all() == boards
    assert len(space.watches.get_history(watch)) == 1


def test_site_removal_names_dependents_and_is_undone(space, fare_site, open_app, save_screenshot):
    sites = space.sites.list_sites()
    app = open_app()
    app.trigger_action("show_sites")
    app.wait_until(lambda: app.workspace.features.scraping_controller.view.site)
    menu = app.workspace.features.scraping_controller.actions.menu
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == "Delete").trigger()
    app.wait_until(lambda: "Watches that depend on it: “W”." in "".join(app.notices))
    save_screenshot(app.window, "removal")
    for action, expected_sites in (("undo", sites), ("redo", []), ("undo", sites)):
        app.trigger_action(action)
        app.wait_until(
            lambda expected_sites=expected_sites: space.sites.list_sites() == expected_sites
        )


def test_site_edit_with_rename_is_undone(space, fare_site, open_app):
    site = space.sites.get_by_name("Ferry")
    app = open_app()
    app.navigate_to(site.description.start_url)
    describing = app.workspace.features.scraping_controller.editor
    describing.edit_site(site, "")
    app.wait_until(lambda: describing.draft)
    describing.update_draft(
        lambda draft: replace(draft, description=replace(draft.description, name="Boat"))
    )
    describing.save(app.notices.append)
    app.wait_until(lambda: "Replaced the previous version of “Boat”" in "".join(app.notices))
    app.trigger_action("undo")
    app.wait_until(lambda: space.sites.list_names() == ["Ferry"])
    assert space.watches.get_by_name("W").sources[0].name == "Ferry"
