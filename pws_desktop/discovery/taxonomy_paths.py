"""Map a domain to taxonomy concepts, and find paths to broader or narrower ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.graph_traversal import find_shortest_paths
from pws_desktop.core.i18n import _
from pws_desktop.interests.taxonomy import (
    ConceptsByName,
    find_by_title,
    get_parent_names,
    list_children,
)
from pws_desktop.models.domain_derivation import PATH_SEPARATOR, DerivationDirection, DomainProposal
from pws_desktop.models.domains import Domain
from pws_desktop.models.interests import Concept
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.tokenizer import stem_word, tokenize_words

# The concept titles along a path, broadest first.
TaxonomyPath = tuple[str, ...]

# One shared keyword, such as "index", is not enough to match a concept.
_MIN_MATCH_SCORE = 2


def match_concepts(concepts: ConceptsByName, domain: Domain) -> list[Concept]:
    """Match `domain` by name, or else by keywords. A combined domain matches several."""
    if concept := find_by_title(concepts, domain.name):
        return [concept]
    domain_keywords = set(domain.keywords)
    if combined := [
        candidate
        for candidate in concepts.values()
        if candidate.keywords[1:] and domain_keywords >= set(candidate.keywords)
    ]:
        return combined
    weights = Counter(_stem_words(" ".join([domain.name, *domain.query])))

    def score_concept(concept: Concept) -> int:
        phrases = [set(_stem_words(phrase)) for phrase in (concept.title, *concept.keywords)]
        shared = [phrase for phrase in phrases if phrase <= weights.keys()]
        matches_main_phrase = any(phrase and phrase in shared for phrase in phrases[:2])
        return sum(weights[word] for word in set().union(*shared)) + matches_main_phrase

    best = max(concepts.values(), key=score_concept, default=None)
    return [best] if best and score_concept(best) >= _MIN_MATCH_SCORE else []


def find_paths(
    concepts: ConceptsByName, domain: Domain, direction: DerivationDirection
) -> dict[Concept, TaxonomyPath]:
    """Return the ancestors or descendants of the concepts of `domain`, nearest first."""
    is_broadening = direction is DerivationDirection.BROADEN
    adjacency = (
        get_parent_names(concepts)
        if is_broadening
        else {
            name: tuple(candidate.name for candidate in list_children(concepts, name))
            for name in concepts
        }
    )
    starts = match_concepts(concepts, domain)
    paths = (
        path for start in starts for path in find_shortest_paths(start.name, adjacency).values()
    )
    paths_by_concept: dict[Concept, TaxonomyPath] = {}
    for path in sorted(paths, key=len):
        titles = tuple(concepts[name].title for name in path)
        paths_by_concept.setdefault(concepts[path[-1]], titles[::-1] if is_broadening else titles)
    return paths_by_concept


def get_adjacent_concepts(paths_by_concept: dict[Concept, TaxonomyPath]) -> list[Concept]:
    return [concept for concept, title_path in paths_by_concept.items() if len(title_path) == 2]


def format_path(title_path: TaxonomyPath) -> str:
    return " → ".join(title_path)


def build_proposal_from_paths(
    domain: Domain, direction: DerivationDirection, selected_paths: dict[Concept, TaxonomyPath]
) -> DomainProposal:
    """Propose one domain that combines the keywords and paths of `selected_paths`."""
    targets = sorted(selected_paths, key=lambda concept: concept.title)
    # Interleave the keywords, because some engines use only the first few.
    keywords = filter(None, chain(*zip_longest(*(concept.keywords for concept in targets))))
    return DomainProposal(
        domain.id,
        direction,
        " + ".join(concept.title for concept in targets),
        tuple(dict.fromkeys(keywords)),
        PATH_SEPARATOR.join(format_path(selected_paths[concept]) for concept in targets),
    )


def format_custom_label(domain: Domain, direction: DerivationDirection, name: str) -> str:
    """Return the edge label for a domain `name` that is not from the taxonomy."""
    title_path = domain.name, sanitize_line(name)
    return format_path(title_path[::-1] if direction is DerivationDirection.BROADEN else title_path)


def build_proposal(
    concepts: ConceptsByName,
    domain: Domain,
    direction: DerivationDirection,
    targets: Sequence[Concept] = (),
    name: str = "",
    keywords: Sequence[str] = (),
) -> DomainProposal:
    """Propose `targets`, or else `keywords`, or else all parent concepts."""
    if keywords and not targets:
        name = name or keywords[0]
        label = format_custom_label(domain, direction, name)
        return DomainProposal(domain.id, direction, name, tuple(keywords), label)
    paths_by_concept = find_paths(concepts, domain, direction)
    if not targets and direction is DerivationDirection.BROADEN:
        targets = get_adjacent_concepts(paths_by_concept)
    if not targets or not paths_by_concept.keys() >= set(targets):
        raise PwsError(describe_choices(concepts, domain, direction))
    path_proposal = build_proposal_from_paths(
        domain, direction, {concept: paths_by_concept[concept] for concept in targets}
    )
    keywords = tuple(keywords) or path_proposal.keywords
    return DomainProposal(
        domain.id, direction, name or path_proposal.name, keywords, path_proposal.label
    )


def describe_choices(
    concepts: ConceptsByName, domain: Domain, direction: DerivationDirection
) -> str:
    """Return a message that lists the possible targets, or explains why there are none."""
    titles = ", ".join(concept.title for concept in find_paths(concepts, domain, direction))
    is_broadening = direction is DerivationDirection.BROADEN
    if not match_concepts(concepts, domain):
        text = _("“{name}” is not in the dictionary. Give keywords of your own.")
    elif titles and is_broadening:
        text = _("“{name}” can be broadened to: {titles}.")
    elif titles:
        text = _("“{name}” can be narrowed to: {titles}.")
    elif is_broadening:
        text = _("The dictionary has nothing above “{name}”. Give keywords of your own.")
    else:
        text = _("The dictionary has nothing under “{name}”. Give keywords of your own.")
    return text.format(name=domain.label, titles=titles)


def _stem_words(text: str) -> list[str]:
    return [stem_word(word) for word in tokenize_words(text)]
