"""The `pws import`, `export`, `backup`, `restore` and `check` commands."""

import threading
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.commands.rescue import handle_dead_links
from pws_desktop.cli.job_progress import run_job, show_progress
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.errors import PwsError, get_restore_hint
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.url import Url

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    import_parser = commands.add(
        "import", _import_file, _("import bookmarks, OPML, a list of addresses or a WARC file")
    )
    fetch_options = import_parser.add_mutually_exclusive_group()
    fetch_options.add_argument("--no-fetch", action="store_true", help=_("keep only the addresses"))
    fetch_options.add_argument(
        "--rescue", action="store_true", help=_("ask the Wayback Machine for the dead links")
    )
    group = commands.add_group("export", _("write the space, or one page, to a file"))
    page_parser = group.add("page", _export_page, _("one page as a single file"))
    page_parser.add_argument("url", metavar="URL")
    article_parser = group.add("article", _export_article, _("one page’s article as ETEL++ XML"))
    article_parser.add_argument("url", metavar="URL")
    parsers = [import_parser, page_parser, article_parser]
    for kind, summary in (
        ("bookmarks", _("bookmarks that browsers import")),
        ("warc", _("every version of every copy, as a web archive")),
        ("json", _("every page with its main text")),
    ):
        parsers.append(group.add(kind, _export_pages, summary))
        parsers[-1].set_defaults(kind=kind)
    parsers.append(group.add("opml", _export_opml, _("your feeds, for any feed reader")))
    parsers.append(commands.add("backup", _create_backup, _("write a full backup")))
    restore = commands.add_directory_command(
        "restore", _restore_backup, _("replace the space with a backup")
    )
    restore.add_argument(
        "--partial",
        action="store_true",
        help=_("replace an intact space even with a damaged or incomplete backup"),
    )
    parsers.append(restore)
    for parser in parsers:
        parser.add_argument("file", type=Path, metavar="FILE")
    commands.add("check", _check_integrity, _("look for damage in the space"))


def _import_file(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    with show_progress(_("Importing")) as progress:
        result = space.importer.import_file(arguments.file, progress, fetch=not arguments.no_fetch)
    for skipped in result.skipped:
        message = _("Skipped {what}: {reason}").format(
            what=skipped.description, reason=skipped.reason
        )
        (terminal.report_error if skipped.is_data_loss else terminal.print_message)(message)
    if result.job_id is not None:
        run_job(space, terminal, result.job_id)
        handle_dead_links(space, terminal, result.job_id, has_consent=arguments.rescue)
    record = {"added": result.added_count, "skipped": len(result.skipped)}
    terminal.print_records([record], {"added": _("Added"), "skipped": _("Skipped")})


def _export_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    exporter = space.exporter
    exporters = {
        "bookmarks": exporter.export_bookmarks,
        "warc": exporter.export_warc,
        "json": exporter.export_json,
    }
    with show_progress(_("Exporting")) as progress:
        count = exporters[arguments.kind](arguments.file, progress)
    message = ngettext("Wrote {count} page to {file}.", "Wrote {count} pages to {file}.", count)
    terminal.print_message(message.format(count=count, file=arguments.file))


def _export_opml(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    with show_progress(_("Exporting")) as progress:
        count = space.exporter.export_opml(arguments.file, progress)
    message = ngettext("Wrote {count} feed to {file}.", "Wrote {count} feeds to {file}.", count)
    terminal.print_message(message.format(count=count, file=arguments.file))


def _export_page(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    page = space.pages.require_by_url(Url.from_user_input(arguments.url))
    if page.version is None:
        raise PwsError(_("No copy of {url} is kept.").format(url=page.url))
    space.exporter.export_single_file(page.version, arguments.file)


def _export_article(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    from pws_desktop.transfer.article_files import export_article

    page = space.pages.require_by_url(Url.from_user_input(arguments.url))
    export_article(space.article_cache.get_page_article(page.id, threading.Event()), arguments.file)


def _create_backup(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    with show_progress(_("Backing up")) as progress:
        kept_path = space.backups.create_backup(arguments.file, progress)
    if kept_path:
        message = _("The previous backup holds data that this one lacks, and is now {path}.")
        terminal.print_message(message.format(path=kept_path))
    terminal.print_message(_("Backed up to {file}.").format(file=arguments.file))


def _restore_backup(directory: Path, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.transfer.restore import RestoreOperation, has_intact_content

    with show_progress(_("Checking the backup")) as progress:
        operation = RestoreOperation(directory, arguments.file, progress)
    with closing(operation):
        for loss in operation.losses:
            terminal.report_error(loss)
        if operation.losses and not arguments.partial:
            with show_progress(_("Checking")) as progress:
                if has_intact_content(directory, progress):
                    message = _(
                        "The backup is incomplete and the space is intact, so nothing was changed."
                        " Restore it into another --space, or add --partial."
                    )
                    raise PwsError(message)
        if previous_path := operation.apply_restore():
            terminal.print_message(
                _("The space as it was is now in {path}.").format(path=previous_path)
            )
    terminal.print_message(
        _("Restored all that was readable.") if operation.losses else _("Restored.")
    )


def _check_integrity(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    with show_progress(_("Checking")) as progress:
        problems = space.backups.check_integrity(progress)
    for problem in problems:
        terminal.report_error(problem)
    terminal.print_message(get_restore_hint() if problems else _("No damage was found."))
