"""Render an edition as XML, with the article elements nested in their sections."""

from xml.etree import ElementTree

from pws_desktop.editions.renderers.fragment_cache import render_with_slots
from pws_desktop.editions.renderers.headings import ArticleHeading
from pws_desktop.editions.renderers.view_model import EditionViewModel
from pws_desktop.formats.articles.etel_xml import build_article_element
from pws_desktop.models.articles import Article


def render_xml(view_model: EditionViewModel) -> bytes:
    return render_with_slots(
        "edition.xml",
        lambda kind, article_id: view_model.get_fragment(kind, article_id, _serialize_article),
        view_model=view_model,
    )


def _serialize_article(article: Article, _heading: ArticleHeading) -> bytes:
    return ElementTree.tostring(build_article_element(article), encoding="unicode").encode()
