import math

import numpy as np
import pytest

from fieldcraft.core.intervals import wilson
from fieldcraft.lab.statistics import bootstrap, mean_of, over_levels, ratings, ratings_over_levels, student_95
from fieldcraft.lab.walking_trials import group_distances


def test_wilson_matches_the_textbook():
    assert wilson(8, 10) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0, 0.1611), abs=1e-4)


def test_the_bootstrap_of_a_mean_agrees_with_its_standard_error():
    sample = np.random.default_rng(1).normal(5, 2, 400)
    value, low, high = bootstrap(sample)
    assert value == pytest.approx(sample.mean())
    assert high - low == pytest.approx(2 * 1.96 * sample.std() / 20, rel=0.08)


def test_three_wins_in_four_are_191_points():
    first, second = ratings(np.array([[0, 3000], [1000, 0.0]]))
    assert first.value - second.value == pytest.approx(400 * math.log10(3), abs=0.2)
    assert first.value + second.value == pytest.approx(3000)


def test_an_unbeaten_team_has_a_finite_rating():
    first, second = ratings(np.array([[0, 10**6], [0, 0.0]]))
    assert 1500 < first.low < first.high < 4000
    assert second.high < 1500


def test_rating_intervals_hold_the_truth_nineteen_times_in_twenty():
    lots, truth, held = np.random.default_rng(2), np.array([1300, 1450, 1500, 1550, 1700]), []
    for _ in range(200):
        wins = np.triu(lots.binomial(30, 1 / (1 + 10 ** ((truth[None] - truth[:, None]) / 400))), 1)
        found = ratings((wins + np.tril(30 - wins.T, -1)).astype(float))
        held += [rating.low < real < rating.high for rating, real in zip(found, truth, strict=True)]
    assert 0.93 < np.mean(held) < 0.97


def test_group_distances_leave_out_the_absent_and_the_lonely():
    positions = np.array([[(0, 0), (6, 0), (0, 1)], [(0, 0), (1, 0), (8, 0)], [(0, 0), (5, 5), (9, 9)]], float)
    centroid, nearest = group_distances(positions, np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0]], bool))
    assert centroid.tolist() == [3, 3, 3, 2, 5]
    assert nearest.tolist() == [6, 6, 1, 1, 7]


def test_an_entry_that_loses_everything_hardly_moves_the_others():
    alone = ratings(np.array([[0, 15], [5, 0.0]]))
    beside = ratings(np.array([[0, 15, 20], [5, 0, 20], [0, 0, 0.0]]))
    for before, after in zip(alone, beside, strict=False):
        assert after.value == pytest.approx(before.value, abs=5)
        assert after.high - after.low == pytest.approx(before.high - before.low, rel=0.1)


def test_students_t_matches_the_tables():
    found = [student_95(freedom) for freedom in (1, 2, 4, 19, 120, 10_000)]
    assert found == pytest.approx([12.706, 4.303, 2.776, 2.093, 1.980, 1.960], abs=1e-3)
    assert mean_of([1, 2, 3]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)


@pytest.mark.parametrize("levels", [3, 5, 20])
@pytest.mark.parametrize("shape", [(20, 20), (2, 2), (1.5, 1), (4, 0.7), (0.3, 0.1)])
def test_intervals_over_levels_hold_the_mean_of_all_levels(levels, shape):
    """Each level has its own chance of a win, drawn from a beta distribution, and is played 20 times."""
    lots, truth = np.random.default_rng(3), shape[0] / sum(shape)
    scores = lots.binomial(20, lots.beta(*shape, (1500, levels))) / 20
    found = np.array([over_levels(row) for row in scores])
    assert found[:, 0] == pytest.approx(scores.mean(axis=1))
    assert ((found[:, 1] <= truth) & (truth <= found[:, 2])).mean() > 0.93
    if levels == 20:  # and they are hardly wider than they must be
        assert (found[:, 2] - found[:, 1]).mean() < 1.25 * 2 * 1.96 * scores.mean(axis=1).std()


def test_an_interval_over_seeds_alone_misses_that_mean():
    lots = np.random.default_rng(3)
    found = np.array([wilson(wins, 400) for wins in lots.binomial(20, lots.beta(1.5, 1, (1500, 20))).sum(axis=1)])
    assert ((found[:, 1] <= 0.6) & (found[:, 2] >= 0.6)).mean() < 0.7


def test_few_levels_or_clean_sweeps_prove_little():
    assert over_levels([0.7]) == (0.7, 0, 1)
    assert 0.8 < over_levels([1] * 20).low < 0.86  # Clopper and Pearson give 0.83 for 20 of 20


def test_rating_intervals_over_levels_hold_the_rating_on_all_levels():
    lots, truth, held, narrow = np.random.default_rng(4), np.array([1400, 1500, 1600]), [], []

    def play(levels):
        strength = truth + lots.normal(0, 150, (levels, 3))
        wins = np.triu(lots.binomial(20, 1 / (1 + 10 ** ((strength[:, None] - strength[..., None]) / 400))), 1)
        return (wins + np.tril(20 - wins.swapaxes(1, 2), -1)).astype(float)

    overall = [rating.value for rating in ratings(play(50_000).sum(axis=0))]
    for points in (play(6) for _ in range(200)):
        for found, tally in ((ratings_over_levels(points), held), (ratings(points.sum(axis=0)), narrow)):
            tally += [rating.low < real < rating.high for rating, real in zip(found, overall, strict=True)]
    assert 0.93 < np.mean(held) < 0.99
    assert np.mean(narrow) < 0.8
