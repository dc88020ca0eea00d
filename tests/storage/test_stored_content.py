"""Nothing that a released format stored is dropped by a migration or by a rename in the code."""

import ast
import json
import pkgutil
import sqlite3
from contextlib import closing
from enum import StrEnum
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

import pws_desktop
from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoServer
from pws_desktop.models.boards import Board
from pws_desktop.models.crawls import CrawlPlan, CrawlRecord, CrawlReport
from pws_desktop.models.editions import Edition
from pws_desktop.models.jobs import JobOptions
from pws_desktop.models.site_descriptions import Site
from pws_desktop.models.watches import Watch, WatchStatus
from pws_desktop.storage import blobs
from pws_desktop.storage.database import Database
from tests.storage.test_formats import extract_database
from tests.storage.test_migrations import dump_database

FORMATS_DIRECTORY = Path(__file__).parent / "formats"


def decode_compressed_json(data):
    return json.loads(blobs.decompress_bytes(data))


def assert_contains(actual, expected):
    """Assert that `actual` has every key and value of `expected`, at any depth."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_contains(*pair)
    else:
        assert actual == expected


def iter_subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from iter_subclasses(subclass)


@pytest.fixture
def database_path(tmp_path):
    return extract_database(1, tmp_path / "stored") / DATABASE_NAME


def test_migration_keeps_every_value_of_every_row(database_path):
    old_tables = dump_database(database_path)[1]
    Database(database_path).close()
    new_tables = dump_database(database_path)[1]
    del old_tables["sqlite_sequence"]
    # Tables and columns may be renamed, and new columns follow the old ones.
    for name, old_rows in old_tables.items():
        column_count = len(old_rows[0]) if old_rows else 0
        candidates = [[row[:column_count] for row in rows] for rows in new_tables.values()]
        assert old_rows in candidates, name


@pytest.mark.parametrize(
    ("query", "decode", "document_type"),
    [
        ("SELECT document FROM site", json.loads, Site),
        ("SELECT document FROM watch", json.loads, Watch),
        ("SELECT status FROM watch", json.loads, WatchStatus),
        ("SELECT document FROM board", json.loads, Board),
        ("SELECT plan FROM crawl", json.loads, CrawlPlan),
        ("SELECT report FROM crawl", json.loads, CrawlReport),
        ("SELECT document FROM find", json.loads, CrawlRecord),
        ("SELECT terms FROM job", json.loads, JobOptions),
        ("SELECT document FROM edition", decode_compressed_json, Edition),
    ],
)
def test_stored_document_keeps_every_key_and_value(database_path, query, decode, document_type):
    with closing(sqlite3.connect(database_path)) as connection:
        documents = [decode(data) for (data,) in connection.execute(query)]
    assert documents
    for document in documents:
        assert_contains(msgspec.to_builtins(msgspec.convert(document, document_type)), document)


def test_every_released_key_and_enum_value_still_exists():
    for module in pkgutil.walk_packages(pws_desktop.__path__, "pws_desktop."):
        import_module(module.name)
    name_sets = [set(cls.__struct_encode_fields__) for cls in iter_subclasses(msgspec.Struct)]
    name_sets += [set(cls) for cls in iter_subclasses(StrEnum)]
    _header, *lines = (FORMATS_DIRECTORY / "names-1.txt").read_text().splitlines()
    assert [line for line in lines if not any(set(line.split()) <= s for s in name_sets)] == []


def test_struct_keys_and_enum_values_are_explicit():
    implicit = []
    for path in Path(pws_desktop.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                header = " ".join(map(ast.unparse, node.bases + node.keywords))
                for statement in node.body:
                    source = ast.unparse(statement)
                    if isinstance(statement, ast.AnnAssign) and "Struct" in header:
                        if "array_like" not in header and "field(name=" not in source:
                            implicit.append(f"{node.name}.{source}")
                    elif "StrEnum" in header and source.endswith("auto()"):
                        implicit.append(f"{node.name}.{source}")
    assert implicit == []


def test_format_1_description_imports_whole_and_runs(pws, space, tmp_path):
    with DemoServer() as web:
        space.settings.allow_origins(map(Url.parse, web.origins))
        text = (FORMATS_DIRECTORY / "description-1.json").read_text()
        text = text.replace("http://quotes.localhost", web.get_url("quotes").origin)
        (tmp_path / "old.json").write_text(text)
        pws.run_json("site", "import", tmp_path / "old.json")
        [result] = pws.run_json("site", "run", "Quotes")
    assert [row["Bid"] for row in result["fields"]["items"]["value"]] == ["42.12", "118.37"]
    pws.run_json("site", "export", "Quotes", tmp_path / "new.json")
    assert_contains(json.loads((tmp_path / "new.json").read_text()), json.loads(text))
