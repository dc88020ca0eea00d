"""The schema. Models are not bound to a database, so one process can open several spaces."""

import re
from typing import Any

from peewee import (
    BlobField,
    BooleanField,
    CompositeKey,
    FloatField,
    ForeignKeyField,
    IntegerField,
    Model,
    TextField,
)
from playhouse.sqlite_ext import AutoIncrementField

from pws_desktop.storage.fields import (
    DurationField,
    ErrorInfoField,
    StringListField,
    TimestampField,
    UrlField,
)

FORMAT_VERSION = 2
# "PWSp": distinguishes this application's files from other SQLite databases.
APPLICATION_ID = 0x50575370


def _create_cascade_key(parent_model: type[Model], **options: Any) -> Any:
    return ForeignKeyField(
        parent_model, on_delete="CASCADE", backref="+", lazy_load=False, **options
    )


class Row(Model):
    class Meta:
        # Names each index after its table instead of its model class.
        legacy_table_names = False

        @staticmethod
        def table_function(model: type[Model]) -> str:
            return re.sub(r"\B([A-Z])", r"_\1", model.__name__.removesuffix("Row")).lower()


class CounterRow(Row):
    """A revision number for each `Change` flag, and the total size of all blobs."""

    name = TextField(primary_key=True)
    value = IntegerField(default=0)


class SettingRow(Row):
    name = TextField(primary_key=True)
    value = TextField()


class GrantRow(Row):
    origin = TextField(primary_key=True)


class UserRow(Row):
    id = AutoIncrementField()
    name = TextField()
    resets = IntegerField(default=0)
    removed_at = TimestampField(null=True)


class DomainRow(Row):
    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    name = TextField()
    keywords = StringListField()
    # The engines that the user selected. Only these are queried again.
    engines = StringListField(default=())
    seeded_at = TimestampField(null=True)
    refresh_interval = DurationField(null=True)
    removed_at = TimestampField(null=True)


class EdgeRow(Row):
    parent = _create_cascade_key(DomainRow, index=False)
    child = _create_cascade_key(DomainRow)
    label = TextField(default="")

    class Meta:
        primary_key = CompositeKey("parent", "child")
        without_rowid = True


class EngineRow(Row):
    id = AutoIncrementField()
    name = TextField(unique=True)
    kind = TextField()
    url = UrlField()
    enabled = BooleanField(default=True)
    queried_at = TimestampField(null=True)
    result_count = IntegerField(default=0)
    error = ErrorInfoField(null=True)
    backoff_until = TimestampField(null=True)


class PageRow(Row):
    id = AutoIncrementField()
    key = TextField(unique=True)
    url = UrlField()
    landing_key = TextField(null=True, index=True)
    site = TextField(index=True)
    title = TextField()
    # The title was set by the user or a bookmark, and a fetch does not replace it.
    has_custom_title = BooleanField(default=False)
    summary = TextField()
    note = TextField(default="")
    tags = StringListField(default=())
    added_at = TimestampField(index=True)
    removed_at = TimestampField(null=True)
    pinned = BooleanField(default=False)
    imported = BooleanField(default=False)
    gone = BooleanField(default=False)
    error = ErrorInfoField(null=True)
    version_id = IntegerField(null=True)
    original_id = IntegerField(null=True, index=True)
    is_never_duplicate = BooleanField(default=False)
    # Retained after eviction, so that the page is not fetched again to measure its size.
    kilobytes = FloatField(null=True)
    checked_at = TimestampField(null=True)
    attempted_at = TimestampField(null=True)
    refresh_interval = DurationField(null=True)
    etag = TextField(default="")
    last_modified = TextField(default="")
    max_age = FloatField(null=True)
    expires_at = TimestampField(null=True)
    success_count = IntegerField(default=0)
    failure_count = IntegerField(default=0)
    change_count = IntegerField(default=0)
    changed_days = FloatField(default=0)
    unchanged_days = FloatField(default=0)


class MembershipRow(Row):
    domain = _create_cascade_key(DomainRow, index=False)
    page = _create_cascade_key(PageRow)

    class Meta:
        primary_key = CompositeKey("domain", "page")
        without_rowid = True


class AppearanceRow(Row):
    """A page's position in an engine's results for a domain."""

    domain = _create_cascade_key(DomainRow, index=False)
    engine = TextField()
    page = _create_cascade_key(PageRow)
    position = IntegerField()

    class Meta:
        primary_key = CompositeKey("domain", "engine", "page")
        without_rowid = True


class FeedbackRow(Row):
    """The log of page ratings and visits. A row without a rating is a visit."""

    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    page = _create_cascade_key(PageRow)
    rating = IntegerField(null=True)
    at = TimestampField()
    # The number of the profile reset that deactivated the row.
    reset = IntegerField(null=True)


class TopicRatingRow(Row):
    """The log of ratings of concepts, domains and words."""

    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    kind = TextField()
    name = TextField()
    value = IntegerField(null=True)
    at = TimestampField()
    reset = IntegerField(null=True)


class BlobRow(Row):
    id = AutoIncrementField()
    digest = BlobField(unique=True)
    data = BlobField()


def _create_blob_key() -> Any:
    return ForeignKeyField(BlobRow, backref="+", lazy_load=False)


class PageVersionRow(Row):
    id = AutoIncrementField()
    page = _create_cascade_key(PageRow)
    url = UrlField()
    title = TextField()
    content_type = TextField()
    document_type = TextField()
    source = TextField()
    saved_at = TimestampField()
    has_assets = BooleanField()
    body = _create_blob_key()
    text = _create_blob_key()
    # Null, like 0, if nothing is missing.
    missing_asset_count = IntegerField(null=True)
    missing_content = TextField(null=True)
    retry_count = IntegerField(null=True)
    retry_at = TimestampField(null=True)
    # Set by a migration if `text` must be extracted again from `body`, and else null.
    has_outdated_text = BooleanField(null=True)


class EngineContentRow(Row):
    """The HTML that an engine returned for a page, used if the page cannot be fetched."""

    page = _create_cascade_key(PageRow, primary_key=True)
    html = TextField()


class AssetRow(Row):
    """An asset. `reference` is its URL in the page, and `url` the URL after redirects."""

    version = _create_cascade_key(PageVersionRow, index=False)
    reference = TextField(index=True)
    url = UrlField()
    content_type = TextField()
    body = _create_blob_key()
    # Null if the browser or an archive supplied the asset, which is then not reused for other
    # pages.
    fetched_at = TimestampField(null=True)

    class Meta:
        primary_key = CompositeKey("version", "reference")
        without_rowid = True


class IndexEntryRow(Row):
    """A page's full-text input, which the contentless FTS5 table needs for deletion."""

    page = _create_cascade_key(PageRow, primary_key=True)
    data = BlobField()


class VectorRow(Row):
    id = AutoIncrementField()
    page = _create_cascade_key(IndexEntryRow, unique=True)
    is_embedded = BooleanField()
    terms = BlobField()
    embedding = BlobField(null=True)

    class Meta:
        indexes = ((("is_embedded", "page"), False),)


class PhraseRow(Row):
    """The embedding of a list of keywords."""

    text = TextField(primary_key=True)
    embedding = BlobField(null=True)


class ShingleRow(Row):
    """One hash of a page's text sketch, used to find duplicate candidates."""

    hash = IntegerField()
    page = _create_cascade_key(PageRow)

    class Meta:
        primary_key = CompositeKey("hash", "page")
        without_rowid = True


class DuplicateCandidateRow(Row):
    """A page that awaits comparison with its duplicate candidates, a JSON list of IDs."""

    page = _create_cascade_key(PageRow, primary_key=True)
    candidate_ids = TextField()


class LinksRow(Row):
    """The outgoing links of a page's current version. Changed links get a new `id`."""

    id = AutoIncrementField()
    page = _create_cascade_key(PageRow, unique=True)
    data = BlobField()


class RankVectorRow(Row):
    """A topic's PageRank vector, and the version of the graph it was computed from."""

    user = _create_cascade_key(UserRow, index=False)
    topic = IntegerField()
    version = TextField()
    data = BlobField()

    class Meta:
        primary_key = CompositeKey("user", "topic")


class SearchRow(Row):
    user = _create_cascade_key(UserRow, index=False)
    text = TextField()
    at = TimestampField()

    class Meta:
        primary_key = CompositeKey("user", "text")


class SiteRow(Row):
    id = AutoIncrementField()
    name = TextField(unique=True)
    document = TextField()


class PreferenceRow(Row):
    """One user preference, as JSON."""

    user = _create_cascade_key(UserRow, index=False)
    name = TextField()
    value = TextField()

    class Meta:
        primary_key = CompositeKey("user", "name")


class WatchRow(Row):
    """A watch's definition, the status of its last check, and its serialized rule state."""

    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    document = TextField()
    removed_at = TimestampField(null=True)
    # Null while the watch is paused.
    due_at = TimestampField(null=True, index=True)
    written_at = TimestampField()
    revision = IntegerField(default=0)
    status = TextField(default="{}")
    rule_state = BlobField(default=b"")


class WatchDependencyRow(Row):
    """A dependency of one watch's inputs or rule on another watch."""

    upstream = _create_cascade_key(WatchRow, index=False)
    downstream = _create_cascade_key(WatchRow)

    class Meta:
        primary_key = CompositeKey("upstream", "downstream")
        without_rowid = True


class WatchImageRow(Row):
    """A watch's image, keyed by URL, or its clipped region, keyed by field name."""

    watch = _create_cascade_key(WatchRow, index=False)
    name = TextField()
    digest = TextField()
    data = BlobField()

    class Meta:
        primary_key = CompositeKey("watch", "name")


class HistoryPointRow(Row):
    id = AutoIncrementField()
    watch = _create_cascade_key(WatchRow, index=False)
    at = TimestampField()
    field = TextField()
    row = TextField()
    heading = TextField()
    text = TextField()
    number = FloatField(null=True)

    class Meta:
        indexes = ((("watch", "field"), False),)


class BoardRow(Row):
    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    document = TextField()


class TrashRow(Row):
    """A removed or replaced document. `user` is null for what all users share."""

    id = AutoIncrementField()
    user = _create_cascade_key(UserRow, null=True)
    kind = TextField()
    name = TextField()
    document = TextField()
    reason = TextField()
    removed_at = TimestampField()


class AlertRow(Row):
    id = AutoIncrementField()
    watch = _create_cascade_key(WatchRow)
    name = TextField()
    kind = TextField()
    at = TimestampField()
    lines = StringListField()
    url = TextField()
    is_read = BooleanField(default=False)
    is_announced = BooleanField(default=False)
    is_cleared = BooleanField(default=False)


class DeliveryRow(Row):
    """A pending delivery of an alert on one channel."""

    id = AutoIncrementField()
    alert = _create_cascade_key(AlertRow)
    channel = TextField()
    attempts = IntegerField(default=0)
    due_at = TimestampField(null=True)
    error = ErrorInfoField(null=True)


class CrawlRow(Row):
    """A crawl. `job_id` is not a foreign key, because the row outlives the job."""

    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    job_id = IntegerField()
    name = TextField()
    plan = TextField()
    report = TextField()
    started_at = TimestampField()
    next_run_at = TimestampField(null=True)


class CrawlRecordRow(Row):
    crawl = _create_cascade_key(CrawlRow)
    url = TextField()
    document = TextField()
    checkpoint = BlobField()

    class Meta:
        indexes = ((("crawl", "url"), False),)


class ArticleRow(Row):
    """An article extracted from a page version or feed entry. Editions retain it after both."""

    id = AutoIncrementField()
    page_id = IntegerField()
    version_id = IntegerField()
    read_at = TimestampField()
    draft = BlobField()
    # Null until the image lookup has run.
    image = BlobField(null=True)

    class Meta:
        indexes = ((("page_id", "version_id"), True),)


class EditionRow(Row):
    id = AutoIncrementField()
    user = _create_cascade_key(UserRow)
    built_at = TimestampField()
    stories = IntegerField()
    document = BlobField()


class EditionStoryRow(Row):
    edition = _create_cascade_key(EditionRow, index=False)
    page_id = IntegerField()
    article = _create_cascade_key(ArticleRow)

    class Meta:
        primary_key = CompositeKey("edition", "page_id")
        without_rowid = True


class ShareRow(Row):
    domain = _create_cascade_key(DomainRow, primary_key=True)


class ReceivedFileRow(Row):
    """The last valid content of a file in a user's sync directory."""

    user = _create_cascade_key(UserRow, index=False)
    name = TextField()
    document = TextField()

    class Meta:
        primary_key = CompositeKey("user", "name")


class HandledSuggestionRow(Row):
    """The URL key of a suggestion that a user accepted or dismissed."""

    user = _create_cascade_key(UserRow, index=False)
    key = TextField()

    class Meta:
        primary_key = CompositeKey("user", "key")


class HostRow(Row):
    """A host that was resolved before its pages were shared."""

    name = TextField(primary_key=True)
    is_public = BooleanField()


class JobRow(Row):
    id = AutoIncrementField()
    kind = TextField()
    name = TextField()
    options = TextField()
    state = TextField(index=True)
    owner = TextField(null=True)
    # Progress reported by a job that consists of one long step.
    done = IntegerField(null=True)
    total = IntegerField(null=True)
    created_at = TimestampField()


class StepRow(Row):
    id = AutoIncrementField()
    job = _create_cascade_key(JobRow, index=False)
    task_type = TextField()
    target_id = IntegerField()
    name = TextField()
    stage = IntegerField()
    concurrency_key = TextField()
    state = TextField()
    error = ErrorInfoField(null=True)

    class Meta:
        indexes = ((("job", "state", "stage"), False),)


class FeedRow(Row):
    id = AutoIncrementField()
    key = TextField(unique=True)
    url = UrlField()
    site = TextField(default="")
    title = TextField(default="")
    home_url = UrlField(null=True)
    etag = TextField(default="")
    last_modified = TextField(default="")
    digest = BlobField(default=b"")
    entry_count = IntegerField(default=0)
    interval = DurationField(null=True)
    checked_at = TimestampField(null=True)
    due_at = TimestampField(null=True)
    last_entry_at = TimestampField(null=True)
    error = ErrorInfoField(null=True)
    failure_count = IntegerField(default=0)


class SubscriptionRow(Row):
    id = AutoIncrementField()
    user = _create_cascade_key(UserRow, index=False)
    feed = _create_cascade_key(FeedRow)
    title = TextField(default="")
    domain = ForeignKeyField(
        DomainRow, null=True, on_delete="SET NULL", backref="+", lazy_load=False
    )
    location = StringListField(default=())
    is_must_read = BooleanField(default=False)
    # Entries with lower IDs had left the feed before the user subscribed.
    first_entry_id = IntegerField()
    added_at = TimestampField()
    removed_at = TimestampField(null=True)

    class Meta:
        indexes = ((("user", "feed"), True),)


class FeedEntryRow(Row):
    """A feed entry. It outlives its page, so that a deleted page is not added again."""

    id = AutoIncrementField()
    feed = _create_cascade_key(FeedRow)
    page = ForeignKeyField(PageRow, null=True, on_delete="SET NULL", backref="+", lazy_load=False)
    guid_digest = IntegerField()
    link_digest = IntegerField()
    title_date_digest = IntegerField()
    seen_at = TimestampField()
    published_at = TimestampField(null=True)
    dated_at = TimestampField()
    is_download_pending = BooleanField()
    is_part = BooleanField()
    title = TextField()
    summary = TextField()
    author = TextField()
    keywords = StringListField()
    image_url = UrlField(null=True)
    content = BlobField(null=True)


MODELS = Row.__subclasses__()

BLOB_BYTES = "BLOB_BYTES"
SCHEMA_STATEMENTS = (
    # The text is already tokenized, so FTS5 only has to split at spaces.
    """CREATE VIRTUAL TABLE fulltext
       USING fts5(title, body, words, content='', tokenize="ascii tokenchars '_#+'")""",
    # Merging segments eight at a time, not four, rewrites each entry less often.
    "INSERT INTO fulltext (fulltext, rank) VALUES ('automerge', 8), ('crisismerge', 32)",
    # Partial index; SQLite would otherwise use it to find the pages that are not removed.
    "CREATE INDEX page_removed ON page (removed_at) WHERE removed_at IS NOT NULL",
    "CREATE INDEX page_version_retry ON page_version (retry_at) WHERE retry_at IS NOT NULL",
    "CREATE INDEX page_version_outdated ON page_version (id) WHERE has_outdated_text",
    "CREATE INDEX page_pinned ON page (id) WHERE pinned",
    "CREATE INDEX feed_entry_download_pending ON feed_entry (dated_at) WHERE is_download_pending",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(fulltext, row)",
    """CREATE TRIGGER version_dropped AFTER UPDATE OF version_id ON page
        WHEN new.version_id IS NULL BEGIN DELETE FROM links WHERE page_id = new.id; END""",
    f"""CREATE TRIGGER blob_added AFTER INSERT ON blob BEGIN
        UPDATE counter SET value = value + length(new.data) WHERE name = '{BLOB_BYTES}'; END""",
    f"""CREATE TRIGGER blob_removed AFTER DELETE ON blob BEGIN
        UPDATE counter SET value = value - length(old.data) WHERE name = '{BLOB_BYTES}'; END""",
)
