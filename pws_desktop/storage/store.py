"""The set of repositories of a space."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pws_desktop.models.changes import Change
from pws_desktop.models.domains import Domain
from pws_desktop.storage.change_feed import iter_changes
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.alerts import AlertRepository
from pws_desktop.storage.repositories.boards import BoardRepository
from pws_desktop.storage.repositories.crawls import CrawlRepository
from pws_desktop.storage.repositories.domains import DomainRepository
from pws_desktop.storage.repositories.duplicates import DuplicateRepository
from pws_desktop.storage.repositories.editions import EditionRepository
from pws_desktop.storage.repositories.engines import EngineRepository
from pws_desktop.storage.repositories.feedback import FeedbackRepository
from pws_desktop.storage.repositories.feeds import FeedRepository
from pws_desktop.storage.repositories.jobs import JobRepository
from pws_desktop.storage.repositories.links import LinkRepository
from pws_desktop.storage.repositories.page_versions import PageVersionRepository
from pws_desktop.storage.repositories.pages import PageRepository
from pws_desktop.storage.repositories.search_history import SearchHistoryRepository
from pws_desktop.storage.repositories.search_index import SearchIndex
from pws_desktop.storage.repositories.search_query import SearchQueryExecutor
from pws_desktop.storage.repositories.settings import SettingsRepository
from pws_desktop.storage.repositories.sharing import SharingRepository
from pws_desktop.storage.repositories.site_descriptions import SiteDescriptionRepository
from pws_desktop.storage.repositories.subscriptions import SubscriptionRepository
from pws_desktop.storage.repositories.topic_ratings import TopicRatingRepository
from pws_desktop.storage.repositories.trash import TrashTable
from pws_desktop.storage.repositories.user_preferences import UserPreferenceRepository
from pws_desktop.storage.repositories.users import UserRepository
from pws_desktop.storage.repositories.vectors import VectorRepository
from pws_desktop.storage.repositories.watch_history import WatchHistoryRepository
from pws_desktop.storage.repositories.watches import WatchRepository


class Store:
    """The repositories of one database. Call their write methods inside `write`.

    Only the backup code, whose subject is the file itself, uses `database`.
    """

    def __init__(self, path: Path, *, backup: bool = True) -> None:
        self.database = database = Database(path, backup=backup)
        self.path, self.lock_waiter = path, database.lock_waiter
        self.write, self.try_write = database.write, database.try_write
        self.read_snapshot, self.lock_writes = database.read_snapshot, database.lock_writes
        self.get_counters = database.get_counters
        self.release_free_pages = database.release_free_pages
        self.alerts = AlertRepository(database)
        self.user_preferences = UserPreferenceRepository(database)
        self.boards = BoardRepository(database)
        self.watch_history = WatchHistoryRepository(database)
        self.watches = WatchRepository(database)
        self.page_versions = PageVersionRepository(database)
        self.crawls = CrawlRepository(database)
        self.domains = DomainRepository(database)
        self.editions = EditionRepository(database)
        self.users = UserRepository(database)
        self.engines = EngineRepository(database)
        self.feedback = FeedbackRepository(database)
        self.feeds = FeedRepository(database)
        self.subscriptions = SubscriptionRepository(database)
        self.duplicates = DuplicateRepository(database)
        self.search_history = SearchHistoryRepository(database)
        self.search_index = SearchIndex(database)
        self.jobs = JobRepository(database)
        self.topic_ratings = TopicRatingRepository(database)
        self.links = LinkRepository(database)
        self.vectors = VectorRepository(database)
        self.search_queries = SearchQueryExecutor(database)
        self.pages = PageRepository(database)
        self.sharing = SharingRepository(database)
        self.trash = TrashTable(database)
        self.site_descriptions = SiteDescriptionRepository(database)
        self.settings = SettingsRepository(database)

    def list_all_domains(self) -> list[tuple[int, Domain]]:
        """Return (user ID, domain) for each domain of each active user."""
        user_ids = self.users.get_ids_by_name().values()
        return [
            (user_id, domain)
            for user_id in user_ids
            for domain in self.domains.list_for_user(user_id)
        ]

    @contextmanager
    def hold_connection(self) -> Iterator[None]:
        """Keep one connection for this thread, instead of taking one from the pool per query."""
        with self.database.connect():
            yield

    def iter_changes(self, cancel_event: threading.Event) -> Iterator[Change]:
        return iter_changes(self.database, cancel_event)

    def close(self) -> None:
        self.database.close()
