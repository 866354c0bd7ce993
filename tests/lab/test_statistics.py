import math

import numpy as np
import pytest

from fieldcraft.core.intervals import wilson
from fieldcraft.lab.statistics import bootstrap, ratings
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
