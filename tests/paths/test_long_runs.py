"""Every planner through long runs of changes, with ends on walls and corners."""

import gc
import tracemalloc

import numpy as np
import pytest
import shapely
from support.changes import SCENES, run_of_changes

import fieldcraft as fc
from fieldcraft.paths.field_dstar.planner import field_planner

STEPS_A_VERTEX = 4


def awkward_points(nav, standing, rng, count):
    """Corners of the shapes that stand and of the floor, and points on their sides."""
    outlines = [nav._agent_type.region, *nav._nav_data().blockers.values(), *(shape for shape, _ in standing)]
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(outlines))]
    tails, heads = np.concatenate([ring[:-1] for ring in rings]), np.concatenate([ring[1:] for ring in rings])
    chosen = rng.integers(len(tails), size=count)
    return tails[chosen] + rng.choice([0, 0, 0.5, 0.25], (count, 1)) * (heads - tails)[chosen]


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("radius", "seed"), [(0, 2), (0.3, 3)])
def test_shortest_paths_are_those_of_a_fresh_build(scene, radius, seed):
    for turn, (nav, _) in enumerate(run_of_changes(scene, radius, seed, 200)):
        nav_data = nav._nav_data()  # each change is taken up as it comes
        if turn % 8 == 0:
            blockers = [shape.buffer(1e-7, join_style="mitre") for shape in nav_data.blockers.values()]  # no hairlines
            fresh = fc.Navigator(fc.Level(nav_data.agent_type.region, blockers))
            starts, goals = fresh.random_points(60, seed=turn), fresh.random_points(60, seed=turn + 1)
            ours, theirs = nav.paths(starts, goals, planner="shortest"), fresh.paths(starts, goals)
            assert ours.lengths == pytest.approx(theirs.lengths, abs=1e-5)
            assert [nav.reachable(a, b) for a, b in zip(starts, goals, strict=True)] == [bool(r) for r in theirs]


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("radius", "seed"), [(0, 4), (0.5, 5)])
def test_the_planners_agree_and_end_within_a_bound(scene, radius, seed):
    rng, plan = np.random.default_rng(seed), None
    for turn, (nav, standing) in enumerate(run_of_changes(scene, radius, seed, 120)):
        *starts, goal = awkward_points(nav, standing, rng, 7)
        plan = plan or nav.plan(goal)
        if turn % 10 == 0:
            plan.move_goal(goal)
        bound = STEPS_A_VERTEX * len(field_planner(nav._nav_data()).mesh.vertices)
        exact = nav.paths(starts, goal, planner="shortest", max_steps=bound)
        assert "partial" not in exact.statuses
        for name in ("field", "edges"):
            routes = nav.paths(starts, goal, planner=name, max_steps=bound)
            assert routes.statuses.tolist() == exact.statuses.tolist()
            assert routes._steps.max() < bound
            assert (routes.lengths >= exact.lengths * (1 - 1e-6) - 1e-6).all()
        index, route = nav.path_to_nearest(goal, starts, planner="field")
        assert (index is None) == ("complete" not in exact.statuses)
        assert route._steps < bound
        for start, fresh in zip(starts[:2], nav.paths(starts[:2], plan.goal, planner="field"), strict=True):
            repaired = plan.path(start, max_steps=bound)
            assert repaired.status == fresh.status
            assert repaired.length >= nav.path(start, plan.goal, planner="shortest").length * (1 - 1e-6) - 1e-6


@pytest.mark.parametrize("seed", [0, 2])
def test_field_dstar_ends_within_the_bound_among_needles(seed):
    rng = np.random.default_rng(seed)
    for nav, standing in run_of_changes("single precision", 0.5, seed, 120):
        *starts, goal = awkward_points(nav, standing, rng, 7)
        bound = STEPS_A_VERTEX * len(field_planner(nav._nav_data()).mesh.vertices)
        assert nav.paths(starts, goal, planner="field", max_steps=bound)._steps.max() < bound


def test_a_plan_and_its_navigator_do_not_grow():
    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        plan = None
        for turn, (nav, _) in enumerate(run_of_changes("anyhow", 0.3, 0, 1200)):
            plan = plan or nav.plan((1, 1))
            plan.path((39, 39)), nav.path((1, 1), (39, 39), planner="shortest")
            if turn == 400:
                early = held()
        assert held() - early < 300_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("sealed", ["start", "goal"])
@pytest.mark.parametrize("by", ["obstacle", "layer"])
def test_a_tactical_path_to_or_from_a_sealed_place_takes_no_search(sealed, by):
    nav, fence = fc.Navigator(fc.Level(shapely.box(0, 0, 60, 40)), 0.4), shapely.box(44, 14, 56, 26).boundary.buffer(2)
    layers = [lambda points: np.where(shapely.contains_xy(fence, points), np.inf, 1.0)] if by == "layer" else []
    if by == "obstacle":
        nav.add_obstacle(fence)
    ends, tactics = [(5, 5), (50, 20)][:: 1 if sealed == "goal" else -1], fc.Tactics(threats=[(30, 30)], layers=layers)
    route = nav.path(*ends, tactics=tactics)
    assert (route.status, route._steps, route.length) == ("unreachable", 0, np.inf)
    assert nav.path((5, 5), (59, 39), tactics=tactics).status == "complete"


def test_the_run_of_changes_that_once_left_edges_of_no_length():
    def tiles(corners):
        return shapely.box(*np.array(corners[:4]) * 0.1)

    walls = [(9, 6, 10, 11), (0, 15, 5, 18), (6, 11, 7, 13), (13, 27, 16, 29), (27, 26, 32, 28), (11, 5, 16, 10)]
    walls += [(11, 9, 15, 13), (19, 23, 23, 27), (23, 27, 24, 28), (17, 21, 21, 25)]
    changes = [(22, 27, 23, 28), (0, 20, 1, 25), (14, 18, 17, 22), (27, 4, 29, 9), (3, 26, 6, 29), (24, 0, 28, 5)]
    changes += [(17, 17, 24, 20, 7.0), (16, 1, 21, 3, 1.0), (24, 21, 27, 26), (21, 5, 26, 6), 8, (9, 25, 11, 30)]
    changes += [(14, 16, 20, 23, 0.1), (20, 15, 23, 16), (18, 26, 22, 29), 14, (16, 29, 17, 33)]
    nav, handles = fc.Navigator(fc.Level(shapely.box(0, 0, 3, 3), [tiles(wall) for wall in walls]), 0.05), []
    for change in changes:
        if isinstance(change, int):  # undoes that one
            handles.append(nav.remove(handles[change]))
        else:
            handles.append(nav.add_terrain(tiles(change), change[4]) if change[4:] else nav.add_obstacle(tiles(change)))
        mesh = field_planner(nav._nav_data()).mesh
        assert mesh.edges["length"].min() > mesh.frame[0].tolerance
    index, route = nav.path_to_nearest((2, 0.8), [(2.9, 2.6), (2.3, 2.8), (0.2, 1.05)])
    assert (index, route.status) == (2, "complete")
