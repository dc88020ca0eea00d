"""A large space's corpus, cached in a file next to the database. Safe to delete."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop import __version__
from pws_desktop.core.files import replace_atomically
from pws_desktop.models.links import hash_url_key
from pws_desktop.storage.store import Store

if TYPE_CHECKING:
    from pws_desktop.ranking.array_file import ArrayFile
    from pws_desktop.ranking.corpus import Corpus
    from pws_desktop.ranking.similarity import Similarity

_SUFFIX = ".corpus"


@dataclass(frozen=True, slots=True)
class StoredCorpus:
    path: Path
    similarity: Similarity
    file: ArrayFile


def build_corpus(store: Store) -> Corpus:
    from pws_desktop.ranking.corpus import Corpus, PageVectors

    return Corpus(PageVectors(*row) for row in store.vectors.list_all())


def get_current_corpus_path(store: Store) -> Path:
    """Return the cache path for the current state of the pages."""
    name = f"{__version__}-{hash_url_key(repr(store.vectors.get_version())).hex()}{_SUFFIX}"
    return store.path.with_name("cache") / name


def find_latest_corpus_path(store: Store) -> Path | None:
    """Return this release's newest corpus file. Other releases may weight terms differently."""
    paths = store.path.with_name("cache").glob(f"{__version__}-*{_SUFFIX}")
    with suppress(OSError):
        return max(paths, key=lambda path: path.stat().st_mtime, default=None)
    return None


def write_corpus_file(database_path: Path) -> Path:
    """Build and write the corpus. Run in a worker: peak memory is twice the file size."""
    from pws_desktop.ranking.array_file import write_arrays
    from pws_desktop.ranking.similarity import Similarity

    with closing(Store(database_path)) as store:
        path, corpus = get_current_corpus_path(store), build_corpus(store)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with replace_atomically(path) as temporary_path:
        write_arrays(temporary_path, {**corpus.to_arrays(), **Similarity(corpus).to_arrays()})
    for obsolete_path in set(path.parent.glob(f"*{_SUFFIX}")) - {path}:
        # Fails on Windows while another process has the file mapped.
        with suppress(OSError):
            obsolete_path.unlink()
    return path


def load_corpus_file(path: Path | None) -> StoredCorpus | None:
    """Return the corpus at `path`, or None if the file is missing or corrupt."""
    from pws_desktop.ranking.array_file import ArrayFile
    from pws_desktop.ranking.corpus import Corpus
    from pws_desktop.ranking.similarity import Similarity

    with suppress(OSError, KeyError, TypeError, ValueError):
        if path:
            file = ArrayFile(path)
            return StoredCorpus(
                path, Similarity(Corpus.from_arrays(file.arrays), file.arrays), file
            )
    return None
