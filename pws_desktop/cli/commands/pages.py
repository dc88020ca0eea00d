"""The `pws add`, `pages`, `show` and `page` commands."""

from functools import partial
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    add_urls_argument,
    parse_duration,
    parse_urls,
    resolve_domain_id,
    resolve_pages,
)
from pws_desktop.cli.commands.rescue import handle_dead_links
from pws_desktop.cli.commands.trash import run_removal
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.records import build_page_record, print_pages
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.pages import PageOrder
from pws_desktop.models.trash import TrashKind

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    add_parser = add_domain_option(
        add_urls_argument(commands.add("add", _add_pages, _("fetch, keep and pin pages")))
    )
    add_parser.add_argument(
        "--no-assets", action="store_true", help=_("leave out styles and pictures")
    )
    pages_parser = add_domain_option(
        commands.add("pages", _list_pages, _("list pages, best first"))
    )
    pages_parser.add_argument(
        "--order", choices=[order.value for order in PageOrder], default=PageOrder.INTEREST
    )
    add_urls_argument(commands.add("show", _show_pages, _("print pages with their main text")))

    group = commands.add_group("page", _("pin, file or delete pages"))
    add_urls_argument(
        group.add("pin", partial(_set_pinned, pinned=True), _("never evict these pages"))
    )
    add_urls_argument(
        group.add("unpin", partial(_set_pinned, pinned=False), _("let these pages be evicted"))
    )
    for parser in (
        group.add("file", _add_to_domain, _("put pages in a domain")),
        group.add("unfile", _remove_from_domain, _("take pages out of a domain")),
    ):
        add_urls_argument(parser).add_argument("--domain", required=True, metavar="NAME")
    every_parser = group.add("every", _set_refresh_interval, _("set how often pages are refreshed"))
    every_parser.add_argument(
        "period", type=parse_duration, metavar="PERIOD", help=_("such as 6h, 3d or auto")
    )
    add_urls_argument(every_parser)
    add_urls_argument(
        group.add("unfold", _unmark_duplicates, _("stop treating pages as duplicates"))
    )
    add_urls_argument(group.add("remove", _remove_pages, _("delete pages")))
    add_urls_argument(
        group.add("restore", _restore_pages, _("bring back pages deleted in the last 30 days"))
    )


def _resolve_page_ids(space: Space, arguments: Arguments, terminal: Terminal) -> list[int]:
    return [page.id for page in resolve_pages(space, arguments, terminal)]


def _add_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain_id = resolve_domain_id(space, arguments)
    if urls := parse_urls(arguments, terminal):
        job_id = space.save_service.save_urls(
            urls, domain_id, include_assets=not arguments.no_assets
        )
        run_job(space, terminal, job_id)
        handle_dead_links(space, terminal, job_id)
        print_pages(space, terminal, space.pages.get_ids(urls))


def _list_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    ranked_pages = space.page_ranking.rank_pages(
        resolve_domain_id(space, arguments), PageOrder(arguments.order)
    )
    print_pages(space, terminal, ranked_pages, _("There are no pages here yet."))


def _show_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    for entry in space.pages.list_entries(_resolve_page_ids(space, arguments, terminal)):
        page, text = entry.page, space.pages.get_text(entry.page)
        if terminal.as_json:
            terminal.print_records([{**build_page_record(entry), "text": text}], {})
        else:
            details = filter(
                None, [page.url, entry.state, str(page.completeness), *entry.domains, page.error]
            )
            body = text if page.version else _("No copy is kept.")
            if page.version and (wayback_url := page.version.wayback_url):
                notice = _("From the Wayback Machine: {url}").format(url=wayback_url)
                body = f"{notice}\n\n{body}"
            terminal.print_text(
                f"{page.display_title}\n{' · '.join(map(str, details))}\n\n{body}\n"
            )


def _set_pinned(space: Space, arguments: Arguments, terminal: Terminal, *, pinned: bool) -> None:
    space.pages.set_pinned(page_ids := _resolve_page_ids(space, arguments, terminal), pinned)
    print_pages(space, terminal, page_ids)


def _add_to_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain = space.domains.get_by_name(arguments.domain)
    space.pages.add_to_domain(page_ids := _resolve_page_ids(space, arguments, terminal), domain.id)
    print_pages(space, terminal, page_ids)


def _remove_from_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain = space.domains.get_by_name(arguments.domain)
    space.pages.remove_from_domain(
        page_ids := _resolve_page_ids(space, arguments, terminal), domain.id
    )
    print_pages(space, terminal, page_ids)


def _set_refresh_interval(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.pages.set_refresh_interval(
        page_ids := _resolve_page_ids(space, arguments, terminal), arguments.period
    )
    print_pages(space, terminal, page_ids)


def _unmark_duplicates(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.duplicates.exclude_from_grouping(
        page_ids := _resolve_page_ids(space, arguments, terminal)
    )
    print_pages(space, terminal, page_ids)


def _remove_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    page_ids = _resolve_page_ids(space, arguments, terminal)
    run_removal(space, terminal, TrashKind.PAGE, lambda: space.pages.remove(page_ids))


def _restore_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    page_ids = []
    for url in parse_urls(arguments, terminal):
        with terminal.continue_on_error():
            page_ids.append(space.pages.restore_by_url(url))
    print_pages(space, terminal, page_ids)
