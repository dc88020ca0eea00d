"""The `pws domain` and `pws start` commands."""

from collections.abc import Iterable
from copy import replace
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_graph_options,
    parse_count,
    parse_duration,
)
from pws_desktop.cli.commands import sharing
from pws_desktop.cli.commands.trash import run_removal
from pws_desktop.cli.job_progress import report_job_errors, run_job, run_jobs
from pws_desktop.cli.records import print_pages
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.domain_derivation import DerivationDirection
from pws_desktop.models.domains import Domain, split_keywords
from pws_desktop.models.trash import TrashKind

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("domain", _("manage domains of interest"))
    add_parser = group.add("add", _add_domain, _("add a domain"))
    group.add("list", _list_domains, _("list the domains"))
    edit_parser = group.add("edit", _edit_domain, _("rename, move or change a domain"))
    remove_parser = group.add("remove", _remove_domain, _("delete a domain, but not its pages"))
    restore_parser = group.add("restore", _restore_domain, _("bring back a deleted domain"))
    for parser in (add_parser, edit_parser, remove_parser, restore_parser):
        parser.add_argument("name", metavar="NAME")
    add_graph_options(add_parser, edit_parser)
    edit_parser.add_argument(
        "--every", type=parse_duration, metavar="PERIOD", help=_("refresh period, or auto")
    )

    enlarge_parser = group.add("enlarge", _derive_domain, _("broaden a domain: add one above it"))
    enlarge_parser.set_defaults(direction=DerivationDirection.BROADEN)
    refine_parser = group.add("refine", _derive_domain, _("narrow a domain: add one under it"))
    refine_parser.set_defaults(direction=DerivationDirection.NARROW)
    for parser in (enlarge_parser, refine_parser):
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--to", action="append", default=[], metavar="CONCEPT")
        parser.add_argument("--keywords", type=split_keywords, default=(), help=_("your own"))
        parser.add_argument("--name", dest="new_name", default="", metavar="NAME")
        parser.add_argument(
            "--keep", type=parse_count, metavar="N", help=_("keep at most N copies")
        )
        parser.add_argument("--no-start", action="store_true", help=_("ask no engine"))
        parser.add_argument("--preview", action="store_true", help=_("change nothing"))
    suggest_parser = group.add(
        "suggest", _suggest_subdomains, _("suggest sub-domains from a domain’s pages")
    )
    suggest_parser.add_argument("name", metavar="NAME")
    suggest_parser.add_argument(
        "--accept", action="append", type=parse_count, default=[], metavar="NUMBER"
    )
    group.add("edges", _list_edges, _("list the edges of the domain graph, with their labels"))
    sharing.register_domain_commands(group)

    start_parser = commands.add(
        "start", _seed_domain, _("ask the engines about a domain and keep the best")
    )
    start_parser.add_argument("name", metavar="DOMAIN")
    start_parser.add_argument("--engine", action="append", default=[], metavar="NAME")
    start_parser.add_argument(
        "--keep", type=parse_count, metavar="N", help=_("keep at most N copies")
    )


def _print_domains(space: Space, terminal: Terminal, listed_domains: Iterable[Domain]) -> None:
    domains = space.domains.get_all()
    records = (
        {
            "name": domain.label,
            "keywords": domain.keywords,
            "parents": [domains[parent_id].label for parent_id in domain.parent_ids],
        }
        for domain in listed_domains
    )
    columns = {"name": _("Domain"), "parents": _("Parents"), "keywords": _("Keywords")}
    terminal.print_records(records, columns, _("There are no domains yet. Try “pws domain add”."))


def _resolve_parent_ids(space: Space, arguments: Arguments) -> tuple[int, ...]:
    return tuple(space.domains.get_by_name(name).id for name in arguments.parent)


def _add_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    parent_ids = _resolve_parent_ids(space, arguments)
    _print_domains(
        space, terminal, [space.domains.add(arguments.name, arguments.keywords or (), parent_ids)]
    )


def _list_domains(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_domains(space, terminal, space.domains.get_all().values())


def _edit_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    changes = {
        "name": arguments.new_name,
        "keywords": arguments.keywords,
        "refresh_interval": arguments.every,
        "parent_ids": _resolve_parent_ids(space, arguments)
        or (() if arguments.no_parent else None),
    }
    specified = {key: value for key, value in changes.items() if value is not None}
    _print_domains(
        space,
        terminal,
        [space.domains.update(replace(space.domains.get_by_name(arguments.name), **specified))],
    )


def _remove_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain = space.domains.get_by_name(arguments.name)
    run_removal(space, terminal, TrashKind.DOMAIN, lambda: space.domains.remove(domain.id))


def _restore_domain(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    space.domains.restore_by_name(arguments.name)


def _derive_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.discovery.taxonomy_paths import build_proposal

    proposal = build_proposal(
        space.taxonomy.get_concepts(),
        space.domains.get_by_name(arguments.name),
        arguments.direction,
        [space.taxonomy.get_by_title(name) for name in arguments.to],
        arguments.new_name,
        arguments.keywords,
    )
    engines = [
        engine
        for engine in space.engines.list_engines()
        if engine.enabled and not arguments.no_start
    ]
    if arguments.preview:
        existing = space.domain_derivation.find_existing(proposal)
        record = {
            "name": existing.label if existing else proposal.name,
            "keywords": existing.keywords if existing else proposal.keywords,
            "exists": existing is not None,
            "engines": [engine.name for engine in engines],
            "path": proposal.label,
        }
        columns = {"name": _("Domain"), "keywords": _("Keywords"), "engines": _("Engines")}
        terminal.print_records([record], {**columns, "path": _("Path")})
        return
    result = space.domain_derivation.derive_domain(proposal, engines, arguments.keep)
    _print_domains(space, terminal, [result.domain])
    if result.job_id is not None:
        _run_seed_job(space, terminal, result.job_id)
    elif not arguments.no_start:
        terminal.print_message(
            _("No search engine is turned on. “pws start” finds its pages once one is.")
        )


def _run_seed_job(space: Space, terminal: Terminal, job_id: int) -> None:
    """Run `job_id`. The domain already exists, so a job that awaits the network is no failure."""
    run_jobs(space, only_job_id=job_id)
    errors = [step.error for step in space.jobs.list_failed_steps(job_id) if step.error]
    if errors and all(error.is_offline_error for error in errors):
        message = _("{cause}. Finding its pages waits for “pws run” or the window.")
        terminal.print_message(message.format(cause=errors[0]))
    else:
        report_job_errors(space, terminal, job_id)


def _suggest_subdomains(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    proposals = dict(
        enumerate(
            space.subdomains.suggest_subdomains(space.domains.get_by_name(arguments.name).id), 1
        )
    )
    if unknown := set(arguments.accept) - proposals.keys():
        raise PwsError(_("There is no suggestion {number}.").format(number=min(unknown)))
    if arguments.accept:
        accepted = [proposals[number] for number in dict.fromkeys(arguments.accept)]
        _print_domains(
            space,
            terminal,
            [
                space.domain_derivation.derive_domain(accepted_proposal).domain
                for accepted_proposal in accepted
            ],
        )
        return
    records = (
        {
            "number": number,
            "name": proposal.name,
            "keywords": proposal.keywords,
            "pages": len(proposal.page_ids),
            "examples": proposal.example_titles,
        }
        for number, proposal in proposals.items()
    )
    columns = {"number": "#", "name": _("Domain"), "pages": _("Pages"), "keywords": _("Keywords")}
    empty_message = _("Its pages do not fall into groups. It may need more of them.")
    terminal.print_records(records, {**columns, "examples": _("Such as")}, empty_message)


def _list_edges(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    domains = space.domains.get_all()
    records = (
        {
            "parent": domains[parent_id].label,
            "child": child.label,
            "path": child.get_edge_label(parent_id),
        }
        for child in domains.values()
        for parent_id in child.parent_ids
    )
    columns = {"parent": _("Parent"), "child": _("Domain"), "path": _("Path")}
    terminal.print_records(records, columns, _("No domain is inside another."))


def _seed_domain(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    domain = space.domains.get_by_name(arguments.name)
    engines = [space.engines.get_by_name(name) for name in arguments.engine]
    job_id = space.domain_seeder.seed_domain(domain.id, engines, arguments.keep)
    run_job(space, terminal, job_id)
    empty_message = (
        "" if terminal.has_failed else _("The engines found nothing. Try other keywords.")
    )
    print_pages(space, terminal, space.domain_seeder.list_results(job_id, domain.id), empty_message)
