"""Blends a profile's interest scores with prior scores."""

import numpy as np

from pws_desktop.models.pages import PagePriors, RankedPages
from pws_desktop.ranking.profile import NEUTRAL_INTEREST, InterestProfile


def blend_scores(
    profile: InterestProfile | None, priors: PagePriors, prior_weight: float
) -> RankedPages:
    """Return the pages of `priors` by descending blended score."""
    ids, prior_scores = np.asarray(priors.page_ids), np.zeros(len(priors.page_ids))
    prior_scores[np.searchsorted(ids, list(priors.scores))] = list(priors.scores.values())
    profile_scores = profile.get_scores(ids) if profile else NEUTRAL_INTEREST
    scores = (1 - prior_weight) * profile_scores + prior_weight * prior_scores
    order = np.argsort(-scores, kind="stable")
    return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))
