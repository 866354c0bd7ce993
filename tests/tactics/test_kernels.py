"""The kernels that a compiled tick calls, against the library's exact answers and against plain arithmetic."""

import math

import numpy as np
import pytest
from support.floor_plans import screen
from support.layouts import points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh.mesh import NONE, centroids
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.navmesh.surfaces import walking_mesh
from fieldcraft.tactics.ground import sight_of
from fieldcraft.tactics.influences import ALLY, INFLUENCE, TARGET, THREAT
from fieldcraft.tactics.positioning import query as picking
from fieldcraft.tactics.positioning import terms
from fieldcraft.tactics.routing import costs
from fieldcraft.tactics.routing.influence_map import new_influence_scratch, sample_faces, weigh
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.tactics.spatial.inputs import flat_inputs
from fieldcraft.tactics.spatial.spot_graph import empty_graph, new_scratch, sees


class Arena:
    def __init__(self, level):
        self.nav = fc.Navigator(level, 0.4)
        self.region, self.seeing = self.nav._nav_data().region, self.nav._seeing()
        self.mesh = walking_mesh(level, self.region, 3.0)
        self.sight = sight_of(self.nav._agent_type)
        self.graph = analyse(flat_inputs(level, level.walkable, self.region, self.mesh, self.sight), 40.0, [])[0]
        self.scratch = new_scratch(self.graph)
        self.samples = sample_faces(self.mesh, np.arange(len(self.mesh.weights), dtype=np.int32), 1.0)
        self.influence = new_influence_scratch(self.seeing, self.samples, len(self.mesh.weights))

    def face(self, point):
        return int(cast_rays(self.mesh, [point])[0][0])

    def rows(self, *listed):
        """Each is (kind, point, strength, range)."""
        rows = [(*p, 0, 0, force, reach, 0, self.face(p), kind) for kind, p, force, reach in listed]
        return np.array(rows, INFLUENCE)

    def weigh(self, rows):
        weights = np.empty_like(self.mesh.weights)
        return weights, weigh(
            self.sight, self.samples, self.graph, self.influence, self.mesh.weights, WEIGHTING, rows, weights
        )


WEIGHTING = np.array([(4, 0.25, 30, 0, 0)], costs.WEIGHTING)[0]


@pytest.fixture(scope="module")
def arena():
    return Arena(screen())


def test_weights_follow_the_line_of_fire(arena):
    weights, least = arena.weigh(arena.rows((THREAT, (30, 3), 1, 25)))
    assert [weights[arena.face(p)] for p in [(30, 9), (30, 22), (2, 14)]] == [4, 1, 1]
    assert least == 1
    assert set(weights) <= set(costs.LADDER)
    assert np.array_equal(arena.weigh(arena.rows())[0], arena.mesh.weights)  # nothing is left over


def test_a_discount_is_bounded_and_reported(arena):
    weights, least = arena.weigh(arena.rows(*[(ALLY, (30, 8), 1, 6)] * 9, (THREAT, (5, 25), -5, 10)))
    assert weights.min() == least == 0.5
    assert weights[arena.face((50, 8))] == 1


@pytest.mark.parametrize("seed", range(3))
def test_weights_from_the_sweep_are_near_those_from_rays(seed):
    arena = Arena(rubble(seed, terrain=True))
    middles, spots = centroids(arena.mesh), arena.graph.spots
    for spot in spots[:: len(spots) // 4]:
        eye = float(spot.x), float(spot.y)
        factors = arena.weigh(arena.rows((THREAT, eye, 1, 25)))[0] / arena.mesh.weights
        seen = (cast_rays(arena.seeing, [eye] * len(middles), middles)[1] == math.inf) & (
            np.hypot(*(middles - eye).T) < 25
        )
        assert np.mean((factors > 2.2) == seen) > 0.9


def test_rungs_are_the_nearest():
    for factor in [-3, 0, 0.62, 0.63, 1.24, 1.26, 4.9, 5.1, 55, 57, 1e9]:
        assert costs.rung(float(factor)) == min(costs.LADDER, key=lambda rung: abs(rung - factor))


def test_calm_weights_rise_in_the_open(arena):
    weighting = np.array([(0, 0, 0, 0, 2)], costs.WEIGHTING)[0]
    calm = costs.calm_factors(arena.graph, arena.graph.faces["spot"], weighting)
    assert (calm.min(), calm[arena.face((30, 8))]) == (1, 3)


@pytest.mark.parametrize(("worth", "there", "expected"), [(0, 30, -0.15), (6, 30, 0), (26, 30, 0.5), (26, 10, 1)])
def test_an_item_is_rated_by_its_gain_for_the_walk(worth, there, expected):
    assert costs.detour_rate(float(worth), float(there), 56.0 - there, 50.0, 1.0) == pytest.approx(expected)


def test_the_winner_holds_under_exact_rays():
    arena, scores, answers = Arena(rubble(1)), np.empty(len(terms.TERMS)), 0
    query = np.zeros(1, terms.QUERY)
    query["within"], query["weights"][0, terms.NEAR] = 12, 1
    query["least"][0, [terms.HIDDEN, terms.LINE_OF_FIRE]] = 1
    for origin, threat, target in np.reshape(points_in(arena.region, 180, 0), (-1, 3, 2)).tolist():
        rows, face = arena.rows((THREAT, threat, 0.3, 25), (TARGET, target, 1, 25)), arena.face(origin)
        spot = picking.pick_position(
            arena.graph, (arena.mesh, arena.sight), arena.scratch, query[0], tuple(origin), face, rows, scores
        )
        if spot != NONE:
            answers += 1
            point = arena.graph.spots[spot].x, arena.graph.spots[spot].y
            assert math.dist(point, threat) > 40 or not arena.nav.line_of_sight(point, threat)
            assert arena.nav.line_of_sight(point, target)
            assert arena.nav.path(origin, point).length <= 12 * (1 - scores[terms.NEAR]) + 1e-6
    assert 15 < answers < 60


def test_without_an_analysis_there_is_no_answer(arena):
    empty, query = empty_graph(), np.zeros(1, terms.QUERY)[0]
    rest = (5.0, 5.0), 0, arena.rows(), np.empty(len(terms.TERMS))
    assert picking.pick_position(empty, (arena.mesh, arena.sight), new_scratch(empty), query, *rest) == NONE


def test_sees_reads_the_runs(arena):
    spots = arena.graph.spots
    points = np.column_stack([spots["x"], spots["y"]])
    clear = (cast_rays(arena.seeing, [points[40]] * len(points), points)[1] == math.inf) & (
        np.hypot(*(points - points[40]).T) <= 40
    )
    assert [sees(arena.graph, 40, other) for other in range(len(spots))] == clear.tolist()
