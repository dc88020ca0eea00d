"""The `pws edition` commands."""

import argparse
from copy import replace
from datetime import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pws_desktop.cli.arguments import Arguments, CommandGroup, parse_count
from pws_desktop.cli.commands.cluster import add_cluster_options, connect_cluster, print_plans
from pws_desktop.cli.job_progress import show_progress
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.editions import Edition, EditionFormat

if TYPE_CHECKING:
    from pws_desktop.app import Space
    from pws_desktop.editions.cluster.client import ClusterClient

_FORMATS = list(map(str, EditionFormat))
_NEVER = "never"


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("edition", _("print the daily edition, and have it delivered"))
    build_parser = group.add("build", _build_edition, _("write today’s edition"))
    build_parser.add_argument(
        "--format", choices=_FORMATS, help=_("by default, as the file’s ending says")
    )
    build_parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    exclusive_group = build_parser.add_mutually_exclusive_group()
    exclusive_group.add_argument(
        "--new", action="store_true", help=_("print another, of what is left")
    )
    exclusive_group.add_argument(
        "--id", type=parse_count, metavar="N", help=_("write one from the archive")
    )
    build_parser.add_argument(
        "--all-readers", action="store_true", help=_("into the folder that --out names")
    )
    add_cluster_options(build_parser)
    group.add("list", _list_editions, _("list the archive"))
    group.add("send", _send_edition, _("mail today’s edition now"))
    settings_parser = group.add(
        "settings", _run_settings, _("show or change how editions are made")
    )
    settings_parser.add_argument("--length", type=parse_count, metavar="STORIES")
    settings_parser.add_argument(
        "--at", type=_parse_time, metavar="HH:MM", help=_("every day, or never")
    )
    settings_parser.add_argument("--mail", action=argparse.BooleanOptionalAction)
    settings_parser.add_argument("--folder", metavar="DIR", help=_("deliver into it; “” for none"))
    settings_parser.add_argument(
        "--format", choices=_FORMATS, help=_("of what goes into the folder")
    )
    settings_parser.add_argument(
        "--tiles", nargs="*", metavar="WATCH", help=_("the watches to print")
    )


def _parse_time(text: str) -> time | str:
    try:
        hour = text if text == _NEVER else time.fromisoformat(text.zfill(5))
    except ValueError:
        hour = ""
    if not hour or getattr(hour, "tzinfo", None):
        raise argparse.ArgumentTypeError(_("expected a time such as 06:30, or never"))
    return hour


def _build_edition(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    output_path: Path = arguments.out
    by_suffix = (
        candidate
        for candidate in EditionFormat
        if output_path.suffix.lower() == f".{candidate.suffix}"
    )
    edition_format = EditionFormat(arguments.format or next(by_suffix, EditionFormat.HTML))
    cluster = connect_cluster(arguments)
    if arguments.all_readers:
        _build_all_editions(space, arguments, edition_format, cluster, terminal)
        return
    if not output_path.parent.is_dir():
        # Check first: with --new, building the edition marks its stories as used.
        raise PwsError(_("{folder} is not a folder.").format(folder=output_path.parent))
    with show_progress(_("Printing editions")) as progress:
        if arguments.id is None:
            edition = space.edition_builder.get_or_build_today(progress, rebuild=arguments.new)
        else:
            edition = space.edition_builder.get(arguments.id)
        space.edition_exporter.write(edition, edition_format, output_path, progress)
    record = _build_edition_record(space, edition, output_path)
    stories = [record] if terminal.as_json else _build_story_records(space, edition)
    columns = {"section": _("Section"), "title": _("Title"), "url": _("Address")}
    terminal.print_records(stories, columns, _("There is no news today."))
    for note in edition.notes:
        terminal.print_message(note)


def _build_all_editions(
    space: Space,
    arguments: Arguments,
    edition_format: EditionFormat,
    cluster: ClusterClient | None,
    terminal: Terminal,
) -> None:
    from pws_desktop.core.files import translate_os_errors
    from pws_desktop.editions.exporter import get_file_stems

    if arguments.id is not None:
        raise PwsError(_("An edition from the archive is one reader’s."))
    with translate_os_errors(arguments.out):
        arguments.out.mkdir(parents=True, exist_ok=True)
    with show_progress(_("Printing editions")) as progress:
        all_user_services = list(
            map(space.get_user_services, space.users.get_ids_by_name().values())
        )
        editions = [
            user_services.edition_builder.get_or_build_today(progress, rebuild=arguments.new)
            for user_services in all_user_services
        ]
        paths = [
            arguments.out / f"{name}.{edition_format.suffix}" for name in get_file_stems(editions)
        ]
        if cluster is None:
            for edition, path in zip(editions, paths, strict=True):
                space.edition_exporter.write(edition, edition_format, path, progress)
        else:
            from pws_desktop.editions.cluster.exporter import export_editions

            locations = [user_services.location.get() for user_services in all_user_services]
            result = export_editions(
                cluster,
                space.edition_exporter,
                editions,
                locations,
                paths,
                edition_format,
                progress,
            )
    records = [_build_edition_record(space, *pair) for pair in zip(editions, paths, strict=True)]
    columns = {"reader": _("Reader")}
    if cluster is not None:
        columns["worker"] = _("Worker")
        for index, record in enumerate(records):
            assignment = result.rendered.get(index)
            names = (
                (assignment.server.name, assignment.renderer.name) if assignment else (None, None)
            )
            records[index] = {**record, "worker": names[0], "rendered_by": names[1]}
        for note in result.notes:
            terminal.print_message(note)
    if arguments.plan:
        print_plans(result.plans, terminal)
    else:
        terminal.print_records(records, {**columns, "file": _("File")})


def _build_edition_record(space: Space, edition: Edition, path: Path) -> Record:
    return {
        "reader": edition.user_name,
        "id": edition.id or None,
        "date": edition.built_at.date().isoformat(),
        "file": str(path),
        "stories": _build_story_records(space, edition),
        "alerts": [f"{alert.watch_name}: {'; '.join(alert.lines)}" for alert in edition.alerts],
        "notes": edition.notes,
    }


def _build_story_records(space: Space, edition: Edition) -> list[Record]:
    articles = space.article_cache.get_article_texts(
        [story.article_id for story in edition.stories]
    )
    return [
        {
            "url": articles[story.article_id].url,
            "title": articles[story.article_id].title,
            "section": story.section[-1],
            "path": story.section,
            "lead": story.is_lead,
            "also": [url for _name, url in story.other_sources],
        }
        for story in edition.stories
    ]


def _list_editions(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    records = (
        {
            "id": edition_id,
            "printed": built_at.astimezone().isoformat(timespec="minutes"),
            "stories": story_count,
        }
        for edition_id, built_at, story_count in space.edition_builder.list_editions()
    )
    columns = {"id": _("Edition"), "stories": _("Stories"), "printed": _("Printed")}
    terminal.print_records(records, columns, _("No edition has been printed yet."))


def _send_edition(space: Space, _arguments: Arguments, _terminal: Terminal) -> None:
    with show_progress(_("Printing editions")) as progress:
        space.edition_delivery.send_mail(
            space.edition_builder.get_or_build_today(progress), progress.cancel_event
        )


def _run_settings(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    original = space.edition_settings.get()
    watch_ids = arguments.tiles and [space.watches.get_by_name(name).id for name in arguments.tiles]
    options = {
        "story_count": arguments.length,
        "delivery_time": arguments.at,
        "send_by_mail": arguments.mail,
        "output_directory": arguments.folder,
        "output_format": arguments.format and EditionFormat(arguments.format),
        "watch_ids": None if watch_ids is None else tuple(watch_ids),
    }
    changes: dict[str, Any] = {
        field_name: None if value == _NEVER and field_name == "delivery_time" else value
        for field_name, value in options.items()
        if value is not None
    }
    if changes:
        space.edition_settings.save(replace(original, **changes))
    settings, watches = space.edition_settings.get(), space.watches.get_all()
    record = {
        "length": settings.story_count,
        "at": settings.delivery_time and f"{settings.delivery_time:%H:%M}",
        "mail": settings.send_by_mail,
        "folder": settings.output_directory or None,
        "format": settings.output_format,
        "tiles": [watches[watch_id].name for watch_id in settings.watch_ids if watch_id in watches],
        "problem": space.edition_settings.get_delivery_state().error_message or None,
    }
    columns = {"length": _("Stories"), "at": _("Daily at"), "mail": _("Mail"), "tiles": _("Tiles")}
    terminal.print_records([record], {**columns, "folder": _("Folder"), "problem": _("Problem")})
