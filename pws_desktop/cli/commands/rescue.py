"""The `pws rescue` command, which saves Wayback Machine captures of dead links."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    resolve_domain_id,
    resolve_pages,
)
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.records import print_pages
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.url import Url
from pws_desktop.models.pages import Page, RescuePlan

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    parser = add_domain_option(
        commands.add("rescue", _run_rescue, _("keep the Wayback Machine’s copies of dead links"))
    )
    parser.add_argument(
        "urls", nargs="*", metavar="URL", help=_("send these addresses to the Wayback Machine")
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help=_("send every dead link; without it they are only listed"),
    )
    parser.add_argument(
        "--service", metavar="URL", help=_("a mirror of the Wayback Machine; '' for the public one")
    )


def handle_dead_links(
    space: Space, terminal: Terminal, job_id: int, *, has_consent: bool = False
) -> None:
    """Rescue the dead links that `job_id` found if `has_consent`, and else say how to."""
    if not space.jobs.list_failed_steps(job_id, limit=1):
        return
    plan = space.rescue.plan_rescue(space.rescue.list_job_dead_pages(job_id))
    if has_consent:
        _execute_plan(space, terminal, plan, is_refusal_error=False)
    else:
        _print_offer(terminal, plan.pages, None)


def _run_rescue(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if arguments.urls and (arguments.all or arguments.domain):
        raise PwsError(_("Give addresses, or --all and --domain, but not both."))
    if arguments.service is not None:
        space.rescue.set_service_url(
            Url.from_user_input(arguments.service) if arguments.service else None
        )
    if arguments.urls:
        pages = resolve_pages(space, arguments, terminal)
    else:
        pages = space.rescue.list_dead_pages(resolve_domain_id(space, arguments))
    plan = space.rescue.plan_rescue(pages)
    has_consent = bool(arguments.urls or arguments.all)
    if has_consent:
        _execute_plan(space, terminal, plan, is_refusal_error=bool(arguments.urls))
    else:
        _print_refusals(terminal, plan, is_error=False)
    empty_message = "" if arguments.urls or pages else _("There are no dead links without a copy.")
    print_pages(space, terminal, [page.id for page in plan.pages], empty_message)
    if not has_consent:
        _print_offer(terminal, plan.pages, arguments.domain)


def _execute_plan(
    space: Space, terminal: Terminal, plan: RescuePlan, *, is_refusal_error: bool
) -> None:
    _print_refusals(terminal, plan, is_error=is_refusal_error)
    if plan.pages:
        run_job(space, terminal, space.rescue.submit_rescue(plan.pages))


def _print_refusals(terminal: Terminal, plan: RescuePlan, *, is_error: bool) -> None:
    for page, error in plan.refusals:
        (terminal.report_error if is_error else terminal.print_message)(f"{page.url}: {error}")


def _print_offer(terminal: Terminal, pages: Sequence[Page], domain_name: str | None) -> None:
    if not pages:
        return
    arguments = ["--all", *(["--domain", domain_name] if domain_name else [])]
    command = shlex.join(
        ["pws", "rescue", *([pages[0].url.href] if len(pages) == 1 else arguments)]
    )
    message = ngettext(
        "{count} link is dead. To ask the Wayback Machine for a copy, run: {command}",
        "{count} links are dead. To ask the Wayback Machine for copies, run: {command}",
        len(pages),
    )
    terminal.print_message(message.format(count=len(pages), command=command))
