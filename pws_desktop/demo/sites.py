"""Loads the demo sites from `resources/demo/sites/`, one directory per host.

A directory contains `site.toml` and `static/`, and optionally `articles/` and overrides of the
templates in `shared/`. An article is a template that sets its own `title`, `summary` and `image`.
A site with forms stores its records in CSV files, and the `lesson` key of `site.toml` says what it
demonstrates.
"""

import csv
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.models.engines import EngineKind

SHARED_DIRECTORY = RESOURCES_DIRECTORY / "demo" / "shared"
_SITES_DIRECTORY = RESOURCES_DIRECTORY / "demo" / "sites"


@dataclass(frozen=True, slots=True)
class DemoArticle:
    url: str
    path: str
    title: str
    summary: str
    image: str
    caption: str
    body: Markup


@dataclass(frozen=True, slots=True)
class DemoEngineSettings:
    kind: EngineKind
    # Directory names of the sites that it searches.
    indexed_sites: tuple[str, ...]
    # The weight of a term in the title, relative to one occurrence in the text.
    title_weight: float


@dataclass(frozen=True, slots=True)
class DemoSite:
    directory: Path
    origin: str
    name: str
    tagline: str
    purpose: str
    articles: tuple[DemoArticle, ...]
    engine: DemoEngineSettings | None
    templates: Environment

    def render(self, template: str, **values: object) -> str:
        return self.templates.get_template(template).render(site=self, **values)

    def load_table(self, name: str) -> list[dict[str, str]]:
        with (self.directory / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


def load_sites(port: int) -> dict[str, DemoSite]:
    """Load every site, keyed by directory name. Links between sites include `port`."""
    names = sorted(path.parent.name for path in _SITES_DIRECTORY.glob("*/site.toml"))
    origins = {name: f"http://{name}.localhost:{port}" for name in names}
    return {name: _load_site(_SITES_DIRECTORY / name, origins) for name in names}


def _load_site(directory: Path, origins: Mapping[str, str]) -> DemoSite:
    settings = tomllib.loads((directory / "site.toml").read_text(encoding="utf-8"))
    templates = Environment(
        loader=FileSystemLoader([directory, SHARED_DIRECTORY]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["origins"] = origins
    origin = origins[directory.name]
    articles = tuple(
        _load_article(templates, file, origin, settings["article_path"])
        for file in sorted(directory.glob("articles/*.html"))
    )
    engine = None
    if engine_settings := settings.get("engine"):
        engine = DemoEngineSettings(
            EngineKind(engine_settings["kind"]),
            tuple(engine_settings["covers"]),
            engine_settings["title_weight"],
        )
    name, tagline, purpose = settings["name"], settings["tagline"], settings.get("lesson", "")
    return DemoSite(directory, origin, name, tagline, purpose, articles, engine, templates)


def _load_article(templates: Environment, file: Path, origin: str, prefix: str) -> DemoArticle:
    module = templates.get_template(f"articles/{file.name}").module
    variables = vars(module)
    path = prefix + file.stem
    return DemoArticle(
        url=origin + quote(path),
        path=path,
        title=variables["title"],
        summary=variables["summary"],
        image=variables["image"],
        caption=variables["caption"],
        body=Markup(module),
    )
