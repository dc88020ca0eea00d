"""The `pws dictionary` commands, which edit the taxonomy."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pws_desktop.cli.arguments import Arguments, CommandGroup, add_graph_options
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.models.interests import Concept

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("dictionary", _("edit the concepts along which domains evolve"))
    group.add("list", _list_concepts, _("list the concepts"))
    add_parser = group.add("add", _add_concept, _("add a concept"))
    edit_parser = group.add("edit", _edit_concept, _("rename, move or change a concept"))
    remove_parser = group.add(
        "remove", _remove_concept, _("delete a concept and those that hang from it alone")
    )
    group.add("reset", _reset_taxonomy, _("go back to the built-in dictionary"))
    group.add("undo", _undo_edit, _("take back the last edit or reset"))
    for parser in (add_parser, edit_parser, remove_parser):
        parser.add_argument("name", metavar="NAME")
    add_graph_options(add_parser, edit_parser)


def _print_concepts(space: Space, terminal: Terminal, concepts: Iterable[Concept]) -> None:
    concepts = list(concepts)
    titles = {
        concept.name: concept.title
        for concept in (*space.taxonomy.get_concepts().values(), *concepts)
    }
    records = (
        {
            "name": concept.title,
            "keywords": concept.keywords,
            "parents": [titles[parent] for parent in concept.parents],
        }
        for concept in concepts
    )
    columns = {"name": _("Concept"), "parents": _("Parents"), "keywords": _("Keywords")}
    terminal.print_records(records, columns, _("The dictionary is empty."))


def _resolve_parents(space: Space, arguments: Arguments) -> list[str]:
    return [space.taxonomy.get_by_title(name).name for name in arguments.parent]


def _list_concepts(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_concepts(space, terminal, space.taxonomy.get_concepts().values())


def _add_concept(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    parents = _resolve_parents(space, arguments)
    _print_concepts(
        space, terminal, [space.taxonomy.add(arguments.name, arguments.keywords or (), parents)]
    )


def _edit_concept(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    original = space.taxonomy.get_by_title(arguments.name)
    edited = space.taxonomy.update(
        original.name,
        original.title if arguments.new_name is None else arguments.new_name,
        original.keywords if arguments.keywords is None else arguments.keywords,
        _resolve_parents(space, arguments) or (() if arguments.no_parent else original.parents),
    )
    _print_concepts(space, terminal, [edited])


def _remove_concept(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    _print_concepts(
        space, terminal, space.taxonomy.remove(space.taxonomy.get_by_title(arguments.name).name)
    )


def _reset_taxonomy(space: Space, _arguments: Arguments, _terminal: Terminal) -> None:
    space.taxonomy.reset()


def _undo_edit(space: Space, _arguments: Arguments, _terminal: Terminal) -> None:
    space.taxonomy.undo()
