"""The resources and services that all users of a space share."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.app.locked_property import locked_cached_property
from pws_desktop.core.browser_protocol import BrowserCommandChannel
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.jobs.lease import Lease
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.models.system_load import LoadProbe
from pws_desktop.network.http_client import HttpClient
from pws_desktop.storage.store import Store
from pws_desktop.transfer.space_directory import prepare_space_directory
from pws_desktop.users.service import UserService
from pws_desktop.users.settings import SettingsService

if TYPE_CHECKING:
    from pws_desktop.archive.duplicates import DuplicateService
    from pws_desktop.archive.preview import PreviewService
    from pws_desktop.archive.reextraction import TextReextractor
    from pws_desktop.archive.viewer import PageViewer
    from pws_desktop.boards.renderer import BoardRenderer
    from pws_desktop.discovery.engines import EngineService
    from pws_desktop.editions.article_cache import ArticleCache
    from pws_desktop.editions.exporter import EditionExporter
    from pws_desktop.interests.corpus_cache import CorpusCache
    from pws_desktop.jobs.queue import JobQueue
    from pws_desktop.notifications.mailer import Mailer
    from pws_desktop.notifications.webhook import Webhook
    from pws_desktop.scraping.login_content import LoginContent
    from pws_desktop.scraping.logins import LoginStore
    from pws_desktop.scraping.service import SiteService
    from pws_desktop.sharing.publisher import DomainPublisher
    from pws_desktop.sharing.service import SyncScheduler

# Starts a headless browser under the space's network policy.
BrowserLauncher = Callable[
    [Callable[[], NetworkPolicy], threading.Event], AbstractContextManager[BrowserCommandChannel]
]


class SharedServices:
    """Opens the space in `directory`, and registers what must be closed with `resources`."""

    def __init__(
        self,
        directory: Path,
        resources: ExitStack,
        *,
        parser_executor: Executor,
        model_executor: Executor,
        browser_factory: BrowserLauncher | None,
        clock: Clock,
        load_probe: LoadProbe,
        update_term_vectors: Callable[[], None],
    ) -> None:
        self.directory = directory
        self.parser_executor, self.model_executor = parser_executor, model_executor
        self.clock, self.load_probe = clock, load_probe
        self._update_term_vectors = update_term_vectors
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.lease = Lease(directory)
        except OSError as error:
            message = _("{folder} cannot be used as a space: {reason}.")
            raise PwsError(message.format(folder=directory, reason=error.strerror)) from None
        resources.callback(self.lease.close)
        prepare_space_directory(directory)
        self.store = Store(directory / DATABASE_NAME)
        resources.callback(self.store.close)
        self.settings = SettingsService(self.store)
        self.users = UserService(self.store, clock)
        self.http_client = HttpClient(self.settings.get_network_policy)
        resources.callback(self.http_client.close)
        self.browser_factory = (
            partial(browser_factory, self.settings.get_network_policy) if browser_factory else None
        )

    @locked_cached_property
    def engines(self) -> EngineService:
        from pws_desktop.discovery.engines import EngineService

        return EngineService(
            self.store, self.http_client, self.settings, lambda: self.sites, self.clock
        )

    @locked_cached_property
    def credentials(self) -> LoginStore:
        from pws_desktop.scraping.logins import LoginStore

        return LoginStore(self.directory)

    @locked_cached_property
    def jobs(self) -> JobQueue:
        from pws_desktop.jobs.queue import JobQueue

        return JobQueue(self.store, self.lease, self.clock)

    @locked_cached_property
    def corpus_cache(self) -> CorpusCache:
        from pws_desktop.interests.corpus_cache import CorpusCache

        return CorpusCache(self.store, self._update_term_vectors, self.parser_executor)

    @locked_cached_property
    def duplicates(self) -> DuplicateService:
        from pws_desktop.archive.duplicates import DuplicateService

        return DuplicateService(self.store, self.parser_executor)

    @locked_cached_property
    def text_reextractor(self) -> TextReextractor:
        from pws_desktop.archive.reextraction import TextReextractor

        return TextReextractor(self.store, self.duplicates, self.parser_executor)

    @locked_cached_property
    def viewer(self) -> PageViewer:
        from pws_desktop.archive.viewer import PageViewer

        return PageViewer(self.store, self.parser_executor)

    @locked_cached_property
    def previewer(self) -> PreviewService:
        from pws_desktop.archive.assets import AssetDownloader
        from pws_desktop.archive.preview import PreviewService

        assets = AssetDownloader(self.store, self.http_client, self.parser_executor, self.clock)
        return PreviewService(assets, self.viewer)

    @locked_cached_property
    def sites(self) -> SiteService:
        from pws_desktop.scraping.replay.replayer import SiteReplayer
        from pws_desktop.scraping.service import SiteService

        replayer = SiteReplayer(
            self.http_client, self.credentials, self.browser_factory, self.clock
        )
        return SiteService(
            self.store,
            replayer,
            self.settings,
            self.parser_executor,
            self._on_site_renamed,
            self.clock,
        )

    @locked_cached_property
    def login_content(self) -> LoginContent:
        from pws_desktop.scraping.login_content import LoginContent

        return LoginContent(self.store, self.credentials)

    @locked_cached_property
    def board_renderer(self) -> BoardRenderer:
        from pws_desktop.boards.renderer import BoardRenderer

        return BoardRenderer(self.store, self.clock)

    @locked_cached_property
    def article_cache(self) -> ArticleCache:
        from pws_desktop.editions.article_cache import ArticleCache

        return ArticleCache(self.store, self.previewer, self.parser_executor, self.clock)

    @locked_cached_property
    def edition_exporter(self) -> EditionExporter:
        from pws_desktop.editions.exporter import EditionExporter
        from pws_desktop.editions.privacy import PrivacyFilter

        privacy = PrivacyFilter(self.store, self.login_content)
        return EditionExporter(self.article_cache, self.browser_factory, privacy)

    @locked_cached_property
    def share_publisher(self) -> DomainPublisher:
        from pws_desktop.sharing.publisher import DomainPublisher

        return DomainPublisher(self.store, self.login_content, self.clock)

    @locked_cached_property
    def sync_scheduler(self) -> SyncScheduler:
        from pws_desktop.sharing.service import SyncScheduler

        return SyncScheduler(self.store, self.jobs, self.clock)

    def create_mailer(self, user_id: int) -> Mailer:
        from pws_desktop.notifications.mailer import Mailer

        return Mailer(self.store, self.settings, self.credentials, user_id, self.clock)

    def create_webhook(self, user_id: int) -> Webhook:
        from pws_desktop.notifications.webhook import Webhook

        return Webhook(
            self.store,
            self.settings,
            self.http_client,
            self.credentials,
            self.directory,
            user_id,
            self.clock,
        )

    def _on_site_renamed(self, old_name: str, new_name: str) -> None:
        from pws_desktop.watches.scheduler import update_site_watches

        update_site_watches(self.store, self.clock, old_name, new_name)
        self.store.feeds.rename_site(old_name, new_name)
