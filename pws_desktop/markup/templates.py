"""Renders the app's Jinja templates, with autoescaping and strict undefined names."""

from functools import cache

import jinja2

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.paths import RESOURCES_DIRECTORY


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES_DIRECTORY / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(_=_, ngettext=ngettext)
    return environment


def render_template(name: str, /, **values: object) -> str:
    return _get_environment().get_template(name).render(values)
