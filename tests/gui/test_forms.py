"""The agreement between the .ui files and the code, which the type checker cannot see."""

import importlib
import pkgutil
from annotationlib import Format, get_annotations

import pytest
from lxml import etree

from pws_desktop import gui
from pws_desktop.core.paths import UI_DIRECTORY
from pws_desktop.gui.alerts.alerts_panel import AlertCard
from pws_desktop.gui.boards.watch_dialog import WatchDialog, load_watch_options
from pws_desktop.gui.common.action_ids import ActionId, MenuId
from pws_desktop.gui.common.navigator import PanelId, ViewId
from pws_desktop.gui.common.text_input_dialog import TextInputDialog
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.domains.taxonomy_dialog import ConceptDialog
from pws_desktop.gui.news.edition_dialog import EditionDialog
from pws_desktop.gui.news.feed_dialog import FeedDialog
from pws_desktop.gui.scraping.site_dialogs import LoginDialog
from pws_desktop.gui.scraping.step_dialog import StepDialog
from pws_desktop.gui.widgets.condition_editor import FilterDialog
from pws_desktop.gui.widgets.job_card import JobCard
from pws_desktop.models.interests import Concept
from pws_desktop.models.rules import FieldReference
from pws_desktop.models.site_descriptions import SiteStep, StepType
from pws_desktop.models.watches import Watch, WatchSource, WatchSourceKind

DIALOG_ACTIONS = (
    ActionId.ADD_URLS,
    ActionId.BROADEN_DOMAIN,
    ActionId.CRAWL,
    ActionId.EDIT_DOMAIN,
    ActionId.EDIT_TAXONOMY,
    ActionId.ONBOARDING,
    ActionId.PHONE_VIEW,
    ActionId.SET_DELIVERY,
    ActionId.SET_LOCATION,
    ActionId.SET_SYNC_DIRECTORY,
    ActionId.SETTINGS,
    ActionId.SHARE_DOMAIN,
    ActionId.SHOW_GRAPH,
    ActionId.SHOW_TRASH,
)


def find_unset_attributes(widget):
    return {
        f"{widget_class.__name__}.{name}"
        for widget_class in type(widget).__mro__
        if widget_class.__module__.startswith(gui.__name__)
        for name in get_annotations(widget_class, format=Format.STRING)
        # Not `hasattr`, which would find an inherited method such as `QWidget.size`.
        if name not in vars(widget)
    }


@pytest.fixture
def unset_attributes_by_form(monkeypatch):
    """Record, for each form that is loaded, the annotated attributes that it did not set."""
    unset_attributes = {}

    def load_and_check_form(owner, name, *custom_widgets):
        load_form(owner, name, *custom_widgets)
        unset_attributes.setdefault(name, set()).update(find_unset_attributes(owner))

    module_names = [info.name for info in pkgutil.walk_packages(gui.__path__, f"{gui.__name__}.")]
    for module in list(map(importlib.import_module, module_names)):
        if hasattr(module, "load_form"):
            monkeypatch.setattr(module, "load_form", load_and_check_form)
    return unset_attributes


def create_forms_without_action(app):
    window, context, session = app.window, app.workspace.context, app.window.session
    watch = app.space.watches.save(Watch("Kelp", (WatchSource(WatchSourceKind.SEARCH, "kelp"),)))
    return [
        AlertCard(window),
        JobCard(session, 1, window),
        ConceptDialog(window, session, {}, Concept("", (), ())),
        EditionDialog(context, window),
        FeedDialog(context, window),
        FilterDialog(window, FieldReference("price"), True, lambda _condition: None),
        LoginDialog(window, session, "http://127.0.0.1", lambda: None),
        StepDialog(window, SiteStep(StepType.OPEN, "http://127.0.0.1/"), lambda _step: None),
        TextInputDialog(window, "Title", "Prompt", "", lambda *_arguments: None),
        WatchDialog(context, window, watch, load_watch_options(app.space, watch), True),
    ]


def test_every_form_opens_and_sets_its_annotated_attributes(
    unset_attributes_by_form, solar_domain, open_app
):
    app = open_app()
    app.workspace.select_domain(solar_domain.id)
    for action_id in DIALOG_ACTIONS:
        app.trigger_action(action_id)
        app.wait_for_dialog().reject()
    for view_id in ViewId:
        app.workspace.show_view(view_id)
    for panel_id in PanelId:
        app.workspace.show_panel(panel_id)
    for widget in create_forms_without_action(app):
        widget.show()
        widget.close()
    assert unset_attributes_by_form == {path.stem: set() for path in UI_DIRECTORY.glob("*.ui")}


def test_action_and_menu_ids_match_main_window_form():
    form = etree.parse(UI_DIRECTORY / "main_window.ui")
    assert set(ActionId) == set(form.xpath("//action/@name"))
    assert set(MenuId) == set(form.xpath("//widget[@class='QMenu']/@name"))
