"""Selects the blocks of a page's main text, from the classifier's scores and from markup rules."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pws_desktop.markup.block_classifier import score_blocks
from pws_desktop.markup.block_features import BlockFeatures, Matrix
from pws_desktop.markup.blocks import PageLayout
from pws_desktop.markup.page_metadata import PageMetadata

type Mask = NDArray[np.bool_]

_EXCLUDED_ROLES = ("nav_landmark", "footer_landmark", "consent")
_BOILERPLATE_ROLES = (
    *_EXCLUDED_ROLES,
    *("navigation", "breadcrumb", "footer", "sidebar", "related", "sharing", "promotion"),
    *("advert", "dialog", "comment", "button", "hidden", "undisplayed"),
)
# The classifier was fitted on full pages. On a page with fewer blocks, rules are more reliable.
_MIN_CLASSIFIED_BLOCK_COUNT = 25
# Unmarked text inside an element that is mostly main text belongs to it, however short it is.
_MIN_CONTAINER_SHARE = 0.8
# By output. Below 1, uncertain blocks are kept more often. Chosen by cross-validation.
_SCORE_EXPONENTS = np.array([0.7, 1], np.float32)
_MAX_LINK_DENSITY = 0.8
_MIN_ROLE_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class MainContent:
    """For each block, whether it is main text, and whether it is in an article's body."""

    is_main_text: list[bool]
    is_article_body: list[bool]


def select_main_content(layout: PageLayout, metadata: PageMetadata) -> MainContent:
    if not layout.blocks:
        return MainContent([], [])
    features = BlockFeatures(layout, metadata)
    return select_by_scores(features, score_blocks(features))


def select_by_scores(features: BlockFeatures, scores: Matrix) -> MainContent:
    is_unmarked = features.get_weights(*_BOILERPLATE_ROLES) < _MIN_ROLE_WEIGHT
    is_plain = is_unmarked & (features.link_densities < _MAX_LINK_DENSITY)
    excluded_roles = [*_EXCLUDED_ROLES, "comment", *(["review"] if features.is_product else [])]
    is_allowed = features.get_weights(*excluded_roles) < _MIN_ROLE_WEIGHT
    masks = []
    for output_scores in (scores**_SCORE_EXPONENTS).T:
        mask = _maximize_expected_f1(output_scores * is_allowed, features.lengths) & is_allowed
        if len(mask) < _MIN_CLASSIFIED_BLOCK_COUNT:
            mask = is_unmarked & (mask | is_plain)
        mask |= is_plain & (features.measure_container_shares(mask) >= _MIN_CONTAINER_SHARE)
        candidates = (mask, is_unmarked, np.ones_like(mask))
        masks.append(next(candidate for candidate in candidates if candidate.any()).tolist())
    return MainContent(*masks)


def _maximize_expected_f1(scores: Matrix, lengths: Matrix) -> Mask:
    """Select the best blocks. The threshold is lower on a page where no block is certain."""
    order = np.argsort(-scores)
    expected_overlaps = (scores * lengths)[order].cumsum()
    expected_f1 = expected_overlaps / (lengths[order].cumsum() + expected_overlaps[-1])
    mask: Mask = scores >= scores[order[expected_f1.argmax()]]
    return mask
