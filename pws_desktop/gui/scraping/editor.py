"""Edit a draft site description by picking elements and recording steps."""

from collections.abc import Callable, Mapping
from copy import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import confirm_action
from pws_desktop.gui.common.removals import offer_undo
from pws_desktop.gui.scraping.picker import ElementPicker
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.site_descriptions import Site
from pws_desktop.models.trash import TrashKind
from pws_desktop.scraping.authoring.draft import (
    DescriptionDraft,
    add_open_step,
    apply_click,
    apply_event,
    create_draft,
    get_tile_name,
    record_visit,
    resize_draft_selection,
)
from pws_desktop.scraping.logins import get_login_variable_name
from pws_desktop.scraping.replay.pagination import get_row_link


class DescriptionEditor(QObject):
    """Applies edits in order on a worker thread. `draft` is the latest result."""

    changed = Signal()
    # The description name, and the tile name if it is to be added to a board.
    saved = Signal(str, str)

    def __init__(self, context: GuiContext, parent: QWidget, browser: BrowserPane) -> None:
        super().__init__(parent)
        self._dialog_parent, self._session, self._browser = parent, context.session, browser
        self._task_pool = context.session.create_serial_pool()
        self._history: list[DescriptionDraft] = []
        self.draft: DescriptionDraft | None = None
        self.picker: ElementPicker | None = None
        self.shape: FieldShape | None = None
        self._pick_action, self._record_action = (
            context.actions.get_action(ActionId.PICK),
            context.actions.get_action(ActionId.RECORD),
        )
        browser.navigated.connect(self._on_navigated)

    def apply_mode(self) -> None:
        """Start or stop picking and recording to match the Pick and Record actions."""
        web_view, history_entry = self._browser.web_view, self._browser.history_entry
        is_active = self._pick_action.isChecked() or self._record_action.isChecked()
        if is_active and history_entry:
            self._run_edit(partial(self._ensure_draft, history_entry.url))
        if web_view is None:
            return
        if self.picker is None:
            self.picker = ElementPicker(web_view)
            self.picker.element_picked.connect(self._on_element_picked)
            self.picker.resize_requested.connect(
                lambda wider: self.update_draft(partial(resize_draft_selection, wider=wider))
            )
            self.picker.exit_requested.connect(self._pick_action.trigger)
            web_view.event_recorded.connect(
                lambda event: self.update_draft(lambda draft: apply_event(draft, event))
            )
            web_view.navigation_recorded.connect(
                lambda url: self.update_draft(lambda draft: add_open_step(draft, url))
            )
        web_view.set_recording(self._record_action.isChecked())
        if self._pick_action.isChecked():
            self.picker.show_overlay()
            self.picker.setFocus()
        else:
            self.picker.hide()
            self.picker.highlight_nodes([], [])
        self.changed.emit()

    def edit_site(self, site: Site, repair_field_name: str = "") -> None:
        def reset_history() -> None:
            self._history[:] = [
                DescriptionDraft(
                    site.description, site.description.name, repair_field_name=repair_field_name
                )
            ]

        self._run_edit(reset_history)
        self._set_mode(is_picking=bool(repair_field_name))

    def update_draft(self, transform: Callable[[DescriptionDraft], DescriptionDraft]) -> None:
        def apply_edit() -> None:
            if self._history and (updated := transform(self._history[-1])) != self._history[-1]:
                self._history.append(updated)

        self._run_edit(apply_edit)

    def undo(self) -> None:
        self._run_edit(lambda: len(self._history) > 1 and self._history.pop())

    def discard_draft(self) -> None:
        self._set_mode(is_picking=False)
        self._run_edit(self._history.clear)

    def pick_details(self, name: str) -> None:
        """Open the first item of the list `name`, to pick fields from every item's detail page."""
        preview = self.draft.previews.get(name) if self.draft else None
        if url := next(filter(None, map(get_row_link, preview.rows)), None) if preview else None:
            self.update_draft(
                lambda draft: replace(draft, detail_of=name, current_field_name="", selection=None)
            )
            self._set_mode(is_picking=True)
            self._browser.open(HistoryEntry(url))

    def save(self, on_error: Callable[[str], None], *, to_board: bool = False) -> None:
        space = self._session.space

        def save_draft(draft: DescriptionDraft) -> tuple[str, list[str], str]:
            put_site = partial(
                space.sites.save,
                Site(draft.description),
                visited_urls=draft.visited_urls,
                replaces=draft.replaces,
            )
            replaced_items = space.trash.track_removal(TrashKind.SITE, put_site)
            self._session.write_tasks.post_callback(
                partial(
                    offer_undo, self._session, _("Edit"), TrashKind.SITE, put_site, replaced_items
                )
            )
            unsaved_origins = [
                origin
                for origin, credentials in draft.logins.items()
                if not space.credentials.put(origin, credentials)
            ]
            return (
                draft.description.name,
                unsaved_origins,
                get_tile_name(draft) if to_board else "",
            )

        def on_saved(result: tuple[str, list[str], str]) -> None:
            self.discard_draft()
            self.saved.emit(result[0], result[2])
            for origin in result[1]:
                message = _(
                    "With no keyring here, the password is asked for again when the login "
                    "expires, unless {variable} holds it."
                )
                self._session.show_notice(message.format(variable=get_login_variable_name(origin)))

        self._browser.profiles.save_cookies()
        # Queued after the pending edits on `_task_pool`, and then after the cookie write.
        self._task_pool.run(
            lambda: self._history[-1],
            lambda draft: self._session.write_tasks.run(
                partial(save_draft, draft), on_saved, on_error
            ),
        )

    def _run_edit(self, edit: Callable[[], object]) -> None:
        def run_task() -> tuple[DescriptionDraft | None, tuple[list[int], list[int]]]:
            edit()
            draft = self._history[-1] if self._history else None
            return draft, draft.highlights if draft else ([], [])

        self._task_pool.run(run_task, lambda result: self._show_draft(*result))

    def _ensure_draft(self, url: Url) -> None:
        if not self._history:
            existing_names = [
                site.description.name for site in self._session.space.sites.list_sites()
            ]
            self._history.append(create_draft(url, existing_names))

    def _show_draft(
        self, draft: DescriptionDraft | None, highlights: tuple[list[int], list[int]]
    ) -> None:
        self.draft, history_entry = draft, self._browser.history_entry
        if self.picker and self._pick_action.isChecked():
            is_current_page = (
                draft and draft.tree and history_entry and draft.tree.url == history_entry.url
            )
            self.picker.highlight_nodes(*(highlights if is_current_page else ([], [])))
        self.changed.emit()

    def _set_mode(self, *, is_picking: bool) -> None:
        self._record_action.setChecked(False)
        self._pick_action.setChecked(is_picking)
        self.apply_mode()

    def _on_element_picked(self, snapshot: Mapping[str, Any], is_correction: bool) -> None:
        history_entry = self._browser.history_entry
        if frame_url := Url.try_parse(snapshot.get("frame", "")):
            confirm_action(
                self._dialog_parent,
                _("This part of the page comes from {site}.").format(site=frame_url.site),
                _("It can be picked from once it is open by itself."),
                _("Open It"),
                partial(self._browser.open, HistoryEntry(frame_url)),
            )
        elif history_entry and "mark" in snapshot:
            shape, url = self.shape, Url.try_parse(snapshot["url"]) or history_entry.url
            # Stop recording: fields are extracted from the page that the last step loads.
            self._set_mode(is_picking=True)
            self.update_draft(
                lambda draft: apply_click(draft, snapshot, url, shape, is_correction=is_correction)
            )

    def _on_navigated(self) -> None:
        history_entry = self._browser.history_entry
        if self._record_action.isChecked() and history_entry and self._browser.is_showing_live_page:
            self.update_draft(lambda draft: record_visit(draft, history_entry.url))
        if self.picker and self._pick_action.isChecked():
            self.picker.show_overlay()
