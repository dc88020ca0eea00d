"""Store, import, export and run the site descriptions of a space."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import replace
from pathlib import Path

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.files import translate_os_errors, write_text
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.engines import EngineResult
from pws_desktop.models.site_descriptions import ScrapeResult, Site, SiteDescription
from pws_desktop.models.trash import TrashKind, TrashReason, TrashRecord
from pws_desktop.scraping import serialization
from pws_desktop.scraping.authoring.css_import import SelectorSpec, build_fields
from pws_desktop.scraping.authoring.recording import create_open_step, make_unique_name
from pws_desktop.scraping.engine_adapter import extract_search_results, get_search_input
from pws_desktop.scraping.inputs import expand_inputs
from pws_desktop.scraping.replay.conditional_fetch import is_single_request
from pws_desktop.scraping.replay.replayer import SiteReplayer
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.users.settings import SettingsService


class SiteService:
    """Manages and runs site descriptions."""

    def __init__(
        self,
        store: Store,
        replayer: SiteReplayer,
        preferences: SettingsService,
        parser_executor: Executor,
        on_site_changed: Callable[[str, str], None],
        clock: Clock,
    ) -> None:
        """`on_site_changed(old_name, new_name)` is called inside the saving transaction."""
        self._parser_executor, self._on_site_changed = parser_executor, on_site_changed
        self._store, self._clock = store, clock
        self._preferences = preferences
        self.replayer = replayer

    def list_sites(self) -> list[Site]:
        return list(
            map(serialization.deserialize_site, self._store.site_descriptions.get_all().values())
        )

    def list_names(self) -> list[str]:
        return list(self._store.site_descriptions.get_all())

    def get_by_name(self, name: str) -> Site:
        if (text := self._store.site_descriptions.get(sanitize_line(name))) is None:
            raise PwsError(_("There is no site description named “{name}”.").format(name=name))
        return serialization.deserialize_site(text)

    def save(
        self,
        site: Site,
        *,
        visited_urls: Iterable[Url] = (),
        replaces: str | None = None,
        reason: TrashReason = TrashReason.REPLACED,
    ) -> Site | None:
        """Store a site, and return the one that it took the place of.

        A replaced description that differs goes to the trash, with `reason`.
        Only the addresses that the user `visited_urls` in making it are permitted by it.
        """
        site = replace(
            site,
            description=serialization.strip_step_secrets(
                serialization.validate_description(site.description)
            ),
        )
        name = site.description.name
        self._preferences.allow_origins(visited_urls)
        with self._store.write(Change.SITES):
            if replaces != name and self._store.site_descriptions.get(name):
                raise PwsError(
                    _("There is already a site description named “{name}”.").format(name=name)
                )
            replaced_site = None
            if replaces and self._store.site_descriptions.get(replaces):
                replaced_site = self.get_by_name(replaces)
                self._store.site_descriptions.delete(replaces)
                if replaced_site.description != site.description:
                    self._add_to_trash(name, replaced_site, reason)
            self._store.site_descriptions.put(name, serialization.serialize_site(site))
            self._on_site_changed(replaces or name, name)
        return replaced_site

    def remove(self, name: str) -> Site:
        with self._store.write(Change.SITES):
            site = self.get_by_name(name)
            self._store.site_descriptions.delete(site.description.name)
            self._add_to_trash(site.description.name, site, TrashReason.REMOVED)
        return site

    def restore_record(self, record: TrashRecord) -> str:
        """Store the record's site in place of any named `record.name`, and return its name."""
        site = serialization.deserialize_site(record.document)
        # The names differ if the replacement renamed it.
        name = make_unique_name(site.description.name, set(self.list_names()) - {record.name})
        site = replace(site, description=replace(site.description, name=name))
        self.save(site, replaces=record.name, reason=TrashReason.REVERTED)
        return name

    def _add_to_trash(self, name: str, site: Site, reason: TrashReason) -> None:
        document = serialization.serialize_site(site)
        self._store.trash.add(TrashKind.SITE, name, document, self._clock(), reason=reason)

    def create_from_selectors(
        self,
        name: str,
        url: Url,
        specs: Sequence[SelectorSpec],
        progress: Progress,
        *,
        max_pages: int,
        decimal_mark: str,
    ) -> ScrapeResult:
        """Create or replace the description `name` from `specs` on `url`, and run it."""
        self._preferences.allow_origins([url])
        page, name = self.replayer.fetch_page(url, progress), sanitize_line(name)
        # Keep the URL as entered: no earlier step would provide a new session id.
        step = replace(create_open_step(url), url=url.href)
        fields = build_fields(page.tree, specs)
        description = SiteDescription(
            name, (step,), fields, max_pages=max_pages, decimal_mark=decimal_mark
        )
        site = Site(description, needs_browser=False)
        self.save(site, replaces=name)
        return self.replayer.run_on_page(site, page, progress)

    def approve_site(self, name: str) -> Site:
        """Allow the site to submit forms and click unattended."""
        with self._store.write():
            site = replace(self.get_by_name(name), is_approved=True)
            self.save(site, replaces=site.description.name)
        return site

    def import_file(self, path: Path) -> Site:
        """Import a description. It is unapproved and grants no private origin."""
        with translate_os_errors(path), path.open("rb") as file:
            data = file.read(serialization.MAX_FILE_BYTES + 1)
        try:
            description = serialization.parse_description(data)
        except PwsError as error:
            raise PwsError(f"{path.name}: {error}") from None
        site = Site(
            replace(
                description,
                name=make_unique_name(description.name, self._store.site_descriptions.get_all()),
            )
        )
        self.save(site)
        return site

    def export_file(self, name: str, path: Path) -> None:
        write_text(path, serialization.export_description(self.get_by_name(name).description))

    def run(
        self, name: str, inputs: Mapping[str, Sequence[str]], progress: Progress
    ) -> ScrapeResult:
        site = self.get_by_name(name)
        scrape_result, updated_site = self.replayer.run(site, inputs, progress)
        if updated_site != site:
            with self._store.write(Change.SITES):
                # Skip the update if the site was edited or deleted during the run.
                if self._store.site_descriptions.get(
                    site.description.name
                ) == serialization.serialize_site(site):
                    self._store.site_descriptions.put(
                        site.description.name, serialization.serialize_site(updated_site)
                    )
        return scrape_result

    def fetch_if_changed(
        self, name: str, inputs: Mapping[str, Sequence[str]], fingerprint: str, progress: Progress
    ) -> tuple[ScrapeResult | None, str]:
        """Like `run`, plus a fingerprint. The result is None if `fingerprint` still matches."""
        site = self.get_by_name(name)
        input_sets = expand_inputs(site.description, inputs)
        if len(input_sets) == 1 and is_single_request(site):
            return self.replayer.fetch_if_changed(
                site, input_sets[0], fingerprint, self._parser_executor, progress
            )
        return self.run(name, inputs, progress), ""

    def run_on_url(self, name: str, url: Url, progress: Progress) -> ScrapeResult:
        site = self.get_by_name(name)
        self._preferences.allow_origins([url])
        return self.replayer.run_on_url(site, url, progress)

    def get_engine_url(self, name: str) -> Url:
        """Return the start URL of site `name`. Raise if it cannot be a search engine."""
        description = self.get_by_name(name).description
        get_search_input(description)
        return description.start_url

    def search_site(
        self, name: str, keywords: Sequence[str], progress: Progress
    ) -> list[EngineResult]:
        """Run site `name` as a search engine for `keywords`."""
        try:
            inputs = {
                get_search_input(self.get_by_name(name).description).name: [" ".join(keywords)]
            }
            scrape_result = self.run(name, inputs, progress)
        except PwsError as error:
            raise ItemError(ErrorCode.ELEMENT_NOT_FOUND, str(error)) from None
        return extract_search_results(scrape_result)
