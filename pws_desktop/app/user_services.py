"""Constructs the services that act for one user."""

from functools import partial
from typing import TYPE_CHECKING

from pws_desktop.app.locked_property import locked_cached_property
from pws_desktop.app.shared_services import SharedServices

if TYPE_CHECKING:
    from pws_desktop.app.trash import Trash
    from pws_desktop.archive.domains import DomainService
    from pws_desktop.archive.downloader import PageDownloader
    from pws_desktop.archive.duplicates import DuplicateService
    from pws_desktop.archive.page_ranking import PageRankingService
    from pws_desktop.archive.pagerank_service import PageRankService
    from pws_desktop.archive.pages import PageService
    from pws_desktop.archive.preview import PreviewService
    from pws_desktop.archive.quota import StorageQuota
    from pws_desktop.archive.refresh import RefreshService
    from pws_desktop.archive.save_service import SavePageService
    from pws_desktop.archive.updater import PageUpdater
    from pws_desktop.archive.viewer import PageViewer
    from pws_desktop.archive.writer import PageWriter
    from pws_desktop.boards.renderer import BoardRenderer
    from pws_desktop.boards.service import BoardService
    from pws_desktop.boards.trash import BoardTrash
    from pws_desktop.core.progress import Progress
    from pws_desktop.crawler.engine import CrawlDependencies
    from pws_desktop.crawler.service import CrawlService
    from pws_desktop.discovery.domain_derivation import DomainDerivationService
    from pws_desktop.discovery.engines import EngineService
    from pws_desktop.discovery.seeding import DomainSeeder
    from pws_desktop.discovery.subdomains import SubdomainSuggester
    from pws_desktop.editions.article_cache import ArticleCache
    from pws_desktop.editions.builder import EditionBuilder
    from pws_desktop.editions.delivery import EditionDelivery
    from pws_desktop.editions.exporter import EditionExporter
    from pws_desktop.editions.settings import EditionSettingsService
    from pws_desktop.feeds.poller import FeedPoller
    from pws_desktop.feeds.subscriptions import FeedService
    from pws_desktop.interests.corpus_cache import CorpusCache
    from pws_desktop.interests.embedding_service import EmbeddingService
    from pws_desktop.interests.explanation import RankExplainer
    from pws_desktop.interests.feedback_loader import FeedbackLoader
    from pws_desktop.interests.profiles import ProfileCache
    from pws_desktop.interests.ranker import InterestRanker
    from pws_desktop.interests.ratings import RatingService
    from pws_desktop.interests.taxonomy import Taxonomy
    from pws_desktop.jobs.queue import JobQueue
    from pws_desktop.models.feeds import ParsedFeed
    from pws_desktop.models.watches import WatchSource
    from pws_desktop.notifications.dispatcher import AlertDispatcher
    from pws_desktop.notifications.inbox import AlertInbox
    from pws_desktop.notifications.mailer import Mailer
    from pws_desktop.notifications.webhook import Webhook
    from pws_desktop.scraping.logins import LoginStore
    from pws_desktop.scraping.service import SiteService
    from pws_desktop.search.completions import CompletionService
    from pws_desktop.search.service import SearchService
    from pws_desktop.sharing.service import SharingService
    from pws_desktop.sharing.suggestions import SuggestionService
    from pws_desktop.transfer.backups import BackupService
    from pws_desktop.transfer.exporter import ExportService
    from pws_desktop.transfer.importer import ImportService
    from pws_desktop.users.location import LocationService
    from pws_desktop.watches.checker import WatchChecker
    from pws_desktop.watches.service import WatchService
    from pws_desktop.watches.sources import SourceService
    from pws_desktop.wayback.service import RescueService


class UserServices:
    """The services of `user_id`, and the `shared` ones that a front end calls.

    Each is imported and constructed on first use, because a command needs only a few.
    """

    def __init__(self, shared: SharedServices, user_id: int) -> None:
        self.shared, self.user_id = shared, user_id
        self.directory, self.settings, self.users = shared.directory, shared.settings, shared.users
        self._store, self._http_client, self._clock = shared.store, shared.http_client, shared.clock

    @property
    def engines(self) -> EngineService:
        return self.shared.engines

    @property
    def credentials(self) -> LoginStore:
        return self.shared.credentials

    @property
    def jobs(self) -> JobQueue:
        return self.shared.jobs

    @property
    def corpus_cache(self) -> CorpusCache:
        return self.shared.corpus_cache

    @property
    def duplicates(self) -> DuplicateService:
        return self.shared.duplicates

    @property
    def viewer(self) -> PageViewer:
        return self.shared.viewer

    @property
    def previewer(self) -> PreviewService:
        return self.shared.previewer

    @property
    def sites(self) -> SiteService:
        return self.shared.sites

    @property
    def board_renderer(self) -> BoardRenderer:
        return self.shared.board_renderer

    @property
    def article_cache(self) -> ArticleCache:
        return self.shared.article_cache

    @property
    def edition_exporter(self) -> EditionExporter:
        return self.shared.edition_exporter

    @locked_cached_property
    def location(self) -> LocationService:
        from pws_desktop.users.location import LocationService

        return LocationService(
            self._store, self._http_client, self.settings, self.user_id, self._clock
        )

    @locked_cached_property
    def domains(self) -> DomainService:
        from pws_desktop.archive.domains import DomainService

        return DomainService(self._store, self.user_id, self._clock)

    @locked_cached_property
    def pages(self) -> PageService:
        from pws_desktop.archive.pages import PageService

        return PageService(self._store, self.domains, self.user_id, self._clock)

    @locked_cached_property
    def ratings(self) -> RatingService:
        from pws_desktop.interests.ratings import RatingService

        return RatingService(self._store, self.user_id, self._clock)

    @locked_cached_property
    def taxonomy(self) -> Taxonomy:
        from pws_desktop.interests.taxonomy import Taxonomy

        return Taxonomy(self._store, self.user_id)

    @locked_cached_property
    def embeddings(self) -> EmbeddingService:
        from pws_desktop.interests.embedding_service import EmbeddingService

        return EmbeddingService(
            self._store,
            self.jobs,
            self.shared.parser_executor,
            self.shared.model_executor,
            self.user_id,
        )

    @locked_cached_property
    def _feedback_loader(self) -> FeedbackLoader:
        from pws_desktop.interests.feedback_loader import FeedbackLoader

        return FeedbackLoader(self._store, self.domains, self.embeddings, self.user_id, self._clock)

    @locked_cached_property
    def _profiles(self) -> ProfileCache:
        from pws_desktop.interests.profiles import ProfileCache

        return ProfileCache(self._store, self.domains, self._feedback_loader, self.corpus_cache)

    @locked_cached_property
    def ranker(self) -> InterestRanker:
        from pws_desktop.interests.ranker import InterestRanker

        return InterestRanker(self._feedback_loader, self._profiles, self.embeddings)

    @locked_cached_property
    def pagerank(self) -> PageRankService:
        from pws_desktop.archive.pagerank_service import PageRankService

        return PageRankService(
            self._store, self.domains, self.ranker.find_similar, self.user_id, self._clock
        )

    @locked_cached_property
    def page_ranking(self) -> PageRankingService:
        from pws_desktop.archive.page_ranking import PageRankingService

        return PageRankingService(
            self._store, self.domains, self.ranker, self.pagerank, self.user_id, self._clock
        )

    @locked_cached_property
    def explainer(self) -> RankExplainer:
        from pws_desktop.interests.explanation import RankExplainer

        return RankExplainer(self.pages, self.page_ranking, self._profiles, self.pagerank)

    @locked_cached_property
    def quota(self) -> StorageQuota:
        from pws_desktop.archive.quota import StorageQuota

        return StorageQuota(self._store, self.pages, self.page_ranking, self._clock)

    @locked_cached_property
    def search(self) -> SearchService:
        from pws_desktop.search.service import SearchService

        return SearchService(self._store, self.domains, self.duplicates, self.ranker, self.pagerank)

    @locked_cached_property
    def completions(self) -> CompletionService:
        from pws_desktop.search.completions import CompletionService

        return CompletionService(self._store, self.user_id, self._clock)

    @locked_cached_property
    def page_writer(self) -> PageWriter:
        from pws_desktop.archive.writer import PageWriter

        return PageWriter(
            self._store, self.quota, self.duplicates, self.shared.parser_executor, self._clock
        )

    @locked_cached_property
    def page_downloader(self) -> PageDownloader:
        from pws_desktop.archive.downloader import PageDownloader

        return PageDownloader(
            self._store,
            self._http_client,
            self.page_writer,
            self.shared.parser_executor,
            self.shared.browser_factory,
            self._clock,
        )

    @locked_cached_property
    def page_updater(self) -> PageUpdater:
        from pws_desktop.archive.updater import PageUpdater

        return PageUpdater(self._store, self.page_downloader, self.page_writer, self.quota)

    @locked_cached_property
    def save_service(self) -> SavePageService:
        from pws_desktop.archive.save_service import SavePageService

        return SavePageService(
            self._store, self.pages, self.page_updater, self.settings, self.jobs, self.user_id
        )

    @locked_cached_property
    def refresher(self) -> RefreshService:
        from pws_desktop.archive.refresh import RefreshService

        return RefreshService(
            self._store, self.domains, self.page_ranking, self.save_service, self.jobs, self._clock
        )

    @locked_cached_property
    def rescue(self) -> RescueService:
        from pws_desktop.wayback.client import WaybackClient
        from pws_desktop.wayback.downloader import CaptureDownloader
        from pws_desktop.wayback.service import RescueService, get_service_url

        client = WaybackClient(self._http_client, partial(get_service_url, self._store))
        return RescueService(
            self._store,
            self.domains,
            CaptureDownloader(
                self._store,
                self._http_client,
                client,
                self.page_downloader,
                self.shared.parser_executor,
                self._clock,
            ),
            self.page_writer,
            self.shared.login_content,
            self.settings,
            self.jobs,
            self.user_id,
        )

    @locked_cached_property
    def feed_poller(self) -> FeedPoller:
        from pws_desktop.feeds.poller import FeedPoller

        return FeedPoller(
            self._store,
            self._http_client,
            self.pages,
            self.jobs,
            self._read_site_feed,
            self.shared.parser_executor,
            self.user_id,
            self._clock,
        )

    @locked_cached_property
    def feeds(self) -> FeedService:
        from pws_desktop.feeds.subscriptions import FeedService

        return FeedService(self._store, self.feed_poller, self.settings, self.user_id, self._clock)

    @locked_cached_property
    def importer(self) -> ImportService:
        from pws_desktop.transfer.importer import ImportService

        return ImportService(
            self._store,
            self.pages,
            self.domains,
            self.page_writer,
            self.save_service,
            self.feeds,
            self.shared.parser_executor,
        )

    @locked_cached_property
    def exporter(self) -> ExportService:
        from pws_desktop.transfer.exporter import ExportService

        return ExportService(self._store, self.domains, self.viewer, self.feeds)

    @locked_cached_property
    def backups(self) -> BackupService:
        from pws_desktop.transfer.backups import BackupService

        return BackupService(self._store, self.jobs, self.user_id, self._clock)

    @locked_cached_property
    def domain_seeder(self) -> DomainSeeder:
        from pws_desktop.discovery.seeding import DomainSeeder

        return DomainSeeder(
            self._store,
            self.engines,
            self.domains,
            self.pages,
            self.page_ranking,
            self.jobs,
            self.user_id,
            self._clock,
        )

    @locked_cached_property
    def domain_derivation(self) -> DomainDerivationService:
        from pws_desktop.discovery.domain_derivation import DomainDerivationService

        return DomainDerivationService(
            self._store, self.domains, self.pages, self.domain_seeder, self.jobs
        )

    @locked_cached_property
    def subdomains(self) -> SubdomainSuggester:
        from pws_desktop.discovery.subdomains import SubdomainSuggester

        return SubdomainSuggester(self._store, self.domains, self.pages, self._profiles)

    @locked_cached_property
    def crawler(self) -> CrawlService:
        from pws_desktop.crawler.service import CrawlService

        return CrawlService(
            self._store,
            self.domains,
            self.pages,
            self.page_ranking,
            self.embeddings,
            self.settings,
            self.jobs,
            self._create_crawl_dependencies,
            self.user_id,
            self._clock,
        )

    @locked_cached_property
    def inbox(self) -> AlertInbox:
        from pws_desktop.notifications.inbox import AlertInbox

        return AlertInbox(self._store, self.user_id, self._clock)

    @locked_cached_property
    def alert_dispatcher(self) -> AlertDispatcher:
        from pws_desktop.notifications.dispatcher import AlertDispatcher

        return AlertDispatcher(
            self._store,
            self.jobs,
            self.settings,
            self.shared.create_mailer,
            self.shared.create_webhook,
            self.user_id,
            self._clock,
        )

    @locked_cached_property
    def _source_service(self) -> SourceService:
        from pws_desktop.watches.local_sources import LocalSourceService
        from pws_desktop.watches.sources import SourceService

        local_sources = LocalSourceService(self.domains, self.pages, self.page_ranking, self.search)
        return SourceService(self._store, self.sites, local_sources, self.location, self._clock)

    @locked_cached_property
    def watches(self) -> WatchService:
        from pws_desktop.watches.service import WatchService

        return WatchService(self._store, self._source_service, self.user_id, self._clock)

    @locked_cached_property
    def watch_checker(self) -> WatchChecker:
        from pws_desktop.watches.checker import WatchChecker

        return WatchChecker(
            self._store, self._source_service, self.previewer, self.user_id, self._clock
        )

    @locked_cached_property
    def boards(self) -> BoardService:
        from pws_desktop.boards.service import BoardService

        return BoardService(self._store, self.watches, self.user_id)

    @locked_cached_property
    def board_trash(self) -> BoardTrash:
        from pws_desktop.boards.trash import BoardTrash

        return BoardTrash(self._store, self.boards, self.watches, self.user_id, self._clock)

    @locked_cached_property
    def trash(self) -> Trash:
        from pws_desktop.app.trash import Trash

        return Trash(self, self._store, self.user_id)

    @locked_cached_property
    def edition_settings(self) -> EditionSettingsService:
        from pws_desktop.editions.settings import EditionSettingsService

        return EditionSettingsService(self._store, self.mailer, self.user_id, self._clock)

    @locked_cached_property
    def edition_builder(self) -> EditionBuilder:
        from pws_desktop.editions.builder import EditionBuilder
        from pws_desktop.editions.candidates import CandidateCollector

        return EditionBuilder(
            self._store,
            self.article_cache,
            CandidateCollector(
                self._store, self.article_cache, self.domains, self.ranker, self.user_id
            ),
            self.edition_settings,
            self.feeds,
            self.location,
            self.inbox,
            self.board_renderer,
            partial(self.users.get_name, self.user_id),
            self.user_id,
            self._clock,
        )

    @locked_cached_property
    def edition_delivery(self) -> EditionDelivery:
        from pws_desktop.editions.delivery import EditionDelivery

        return EditionDelivery(
            self.edition_builder,
            self.edition_exporter,
            self.mailer,
            self.jobs,
            self._schedule_due_updates,
        )

    @locked_cached_property
    def sharing(self) -> SharingService:
        from pws_desktop.sharing.service import SharingService

        return SharingService(self._store, self.shared.share_publisher, self.user_id)

    @locked_cached_property
    def suggestions(self) -> SuggestionService:
        from pws_desktop.sharing.suggestions import SuggestionService

        return SuggestionService(
            self._store,
            self.shared.share_publisher,
            self.domains,
            self.pages,
            self._feedback_loader,
            self.ranker,
            self.save_service,
            self.jobs,
            self.user_id,
        )

    @locked_cached_property
    def mailer(self) -> Mailer:
        return self.shared.create_mailer(self.user_id)

    @locked_cached_property
    def webhook(self) -> Webhook:
        return self.shared.create_webhook(self.user_id)

    def create_weather_source(self) -> WatchSource:
        """Return a watch source for the weather at the user's location."""
        from pws_desktop.watches.weather import install_weather

        return install_weather(self.sites, self.location)

    def _schedule_due_updates(self) -> None:
        from pws_desktop.watches.scheduler import schedule_checks

        if not self.settings.get().offline:
            self.feed_poller.schedule_polls()
            schedule_checks(self._store, self.jobs, self._clock())

    def _create_crawl_dependencies(self) -> CrawlDependencies:
        from pws_desktop.crawler.engine import CrawlDependencies

        return CrawlDependencies(
            self._store,
            self._http_client,
            self.page_downloader,
            self.page_writer,
            self.settings.get_network_policy,
            self.shared.parser_executor,
            self.shared.model_executor,
            self.refresher.refresh_pages,
        )

    def _read_site_feed(self, name: str, progress: Progress) -> ParsedFeed:
        from pws_desktop.scraping.feed_adapter import fetch_site_feed

        return fetch_site_feed(self.sites, name, progress)
