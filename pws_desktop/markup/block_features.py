"""Computes the named features by which blocks are classified as main text or boilerplate."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from pws_desktop.markup.blocks import PageLayout
from pws_desktop.markup.element_roles import ROLE_NAMES
from pws_desktop.markup.page_metadata import PageMetadata

type Matrix = NDArray[np.float32]
type Floats = NDArray[np.floating]

_TAG_GROUPS = ("other", "p", "h1", "h2", "h3", "li", "pre", "table", "dt", "dd", "td")
_TAG_GROUP_INDEXES = {tag: index for index, tag in enumerate(_TAG_GROUPS)} | dict.fromkeys(
    ("h4", "h5", "h6"), _TAG_GROUPS.index("h3")
)
_SENTENCE_ENDS = frozenset('.!?。！？”"।؟')
_BOILERPLATE_PHRASE = re.compile(
    r"cookie|privacy|©|rights reserved|subscribe|newsletter|sign up|log ?in|sign in|share"
    r"|read more|learn more|related|follow us|comment|reply|cart|contact us|click here"
)
_PHRASE_SEARCH_LENGTH = 100
# Text beyond this length in one block counts as prose. Labels and menu items are shorter.
_LABEL_LENGTH = 40
_ANCESTOR_LEVELS = 4
_LOG_SCALE = 0.25
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d ?(?:[€円]|USD|EUR|kr\b|zł)")
_MIN_RECORD_COUNT = 4
_MIN_ARTICLE_PROSE_LENGTH = 600
# A listing has little prose outside its records, relative to their text.
_MAX_LISTING_PROSE_RATIO = 0.15
# The characters after the headline over which nearness to it decays by a factor of e.
_HEADLINE_RANGE = 2000
_FRAME_ROLES = (
    *("navigation", "nav_landmark", "footer", "footer_landmark", "dialog", "consent"),
    *("aside_landmark", "breadcrumb", "advert"),
)
_ROLE_INDEXES = {name: index for index, name in enumerate(ROLE_NAMES)}
_IS_CONTENT_ROLE = np.isin(ROLE_NAMES, ["main", "main_landmark", "article_landmark"])

_TEXT_FEATURES = (
    *("log_length", "link_density", "is_prose", "ends_sentence", "is_heading", "is_repeated"),
    *("is_repetition", "has_boilerplate_phrase", "ends_with_ellipsis", "starts_with_digit"),
    *("has_price", "is_in_description", "is_in_title"),
)
_TEXT_COLUMNS = {name: index for index, name in enumerate(_TEXT_FEATURES)}
_PAGE_KINDS = ("forum", "product", "listing")
# These features have a different meaning on each kind of page.
_KIND_FEATURES = (
    *("constant", "is_prose", "link_density", "is_in_records", "is_in_dominant_records"),
    *("is_near_headline", "is_outside_frame"),
)
_NEIGHBOR_FEATURE_COUNT = 5
_POSITION_FEATURES = (
    *("position", "prose_before", "is_after_headline", "prose_since_headline"),
    *("is_in_densest_container", "is_after_densest_container", "densest_container_prose"),
    *("page_log_prose", "page_link_density", "page_messages", "page_products"),
    *("log_record_count", "record_share"),
)
SCOPE_NAMES = (
    *(f"ancestor_{level}" for level in range(1, _ANCESTOR_LEVELS + 1)),
    *("same_style", "window", "wide_window"),
)
_SCOPE_FEATURES = (
    *("log_count", "log_mean_length", "link_density", "prose_share", "sentence_rate"),
    *("content_share", "has_headline"),
)
FEATURE_NAMES = (
    *_TEXT_FEATURES,
    *(
        f"{side}_{name}"
        for side in ("previous", "next")
        for name in _TEXT_FEATURES[:_NEIGHBOR_FEATURE_COUNT]
    ),
    *(f"tag_{tag}" for tag in _TAG_GROUPS),
    *(f"inside_{role}" for role in ROLE_NAMES),
    *_POSITION_FEATURES,
    *(f"{kind}_page_{name}" for kind in ("any", *_PAGE_KINDS) for name in _KIND_FEATURES),
    *(f"{scope}_{name}" for scope in SCOPE_NAMES for name in _SCOPE_FEATURES),
)
CONTEXT_FEATURE_NAMES = (
    *("score", "previous_score", "next_score", "main_text_before"),
    *(f"{scope}_{name}" for scope in SCOPE_NAMES for name in ("mean_score", "main_text_share")),
)


class BlockFeatures:
    """The features of a page's blocks, as a matrix with the columns of `FEATURE_NAMES`."""

    def __init__(self, layout: PageLayout, metadata: PageMetadata) -> None:
        blocks, elements = layout.blocks, layout.elements
        texts = [block.text for block in blocks]
        self._element_indexes = np.array([block.element_index for block in blocks])
        self._starts = np.array([element.start for element in elements])
        self._ends = np.array([element.end for element in elements])
        self.lengths = lengths = np.array(list(map(len, texts)), np.float32)
        self.is_product = metadata.is_product
        self._index_scopes(layout)
        self._weigh_roles(layout, metadata)
        link_lengths = np.minimum(np.array([b.link_length for b in blocks], np.float32), lengths)
        is_in_link = self.get_weights("link") > 0.5
        link_lengths[is_in_link] = lengths[is_in_link]
        self.link_densities = link_lengths / lengths
        prose: Floats = np.maximum(lengths - link_lengths - _LABEL_LENGTH, 0)
        tag_groups = np.array([_TAG_GROUP_INDEXES.get(e.tag, 0) for e in elements])[
            self._element_indexes
        ]
        text_features = np.column_stack(
            [
                _LOG_SCALE * np.log(lengths),
                self.link_densities,
                np.minimum(prose / 100, 1),
                [text[-1] in _SENTENCE_ENDS for text in texts],
                (tag_groups >= 2) & (tag_groups <= 4),
                *_compute_wording_features(texts, metadata),
            ]
        )
        neighbors = np.zeros((len(blocks) + 2, _NEIGHBOR_FEATURE_COUNT))
        neighbors[1:-1] = text_features[:, :_NEIGHBOR_FEATURE_COUNT]
        is_outside_frame = 1 - self.get_weights(*_FRAME_ROLES)
        content = lengths * is_outside_frame
        # Reader comments can be longer than the article, and must not make it look minor.
        prose = prose * (1 - 0.9 * self.get_weights(*_FRAME_ROLES, "comment", "review"))
        is_h1, is_in_title = tag_groups == 2, text_features[:, _TEXT_COLUMNS["is_in_title"]]
        headline = int((is_h1 + (is_h1 + is_in_title) * is_outside_frame).argmax())
        self.matrix: Matrix = np.concatenate(
            [
                text_features,
                neighbors[:-2],
                neighbors[2:],
                np.eye(len(_TAG_GROUPS))[tag_groups],
                self.role_weights,
                self._compute_position_features(prose, link_lengths, headline),
                self._compute_kind_features(metadata, text_features, prose, content, headline),
                self._compute_scope_features(text_features, link_lengths, prose, content, headline),
            ],
            axis=1,
            dtype=np.float32,
        )

    def _weigh_roles(self, layout: PageLayout, metadata: PageMetadata) -> None:
        role_bits = np.array([element.roles for element in layout.elements], "<u8").view(np.uint8)
        roles = np.unpackbits(role_bits.reshape(-1, 8), 1, len(ROLE_NAMES), "little")
        # The highest weight, 1, is that of a role whose element holds little of the page's text.
        self.role_weights = self._sum_over_ancestors(roles, self.lengths)
        self.is_forum = metadata.is_forum or self._is_discussion()
        if self.is_forum:
            # On a forum, comments are the content.
            self.role_weights[:, _ROLE_INDEXES["message"]] = self.get_weights("message", "comment")
            self.role_weights[:, _ROLE_INDEXES["comment"]] = 0

    def _is_discussion(self) -> bool:
        """Return whether the page is mostly messages, or comments with no article above them."""
        prose = np.maximum(self.lengths - _LABEL_LENGTH, 0) * (1 - self.get_weights(*_FRAME_ROLES))
        comment_length = prose @ self.get_weights("comment")
        other_length = prose.sum() - comment_length
        has_only_comments = other_length < min(comment_length, _MIN_ARTICLE_PROSE_LENGTH)
        return bool(has_only_comments) or self._measure_role("message") > 0.5

    def _compute_scope_features(
        self,
        text_features: Floats,
        link_lengths: Floats,
        prose: Floats,
        content: Floats,
        headline: int,
    ) -> Floats:
        lengths = self.lengths
        is_headline = np.arange(len(lengths)) == headline
        summands = [
            np.ones_like(lengths),
            lengths,
            link_lengths,
            prose,
            text_features[:, _TEXT_COLUMNS["ends_sentence"]],
        ]
        totals = self._sum_over_scopes(np.column_stack([*summands, content, is_headline]))
        counts, scope_lengths, scope_links, scope_prose, sentences, scope_content, headlines = (
            totals.transpose(2, 0, 1)
        )
        self._scope_lengths = scope_lengths
        scope_features = np.stack(
            [
                _LOG_SCALE * np.log(counts),
                _LOG_SCALE * np.log(scope_lengths / counts),
                scope_links / scope_lengths,
                scope_prose / (prose.sum() + 1),
                sentences / counts,
                scope_content / (content.sum() + 1),
                headlines,
            ],
            axis=2,
        )
        return scope_features.reshape(len(lengths), -1)

    def _compute_kind_features(
        self,
        metadata: PageMetadata,
        text_features: Floats,
        prose: Floats,
        content: Floats,
        headline: int,
    ) -> Floats:
        """Return the features of records, then `_KIND_FEATURES` for each kind of page."""
        record_counts, record_shares = self._find_records(content)
        is_in_dominant_records = (record_shares > 0) & (record_shares >= record_shares.max())
        price_count = (text_features[:, _TEXT_COLUMNS["has_price"]] * is_in_dominant_records).sum()
        is_listing = not (self.is_forum or self.is_product) and (
            metadata.is_listing
            or price_count >= 2 * _MIN_RECORD_COUNT
            or prose @ (record_shares == 0)
            < _MAX_LISTING_PROSE_RATIO * content @ is_in_dominant_records
        )
        distances = content.cumsum() - content[:headline].sum()
        kind_features = np.column_stack(
            [
                np.ones_like(content),
                text_features[:, _TEXT_COLUMNS["is_prose"]],
                self.link_densities,
                record_shares > 0,
                is_in_dominant_records,
                (distances > 0) * np.exp(-np.abs(distances) / _HEADLINE_RANGE),
                1 - self.get_weights(*_FRAME_ROLES),
            ]
        )
        flags = (1, self.is_forum, self.is_product, is_listing)
        columns = [_LOG_SCALE * np.log1p(record_counts), record_shares]
        return np.column_stack([*columns, *(kind_features * flag for flag in flags)])

    def get_weights(self, *roles: str) -> NDArray[np.float64]:
        """Return each block's highest weight among `roles`."""
        weights: NDArray[np.float64] = self.role_weights[
            :, [_ROLE_INDEXES[role] for role in roles]
        ].max(axis=1)
        return weights

    def measure_container_shares(self, mask: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return the share of the text in each block's container that `mask` selects."""
        offsets = np.concatenate([[0], (mask * self.lengths).cumsum(dtype=np.float64)])
        selected = offsets[self._scope_ends[:, 0]] - offsets[self._scope_starts[:, 0]]
        shares: NDArray[np.float64] = selected / self._scope_lengths[:, 0]
        return shares

    def _measure_role(self, role: str) -> float:
        """Return the share of the page's text that is inside elements with `role`."""
        return float(self.lengths @ self.get_weights(role) / self.lengths.sum())

    def _find_records(self, content: Floats) -> NDArray[np.float64]:
        """Return the size and the share of `content` of the largest list of records at each block.

        Records are elements of one style with several blocks each, such as posts or product cards.
        """
        offsets = np.concatenate([[0], content.cumsum()]) / (content.sum() + 1)
        sizes = self._ends - self._starts
        indexes = ((sizes > 1) & (sizes < 30) & self._has_class).nonzero()[0]
        styles = self._element_style_ids[indexes]
        counts = np.bincount(styles)[styles]
        shares = np.bincount(styles, offsets[self._ends[indexes]] - offsets[self._starts[indexes]])
        records = np.zeros((2, len(content)))
        is_record = counts >= _MIN_RECORD_COUNT
        columns = (shares[styles], counts, self._starts[indexes], self._ends[indexes])
        for share, count, start, end in sorted(
            zip(*(column[is_record].tolist() for column in columns), strict=True)
        ):
            records[0, start:end], records[1, start:end] = count, min(share, 1)
        return records

    def compute_context(self, scores: Matrix) -> Matrix:
        """Return the columns of `CONTEXT_FEATURE_NAMES`, from a first pass's block `scores`."""
        main_lengths = scores * self.lengths
        total_length = main_lengths.sum() + 1
        sums = self._sum_over_scopes(main_lengths[:, None])[:, :, 0]
        padded_scores = np.concatenate([[0], scores, [0]])
        scope_features = np.stack([sums / self._scope_lengths, sums / total_length], axis=2)
        columns = [scores, padded_scores[:-2], padded_scores[2:]]
        columns += [main_lengths.cumsum() / total_length, scope_features.reshape(len(scores), -1)]
        return np.column_stack(columns).astype(np.float32)

    def _index_scopes(self, layout: PageLayout) -> None:
        """Find each block's ancestors, skipping wrappers, and the blocks styled like it."""
        elements = layout.elements
        larger_ancestors, style_ids = [0], [0]
        ids_by_style: dict[tuple[str, str, str, str], int] = {}
        for element in elements[1:]:
            parent = elements[element.parent_index]
            is_wrapper = parent.start == element.start and parent.end == element.end
            larger_ancestors.append(
                larger_ancestors[element.parent_index] if is_wrapper else element.parent_index
            )
            # Later classes often hold a record's id or state.
            class_name, parent_class_name = element.class_name[:12], parent.class_name[:12]
            style = (element.tag, class_name, parent.tag, parent_class_name)
            style_ids.append(ids_by_style.setdefault(style, len(ids_by_style) + 1))
        self._element_style_ids = np.array(style_ids)
        self._style_ids = self._element_style_ids[self._element_indexes]
        self._has_class = np.array([bool(element.class_name) for element in elements])
        parents, own = np.array(larger_ancestors), self._element_indexes
        levels = [np.where(self._ends[own] - self._starts[own] > 1, own, parents[own])]
        for _level in range(_ANCESTOR_LEVELS - 1):
            levels.append(parents[levels[-1]])
        self._ancestors = np.column_stack(levels)
        positions, radii = np.arange(len(own))[:, None], np.array([3, 12])
        self._scope_starts = np.hstack(
            [self._starts[self._ancestors], np.maximum(positions - radii, 0)]
        )
        self._scope_ends = np.hstack(
            [self._ends[self._ancestors], np.minimum(positions + radii + 1, len(own))]
        )

    def _sum_over_scopes(self, values: Floats) -> NDArray[np.float64]:
        """Return the sums of the columns of `values`, indexed by block, scope and column."""
        prefix_sums = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values, axis=0, dtype=np.float64, out=prefix_sums[1:])
        range_sums = prefix_sums[self._scope_ends] - prefix_sums[self._scope_starts]
        style_sums = np.column_stack([np.bincount(self._style_ids, column) for column in values.T])
        return np.concatenate(
            [
                range_sums[:, :_ANCESTOR_LEVELS],
                style_sums[self._style_ids, None],
                range_sums[:, _ANCESTOR_LEVELS:],
            ],
            axis=1,
        )

    def _sum_over_ancestors(self, roles: NDArray[np.uint8], lengths: Matrix) -> NDArray[np.float64]:
        offsets = np.concatenate([[0], lengths.cumsum(dtype=np.float64)])
        indexes, role_indexes = roles.nonzero()
        starts, ends = self._starts[indexes], self._ends[indexes]
        shares = (offsets[ends] - offsets[starts]) / offsets[-1]
        weights = np.where(_IS_CONTENT_ROLE[role_indexes], 1, 1 - shares**2)
        role_count = len(ROLE_NAMES)
        size = len(offsets) * role_count
        changes = np.bincount(starts * role_count + role_indexes, weights, size) - np.bincount(
            ends * role_count + role_indexes, weights, size
        )
        return np.minimum(changes.reshape(-1, role_count)[:-1].cumsum(axis=0), 1.0)

    def _compute_position_features(
        self, prose: Floats, link_lengths: Floats, headline: int
    ) -> NDArray[np.float64]:
        positions, total_prose = np.arange(len(prose)), prose.sum() + 1
        prose_before = (prose.cumsum() - prose) / total_prose
        container_scores = np.bincount(
            self._ancestors[:, :2].ravel(), np.outer(prose, [1, 0.5]).ravel()
        )
        densest = container_scores.argmax()
        start, end = self._starts[densest], self._ends[densest]
        columns = [
            positions / len(prose),
            prose_before,
            positions >= headline,
            prose_before - prose_before[headline],
            (positions >= start) & (positions < end),
            positions >= end,
            prose[start:end].sum() / total_prose,
            _LOG_SCALE * np.log(total_prose),
            link_lengths.sum() / self.lengths.sum(),
            self._measure_role("message"),
            self._measure_role("product"),
        ]
        features = np.empty((len(prose), len(columns)))
        for index, column in enumerate(columns):
            features[:, index] = column
        return features


def _compute_wording_features(texts: list[str], metadata: PageMetadata) -> list[list[bool]]:
    title, description = metadata.title, metadata.description[:50]
    counts = Counter(texts)
    first_indexes = {text: index for index, text in reversed(list(enumerate(texts)))}
    return [
        [counts[text] > 1 for text in texts],
        [first_indexes[text] != index for index, text in enumerate(texts)],
        [bool(_BOILERPLATE_PHRASE.search(text[:_PHRASE_SEARCH_LENGTH].lower())) for text in texts],
        [text.endswith(("…", "...", "…]")) for text in texts],
        [text[0] in "0123456789$€£" for text in texts],
        [len(text) < _PHRASE_SEARCH_LENGTH and bool(_PRICE.search(text)) for text in texts],
        [bool(description) and description in text for text in texts],
        [3 * len(text) > len(title) and text in title for text in texts],
    ]
