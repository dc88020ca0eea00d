"""Parses malformed XML. The DTD never reaches the parser, so it expands no entities."""

import re
from html import escape

from lxml import etree

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.markup.entities import unescape_html

# Legitimate entities expand to one character or a URL.
_MAX_EXPANDED_LENGTH = 1_000_000
_ENTITY_DECLARATION = re.compile(r"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')""")
_ENTITY_REFERENCE = re.compile(r"&([A-Za-z_][\w.-]*);")
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PREDEFINED_ENTITIES = frozenset({"amp", "lt", "gt", "quot", "apos"})
_CDATA_OR_COMMENT = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))", re.DOTALL)
_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(?:(?:#[xX]?)?\w{1,32};)?")
_UNESCAPED_BRACKET = re.compile(r"<(?![A-Za-z_/!?])")
_TEXT_ELEMENT = re.compile(
    r"(<(title|description|content:encoded|summary|content)(?:\s[^<>]*+)?(?<!/)>)(.*?)(</\2\s*>|\Z)",
    re.DOTALL,
)


def parse_entity_declarations(prologue: str) -> dict[str, str]:
    entities = {
        name: double_quoted or single_quoted
        for name, double_quoted, single_quoted in _ENTITY_DECLARATION.findall(prologue)
    }
    if any(
        name in entities for text in entities.values() for name in _ENTITY_REFERENCE.findall(text)
    ):
        raise _create_expansion_error()
    return entities


def expand_entities(text: str, entities: dict[str, str]) -> str:
    if not entities:
        return text
    if (
        sum(len(entities.get(name, "")) for name in _ENTITY_REFERENCE.findall(text))
        > _MAX_EXPANDED_LENGTH
    ):
        raise _create_expansion_error()
    custom_entities = {
        name: value for name, value in entities.items() if name not in _PREDEFINED_ENTITIES
    }
    return _ENTITY_REFERENCE.sub(lambda match: custom_entities.get(match[1], match[0]), text)


def parse_xml(text: str) -> etree._Element:
    """Parse `text`, which starts at the root element, repairing it if it is malformed."""
    try:
        return etree.fromstring(text.encode(errors="replace"), _create_parser(recover=False))
    except etree.XMLSyntaxError:
        parser = _create_parser(recover=True)
    root = etree.fromstring(_repair_xml(text).encode(), parser)
    if root is None or any("depth" in error.message for error in parser.error_log):
        raise ItemError(ErrorCode.NOT_A_FEED, _("its XML is beyond repair"))
    return root


def escape_ampersands(text: str) -> str:
    """Escape bare ampersands. An entity needs its semicolon: "&copy=1" is a parameter."""
    return _AMPERSAND.sub(
        lambda match: escape(strip_invalid_xml_characters(_decode_reference(match[0]))), text
    )


def strip_invalid_xml_characters(text: str) -> str:
    return _INVALID_XML_CHARACTERS.sub("", text)


def _decode_reference(reference: str) -> str:
    character = unescape_html(reference)
    # A longer result means that only a prefix was an entity, as in "&notes;".
    return character if len(character) <= 2 else reference


def _create_parser(*, recover: bool) -> etree.XMLParser:
    return etree.XMLParser(
        encoding="utf-8",
        recover=recover,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
        huge_tree=True,
    )


def _repair_xml(text: str) -> str:
    parts = _CDATA_OR_COMMENT.split(strip_invalid_xml_characters(text))
    parts[::2] = [
        _TEXT_ELEMENT.sub(
            _escape_embedded_html, _UNESCAPED_BRACKET.sub("&lt;", escape_ampersands(part))
        )
        for part in parts[::2]
    ]
    return "".join(parts)


def _escape_embedded_html(match: re.Match[str]) -> str:
    """Escape embedded HTML, whose unclosed tags would enclose later entries."""
    start, _name, content, end = match.groups()
    if "<" not in content or not end:
        return match[0]
    return start + escape(content, quote=False) + end


def _create_expansion_error() -> ItemError:
    return ItemError(ErrorCode.NOT_A_FEED, _("its entities would expand without bound"))
