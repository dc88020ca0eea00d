"""The cluster options of `pws edition build`, and the output of `--plan`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from pws_desktop.cli.arguments import Arguments
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

if TYPE_CHECKING:
    from pws_desktop.editions.cluster.client import ClusterClient
    from pws_desktop.editions.cluster.planner import RenderPlan


def add_cluster_options(build_parser: argparse.ArgumentParser) -> None:
    group = build_parser.add_argument_group(_("on a cluster, with --all-readers"))
    group.add_argument("--scheduler", metavar="ADDRESS", help=_("a Dask scheduler"))
    group.add_argument("--plan", action="store_true", help=_("print the plan, not the files"))
    for option, summary in (
        ("--tls-ca", _("the cluster’s certificate authority")),
        ("--tls-cert", _("this machine’s certificate")),
        ("--tls-key", _("its key, if that is a file of its own")),
    ):
        group.add_argument(option, type=Path, metavar="FILE", help=summary)


def connect_cluster(arguments: Arguments) -> ClusterClient | None:
    """Return a checked client for `--scheduler`, or None if the option is absent."""
    tls_files = arguments.tls_ca, arguments.tls_cert, arguments.tls_key
    if arguments.scheduler is None:
        if arguments.plan or any(tls_files):
            raise PwsError(_("--plan and the TLS options need --scheduler."))
        return None
    if not arguments.all_readers:
        raise PwsError(_("--scheduler needs --all-readers."))
    from pws_desktop.editions.cluster.tls_config import build_cluster_config

    config = build_cluster_config(arguments.scheduler, *tls_files)
    # Imported late: the call above has verified that Dask is installed.
    from pws_desktop.editions.cluster.client import ClusterClient

    cluster = ClusterClient(config)
    cluster.check_available()
    return cluster


def print_plans(plans: list[RenderPlan], terminal: Terminal) -> None:
    columns = {
        **({"plan": _("Plan")} if len(plans) > 1 else {}),
        "worker": _("Worker"),
        "place": _("Place"),
        "cpu": _("CPU %"),
        "network": _("Network %"),
        "readers": _("Readers"),
        "rendered_by": _("Rendered by"),
        "from": _("Articles from"),
    }
    rows = [row for number, plan in enumerate(plans, 1) for row in _iter_plan_records(number, plan)]
    if not terminal.as_json:
        rows = [{**row, "from": _format_sources(row["from"])} for row in rows]
    terminal.print_records(rows, columns)


def _format_sources(counts: object) -> list[str]:
    assert isinstance(counts, dict)
    return [f"{name or _('here')} ({count})" for name, count in counts.items()]


def _iter_plan_records(plan_number: int, plan: RenderPlan) -> Iterator[Record]:
    from pws_desktop.editions.cluster.planner import get_cpu_utilization, get_network_utilization

    for assignment in plan.assignments:
        worker = assignment.server
        sources = {"": plan.article_count} if worker == plan.main else {}
        for transfer in (candidate for candidate in plan.transfers if candidate.target == worker):
            name = transfer.source.name
            sources[name] = sources.get(name, 0) + len(transfer.article_ids)
        yield {
            "plan": plan_number,
            "worker": worker.name,
            "main": worker == plan.main,
            "place": list(filter(None, astuple(worker.location))),
            "cpu": round(100 * get_cpu_utilization(worker)),
            "network": round(100 * get_network_utilization(worker)),
            "readers": len(assignment.edition_indexes),
            "rendered_by": assignment.renderer.name if assignment.edition_indexes else None,
            "from": sources,
        }
