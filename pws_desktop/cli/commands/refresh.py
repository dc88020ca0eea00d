"""The `pws refresh`, `freshness`, `versions` and `diff` commands."""

from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    parse_count,
    resolve_domain_id,
    resolve_pages,
)
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.records import print_pages
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import PageVersion, VersionSource

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    refresh_parser = add_domain_option(
        commands.add(
            "refresh", _refresh_pages, _("fetch the stale copies again, and read due feeds")
        )
    )
    refresh_parser.add_argument(
        "urls", nargs="*", metavar="URL", help=_("only these, stale or not")
    )
    exclusive_group = refresh_parser.add_mutually_exclusive_group()
    exclusive_group.add_argument("--all", action="store_true", help=_("every copy, stale or not"))
    exclusive_group.add_argument(
        "--unfetched", action="store_true", help=_("the pages that have no copy")
    )
    commands.add("freshness", _show_freshness, _("estimate how current each domain’s copies are"))
    versions_parser = commands.add("versions", _list_versions, _("list the versions of a page"))
    diff_parser = commands.add(
        "diff", _show_diff, _("show how a version differs from the one before")
    )
    diff_parser.add_argument(
        "--version", type=parse_count, metavar="N", help=_("the newest by default")
    )
    for parser in (versions_parser, diff_parser):
        parser.add_argument("url", metavar="URL")


def _refresh_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain_id = resolve_domain_id(space, arguments)
    if arguments.urls:
        pages = resolve_pages(space, arguments, terminal)
        page_ids = [page.id for page in pages]
        for page in pages:
            if page.version and page.version.source is VersionSource.CAPTURED:
                message = _("{url} was captured in the window. Open it live there and press Keep.")
                terminal.report_error(message.format(url=page.url))
    elif arguments.unfetched:
        page_ids = space.refresher.list_unfetched(domain_id)
    else:
        page_ids = space.refresher.list_due(domain_id, include_fresh=arguments.all)
        feeds, scope = space.feeds, space.domains.get_scope(domain_id)
        due_subscriptions = feeds.list_subscriptions() if arguments.all else feeds.list_due()
        if in_scope := [
            subscription
            for subscription in due_subscriptions
            if scope is None or subscription.options.domain_id in scope
        ]:
            run_job(space, terminal, feeds.refresh_feeds(in_scope))
            message = ngettext("Asked {count} feed.", "Asked {count} feeds.", len(in_scope))
            terminal.print_message(message.format(count=len(in_scope)))
    if page_ids:
        run_job(space, terminal, space.refresher.refresh_pages(page_ids))
    print_pages(space, terminal, page_ids, _("Nothing needs refreshing."))


def _show_freshness(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    names = [
        (None, None),
        *((listed_id, domain.label) for listed_id, domain in space.domains.get_all().items()),
    ]
    records = (
        {
            "domain": name if terminal.as_json else name or _("All pages"),
            "fresh": estimate.fresh_fraction,
            "age_days": estimate.mean_age_days,
        }
        for domain_id, name in names
        if (estimate := space.refresher.estimate_domain_freshness(domain_id))
    )
    columns = {"fresh": _("Fresh"), "age_days": _("Age (days)"), "domain": _("Domain")}
    terminal.print_records(records, columns, _("No copies are kept yet."))


def _load_versions(space: Space, arguments: Arguments) -> list[PageVersion]:
    page = space.pages.require_by_url(Url.from_user_input(arguments.url))
    if versions := space.viewer.list_versions(page.id):
        return versions[::-1]
    raise PwsError(_("No copy of {url} is kept.").format(url=page.url))


def _list_versions(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    records = (
        {
            "version": version_number,
            "saved": version.saved_at.isoformat(timespec="seconds"),
            "source": version.source,
            "title": version.title,
        }
        for version_number, version in enumerate(_load_versions(space, arguments), 1)
    )
    columns = {"version": _("Version"), "saved": _("Saved"), "source": _("Source")}
    terminal.print_records(records, {**columns, "title": _("Title")})


def _show_diff(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    versions = _load_versions(space, arguments)
    version_number = len(versions) if arguments.version is None else arguments.version
    if not 2 <= version_number <= len(versions):
        message = _("Version {number} of {count} has no version before it to compare with.")
        raise PwsError(message.format(number=version_number, count=len(versions)))
    segments = space.viewer.diff_with_previous(versions[version_number - 1])
    if terminal.as_json:
        terminal.print_records(
            ({"edit": segment.operation, "text": segment.text} for segment in segments), {}
        )
    else:
        templates = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
        terminal.print_text(
            "".join(templates[segment.operation].format(segment.text) for segment in segments)
        )
