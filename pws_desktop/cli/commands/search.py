"""The `pws search` and `pws suggest` commands."""

import sys
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    iter_arguments,
    parse_count,
    resolve_domain_id,
)
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.pages import PageGrouping

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    search_parser = add_domain_option(
        commands.add("search", _run_search, _("search the full text of the pages"))
    )
    search_parser.add_argument(
        "query", nargs="+", metavar="QUERY", help=_("or - for standard input")
    )
    search_parser.add_argument("--limit", type=parse_count, default=20, metavar="N")
    search_parser.add_argument("--group", choices=[grouping.value for grouping in PageGrouping])
    suggest_parser = commands.add("suggest", _suggest_queries, _("complete an unfinished search"))
    suggest_parser.add_argument("text", metavar="TEXT")


def _run_search(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain_id = resolve_domain_id(space, arguments)
    for query in iter_arguments([" ".join(arguments.query)]):
        try:
            _run_query(space, terminal, query, domain_id, arguments)
        except PwsError as error:
            terminal.report_error(str(error))
            if terminal.as_json:
                terminal.print_records([{"query": query, "results": [], "error": str(error)}], {})
        # Flush, since another program may wait for this result before it sends the next query.
        sys.stdout.flush()


def _run_query(
    space: Space, terminal: Terminal, query: str, domain_id: int | None, arguments: Arguments
) -> None:
    from pws_desktop.search.service import group_entries

    search_results = space.search.search_pages(query, domain_id, arguments.limit)
    entries = space.pages.list_entries(search_results.ranked_pages)
    snippets = space.search.build_snippets(search_results.query, (entry.page for entry in entries))
    groups = (
        group_entries(entries, PageGrouping(arguments.group)) if arguments.group else {"": entries}
    )
    correction = space.completions.suggest_correction(query, search_results.query)
    if terminal.as_json:
        results = [
            {
                "url": str(entry.page.url),
                "title": entry.page.title,
                "snippet": snippets[entry.page.id].text,
                "score": search_results.ranked_pages[entry.page.id],
                "marks": snippets[entry.page.id].match_spans,
                "group": name or None,
            }
            for name, members in groups.items()
            for entry in members
        ]
        terminal.print_records(
            [{"query": query, "results": results, "did_you_mean": correction}], {}
        )
        return
    for name, members in groups.items():
        if name:
            terminal.print_text(f"{name}\n")
        for rank, page in enumerate((entry.page for entry in members), 1):
            terminal.print_text(f"{rank:2}. {page.display_title}\n    {page.url}")
            terminal.print_snippet(snippets[page.id], indent=4)
    if not entries:
        terminal.print_message(_("No page matches “{query}”.").format(query=query))
    if correction:
        terminal.print_message(_("Did you mean “{query}”?").format(query=correction))


def _suggest_queries(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    completions = space.completions.list_completions(arguments.text)
    terminal.print_records(({"query": text} for text in completions), {"query": _("Search")})
