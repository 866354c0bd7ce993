import math

import numpy as np
import pytest
from support.floor_plans import screen
from support.layouts import points_in, rubble

import fieldcraft as fc
from fieldcraft.tactics.positioning.terms import TERMS

THREAT = (30, 3)


@pytest.fixture(scope="module")
def nav():
    return fc.Navigator(screen(), 0.4)


@pytest.fixture(scope="module")
def analysis(nav):
    return fc.Analysis(nav, cache=False)


def test_the_nearest_hidden_place_is_round_the_end_of_the_wall(nav, analysis):
    (best,) = analysis.positions((14, 14), 15, {"near": 1}, require=["hidden"], threats=[THREAT])
    assert not nav.line_of_sight(THREAT, best.point)
    assert math.dist(best.point, (11, 17)) < 3
    assert best.terms == {"hidden": 1, "near": pytest.approx(best.score)}


def test_no_answer_where_cover_is_near_by_crow_but_far_on_foot(analysis):
    assert analysis.positions((30, 15), 10, {}, require=["hidden"], threats=[THREAT]) == []


def test_hidden_from_one_with_a_line_of_fire_to_another(nav, analysis):
    weights, required = {"range": 2, "cover": 1}, ["hidden", "line_of_fire"]
    (best,) = analysis.positions(
        (30, 25), 25, weights, require=required, threats=[THREAT], enemy=(55, 25), preferred_range=15, shoot_range=20
    )
    assert nav.line_of_sight(best.point, (55, 25))
    assert not nav.line_of_sight(best.point, THREAT)
    assert math.dist(best.point, (55, 25)) == pytest.approx(15, abs=1.5)
    assert best.point[1] < 19


def test_a_place_that_is_taken_goes_to_nobody_else(analysis):
    taken = []
    for _ in range(4):
        taken.append(analysis.positions((30, 20), 10, {"near": 1}, require=["free"], taken=taken)[0].point)
    assert min(math.dist(a, b) for k, a in enumerate(taken) for b in taken[:k]) >= 2.5


def test_a_negative_weight_counts_against(analysis):
    toward, away = (analysis.positions((30, 8), 6, {"near_place": w}, place=(33, 8))[0] for w in (1, -1))
    assert toward.terms["near_place"] > 0.7
    assert away.terms["near_place"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_every_term_is_what_it_says(seed):
    nav = fc.Navigator(rubble(seed), 0.2)
    analysis = fc.Analysis(nav, sight_range=30, cache=False)
    origin, weak, strong, ally, target, place = points_in(nav._nav_data().region, 6, seed)
    weights = dict(zip(TERMS, np.random.default_rng(seed).uniform(-1, 2, len(TERMS)), strict=True))
    found = analysis.positions(
        origin,
        14,
        weights,
        threats=[weak, fc.Player(strong, strength=3, range=20)],
        allies=[fc.Player(ally, range=25)],
        taken=[origin],
        enemy=fc.Player(target, facing=(0, 2)),
        place=place,
        preferred_range=10,
        shoot_range=18,
        count=10**6,
    )
    assert len(found) > 5
    scores = [position.score for position in found]
    assert scores == pytest.approx(sorted(scores, reverse=True))

    for position in found:
        p, spots = position.point, analysis.spots
        row, aim = analysis.spot_at(p), math.dist(p, target)
        sees = {q: math.dist(p, q) <= 30 and nav.line_of_sight(p, q) for q in (weak, strong, target, place)}
        expected = {
            "hidden": 1 - (sees[weak] + 3 * sees[strong]) / 4,
            "line_of_fire": sees[target] and aim <= 18,
            "range": max(0, 1 - abs(aim - 10) / 10),
            "flank": 0.5 - 0.5 * (p[1] - target[1]) / aim,
            "away": min(1, math.dist(p, weak) / 30, math.dist(p, strong) / 20),
            "allies": max(0, 1 - math.dist(p, ally) / 25),
            "free": math.dist(p, origin) >= 2.5,
            "overlooks": sees[place],
            "near_place": max(0, 1 - math.dist(p, place) / 14),
            "choke": max(0, 1 - spots.choke_distance[row] / 10),
            **{name: getattr(spots, name)[row] for name in ("ambush", "watch", "hiding", "exposure", "traffic")},
        }
        assert [position.terms[name] for name in expected] == pytest.approx([float(v) for v in expected.values()])
        assert 0 <= position.terms["near"] <= 1 - nav.path(origin, p).length / 14 + 1e-6
        assert expected["hidden"] * spots.cover[row] - 1e-6 <= position.terms["cover"] <= spots.cover[row] + 1e-6
        assert position.score == pytest.approx(sum(weights[name] * value for name, value in position.terms.items()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": {"hiden": 1}}, "Did you mean 'hidden'"),
        ({"weights": {"near": math.nan}}, r"weights\['near'\] must be a number"),
        ({"weights": ["near"]}, "must be a dict"),
        ({"weights": {"flank": 1}}, "enemy="),
        ({"weights": {"range": 1}, "enemy": (1, 1)}, "preferred_range"),
        ({"require": ["overlooks"]}, "place="),
        ({"require": {"near": 2}}, "from 0 to 1"),
        ({"threats": (30, 3)}, "even for one"),
        ({"within": -1}, "within must be"),
        ({"count": 0}, "count must be"),
    ],
)
def test_mistakes_are_named(analysis, arguments, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        analysis.positions(**{"around": (5, 5), "within": 5, "weights": {}, **arguments})
