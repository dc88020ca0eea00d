"""Extract messages into pws.pot, then update and compile each language's catalog.

Run it as `python3 dev.py translations`. See docs/translating.md.
"""

import html
import io
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.extract import extract_from_file
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po, write_po

from pws_desktop.gui.common.ui_loader import TRANSLATABLE_STRING

# A message, or its singular and plural forms.
MessageId = str | tuple[str, ...]

# Babel's default header contains the date and placeholder mail addresses.
_HEADER = r"""msgid ""
msgstr ""
"Project-Id-Version: Personal Web Space\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=utf-8\n"
"Content-Transfer-Encoding: 8bit\n"
"""
_LANGUAGE_HEADER = r"""# Machine-made, and not reviewed by a native speaker.
{header}"Language: {language}\n"
"Plural-Forms: {plurals}\n"
"""


def _extract_calls(method: str, path: Path) -> Iterator[MessageId]:
    # By default Jinja2 silently skips a template that it cannot parse.
    extracted = extract_from_file(
        method, path, {"_": None, "ngettext": (1, 2)}, options={"silent": "false"}
    )
    return (text for _line, text, _comments, _context in extracted)


def _extract_from_code(path: Path) -> Iterator[MessageId]:
    return _extract_calls("python", path)


def _extract_from_template(path: Path) -> Iterator[MessageId]:
    return _extract_calls("jinja2.ext:babel_extract", path)


def _extract_from_form(path: Path) -> Iterator[MessageId]:
    return map(html.unescape, TRANSLATABLE_STRING.findall(path.read_text(encoding="utf-8")))


def _extract_concept_names(path: Path) -> Iterator[MessageId]:
    for line in path.read_text(encoding="utf-8").splitlines():
        name = line.partition(":")[0].strip()
        if name and not name.startswith("#"):
            yield name


_EXTRACTORS = {
    "pws_desktop/**/*.py": _extract_from_code,
    "resources/templates/**/*.*": _extract_from_template,
    "ui/*.ui": _extract_from_form,
    "resources/dictionary.txt": _extract_concept_names,
}


def extract_messages(root: Path) -> Catalog:
    template = Catalog()
    for pattern, extract in _EXTRACTORS.items():
        for name in sorted(path.relative_to(root).as_posix() for path in root.glob(pattern)):
            for text in extract(root / name):
                template.add(text, locations=[(name, 0)])
    return template


def write_template(root: Path) -> Catalog:
    template = extract_messages(root)
    _write_catalog(root / "translations" / "pws.pot", _HEADER, template)
    return template


def get_catalog_paths(root: Path) -> dict[str, Path]:
    directories = sorted(root.glob("translations/*/LC_MESSAGES"))
    return {directory.parent.name: directory / "pws.po" for directory in directories}


def read_catalog(path: Path) -> Catalog:
    try:
        with path.open("rb") as source:
            return read_po(source, abort_invalid=True)
    except PoFileError as error:
        sys.exit(f"{path}: {error}")


def update_catalog(path: Path, language: str, template: Catalog) -> list[Message]:
    """Update `path` to the messages of `template`, and return the untranslated ones."""
    old_catalog = read_catalog(path) if path.exists() else Catalog()
    translations = {message.id: message.string for message in old_catalog if not message.fuzzy}
    new_catalog = Catalog(locale=language)
    messages = [new_catalog.add(text.id, translations.get(text.id)) for text in template if text.id]
    header = _LANGUAGE_HEADER.format(
        header=_HEADER, language=language, plurals=new_catalog.plural_forms
    )
    _write_catalog(path, header, new_catalog)
    return [message for message in messages if not is_translated(message)]


def is_translated(message: Message) -> bool:
    return bool(message.string) and all(message.string or ())


def compile_catalogs(root: Path) -> None:
    for path in get_catalog_paths(root).values():
        path.with_suffix(".mo").write_bytes(compile_catalog(read_catalog(path)))


def compile_catalog(catalog: Catalog) -> bytes:
    # Babel would write the current time, so the file would change on every run.
    catalog.creation_date = datetime.fromtimestamp(0, UTC)
    write_mo(output := io.BytesIO(), catalog)
    return output.getvalue()


def _write_catalog(path: Path, header: str, catalog: Catalog) -> None:
    for message in catalog:
        # Babel mistakes the "% f" in "93% fresh" for a printf placeholder. Ours use braces.
        message.flags.clear()
    with path.open("wb") as file:
        file.write(f"{header}\n".encode())
        write_po(file, catalog, width=0, omit_header=True, include_lineno=False)


def update_translations(root: Path) -> None:
    template = write_template(root)
    for language, path in get_catalog_paths(root).items():
        for message in update_catalog(path, language, template):
            print(f"Not translated into {language}: {message.id!r}")
    compile_catalogs(root)


if __name__ == "__main__":
    update_translations(Path(__file__).resolve().parent.parent)
