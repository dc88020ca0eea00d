"""Reads and writes the article XML format of the ETEL++ newspaper.

Its grammar has no element for a publisher, a language, block kinds, tables, figures or a second
region. These are written as processing instructions, which keep the file valid and which
other parsers ignore.
"""

import re
from base64 import b64encode
from copy import replace
from hashlib import sha256
from itertools import accumulate, takewhile
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import msgspec
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.formats.articles.metadata import to_plain_text
from pws_desktop.markup.encoding import decode_body
from pws_desktop.markup.images import decode_data_url, load_embedded_image, load_figure
from pws_desktop.models.articles import (
    DEFAULT_WEIGHT,
    PLACEHOLDER_ORIGIN,
    Article,
    ArticleImage,
    BlockKind,
    Location,
    TextBlock,
)
from pws_desktop.text.timestamps import parse_timestamp

MAX_FILE_SIZE = 64 << 20
MAX_TAGS = 1_000_000
_MAX_NAME_LENGTH = 500
_INSTRUCTION_TARGET = "pws "
_BLOCK_SEPARATOR = "\n\n"
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>", re.IGNORECASE)
_ARTICLE_START = re.compile(r"<ARTICLE[^<>]*>\s*(<\?pws [^>]*>\s*)?<CLASSEMENT[\s>]")
_FEED_OR_PAGE = re.compile(r"<(rss|feed|html|!doctype (html|netscape))\b", re.IGNORECASE)
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class _BlockData(msgspec.Struct, omit_defaults=True):
    """A table's cells, or a figure's URL. A loaded figure has a data URL."""

    rows: tuple[tuple[str, ...], ...] = msgspec.field(name="rows", default=())
    has_header_row: bool = msgspec.field(name="header", default=False)
    image_url: str = msgspec.field(name="image", default="")


class _ExtensionData(msgspec.Struct, omit_defaults=True):
    publisher: str = msgspec.field(name="publisher", default="")
    language: str = msgspec.field(name="language", default="")
    # Each block's kind and length. Empty if all blocks are plain paragraphs.
    blocks: tuple[tuple[BlockKind, int], ...] = msgspec.field(name="blocks", default=())
    places: tuple[Location, ...] = msgspec.field(name="places", default=())
    # By block index.
    block_data: dict[int, _BlockData] = msgspec.field(name="block_data", default_factory=dict)


def serialize_article(article: Article) -> bytes:
    element = build_article_element(article)
    ElementTree.indent(element)
    return bytes(ElementTree.tostring(element, "utf-8", xml_declaration=True)) + b"\n"


def build_article_element(article: Article) -> Element:
    root = Element("ARTICLE")
    classification, data = SubElement(root, "CLASSEMENT"), SubElement(root, "DONNEES")
    name = article.url.removeprefix(f"{PLACEHOLDER_ORIGIN}/")
    _add_elements(classification, "NOM", name if name == article.url else unquote(name))
    _add_elements(classification, "AUTEUR", article.author)
    date = article.date.isoformat() if article.date else ""
    _add_elements(classification, "DATE", date.removesuffix("T00:00:00+00:00"))
    _add_elements(SubElement(classification, "LISTE_MOTSCLE"), "MOTSCLE", *article.keywords or [""])
    other_locations = _add_geography(SubElement(classification, "GEOGRAPHIE"), article.locations)
    _add_elements(classification, "POIDS", str(article.weight))
    _add_elements(data, "SURTITRE", article.kicker)
    _add_elements(data, "TITRE", article.title)
    _add_elements(data, "CHAPEAU", article.lead)
    _add_elements(data, "RESUME", article.summary)
    body = tuple(
        TextBlock(_INVALID_XML_CHARACTERS.sub("", block.text), block.kind) for block in article.body
    )
    text = _BLOCK_SEPARATOR.join(block.text for block in body)
    _add_elements(data, "TEXTE", text)
    _add_elements(data, "PHOTO", to_data_url(article.image) if article.image else "")
    _add_elements(data, "LEGENDE", article.image.caption if article.image else "")
    block_layout = (
        () if _split_paragraphs(text) == body else tuple((b.kind, len(b.text)) for b in body)
    )
    block_data = {
        index: _BlockData(
            block.rows,
            block.has_header_row,
            to_data_url(block.image) if block.image else block.image_url,
        )
        for index, block in enumerate(article.body)
        if block.kind in (BlockKind.TABLE, BlockKind.FIGURE)
    }
    extension = _ExtensionData(
        article.publisher, article.language, block_layout, other_locations, block_data
    )
    if extension != _ExtensionData():
        encoded = _INVALID_XML_CHARACTERS.sub("", msgspec.json.encode(extension).decode()).replace(
            ">", r"\u003e"
        )
        root.append(ElementTree.ProcessingInstruction(_INSTRUCTION_TARGET.strip(), encoded))
    return root


def to_data_url(image: ArticleImage) -> str:
    return f"data:{image.mime_type};base64,{b64encode(image.data).decode()}"


def _add_elements(parent: Element, tag: str, *texts: str) -> None:
    for text in texts:
        SubElement(parent, tag).text = _INVALID_XML_CHARACTERS.sub("", text)


def _add_geography(parent: Element, locations: tuple[Location, ...]) -> tuple[Location, ...]:
    """Add the towns of the first region, and return the remaining locations."""
    first = locations[0] if locations else Location()
    same_region = takewhile(
        lambda p: p.town and p == Location(p.town, first.region, first.country), locations
    )
    towns = [location.town for location in same_region] or [""]
    _add_elements(parent, "PAYS", first.country)
    _add_elements(parent, "REGION", *filter(None, [first.region]))
    _add_elements(parent, "LOCALITE", *towns)
    return locations[len(towns) :]


def is_article_xml(data: bytes) -> bool:
    """Return whether `data` is in this format, even if it is malformed."""
    text = decode_body(None, data[: 1 << 20])[1]
    start = _ARTICLE_START.search(text)
    return start is not None and not _FEED_OR_PAGE.search(text, 0, start.start())


def parse_articles(data: bytes) -> list[Article]:
    """Parse articles at any depth. A NOM that is not a URL gets a synthetic URL."""
    if len(data) > MAX_FILE_SIZE or data.count(b"<") > MAX_TAGS:
        message = _("A file of articles may have at most {size} MB and {tags:,} tags.")
        raise PwsError(message.format(size=MAX_FILE_SIZE >> 20, tags=MAX_TAGS))
    text = decode_body(None, data)[1]
    if declaration := _DECLARATION.match(text):
        # The format predates the XML rule that the declaration is lowercase.
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    # The published example has this typo.
    text = text.replace("</LISTE MOTSCLE>", "</LISTE_MOTSCLE>")
    parser = XMLParser(target=ElementTree.TreeBuilder(insert_pis=True))
    try:
        parser.feed(text)
        root = parser.close()
    except DefusedXmlException:
        raise PwsError(_("The file declares XML entities, which are not read.")) from None
    except (ElementTree.ParseError, UnicodeError) as error:
        raise PwsError(_("The file's XML is damaged: {error}.").format(error=error)) from None
    elements = [element for element in root.iter("ARTICLE") if element.find("DONNEES") is not None]
    if not elements:
        raise PwsError(_("The file has no ARTICLE with DONNEES."))
    return [_parse_article(element) for element in elements]


def _parse_article(element: Element) -> Article:
    def get_texts(path: str) -> list[str]:
        texts = (" ".join(_get_element_text(child).split()) for child in element.iterfind(path))
        return list(filter(None, texts))

    def get_first_text(path: str) -> str:
        return next(iter(get_texts(path)), "")

    extension = _parse_extension_data(element)
    text = _get_element_text(element.find("DONNEES/TEXTE"))
    name, title = get_first_text("*/NOM"), get_first_text("*/TITRE")
    region, country = get_first_text("*/GEOGRAPHIE/REGION"), get_first_text("*/GEOGRAPHIE/PAYS")
    locations = [
        Location(town, region, country) for town in get_texts("*/GEOGRAPHIE/LOCALITE") or [""]
    ]
    weight = re.fullmatch(r"[0-9]{1,9}", get_first_text("*/POIDS"))
    photo = get_first_text("*/PHOTO")
    return Article(
        _to_article_url(name or sha256(f"{title}{text}".encode()).hexdigest()[:16]),
        title or to_plain_text(name),
        kicker=get_first_text("*/SURTITRE"),
        lead=get_first_text("*/CHAPEAU"),
        summary=get_first_text("*/RESUME"),
        body=_split_blocks(text, extension),
        image=load_embedded_image(decode_data_url(photo), get_first_text("*/LEGENDE")),
        author=get_first_text("*/AUTEUR"),
        date=parse_timestamp(get_first_text("*/DATE"), is_day_first=True),
        keywords=tuple(get_texts("*/LISTE_MOTSCLE/MOTSCLE")),
        locations=tuple(
            location for location in (*locations, *extension.places) if location != Location()
        ),
        weight=min(int(weight[0]), 100) if weight else DEFAULT_WEIGHT,
        publisher=extension.publisher,
        language=extension.language,
    )


def _get_element_text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def _to_article_url(name: str) -> str:
    if " " not in name and (url := Url.try_parse(name)):
        return url.href
    if len(name) > _MAX_NAME_LENGTH or not name.strip("."):
        name = sha256(name.encode()).hexdigest()[:16]
    return f"{PLACEHOLDER_ORIGIN}/{quote(name, safe='')}"


def _parse_extension_data(element: Element) -> _ExtensionData:
    for child in element:
        if not isinstance(child.tag, str) and (text := child.text or "").startswith(
            _INSTRUCTION_TARGET
        ):
            try:
                return msgspec.json.decode(
                    text.removeprefix(_INSTRUCTION_TARGET), type=_ExtensionData
                )
            except msgspec.MsgspecError, RecursionError:
                break
    return _ExtensionData()


def _split_blocks(text: str, extension: _ExtensionData) -> tuple[TextBlock, ...]:
    layout = extension.blocks
    starts = [0, *accumulate(length + len(_BLOCK_SEPARATOR) for _kind, length in layout)]
    # `layout` no longer matches if the text was edited. Only a figure can have no text.
    if starts[-1] != len(text) + len(_BLOCK_SEPARATOR) or not all(
        length > 0 or (length == 0 and kind is BlockKind.FIGURE) for kind, length in layout
    ):
        figures = (
            _build_block("", BlockKind.FIGURE, data)
            for data in extension.block_data.values()
            if data.image_url
        )
        return (*_split_paragraphs(text), *figures)
    return tuple(
        _build_block(text[start : start + length], kind, extension.block_data.get(index))
        for index, (start, (kind, length)) in enumerate(zip(starts, layout, strict=False))
    )


def _split_paragraphs(text: str) -> tuple[TextBlock, ...]:
    paragraphs = (" ".join(part.split()) for part in re.split(r"\n[ \t]*\n", text))
    return tuple(map(TextBlock, filter(None, paragraphs)))


def _build_block(text: str, kind: BlockKind, data: _BlockData | None) -> TextBlock:
    block = TextBlock(text, kind)
    if data is None:
        return block
    if kind is BlockKind.TABLE:
        return replace(block, rows=data.rows, has_header_row=data.has_header_row)
    if Url.try_parse(data.image_url):
        return replace(block, image_url=data.image_url)
    return replace(block, image=load_figure(decode_data_url(data.image_url)))
