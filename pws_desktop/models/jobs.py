"""Background jobs and their steps, which persist across processes."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.core.i18n import _

# Number of concurrent steps. Most of their time is network I/O.
WORKER_COUNT = 8


class JobKind(StrEnum):
    SEED_DOMAIN = "start"
    SAVE_PAGES = "keep"
    IMPORT = "import"
    REFRESH = "refresh"
    BACKUP = "backup"
    EMBED = "embed"
    FEEDS = "feeds"
    BUILD_EDITION = "print"
    CRAWL = "crawl"
    SHARE = "share"
    CHECK = "check"
    SEND = "send"
    RESCUE = "rescue"


class JobState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


class TaskType(StrEnum):
    QUERY_ENGINE = "ask"
    SELECT_PAGES = "choose"
    SAVE_PAGE = "keep"
    COMPLETE_PAGE = "complete"
    RESCUE_PAGE = "rescue"
    BACK_UP = "back_up"
    POLL = "poll"
    SHARE = "share"
    BUILD_EDITION = "print"
    CRAWL = "crawl"
    EMBED = "embed"
    CHECK = "check"
    SEND = "send"


class StepState(StrEnum):
    WAITING = "waiting"
    DEFERRED = "deferred"  # until the network is available
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Task:
    """A short, idempotent unit of work.

    `target_id` is the ID of a page, engine or domain, depending on `task_type`. A job completes
    each `stage` before the next, and limits the concurrent tasks per `concurrency_key` (a host).
    """

    task_type: TaskType
    target_id: int
    name: str = ""
    stage: int = 0
    concurrency_key: str = ""


class JobOptions(Struct, frozen=True):
    """The parameters shared by all tasks of a job."""

    user_id: int = field(name="reader_id")
    domain_id: int | None = field(name="domain_id", default=None)
    save_count: int | None = field(name="keep", default=None)
    include_assets: bool = field(name="assets", default=True)
    is_user_initiated: bool = field(name="by_hand", default=False)


@dataclass(frozen=True, slots=True)
class JobStep:
    """A task with its job and state."""

    id: int
    job_id: int
    task: Task
    options: JobOptions
    state: StepState
    error: ErrorInfo | None = None


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    kind: JobKind
    name: str
    state: JobState
    created_at: datetime
    done_count: int
    failed_count: int
    deferred_count: int
    total_count: int
    waiting_count: int

    @property
    def title(self) -> str:
        templates = {
            JobKind.SEED_DOMAIN: _("Finding pages for {name}"),
            JobKind.SAVE_PAGES: _("Keeping {name}") if self.name else _("Keeping pages"),
            JobKind.IMPORT: _("Fetching the pages of {name}"),
            JobKind.REFRESH: _("Refreshing {name}") if self.name else _("Refreshing copies"),
            JobKind.BACKUP: _("Backing up"),
            JobKind.EMBED: _("Reading pages for their meaning"),
            JobKind.CRAWL: _("Exploring {name}"),
            JobKind.FEEDS: _("Reading feeds"),
            JobKind.BUILD_EDITION: _("Printing editions"),
            JobKind.CHECK: _("Checking watches"),
            JobKind.SHARE: _("Exchanging shared pages"),
            JobKind.RESCUE: _("Asking the Wayback Machine"),
            JobKind.SEND: _("Sending alerts"),
        }
        return templates[self.kind].format(name=self.name)

    @property
    def is_open(self) -> bool:
        return self.state in (JobState.ACTIVE, JobState.PAUSED)

    @property
    def is_waiting_for_network(self) -> bool:
        return self.state is JobState.ACTIVE and self.deferred_count > 0 and not self.waiting_count
