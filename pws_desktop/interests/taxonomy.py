"""The taxonomy: a built-in graph of concepts with keywords, plus a user's edits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import replace
from functools import cache

from msgspec import Struct, field

from pws_desktop.archive.domains import validate_keywords
from pws_desktop.core.errors import PwsError
from pws_desktop.core.graph_traversal import find_exclusive_subtree, find_shortest_paths
from pws_desktop.core.i18n import _
from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.models.changes import Change
from pws_desktop.models.domains import split_keywords
from pws_desktop.models.interests import Concept
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line, validate_name

ConceptsByName = Mapping[str, Concept]

_INDENT = 2
_MAX_UNDO_STEPS = 30
_EDITS_KEY, _HISTORY_KEY = "dictionary", "dictionary_history"


class _TaxonomyEdits(Struct, frozen=True):
    """The differences from the built-in taxonomy, so that the rest follows new releases."""

    changed: tuple[Concept, ...] = field(name="changed", default=())
    deleted: tuple[str, ...] = field(name="deleted", default=())


class _UndoHistory(Struct, frozen=True):
    previous_edits: list[_TaxonomyEdits] = field(name="earlier", default_factory=list)


class Taxonomy:
    """One user's editable view of the concept graph."""

    def __init__(self, store: Store, user_id: int) -> None:
        self._store = store
        self._user_id = user_id

    def get_concepts(self) -> ConceptsByName:
        edits = self._load_edits()
        if edits == _TaxonomyEdits():
            return load_builtin_concepts()
        retained = {
            name: builtin_concept
            for name, builtin_concept in load_builtin_concepts().items()
            if name not in edits.deleted
        }
        return _drop_missing_parents(
            retained | {concept.name: concept for concept in edits.changed}
        )

    def get_by_title(self, title: str) -> Concept:
        if concept := find_by_title(self.get_concepts(), title):
            return concept
        raise PwsError(_("The dictionary has no concept named “{name}”.").format(name=title))

    def add(self, title: str, keywords: Sequence[str] = (), parents: Sequence[str] = ()) -> Concept:
        with self._edit_concepts() as concepts:
            name = title = validate_name(title)
            # A renamed concept is still stored under its original name.
            while name in concepts:
                name += "+"
            return _put_concept(concepts, Concept(name, (), (), title), title, keywords, parents)

    def update(
        self, name: str, title: str, keywords: Sequence[str], parents: Sequence[str]
    ) -> Concept:
        with self._edit_concepts() as concepts:
            return _put_concept(
                concepts, _require_concept(concepts, name), title, keywords, parents
            )

    def remove(self, name: str) -> list[Concept]:
        """Remove the concept `name` and the descendants with no other parent."""
        with self._edit_concepts() as concepts:
            removed_names = find_exclusive_subtree(
                _require_concept(concepts, name).name, get_parent_names(concepts)
            )
            return [concepts.pop(removed_name) for removed_name in sorted(removed_names)]

    def reset(self) -> None:
        with self._edit_concepts() as concepts:
            concepts.clear()
            concepts.update(load_builtin_concepts())

    def is_edited(self) -> bool:
        return self._load_edits() != _TaxonomyEdits()

    def can_undo(self) -> bool:
        return bool(self._load_history())

    def undo(self) -> None:
        with self._store.write():
            if not (history := self._load_history()):
                raise PwsError(_("There is no edit of the dictionary to undo."))
            self._save_edits(history[-1], history[:-1])

    @contextmanager
    def _edit_concepts(self) -> Iterator[dict[str, Concept]]:
        with self._store.write():
            yield (concepts := dict(self.get_concepts()))
            edits = _TaxonomyEdits(
                tuple(
                    concept
                    for concept in concepts.values()
                    if concept != load_builtin_concepts().get(concept.name)
                ),
                tuple(name for name in load_builtin_concepts() if name not in concepts),
            )
            if edits != (previous_edits := self._load_edits()):
                self._save_edits(edits, [*self._load_history(), previous_edits][-_MAX_UNDO_STEPS:])

    def _load_edits(self) -> _TaxonomyEdits:
        return self._store.user_preferences.get(self._user_id, _EDITS_KEY, _TaxonomyEdits())

    def _load_history(self) -> list[_TaxonomyEdits]:
        return self._store.user_preferences.get(
            self._user_id, _HISTORY_KEY, _UndoHistory()
        ).previous_edits

    def _save_edits(self, edits: _TaxonomyEdits, history: list[_TaxonomyEdits]) -> None:
        with self._store.write(Change.INTERESTS):
            self._store.user_preferences.put(self._user_id, _EDITS_KEY, edits)
            self._store.user_preferences.put(self._user_id, _HISTORY_KEY, _UndoHistory(history))


@cache
def load_builtin_concepts() -> ConceptsByName:
    """Return the built-in concepts by English name, each after its first parent."""
    keywords: dict[str, tuple[str, ...]] = {}
    parents: dict[str, list[str]] = {}
    path: list[str] = []
    for line in (RESOURCES_DIRECTORY / "dictionary.txt").read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            name, _separator, words = line.strip().partition(":")
            path[(len(line) - len(line.lstrip())) // _INDENT :] = [name]
            keywords.setdefault(name, split_keywords(words))
            parents.setdefault(name, []).extend(path[-2:-1])
    return {name: Concept(name, keywords[name], tuple(parents[name])) for name in keywords}


def list_children(concepts: ConceptsByName, name: str | None) -> list[Concept]:
    """Return the direct children of `name`, or the root concepts if it is None."""
    return [
        concept
        for concept in concepts.values()
        if (name in concept.parents if name else not concept.parents)
    ]


def get_parent_names(concepts: ConceptsByName) -> dict[str, tuple[str, ...]]:
    return {name: concept.parents for name, concept in concepts.items()}


def find_by_title(concepts: ConceptsByName, title: str) -> Concept | None:
    """Return the concept with `title`. One that is not renamed also matches its English name."""
    normalized_title = sanitize_line(title).casefold()
    for concept in concepts.values():
        if normalized_title in (
            concept.title.casefold(),
            (concept.custom_title or concept.name).casefold(),
        ):
            return concept
    return None


def _require_concept(concepts: ConceptsByName, name: str) -> Concept:
    if name not in concepts:
        raise PwsError(_("That concept has been deleted."))
    return concepts[name]


def _put_concept(
    concepts: dict[str, Concept],
    current: Concept,
    title: str,
    keywords: Sequence[str],
    parents: Sequence[str],
) -> Concept:
    title = validate_name(title)
    if (conflicting := find_by_title(concepts, title)) and conflicting.name != current.name:
        raise PwsError(_("The dictionary already has “{name}”.").format(name=conflicting.title))
    for parent in parents:
        ancestors = find_shortest_paths(
            _require_concept(concepts, parent).name, get_parent_names(concepts)
        )
        if current.name in (parent, *ancestors):
            raise PwsError(_("That would put “{name}” inside itself.").format(name=title))
    concepts[current.name] = Concept(
        current.name,
        validate_keywords(keywords or [title]),
        tuple(dict.fromkeys(parents)),
        current.custom_title if title == current.title else title,
    )
    return concepts[current.name]


def _drop_missing_parents(concepts: ConceptsByName) -> ConceptsByName:
    return {
        name: replace(
            concept, parents=tuple(parent for parent in concept.parents if parent in concepts)
        )
        for name, concept in concepts.items()
    }
