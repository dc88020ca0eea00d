"""Adapt a site description that has a list of links to the feed interface."""

from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.models.feeds import FeedEntry, FeedItem, ParsedFeed
from pws_desktop.scraping.engine_adapter import extract_search_results
from pws_desktop.scraping.service import SiteService


def fetch_site_feed(sites: SiteService, name: str, progress: Progress) -> ParsedFeed:
    """Run the site description `name` with its default inputs and return it as a feed."""
    try:
        description = sites.get_by_name(name).description
        if not any(field.has_items for field in description.fields):
            raise PwsError(_("to serve as a feed, a site needs a list of links"))
        scrape_result = sites.run(name, {}, progress)
    except ItemError:
        raise
    except PwsError as error:
        raise ItemError(ErrorCode.NOT_A_FEED, str(error)) from None
    items = {
        result.url.key: FeedItem(result.url, result.title, result.summary)
        for result in extract_search_results(scrape_result)
    }
    return ParsedFeed(
        description.name, tuple(map(FeedEntry, items.values())), description.start_url
    )
