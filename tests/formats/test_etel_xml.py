from datetime import UTC, datetime, timedelta, timezone
from io import BytesIO, StringIO

import pytest
from lxml import etree
from PIL import Image

from pws_desktop.core.errors import PwsError
from pws_desktop.formats.articles.etel_xml import (
    MAX_TAGS,
    is_article_xml,
    parse_articles,
    serialize_article,
)
from pws_desktop.markup.images import load_embedded_image
from pws_desktop.models.articles import Article, BlockKind, Location, TextBlock

METADATA_ELEMENTS = "NOM AUTEUR DATE MOTSCLE PAYS REGION LOCALITE POIDS"
CONTENT_ELEMENTS = "SURTITRE TITRE CHAPEAU RESUME TEXTE PHOTO LEGENDE"
GRAMMAR = {
    "ARTICLE": "CLASSEMENT, DONNEES",
    "CLASSEMENT": "NOM, AUTEUR, DATE, LISTE_MOTSCLE, GEOGRAPHIE, POIDS",
    "LISTE_MOTSCLE": "MOTSCLE+",
    "GEOGRAPHIE": "PAYS, REGION?, LOCALITE+",
    "DONNEES": ", ".join(CONTENT_ELEMENTS.split()),
    **dict.fromkeys(f"{METADATA_ELEMENTS} {CONTENT_ELEMENTS}".split(), "#PCDATA"),
}
LEGACY_XML = """<?XML VERSION="1.0" ?>
<!DOCTYPE article SYSTEM "article.dtd" >
<ARTICLE>
<CLASSEMENT><NOM>fete_19980616</NOM><AUTEUR>La rédaction</AUTEUR><DATE>1998-06-16</DATE>
<LISTE_MOTSCLE><MOTSCLE>Spectacle</MOTSCLE></LISTE MOTSCLE>
<GEOGRAPHIE><PAYS>France</PAYS><REGION>Bretagne</REGION><LOCALITE>Briec</LOCALITE></GEOGRAPHIE>
<POIDS>90</POIDS></CLASSEMENT>
<DONNEES><SURTITRE><![CDATA[Au port,
samedi]]></SURTITRE><TITRE><![CDATA[La fête <b>]]></TITRE><TEXTE>Des goélettes.</TEXTE>
<LEGENDE>Le quai</LEGENDE><PHOTO>quai.jpg</PHOTO></DONNEES></ARTICLE>"""


def build_full_article():
    photo = BytesIO()
    Image.radial_gradient("L").resize((1200, 800)).save(photo, "JPEG")
    return Article(
        "https://example.org/tide?a=1&b=2",
        "Fish & <chips> ]]>",
        "Coast",
        "The sea is back.",
        "It rose.",
        (
            TextBlock("Why", BlockKind.HEADING),
            TextBlock("Moonlight."),
            TextBlock(" a\n\n  b", BlockKind.CODE),
        ),
        load_embedded_image(photo.getvalue(), "The quay"),
        "Harbour desk",
        datetime(2026, 3, 1, 8, 30, tzinfo=timezone(timedelta(hours=1))),
        ("sea", "moon"),
        (Location("Brest", "Bretagne", "France"), Location(country="Wales"), Location("Cork")),
        95,
        "The ?> Times",
        "en-GB",
    )


@pytest.mark.parametrize("article", [build_full_article(), Article("https://example.org/", "Bare")])
def test_article_validates_against_dtd_and_round_trips(article):
    xml_bytes = serialize_article(article)
    grammar = "".join(f"<!ELEMENT {name} ({content})>" for name, content in GRAMMAR.items())
    etree.DTD(StringIO(grammar)).assertValid(etree.fromstring(xml_bytes))
    assert parse_articles(xml_bytes) == [article]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_legacy_1998_file_is_parsed(encoding):
    assert is_article_xml(LEGACY_XML.encode(encoding))
    [article] = parse_articles(LEGACY_XML.encode(encoding))
    assert (article.title, article.kicker, article.weight) == ("La fête <b>", "Au port, samedi", 90)
    assert article.date == datetime(1998, 6, 16, tzinfo=UTC)
    assert article.locations == (Location("Briec", "Bretagne", "France"),)
    assert article.url == "https://articles.invalid/fete_19980616"
    assert b"<NOM>fete_19980616</NOM>" in serialize_article(article)


def test_articles_are_found_in_nested_sections():
    article_xml = LEGACY_XML[LEGACY_XML.index("<ARTICLE>") :]
    assert len(parse_articles(f"<UNE>{article_xml}<R><R>{article_xml}</R></R></UNE>".encode())) == 2


def test_manually_edited_text_is_parsed():
    [article] = parse_articles(
        serialize_article(build_full_article()).replace(b"Moonlight", b"Wind")
    )
    assert TextBlock("Wind.") in article.body


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEGACY_XML[:-30], "damaged.*line 10"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><ARTICLE>&e;</ARTICLE>', "entities"),
        ("<UNE/>", "no ARTICLE"),
        ("<a>" * (MAX_TAGS + 1), "at most"),
    ],
    ids=["cut", "entity", "empty", "huge"],
)
def test_invalid_file_is_rejected_with_reason(text, message):
    with pytest.raises(PwsError, match=message):
        parse_articles(text.encode())
