import pytest

from pws_desktop.models.pages import FetchHistory, RetentionFeatures
from pws_desktop.ranking.retention import (
    RetentionScore,
    compute_dense_ranks,
    compute_engine_score,
    compute_retention_scores,
)


def test_first_example_from_paper_is_reproduced():
    # Page i has size 16 − i. In the published figures, the tenth and eleventh pages share a rank.
    ranks = compute_dense_ranks([15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 6, 5, 4, 3, 2])
    scores = [RetentionScore(0, 0, rank, 0, size, 0).score for size, rank in enumerate(ranks, 1)]
    published = [1, 0.5, 0.3034, 0.1803, 0.1243, 0.0930, 0.0734, 0.0601, 0.0506, 0.0434]
    published += [0.0417, 0.0366, 0.0325, 0.0291, 0.0264]
    assert scores == pytest.approx(published, abs=1e-4)


def test_dense_ranks_share_ties_without_gaps():
    assert compute_dense_ranks([3, 9, 3, 1]) == [2, 1, 2, 3]


def test_last_rank_in_two_engines_beats_first_rank_in_one():
    assert (
        compute_engine_score([1000, 1000])
        > compute_engine_score([1])
        > compute_engine_score([2])
        > compute_engine_score([])
    )


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ({"pinned": True}, {"positions": (1,) * 6}),
        ({"visit_count": 1}, {}),
        ({"rating": 6}, {}),
        ({}, {"rating": 4}),
        ({"kilobytes": 10}, {"kilobytes": 1000}),
        (
            {"history": FetchHistory(success_count=4)},
            {"history": FetchHistory(success_count=4, change_count=3)},
        ),
        (
            {"history": FetchHistory(success_count=4)},
            {"history": FetchHistory(success_count=4, failure_count=4)},
        ),
    ],
    ids=["pin", "visit", "liked", "disliked", "size", "change", "failures"],
)
def test_each_signal_affects_retention(better, worse):
    retention_by_id = compute_retention_scores(
        [
            RetentionFeatures(1, **better),
            RetentionFeatures(2, **worse),
            RetentionFeatures(3, rating=10),
        ]
    )
    assert retention_by_id[1].score > retention_by_id[2].score


def test_interest_outweighs_reliability():
    reliable = RetentionFeatures(1, (9,), history=FetchHistory(success_count=1000))
    failing = RetentionFeatures(2, (1,), history=FetchHistory(success_count=1, failure_count=1000))
    retention_by_id = compute_retention_scores([reliable, failing])
    assert retention_by_id[2].score > retention_by_id[1].score
