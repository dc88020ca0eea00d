"""The `pws crawl` and `pws crawls` commands."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    iter_arguments,
    parse_count,
    parse_duration,
    resolve_domain_id,
)
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.records import build_page_record
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.crawls import (
    DEFAULT_CRAWL_PAGES,
    MAX_CRAWL_PAGES,
    Crawl,
    CrawlPlan,
    CrawlRecord,
    CrawlStrategy,
    StopReason,
)
from pws_desktop.models.pages import Page, PageListEntry, PageState

if TYPE_CHECKING:
    from pws_desktop.app import Space

_BATCH_SIZE = 1000


def register_commands(commands: CommandGroup) -> None:
    crawl_parser = add_domain_option(
        commands.add("crawl", _run_crawl, _("explore from addresses or a domain"))
    )
    crawl_parser.add_argument("--from", dest="starts", action="append", default=[], metavar="URL")
    crawl_parser.add_argument(
        "--pages", type=parse_count, metavar="N", help=_("fetch at most N; 200 if no limit")
    )
    crawl_parser.add_argument(
        "--time", type=parse_duration, metavar="PERIOD", help=_("such as 10m")
    )
    crawl_parser.add_argument(
        "--strategy", choices=list(map(str, CrawlStrategy)), default=CrawlStrategy.BEST
    )
    crawl_parser.add_argument(
        "--same-site", action="store_true", help=_("stay on the starts’ origins")
    )
    crawl_parser.add_argument(
        "--no-assets", action="store_true", help=_("keep no styles or pictures")
    )
    crawl_parser.add_argument(
        "--delay", type=float, metavar="SECONDS", help=_("between pages of a host")
    )
    crawl_parser.add_argument(
        "--every", type=parse_duration, metavar="PERIOD", help=_("do it again, such as 1w")
    )
    crawl_parser.add_argument(
        "--resume", action="store_true", help=_("go on with an interrupted crawl")
    )
    crawl_parser.set_defaults(refuse=crawl_parser.error)
    group = commands.add_group("crawls", _("look at past and scheduled crawls"))
    group.add("list", _list_crawls, _("list the crawls"))
    for parser in (
        group.add("show", _show_crawl, _("print a crawl’s pages and its report")),
        group.add("unschedule", _unschedule_crawl, _("do not repeat a crawl")),
    ):
        parser.add_argument("number", type=parse_count, metavar="NUMBER")


def _run_crawl(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    has_plan = bool(arguments.starts or arguments.domain is not None)
    if has_plan == arguments.resume:
        arguments.refuse(_("give --from or --domain, or else --resume"))
    crawls = (
        space.crawler.list_unfinished()[::-1]
        if arguments.resume
        else [_start_crawl(space, arguments)]
    )
    if not crawls:
        terminal.print_message(_("No crawl is unfinished."))
    for crawl in crawls:
        space.jobs.resume(crawl.job_id)
        run_job(space, terminal, crawl.job_id)
        crawl = space.crawler.get(crawl.id)
        crawl_records = _print_crawl(space, terminal, crawl)
        if crawl.report.stop_reason is None and not terminal.has_failed:
            terminal.report_error(_("The crawl is running elsewhere, such as in the window."))
        if crawl.report.stop_reason is StopReason.QUOTA_EXCEEDED:
            terminal.has_failed = True
        for crawl_record in crawl_records:
            if crawl_record.error:
                # A broken link is a normal crawl result, but a broken seed URL is a failure.
                print_error = (
                    terminal.print_message
                    if crawl_record.frontier_entry.source_url
                    else terminal.report_error
                )
                print_error(f"{crawl_record.frontier_entry.url}: {crawl_record.error}")


def _start_crawl(space: Space, arguments: Arguments) -> Crawl:
    default_max_pages = MAX_CRAWL_PAGES if arguments.time else DEFAULT_CRAWL_PAGES
    plan = CrawlPlan(
        tuple(dict.fromkeys(map(Url.from_user_input, iter_arguments(arguments.starts)))),
        resolve_domain_id(space, arguments),
        default_max_pages if arguments.pages is None else arguments.pages,
        arguments.time or None,
        CrawlStrategy(arguments.strategy),
        arguments.same_site,
        not arguments.no_assets,
        arguments.delay,
        arguments.every or None,
    )
    return space.crawler.start(plan)


def _print_crawl(space: Space, terminal: Terminal, crawl: Crawl) -> list[CrawlRecord]:
    crawl_records = space.crawler.list_records(crawl.id)
    columns = {"score": _("Score"), "title": _("Title"), "kept": _("Kept"), "url": _("Address")}
    if all(crawl_record.interest is None for crawl_record in crawl_records):
        del columns["score"]
    terminal.print_records(_iter_page_records(space, crawl, iter(crawl_records)), columns)
    for line in crawl.report.lines:
        terminal.print_message(line)
    return crawl_records


def _iter_page_records(
    space: Space, crawl: Crawl, crawl_records: Iterator[CrawlRecord]
) -> Iterator[Record]:
    while batch := list(islice(crawl_records, _BATCH_SIZE)):
        saved_entries = space.pages.list_entries(
            crawl_record.page_id for crawl_record in batch if crawl_record.page_id
        )
        entries = {entry.page.id: entry for entry in saved_entries}
        for crawl_record in batch:
            # A page that was not saved has no database row, so build a temporary one.
            url = Url.parse(crawl_record.frontier_entry.url)
            unsaved_page = Page(
                0, url, crawl_record.title, "", crawl.started_at, error=crawl_record.error
            )
            entry = entries.get(crawl_record.page_id or 0) or PageListEntry(
                unsaved_page, PageState.UNFETCHED, ()
            )
            yield {
                **build_page_record(entry, crawl_record.interest),
                "on_topic": crawl_record.is_on_topic,
                "from": crawl_record.frontier_entry.source_url or None,
                "anchor": crawl_record.frontier_entry.anchor_text or None,
            }


def _list_crawls(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    records = (
        {
            "number": crawl.id,
            "name": crawl.name,
            "started": crawl.started_at.isoformat(timespec="seconds"),
            "fetched": crawl.report.fetched_count,
            "on_topic": crawl.report.on_topic_count,
            "ending": crawl.report.stop_reason,
            "again": crawl.next_run_at and crawl.next_run_at.isoformat(timespec="seconds"),
            "report": crawl.report.lines,
        }
        for crawl in space.crawler.list_crawls()
    )
    columns = {"number": _("Crawl"), "name": _("Of"), "fetched": _("Fetched")}
    columns |= {"on_topic": _("On topic"), "started": _("Started"), "again": _("Again")}
    terminal.print_records(records, columns, _("Nothing has been explored yet."))


def _show_crawl(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _print_crawl(space, terminal, space.crawler.get(arguments.number))


def _unschedule_crawl(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.crawler.cancel_schedule(arguments.number)
