"""Peeking, by position queries and by footwork, judged with three plain rays each way."""

import itertools
import math

import numpy as np
import pytest
import shapely
from support.layouts import points_in, rubble

import fieldcraft as fc

RADIUS = 0.4


def share_seen(nav, eye, body):
    """0 if the body's centre is hidden, a half if an edge is, and otherwise 1."""
    across = np.array([eye[1] - body[1], body[0] - eye[0]]) * RADIUS / math.dist(eye, body)
    edges = [nav.line_of_sight(eye, body + side * across) for side in (-1, 1)]
    return 0 if not nav.line_of_sight(eye, body) else 1 if all(edges) else 0.5


def crate(turn):
    wall = shapely.affinity.rotate(shapely.box(18, -3, 20, -0.8), turn, origin=(0, 0))
    return fc.Navigator(fc.Level(shapely.box(-30, -30, 30, 30), [wall]), RADIUS)


def turned(point, turn):
    return np.array(shapely.affinity.rotate(shapely.Point(point), turn, origin=(0, 0)).coords[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_terms_about_shots_agree_with_rays(seed):
    nav = fc.Navigator(rubble(seed), RADIUS)
    analysis, peeks = fc.Analysis(nav, cache=False), 0
    for here, threat in np.reshape(points_in(nav._nav_data().region, 40, seed), (-1, 2, 2)):
        weights = {"offence": 1, "under_fire": -3}
        for best in analysis.positions(here, 8, weights, threats=[threat], combat="tactical", count=4):
            point, chance = np.array(best.point), max(0, 1 - (math.dist(best.point, threat) / 40) ** 2) ** 2
            assert best.terms["offence"] == pytest.approx(chance * share_seen(nav, point, threat))
            assert best.terms["under_fire"] == pytest.approx(chance * share_seen(nav, threat, point) / 3)
            assert nav.path(here, point)
            peeks += best.score > 0
    assert peeks > 10


@pytest.mark.parametrize("turn", [0, 37, 200])
def test_a_query_finds_the_place_to_peek_only_where_cover_counts(turn):
    nav, weights = crate(turn), {"offence": 1, "under_fire": -3}
    found = {
        combat: fc.Analysis(nav, cache=False).positions(
            turned((24, 2), turn), 8, weights, threats=[(0, 0)], combat=combat
        )
        for combat in ("classic", "tactical")
    }
    point = np.array(found["tactical"][0].point)
    assert (share_seen(nav, point, np.zeros(2)), share_seen(nav, (0, 0), point)) == (1, 0.5)
    assert found["classic"][0].score == pytest.approx(0)


def test_fire_on_the_way_keeps_a_bot_from_crossing_a_lane():
    walls = [shapely.box(0, 2, 20, 3), shapely.box(0, -3, 20, -2)]
    analysis = fc.Analysis(fc.Navigator(fc.Level(shapely.box(0, -20, 30, 20), walls), RADIUS), cache=False)
    ask = {"require": ["hidden"], "threats": [(1, 0)], "place": (22, -8), "combat": "tactical"}
    bold, wary = (
        analysis.positions((22, 6), 20, {"near_place": 1, "fire_on_way": -cost}, **ask)[0] for cost in (0, 20)
    )
    assert bold.point[1] < -2 < 2 < wary.point[1]


def test_surprise_crossfire_and_in_place_pick_their_sides():
    analysis = fc.Analysis(fc.Level(shapely.box(-30, -30, 30, 30)), cache=False)
    threats, around = [fc.Player((0, 0), facing=(1, 0))], (12, 0)
    (x, y), (cx, cy) = (
        analysis.positions(around, 14, {term: 1}, threats=threats, taken=[(20, 0)], combat="tactical")[0].point
        for term in ("surprise", "crossfire")
    )
    assert abs(y) > 1.5 * x
    assert abs(cy) > 1.5 * abs(cx)
    inside = analysis.positions(around, 14, {"near": 1}, require=["in_place"], place=(0, 0), place_radius=3)[0]
    assert math.hypot(*inside.point) <= 3


@pytest.mark.parametrize("turn", [0, 37, 200])
@pytest.mark.parametrize("start", [(21, 0.8), (21, -1.6), (22.5, -0.1)])
def test_footwork_steps_into_partial_cover_and_stays(turn, start):
    nav, here, last = crate(turn), turned(start, turn), None
    footwork = fc.Footwork(nav, combat="tactical", weights={"hidden": 1.2})
    for _ in range(12):
        step = footwork.step(here, [(0, 0)], previous=last)
        here, last = here + 0.5 * np.array(step.direction), step.direction
    assert (share_seen(nav, here, np.zeros(2)), share_seen(nav, (0, 0), here)) == (1, 0.5)
    assert last == (0, 0)


def test_commitment_stops_a_bot_from_vibrating_at_the_edge_of_range():
    nav = fc.Navigator(fc.Level(shapely.box(-40, -40, 40, 40)), RADIUS)

    def reversals(commit):
        footwork, here, steps = (
            fc.Footwork(nav, shoot_range=25, weights={"hidden": 1.2, "commit": commit}),
            (24.9, 0),
            [],
        )
        for tick in range(50):
            step = footwork.step(here, [(0, 0)], ready=tick % 5 == 0, previous=steps[-1] if steps else None)
            if any(step.direction):
                here, steps = np.add(here, 0.5 * np.array(step.direction)), [*steps, step.direction]
        return sum(np.dot(a, b) < 0 for a, b in itertools.pairwise(steps))

    assert reversals(0) > 8
    assert reversals(0.5) == 0
