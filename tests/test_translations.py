import gettext
import io
import json
import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from pws_desktop.core import i18n
from tests.translation_checks import find_accelerators, find_placeholders, get_accelerator_groups
from translations.extract import (
    compile_catalogs,
    extract_messages,
    get_catalog_paths,
    is_translated,
    read_catalog,
    update_translations,
    write_template,
)

REPOSITORY_ROOT = Path(__file__).parents[1]
CATALOG_PATHS = get_catalog_paths(REPOSITORY_ROOT)
FIX_HINT = "Run “python3 dev.py translations”."
SOURCE_FILES = {
    "pws_desktop/gui/words.py": '_("Keep “it”")\nngettext("{count} page", "{count} pages", 2)\n',
    "resources/templates/parts/day.html": '<h1>{{ _("Today") }}</h1> Not this',
    "ui/form.ui": '<string>&amp;Save</string><string notr="true">glyph</string>',
    "resources/dictionary.txt": "# Trees: of concepts\n\nEnergy: power\n  Solar cells: sun, pv\n",
}
EXPECTED_MESSAGE_IDS = [
    "Keep “it”",
    ("{count} page", "{count} pages"),
    "Today",
    "&Save",
    "Energy",
    "Solar cells",
]


@pytest.fixture
def project_root(tmp_path):
    for name, text in SOURCE_FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "translations/de/LC_MESSAGES").mkdir(parents=True)
    return tmp_path


def extract_catalog(root):
    write_template(root)
    with (root / "translations/pws.pot").open("rb") as file:
        return read_po(file, locale="de")


def test_catalog_covers_code_templates_forms_and_concepts(project_root):
    catalog = extract_catalog(project_root)
    messages = [message for message in catalog if message.id]
    assert [message.id for message in messages] == EXPECTED_MESSAGE_IDS
    for message in messages:
        message.string = ("Seite", "Seiten") if message.pluralizable else message.id.upper()
    with (project_root / "translations/de/LC_MESSAGES/pws.po").open("wb") as file:
        write_po(file, catalog)

    compile_catalogs(project_root)

    german = gettext.translation("pws", project_root / "translations", ["de"])
    for text in ("Keep “it”", "Today", "&Save", "Solar cells"):
        assert german.gettext(text) == text.upper()
    assert german.ngettext("{count} page", "{count} pages", 3) == "Seiten"


def test_template_changes_only_when_messages_change(project_root):
    template, code = (
        project_root / "translations/pws.pot",
        project_root / "pws_desktop/gui/words.py",
    )
    write_template(project_root)
    before = template.read_bytes()
    code.write_bytes(b"\n\n" + code.read_bytes())
    write_template(project_root)
    assert template.read_bytes() == before
    assert b"Date" not in before
    assert b"@" not in before


def test_taxonomy_file_is_optional(project_root):
    (project_root / "resources/dictionary.txt").unlink()
    assert "Energy" not in extract_catalog(project_root)


def test_invalid_catalog_error_names_file(project_root):
    (project_root / "translations/de/LC_MESSAGES/pws.po").write_text("nonsense\n")
    with pytest.raises(SystemExit, match=r"pws\.po"):
        compile_catalogs(project_root)


def test_catalog_update_does_not_fuzzy_match(project_root, capsys):
    path = project_root / "translations/de/LC_MESSAGES/pws.po"
    path.write_text('msgid "Today"\nmsgstr "Heute"\n\nmsgid "&Saved"\nmsgstr "Alt"\n')
    update_translations(project_root)
    assert [message.id for message in read_catalog(path) if message.id] == EXPECTED_MESSAGE_IDS
    po_text, output = path.read_text(encoding="utf-8"), capsys.readouterr().out
    assert po_text.startswith("# Machine-made")
    assert not any(word in po_text for word in ("Alt", "fuzzy", "Date", "@"))
    assert "Heute" in po_text
    assert "&Save" in output
    assert "{count} pages" in output
    assert "Today" not in output
    assert b"Creation-Date: 1970" in path.with_suffix(".mo").read_bytes()


def get_message_ids(catalog):
    return {message.id for message in catalog if message.id}


@pytest.fixture(scope="module")
def template():
    return read_catalog(REPOSITORY_ROOT / "translations/pws.pot")


@pytest.fixture(scope="module", params=CATALOG_PATHS)
def catalog(request):
    return read_catalog(CATALOG_PATHS[request.param])


def test_template_is_up_to_date(template):
    assert get_message_ids(template) == get_message_ids(extract_messages(REPOSITORY_ROOT)), FIX_HINT


def test_every_supported_language_has_catalog():
    assert {"en", *CATALOG_PATHS} == set(i18n.LANGUAGES)


def test_every_message_is_translated(catalog, template):
    assert get_message_ids(catalog) == get_message_ids(template), FIX_HINT
    assert [
        message.id
        for message in catalog
        if message.id and (message.fuzzy or not is_translated(message))
    ] == []


def test_compiled_catalog_is_up_to_date(catalog):
    write_mo(compiled := io.BytesIO(), catalog)
    compiled.seek(0)
    shipped = gettext.translation("pws", REPOSITORY_ROOT / "translations", [str(catalog.locale)])
    # Ignore the header, which contains the compilation time.
    assert shipped._catalog | {"": ""} == gettext.GNUTranslations(compiled)._catalog | {"": ""}


def test_translations_preserve_placeholders_plurals_and_accelerators(catalog):
    def get_signature(forms):
        return [(find_placeholders(form), len(find_accelerators(form))) for form in forms]

    def matches_source(message):
        if not message.pluralizable:
            return get_signature([message.id]) == get_signature([message.string])
        singular, plural = message.id
        return get_signature([singular] + [plural] * (catalog.num_plurals - 1)) == get_signature(
            message.string
        )

    assert [message.id for message in catalog if message.id and not matches_source(message)] == []


def test_accelerators_are_unique_per_menu_and_form(catalog):
    conflicts = {}
    for name, group in get_accelerator_groups().items():
        labels = [catalog[text].string for text in group if text in catalog]
        letters = [letter for label in labels for letter in find_accelerators(label)]
        if len(set(letters)) < min(
            len(letters), len({find_accelerators(text)[0] for text in group})
        ):
            conflicts[name] = labels
    assert conflicts == {}


@pytest.fixture
def locale_monkeypatch(monkeypatch, tmp_path):
    for name in ("PWS_LANGUAGE", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(i18n, "_get_setting_path", lambda: tmp_path / "pws/language")
    return monkeypatch


@pytest.mark.parametrize(
    ("variables", "choice", "expected"),
    [
        ({"LANG": "fr_CA.UTF-8"}, "", "fr"),
        ({"LANG": "fr_FR.UTF-8", "LC_ALL": "C"}, "", "en"),
        ({"LANG": "pt_PT.UTF-8"}, "nonsense", "en"),
        ({"LANG": "fr_FR.UTF-8", "LANGUAGE": "pt:de_AT:fr"}, "", "de"),
        ({"LANGUAGE": "en_GB:fr"}, "", "en"),
        ({"LANGUAGE": "en_US:en"}, "fr", "fr"),
        ({"PWS_LANGUAGE": "de"}, "fr", "de"),
    ],
)
def test_language_setting_overrides_system_locale(locale_monkeypatch, variables, choice, expected):
    for name, value in variables.items():
        locale_monkeypatch.setenv(name, value)
    i18n.save_language_setting(choice)
    assert i18n.detect_language() == expected


def test_macos_language_is_read_from_global_preferences(locale_monkeypatch, tmp_path):
    locale_monkeypatch.setattr(sys, "platform", "darwin")
    locale_monkeypatch.setattr(Path, "home", lambda: tmp_path)
    assert i18n.detect_language() == "en"
    path = tmp_path / "Library/Preferences/.GlobalPreferences.plist"
    path.parent.mkdir(parents=True)
    path.write_bytes(plistlib.dumps({"AppleLanguages": ["it-CH", "de-CH", "en"]}))
    assert i18n.detect_language() == "de"


def test_json_keys_and_rule_syntax_are_not_localized(tmp_path):
    def run_pws(language_code, *arguments):
        return subprocess.run(
            [sys.executable, "-m", "pws_desktop", "--space", tmp_path / language_code, *arguments],
            env=os.environ | {"PWS_LANGUAGE": language_code, "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout

    rule = ("--search", "solar", "--when", "new-rows or changed", "--json")
    english, french = (
        json.loads(run_pws(language_code, "watch", "add", "Sun", *rule))
        for language_code in ("en", "fr")
    )
    assert french.keys() == english.keys()
    assert french["when"] == english["when"]
    assert "Veille" in run_pws("fr", "watch", "list")
