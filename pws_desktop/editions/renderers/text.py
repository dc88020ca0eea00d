"""Render an edition as wrapped text: in full, or as titles and summaries for mail."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

from pws_desktop.core.i18n import _
from pws_desktop.editions.renderers.headings import ArticleHeading, sanitize_url
from pws_desktop.editions.renderers.view_model import EditionViewModel
from pws_desktop.models.articles import Article, BlockKind, TextBlock
from pws_desktop.models.editions import Section, Story, TileSnapshot
from pws_desktop.text.sanitization import strip_invalid_characters

LINE_WIDTH = 72
# A line may break at a space, or after an ideograph or kana unless closing punctuation follows.
_CJK_RANGES = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"[{_CJK_RANGES}][、。，！？」』）]* ?|[^ {_CJK_RANGES}]+ ?")
_INDENTS = {BlockKind.QUOTE: ("  > ", "  > "), BlockKind.ITEM: ("  * ", "    ")}


def render_text(view_model: EditionViewModel, *, include_body: bool = True) -> str:
    return "\n\n".join(filter(None, _iter_parts(view_model, include_body))) + "\n"


def _iter_parts(view_model: EditionViewModel, include_body: bool) -> Iterator[str]:
    def iter_stories(stories: Iterable[Story]) -> Iterator[str]:
        kind, render = (
            ("text", _render_full_article) if include_body else ("digest", _render_summary)
        )
        for story in stories:
            related_links = (
                f"{_wrap_text(_('Also in {name}:').format(name=name))} {sanitize_url(url)}".rstrip()
                for name, url in story.other_sources
            )
            yield "\n".join(
                (
                    view_model.get_fragment(kind, story.article_id, render).decode(),
                    *related_links,
                    "",
                )
            )

    def iter_sections(sections: Sequence[Section], path: tuple[str, ...]) -> Iterator[str]:
        for section in sections:
            if section.stories:
                yield _format_banner(" / ".join((*path, section.title)))
            yield from iter_stories(section.stories)
            yield from iter_sections(section.sections, (*path, section.title))

    yield _format_banner(view_model.name, view_model.date, view_model.imprint)
    yield view_model.empty_text
    for alert in view_model.edition.alerts:
        lines = map(
            partial(_wrap_text, initial_indent="  ", subsequent_indent="  "),
            (*alert.lines, sanitize_url(alert.url)),
        )
        yield "\n".join(filter(None, (_wrap_text(alert.title, "! ", "  "), *lines)))
    yield from map(_format_panel, view_model.panels)
    if view_model.leads:
        yield _format_banner(_("Front page"))
    yield from iter_stories(view_model.leads)
    yield from iter_sections(view_model.sections, ())
    yield from (_wrap_text(note, "* ", "  ") for note in view_model.edition.notes)
    yield view_model.closing_text


def _render_summary(_article: Article, heading: ArticleHeading) -> bytes:
    return _format_article(heading, [_wrap_text(heading.teaser)])


def _render_full_article(article: Article, heading: ArticleHeading) -> bytes:
    if not article.body:
        return _render_summary(article, heading)
    return _format_article(
        heading, [_wrap_text(heading.standfirst), *map(_format_block, article.body)]
    )


def _format_article(heading: ArticleHeading, body: list[str]) -> bytes:
    head = (
        _wrap_text(heading.kicker.upper()),
        _underline_title(heading.title),
        _wrap_text(heading.byline),
    )
    return "\n\n".join(filter(None, ("\n".join(filter(None, head)), *body, heading.link))).encode()


def _format_block(block: TextBlock) -> str:
    if block.kind is BlockKind.CODE:
        return "\n".join(
            f"    {line}".rstrip() for line in strip_invalid_characters(block.text).splitlines()
        )
    if block.kind is BlockKind.FIGURE:
        label = _("Figure: {caption}").format(caption=block.text) if block.text else _("Figure")
        return f"{_wrap_text(f'[{label}]')}\n{sanitize_url(block.image_url)}".rstrip()
    if block.rows:
        return "\n".join(_format_table(block.rows, has_header_row=block.has_header_row))
    if block.kind is BlockKind.HEADING:
        return _wrap_text(block.text, "## ", "   ")
    return _wrap_text(block.text, *_INDENTS.get(block.kind, ("", "")))


def _format_panel(panel: TileSnapshot) -> str:
    lines = [_underline_title(panel.title)]
    lines += (_wrap_text(f"{name}: {value}", "", "  ") for name, value in panel.facts)
    for table in panel.tables:
        lines += _format_table(table, has_header_row=False)
    return "\n".join((*lines, _wrap_text(f"{panel.source} {sanitize_url(panel.link)}")))


def _format_table(table: Sequence[Sequence[str]], *, has_header_row: bool) -> Iterator[str]:
    rows = [[" ".join(strip_invalid_characters(cell).split()) for cell in row] for row in table]
    widths = [max(map(_get_display_width, column)) + 2 for column in zip(*rows, strict=False)]
    if has_header_row and len(rows) > 1 and sum(widths) > LINE_WIDTH:
        yield "\n\n".join(_format_record(rows[0], row) for row in rows[1:])
        return
    for row in rows:
        if sum(widths) > LINE_WIDTH or len(row) > len(widths):
            yield _wrap_text(" | ".join(row), "", "  ")
        else:
            cells = zip(row, widths, strict=True)
            yield "".join(
                cell + " " * (width - _get_display_width(cell)) for cell, width in cells
            ).rstrip()


def _format_record(headings: Sequence[str], row: Sequence[str]) -> str:
    """Format a row that is wider than a line, with each value after its heading."""
    pairs = zip_longest(headings, row, fillvalue="")
    return "\n".join(
        _wrap_text(f"{heading}: {cell}" if heading else cell, "  ", "    ")
        for heading, cell in pairs
        if cell
    )


def _format_banner(title: str, *subtitles: str) -> str:
    return "\n".join(
        ("=" * LINE_WIDTH, *map(_wrap_text, (title.upper(), *subtitles)), "=" * LINE_WIDTH)
    )


def _underline_title(title: str) -> str:
    lines = _wrap_text(title)
    return f"{lines}\n{'-' * min(LINE_WIDTH, max(map(_get_display_width, lines.split(chr(10)))))}"


def _wrap_text(text: str, initial_indent: str = "", subsequent_indent: str = "") -> str:
    """Unlike textwrap, count wide characters as two columns and never split URLs."""
    lines: list[str] = []
    line_width = 0
    for word in _WORD.findall(strip_invalid_characters(" ".join(text.split()))):
        width = _get_display_width(word)
        if not lines or line_width + width - word.endswith(" ") > LINE_WIDTH:
            lines.append(subsequent_indent if lines else initial_indent)
            line_width = len(lines[-1])
        lines[-1] += word
        line_width += width
    return "\n".join(line.rstrip() for line in lines)


def _get_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.combining(character)
        else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
    )
