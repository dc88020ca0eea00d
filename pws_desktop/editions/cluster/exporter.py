"""Export many users' editions on a cluster, rendering the remainder locally."""

from collections.abc import Sequence
from pathlib import Path

from pws_desktop.core.files import write_bytes
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.progress import Progress
from pws_desktop.editions.cluster.client import ClusterClient, ClusterResult, RenderJob
from pws_desktop.editions.exporter import EditionExporter
from pws_desktop.models.articles import Location
from pws_desktop.models.editions import Edition, EditionFormat
from pws_desktop.models.locations import UserLocation


def export_editions(
    cluster: ClusterClient,
    exporter: EditionExporter,
    editions: Sequence[Edition],
    user_locations: Sequence[UserLocation],
    paths: Sequence[Path],
    output_format: EditionFormat,
    progress: Progress,
) -> ClusterResult:
    editions = [exporter.privacy.remove_login_content(edition) for edition in editions]
    if output_format is EditionFormat.PDF:
        result = ClusterResult(
            notes=[_("A PDF needs the hidden browser, which workers do not run.")]
        )
    else:
        redacted, articles = exporter.redact_editions(editions, exporter.privacy.load_redactor())
        locations = [
            Location(location.town, location.region, location.country)
            for location in user_locations
        ]

        def write_file(index: int, content: bytes) -> None:
            write_bytes(paths[index], content)

        result = cluster.render(
            RenderJob(redacted, locations, articles, output_format, write_file, progress)
        )
    remaining = [index for index in range(len(editions)) if index not in result.rendered]
    for done, index in enumerate(remaining, len(result.rendered)):
        progress.update(done, len(editions))
        exporter.write(editions[index], output_format, paths[index], progress)
    if remaining:
        message = ngettext(
            "{count} edition was rendered on this machine.",
            "{count} editions were rendered on this machine.",
            len(remaining),
        )
        result.add_note(message.format(count=len(remaining)))
    return result
