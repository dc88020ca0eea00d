"""Record steps and select fields without a GUI, by emulating the browser scripts' events."""

import threading

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.site_descriptions import Site
from pws_desktop.network.cookies import create_cookie_jar
from pws_desktop.scraping.authoring import draft
from pws_desktop.scraping.output import build_text_table
from pws_desktop.scraping.replay.drivers import NODE_ID_ATTRIBUTE, HttpDriver
from pws_desktop.scraping.replay.forms import parse_form


class RecordingDriver:
    def __init__(self, space, http_client, start_url):
        self._space, url = space, Url.parse(str(start_url))
        space.settings.allow_origins([url])
        self._driver = HttpDriver(http_client, create_cookie_jar([]), threading.Event())
        self._view = self._driver.open_url(url)
        self.draft = draft.create_draft(url, [])

    def click_element(self, css):
        self._record_event("click", css)
        return self

    def follow_link(self, css):
        self._record_event("click", css)
        return self._record_navigation(
            self._driver.click_element(self._view, self._view.tree.select_elements(css)[0])
        )

    def submit(self, css="main form", **field_values):
        self._record_event("submit", css, field_values)
        tree = self._view.tree
        [element, *_others], [button, *_others] = (
            tree.select_elements(css),
            tree.select_elements(f"{css} button"),
        )
        form = parse_form(tree, element, button)
        values = {
            control: field_values[control.name]
            for control in form.controls
            if control.name in field_values
        }
        return self._record_navigation(self._driver.submit_form(self._view, form, values, button))

    def pick_field(self, css, shape=None):
        snapshot, url = self._build_snapshot(css, {}), self._view.tree.url
        self.draft = draft.apply_click(self.draft, snapshot, url, shape, is_correction=False)
        return self

    def save(self, name, *, approved=True, **changes):
        description = self.draft.with_description(name=name, **changes).description
        self._space.sites.save(Site(description, is_approved=approved))

    def _record_event(self, kind, css, field_values=None):
        event = {"kind": kind, **self._build_snapshot(css, field_values or {})}
        self.draft = draft.apply_event(self.draft, event)

    def _record_navigation(self, view):
        self._view, self.draft = view, draft.record_visit(self.draft, view.tree.url)
        return self

    def _build_snapshot(self, css, field_values):
        page, passwords = LexborHTMLParser(self._view.html), {}
        for element_id, node in enumerate(page.css("*"), 1):
            node.attrs[NODE_ID_ATTRIBUTE] = str(element_id)
            if node.attrs.get("type") == "password":
                passwords[str(element_id)] = field_values.get(node.attrs["name"], "")
            elif node.tag == "input" and node.attrs.get("name") in field_values:
                node.attrs["value"] = field_values[node.attrs["name"]]
        button = page.css_first(f"{css} button")
        return {
            "url": self._view.tree.url.href,
            "html": page.html,
            "mark": int(page.css_first(css).attrs[NODE_ID_ATTRIBUTE]),
            "button": button and int(button.attrs[NODE_ID_ATTRIBUTE]),
            "passwords": passwords,
        }


def run_description(space, name, **inputs):
    """Run the description `name`. Each of `inputs` is a string or a list of strings."""
    input_lists = {
        key: [value] if isinstance(value, str) else value for key, value in inputs.items()
    }
    return space.sites.run(name, input_lists, Progress())


def run_and_get_rows(space, name, **inputs):
    result = run_description(space, name, **inputs)
    assert result.is_healthy, result.failure or result.field_results
    return build_text_table(result)[1:]
