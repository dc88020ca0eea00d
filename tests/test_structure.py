"""Limits on the source tree that import-linter's contracts do not cover."""

from collections import Counter
from pathlib import Path

import grimp
import networkx

import pws_desktop

MAX_MODULES_PER_DIRECTORY = 35


def test_modules_have_no_import_cycle():
    # grimp counts type-only and function-level imports too.
    imports = grimp.build_graph("pws_desktop", cache_dir=None)
    graph = networkx.DiGraph(
        {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    )
    assert [
        sorted(modules)
        for modules in networkx.strongly_connected_components(graph)
        if len(modules) > 1
    ] == []


def test_directories_have_a_bounded_module_count():
    counts = Counter(path.parent for path in Path(pws_desktop.__file__).parent.rglob("[!_]*.py"))
    assert [path for path, count in counts.items() if count > MAX_MODULES_PER_DIRECTORY] == []


def test_only_backup_code_uses_the_store_database():
    root = Path(pws_desktop.__file__).parent
    assert {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        if "store.database" in path.read_text(encoding="utf-8")
    } <= {"storage/backup.py", "transfer/backups.py", "transfer/recovery.py"}
