"""The `pws domain share`, `pws sharing` and `pws suggestions` commands."""

from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.records import build_page_record, print_pages
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.clock import get_current_time
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.pages import Page, PageListEntry, PageState
from pws_desktop.models.sharing import SharePreview, Suggestion, format_previews

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    parser = commands.add("sharing", _run_sharing, _("show what you share, or choose its folder"))
    directory_group = parser.add_mutually_exclusive_group()
    directory_group.add_argument("--folder", type=Path, metavar="DIR", help=_("a synced folder"))
    directory_group.add_argument(
        "--no-folder", action="store_true", help=_("withdraw from the folder")
    )
    parser.add_argument("--preview", action="store_true", help=_("show what a folder would get"))

    parser = commands.add(
        "suggestions", _run_suggestions, _("pages that like-minded readers liked")
    )
    action_group = parser.add_mutually_exclusive_group()
    for option, summary in (
        ("--accept", _("file and fetch these")),
        ("--dismiss", _("do not suggest these again")),
        ("--restore", _("let these be suggested again")),
    ):
        action_group.add_argument(option, nargs="+", action="extend", metavar="URL", help=summary)
    parser.add_argument("--domain", metavar="NAME", help=_("file accepted pages here"))


def register_domain_commands(group: CommandGroup) -> None:
    share_parser = group.add(
        "share", _share_domain, _("suggest a domain’s liked pages to other readers")
    )
    share_parser.add_argument(
        "--preview", action="store_true", help=_("only show what would leave")
    )
    for parser in (share_parser, group.add("unshare", _unshare_domain, _("stop sharing a domain"))):
        parser.add_argument("name", metavar="NAME")


def _share_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain_id = space.domains.get_by_name(arguments.name).id
    _print_previews(terminal, space.sharing.build_previews(domain_id))
    if not arguments.preview:
        space.sharing.share_domain(domain_id)
        _print_sync_errors(space, terminal)


def _unshare_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.sharing.unshare_domain(space.domains.get_by_name(arguments.name).id)
    _print_sync_errors(space, terminal)


def _run_sharing(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if arguments.preview:
        _print_previews(terminal, space.sharing.build_outgoing_previews())
        return
    if arguments.folder or arguments.no_folder:
        for problem in space.sharing.set_sync_directory(arguments.folder):
            terminal.report_error(problem)
    else:
        space.sharing.sync_files()
    sync_settings = space.sharing.get_sync_settings()
    record = {
        "domains": [
            space.domains.get(domain_id).label for domain_id in space.sharing.list_shared_ids()
        ],
        "folder": sync_settings.directory or None,
        "problems": sync_settings.error_messages,
    }
    terminal.print_records([record], {"domains": _("Shared domains"), "folder": _("Folder")})
    _print_sync_errors(space, terminal)


def _print_previews(terminal: Terminal, previews: list[SharePreview]) -> None:
    if not terminal.as_json:
        terminal.print_text(format_previews(previews))
        return
    records = (
        {
            "domain": preview.domain_name,
            "to": "folder" if preview.is_for_sync_directory else "space",
            "terms": preview.shared_domain.terms,
            "pages": [
                {"url": page.url, "title": page.title} for page in preview.shared_domain.pages
            ],
            "withheld": [{"url": url, "reason": reason} for url, reason in preview.withheld],
        }
        for preview in previews
    )
    terminal.print_records(records, {})


def _print_sync_errors(space: Space, terminal: Terminal) -> None:
    for problem in space.sharing.get_sync_settings().error_messages:
        terminal.print_message(problem)


def _run_suggestions(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if arguments.domain and not arguments.accept:
        raise PwsError(_("--domain goes with --accept."))
    space.sharing.sync_files()
    _print_sync_errors(space, terminal)
    if arguments.restore:
        space.suggestions.restore_suggestions(
            [Url.from_user_input(text).key for text in arguments.restore]
        )
    elif arguments.dismiss:
        space.suggestions.dismiss_suggestions(_resolve_suggestions(space, arguments.dismiss))
    elif arguments.accept:
        accepted = _resolve_suggestions(space, arguments.accept)
        if arguments.domain:
            domain_id = space.domains.get_by_name(arguments.domain).id
            accepted = [replace(suggestion, domain_id=domain_id) for suggestion in accepted]
        result = space.suggestions.accept_suggestions(accepted)
        if result.job_id is not None:
            run_job(space, terminal, result.job_id)
        print_pages(space, terminal, result.page_ids)
    else:
        columns = {"score": _("Score"), "title": _("Title"), "for": _("For"), "url": _("Address")}
        records = (
            _build_suggestion_record(space, suggestion)
            for suggestion in space.suggestions.list_suggestions()
        )
        terminal.print_records(records, columns, _("There are no suggestions."))


def _resolve_suggestions(space: Space, url_texts: list[str]) -> list[Suggestion]:
    suggestions_by_key = {
        suggestion.url.key: suggestion for suggestion in space.suggestions.list_suggestions()
    }
    urls = {url.key: url for url in map(Url.from_user_input, url_texts)}
    for key in urls.keys() - suggestions_by_key.keys():
        raise PwsError(_("{url} is not among the suggestions.").format(url=urls[key]))
    return [suggestions_by_key[key] for key in urls]


def _build_suggestion_record(space: Space, suggestion: Suggestion) -> Record:
    placeholder = PageListEntry(
        Page(0, suggestion.url, suggestion.title, "", get_current_time()), PageState.UNFETCHED, ()
    )
    entry = next(iter(space.pages.list_entries(space.pages.get_ids([suggestion.url]))), placeholder)
    return {
        **build_page_record(entry, suggestion.score),
        # Do not expose another user's title, note or tags for the same page.
        "title": suggestion.title,
        "note": "",
        "tags": (),
        "for": None
        if suggestion.domain_id is None
        else space.domains.get(suggestion.domain_id).label,
        "words": suggestion.words,
        "readers": suggestion.user_names,
        "likes": suggestion.like_count,
    }
