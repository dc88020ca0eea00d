"""The `pws run` and `pws job` commands."""

from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count
from pws_desktop.cli.job_progress import report_job_errors, run_jobs
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.jobs import JobState

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    run_parser = commands.add("run", _run_pending_jobs, _("do the background work with no window"))
    run_parser.add_argument(
        "--until-idle", action="store_true", help=_("return when nothing is left")
    )
    group = commands.add_group("job", _("list, pause, resume or cancel background work"))
    group.add("list", _list_jobs, _("list jobs and their progress"))
    for name, summary in (
        ("pause", _("pause a job")),
        ("resume", _("let a paused job go on")),
        ("cancel", _("cancel a job; what it has done stays")),
    ):
        parser = group.add(name, _change_job_state, summary)
        parser.add_argument("number", type=parse_count, metavar="NUMBER")
        parser.set_defaults(verb=name)


def _run_pending_jobs(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    for job_id in run_jobs(space, until_idle=arguments.until_idle):
        if space.jobs.get(job_id).state in (JobState.ACTIVE, JobState.DONE):
            report_job_errors(space, terminal, job_id)


def _list_jobs(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    records = (
        {
            "number": job.id,
            "state": job.state,
            "done": job.done_count,
            "total": job.total_count,
            "failed": job.failed_count,
            "title": job.title,
        }
        for job in space.jobs.list_jobs()
    )
    columns = {"number": _("Job"), "state": _("State"), "done": _("Done"), "total": _("Of")}
    terminal.print_records(
        records, {**columns, "failed": _("Failed"), "title": _("Work")}, _("There are no jobs.")
    )


def _change_job_state(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    operations = {
        "pause": space.jobs.pause,
        "resume": space.jobs.resume,
        "cancel": space.jobs.cancel,
    }
    operations[arguments.verb](arguments.number)
