"""The `pws rate`, `unrate`, `why`, `similar`, `interests` and `model` commands."""

import argparse
from typing import TYPE_CHECKING

from msgspec import to_builtins

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    parse_count,
    resolve_domain_id,
)
from pws_desktop.cli.job_progress import show_progress
from pws_desktop.cli.records import build_page_record, print_pages
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.interests import MAX_RATING, NEUTRAL_RATING, TopicKey, TopicKind

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    rate_parser = commands.add(
        "rate", _rate_page, _("rate a page from 0 (not for me) to 10; 5 is neutral")
    )
    unrate_parser = commands.add("unrate", _undo_rating, _("undo the last rating of a page"))
    why_parser = add_domain_option(commands.add("why", _explain_rank, _("explain a page’s place")))
    similar_parser = commands.add(
        "similar", _list_similar_pages, _("list the pages that are most like one")
    )
    similar_parser.add_argument("--limit", type=parse_count, default=20, metavar="N")
    for parser in (rate_parser, unrate_parser, why_parser, similar_parser):
        parser.add_argument("url", metavar="URL")
    rate_parser.add_argument("value", type=_parse_rating, metavar="VALUE")

    group = commands.add_group("interests", _("see and steer what has been learned"))
    group.add("list", _list_concepts, _("the dictionary’s concepts, with your answers"))
    add_domain_option(group.add("words", _list_words, _("the learned words and their weights")))
    for name, kind, summary in (
        ("concept", TopicKind.CONCEPT, _("answer for a concept, as in the interview")),
        ("domain", TopicKind.DOMAIN, _("say how much a domain matters")),
        ("word", TopicKind.WORD, _("set a word’s weight; 5 forgets it")),
    ):
        parser = group.add(name, _rate_topic, summary)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "value", type=_parse_optional_rating, metavar="VALUE", help=_("0 to 10, or auto")
        )
        parser.set_defaults(kind=kind)
    reset_parser = group.add("reset", _reset_profile, _("forget every rating, visit and answer"))
    reset_parser.add_argument(
        "--undo", action="store_true", help=_("bring back what the last reset forgot")
    )

    model_group = commands.add_group("model", _("the language model that adds meaning to words"))
    model_group.add("install", _install_model, _("download it (24 MB), for all spaces"))


def _parse_rating(text: str) -> int:
    if text not in map(str, range(MAX_RATING + 1)):
        raise argparse.ArgumentTypeError(_("expected a whole number from 0 to 10"))
    return int(text)


def _parse_optional_rating(text: str) -> int | None:
    return None if text == "auto" else _parse_rating(text)


def _resolve_page_id(space: Space, arguments: Arguments) -> int:
    return space.pages.require_by_url(Url.from_user_input(arguments.url)).id


def _rate_page(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.ratings.rate_pages([page_id := _resolve_page_id(space, arguments)], arguments.value)
    print_pages(space, terminal, [page_id])


def _undo_rating(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    space.ratings.delete_last_rating(page_id := _resolve_page_id(space, arguments))
    print_pages(space, terminal, [page_id])


def _explain_rank(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    [entry] = space.pages.list_entries([_resolve_page_id(space, arguments)])
    explanation = space.explainer.explain_page(entry, resolve_domain_id(space, arguments))
    if terminal.as_json:
        record = {
            **build_page_record(entry, explanation.interest),
            "parts": explanation.components,
            "words": {word.word: word.weight for word in explanation.words},
            "reasons": [
                {
                    "text": reason.text,
                    "amount": reason.amount,
                    "url": reason.page and str(reason.page.url),
                }
                for reason in explanation.reasons
            ],
            "prominence": explanation.rank_boost and to_builtins(explanation.rank_boost),
            "retention": explanation.retention
            and {**to_builtins(explanation.retention), "score": explanation.retention.score},
        }
        terminal.print_records([record], {})
        return
    lines = [
        entry.page.display_title,
        explanation.summary,
        *map(str, explanation.reasons),
        *explanation.word_lines,
        *explanation.facts,
    ]
    terminal.print_text("\n".join(lines))


def _list_similar_pages(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    ranked_pages = space.ranker.find_similar(_resolve_page_id(space, arguments), arguments.limit)
    print_pages(space, terminal, ranked_pages, _("No other page is like it."))


def _list_concepts(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    concepts = space.taxonomy.get_concepts()
    ratings = space.ratings.get_topic_ratings(TopicKind.CONCEPT)
    records = (
        {
            "name": concept.title,
            "parents": [concepts[parent].title for parent in concept.parents],
            "value": ratings.get(concept.name, NEUTRAL_RATING),
            "keywords": concept.keywords,
        }
        for concept in concepts.values()
    )
    columns = {"value": _("Answer"), "name": _("Concept"), "parents": _("Parents")}
    terminal.print_records(records, {**columns, "keywords": _("Keywords")})


def _list_words(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    words = space.explainer.list_learned_words(resolve_domain_id(space, arguments))
    columns = {"weight": _("Weight"), "overridden": _("Set by you"), "word": _("Word")}
    terminal.print_records(map(to_builtins, words), columns, _("Nothing has been learned yet."))


def _rate_topic(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    name = arguments.name
    if arguments.kind is TopicKind.CONCEPT:
        name = space.taxonomy.get_by_title(name).name
    elif arguments.kind is TopicKind.DOMAIN:
        name = str(space.domains.get_by_name(name).id)
    space.ratings.rate_topics({TopicKey(arguments.kind, name): arguments.value})


def _reset_profile(space: Space, arguments: Arguments, _terminal: Terminal) -> None:
    (space.ratings.undo_reset if arguments.undo else space.ratings.reset)()


def _install_model(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    with show_progress(_("Downloading the model")) as progress:
        directory = space.embeddings.download_model(progress)
    terminal.print_message(
        _("The model is in {folder}. “pws run” or the window has it read the pages.").format(
            folder=directory
        )
    )
