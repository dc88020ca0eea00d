"""Render editions in any format, caching article fragments across users."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.editions.renderers.fragment_cache import FragmentCache
from pws_desktop.editions.renderers.html import render_html
from pws_desktop.editions.renderers.text import render_text
from pws_desktop.editions.renderers.view_model import EditionViewModel
from pws_desktop.models.editions import ArticlesById, Edition, EditionFormat

if TYPE_CHECKING:
    from email.message import EmailMessage


class EditionRenderer:
    """An article id must refer to the same article for the lifetime of the renderer."""

    def __init__(self, to_pdf: Callable[[str], bytes] | None = None) -> None:
        self._to_pdf = to_pdf
        self._fragments = FragmentCache()

    def render(
        self, edition: Edition, articles: ArticlesById, output_format: EditionFormat
    ) -> bytes:
        """Render `edition`. The output is deterministic across processes, except for PDF."""
        view_model = EditionViewModel(edition, articles, self._fragments)
        match output_format:
            case EditionFormat.HTML:
                return render_html(view_model)
            case EditionFormat.TEXT:
                return render_text(view_model).encode()
            case EditionFormat.MAIL:
                return self.render_mail(edition, articles).as_bytes()
            case EditionFormat.EPUB:
                from pws_desktop.editions.renderers.epub import render_epub

                return render_epub(view_model)
            case EditionFormat.XML:
                from pws_desktop.editions.renderers.xml import render_xml

                return render_xml(view_model)
            case EditionFormat.PDF:
                if self._to_pdf is None:
                    raise PwsError(_("A PDF needs the hidden browser, which is not available."))
                return self._to_pdf(render_html(view_model).decode())

    def render_mail(self, edition: Edition, articles: ArticlesById) -> EmailMessage:
        """Return the edition as a message. The sender adds the From and To headers."""
        from pws_desktop.editions.renderers.mail import render_message

        return render_message(EditionViewModel(edition, articles, self._fragments))

    def render_interactive(
        self,
        edition: Edition,
        articles: ArticlesById,
        ratings: Mapping[int, int],
        get_image_url: Callable[[int], str] | None = None,
    ) -> str:
        """Render HTML with sliders. `ratings` is by page id, `get_image_url` by article id."""
        return render_html(
            EditionViewModel(edition, articles, self._fragments), ratings, get_image_url
        ).decode()
