import pytest

from collodrift.lf.metrics import count_confusions, score_predictions, score_rankings


def test_scores_are_averaged_over_runs_and_over_the_true_labels_only():
    scores = score_predictions(list("aab"), [list("aab"), list("acb")])
    assert scores["lf"].to_list() == ["a", "b", "average"]
    assert scores["recall"].to_list() == [75, 100, 87.5]
    assert scores["f1"][0] == pytest.approx((100 + 200 / 3) / 2, abs=0.01)
    assert scores["recall_sd"][0] == pytest.approx(50 / 2**0.5, abs=0.01)


def test_confusions_are_counted_for_each_run():
    assert count_confusions(list("aa"), [list("aa"), list("ba")]).rows() == [
        (1, "a", "a", 2),
        (2, "a", "a", 1),
        (2, "a", "b", 1),
    ]


def test_reciprocal_rank_and_average_precision_follow_their_definitions():
    reciprocal_ranks, precisions = score_rankings([list("abcd"), list("ab"), list("x")], [{"b", "d"}, {"a"}, {"a"}])
    assert reciprocal_ranks.tolist() == [0.5, 1, 0]
    assert precisions.tolist() == [(1 / 2 + 2 / 4) / 2, 1, 0]
