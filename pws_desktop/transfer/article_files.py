"""Import and export articles in the ETEL++ XML format."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from pws_desktop.archive.analysis import analyze_page
from pws_desktop.archive.writer import PageDownload, PageWriter
from pws_desktop.core.errors import ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.files import replace_atomically
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.formats.articles.etel_xml import parse_articles, serialize_article
from pws_desktop.formats.articles.html import render_article_page
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN, Article
from pws_desktop.models.import_export import SkippedItem
from pws_desktop.models.page_versions import PageSnapshot, VersionSource
from pws_desktop.models.pages import NewPage
from pws_desktop.storage.store import Store


def export_article(article: Article, path: Path) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(serialize_article(article))


def import_articles(
    data: bytes,
    progress: Progress,
    register_page: Callable[[NewPage], int],
    store: Store,
    page_writer: PageWriter,
    parser_executor: Executor,
) -> Iterator[SkippedItem | None]:
    """Save each article as a page. Yield None if it was added, else a `SkippedItem`."""
    articles = parser_executor(partial(parse_articles, data))
    for index, article in enumerate(articles):
        progress.update(index, len(articles))
        url, resource = Url.parse(article.url), render_article_page(article)
        # Analyzed before the page is registered, so that it is not listed without a version.
        analysis = parser_executor(partial(analyze_page, resource, with_assets=False))
        page_id = register_page(NewPage(url, article.title))
        page = store.pages.get_by_id(page_id)
        current_version = page.version if page else None
        # A corrected article becomes a new version, but never replaces a page fetched from the
        # site.
        if current_version and (
            current_version.url.origin != PLACEHOLDER_ORIGIN
            or store.page_versions.get_body(current_version.id) == resource
        ):
            yield SkippedItem(article.title, _("It is already in the space"))
            continue
        download = PageDownload(PageSnapshot(resource, VersionSource.IMPORTED), analysis)
        try:
            page_writer.save_version(page_id, download, None, is_user_initiated=True)
        except ItemError as error:
            yield SkippedItem(article.title, str(error), is_data_loss=True)
        else:
            yield None
