"""Shared searches against the Navigator's own routes, the budget, changes to the level, and copies."""

import copy
import pickle

import numpy as np
import pytest
import shapely
from shapely import box
from support.crowds import FRAMES, RADIUS, Frame, block, run, settle, statuses, wall_with_doors
from support.layouts import blocks, points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh.surfaces import walking_region

FIELD = box(-40, -25, 40, 25)


def scattered(level, count, seed, **options):
    """Ghosts, whose tracks show their routes; and a goal."""
    points = points_in(max(walking_region(level, RADIUS).geoms, key=lambda part: part.area), count + 1, seed)
    crowd = fc.Crowd(fc.Navigator(level, RADIUS), avoidance=False, **options)
    Frame().add(crowd, points[1:])
    return crowd, points[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("layout", "mean", "worst"), [(rubble, 1.02, 1.25), (blocks, 1.02, 1.25), ("terrain", 1.04, 1.25)]
)
def test_one_search_gives_everybody_nearly_the_best_route(layout, mean, worst, seed):
    crowd, goal = scattered(rubble(seed, terrain=True) if layout == "terrain" else layout(seed), 60, seed)
    best = crowd._nav.paths(crowd.positions, goal).costs
    crowd.send(crowd.agents, goal)
    tracks = run(crowd, 0.02, 400)
    costs = 3 * 0.02 * np.diff(tracks, axis=0).any(axis=-1).sum(axis=0)
    assert crowd.arrived.all()
    assert costs.sum() < mean * best.sum()
    assert (costs < worst * best + 0.1).all()


def test_one_goal_costs_far_fewer_steps_than_a_goal_each():
    def steps(spread):
        crowd, goal = scattered(rubble(0), 200, 0, budget=10**9)
        for agent in crowd.agents:
            crowd.set_goal(agent, np.add(goal, spread * agent))
        crowd.step(0.01)
        return crowd._sim.planner.spent

    assert steps(0) < steps(1e-7) / 4


@pytest.mark.parametrize("spread", [0, 1e-7])
def test_a_small_budget_spreads_the_work_over_steps_and_everybody_still_arrives(spread):
    crowd, goal = scattered(rubble(1), 100, 1, budget=200)
    for agent in crowd.agents:
        crowd.set_goal(agent, np.add(goal, spread * agent))
    spent = []
    while not crowd.arrived.all() and len(spent) < 2000:
        crowd.step(0.1)
        spent.append(crowd._sim.planner.spent)
    assert crowd.arrived.all()
    assert np.count_nonzero(np.diff(spent)) > 5
    assert np.diff(spent, prepend=0).max() < 1200


def test_a_building_in_every_frame_does_not_starve_a_search():
    crowd, goal = scattered(rubble(1), 20, 1, budget=20)
    crowd.send(crowd.agents, goal)
    for _ in range(20):
        crowd._nav.remove(crowd._nav.add_obstacle(box(0, 0, 0.1, 0.1)))
        crowd.step(0.02)
    assert crowd.velocities.any(axis=1).all()


def test_only_the_routes_that_a_change_touches_are_planned_again():
    crowd = Frame().crowd(FIELD, [box(20, y - 1, 21, y + 1) for y in (-20, 20)])
    for y in (-20, 20):
        crowd.set_goal(crowd.add((-35, y), speed=1), (35, y))
    crowd.step(0.1)

    def cost_of(change):
        before, handle = crowd._sim.planner.spent, change()
        crowd.step(0.2)
        return crowd._sim.planner.spent - before, handle

    nav = crowd._nav
    aside, handle = cost_of(lambda: nav.add_obstacle(box(0, -2, 4, 2)))
    assert aside == cost_of(lambda: nav.remove(handle))[0] == 0
    one = cost_of(lambda: nav.add_obstacle(box(0, 17, 4, 23)))[0]
    both = cost_of(lambda: nav.add_obstacle(box(-10, -23, -8, 23)))[0]
    assert 0 < one < 0.7 * both
    assert settle(crowd) < 100


def test_a_way_that_opens_far_from_the_route_is_taken():
    crowd = Frame().crowd(FIELD, [wall_with_doors([0, 22], 2)])
    gate = crowd._nav.add_obstacle(box(-1, -2, 1, 2))
    crowd.set_goal(crowd.add((-20, 0), speed=3), (20, 0))
    crowd.step(1)
    crowd._nav.remove(gate)
    assert run(crowd)[:, 0, 1].max() < 4


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize("is_obstacle", [False, True])
@pytest.mark.parametrize("size", [2, 9])
def test_those_under_a_building_step_out_on_their_own_side_of_a_wall(frame, is_obstacle, size):
    wall = box(0, -25, 0.1, 25)
    crowd = frame.crowd(FIELD, [] if is_obstacle else [wall])
    if is_obstacle:
        crowd._nav.add_obstacle(frame.shape(wall))
    frame.add(crowd, block(4, 2, -1.4, 0, 0.9))
    crowd._nav.add_obstacle(frame.shape(building := box(-size, -size, 0, size)))
    crowd.step(0.02)
    ends = frame.back(crowd.positions)
    assert ends[:, 0].max() < 0
    assert shapely.distance(building, shapely.points(ends)) == pytest.approx(RADIUS, abs=0.2)


def test_one_whose_whole_room_is_built_over_stays_in_it_until_it_is_cleared():
    crowd = Frame().crowd(FIELD, [box(-5, -5, 5, 5) - box(-4, -4, 4, 4)])
    for start, goal in (((0, 0), (3, 0)), ((10, 0), (20, 0))):
        crowd.set_goal(crowd.add(start, speed=3), goal)
    building = crowd._nav.add_obstacle(box(-4.5, -4.5, 4.5, 4.5))
    crowd.step(5)
    crowd.set_positions(crowd.positions)
    assert statuses(crowd).tolist() == ["blocked", "arrived"]
    assert crowd.positions[0].tolist() == [0, 0]
    crowd._nav.remove(building)
    assert settle(crowd) < 2


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
def test_nobody_is_added_or_put_behind_a_wall(frame):
    crowd = frame.crowd(FIELD, [box(0, -25, 0.1, 25), box(-3, -25, -0.7, 25)])
    frame.add(crowd, [(5, 0)])
    for mistake in (lambda: frame.add(crowd, [(-0.1, 0)]), lambda: crowd.teleport(0, frame((-0.1, 0)))):
        with pytest.raises(fc.FieldcraftError, match="no room"):
            mistake()


def test_a_building_on_a_settled_group_moves_it_to_the_ground_round_about():
    crowd = Frame().crowd(FIELD)
    crowd.send(Frame().add(crowd, block(40, 8, -10, 0)), (10, 0))
    settle(crowd)
    crowd._nav.add_obstacle(box(8, -2, 12, 2))
    crowd.step(0.1)
    assert settle(crowd) < 30
    assert np.linalg.norm(crowd.positions - (10, 0), axis=1).max() < 8


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda crowd: pickle.loads(pickle.dumps(crowd))])
@pytest.mark.parametrize("steps", [0, 2, 60])
def test_a_copy_goes_on_exactly_as_the_original_and_apart_from_it(clone, steps):
    crowd = Frame().crowd(FIELD, [wall_with_doors([0, 6], 1.8)], budget=400)
    crowd.send(Frame().add(crowd, block(40, 8, -12, 0), group="a"), (20, 0))
    crowd.send(Frame().add(crowd, block(6, 3, -25, 10, 2), radius=0.6), (25, 15), formation="wedge")
    crowd.escort(crowd.add((-30, -10), speed=5, radius=0.2), 39)
    crowd.set_goal(crowd.add((-30, -15), speed=5), box(10, -20, 15, -15))
    for _ in range(steps):
        crowd.step(0.1)
    twin, before = clone(crowd), crowd.positions

    def play(it):
        for agent in range(10):
            it.remove(agent)
        it.set_goal(it.add((-20, -20), speed=4), (5, 5))
        it.step(20)
        return it.positions

    played = play(twin)
    assert np.array_equal(crowd.positions, before)
    assert np.array_equal(play(crowd), played)


def test_an_agent_that_walks_back_to_a_broken_leg_plans_again():
    crowd = fc.Crowd(fc.Navigator(fc.Level(shapely.box(0, 0, 20, 14), [shapely.box(8, 5, 14, 14)]), 0.4))
    agent = crowd.add((2, 3), speed=4)
    crowd.set_goal(agent, (18, 11))
    crowd.step(0.1)
    # Pushes can move a waypoint on until the leg to it cuts a wall, far from where that leg begins.
    route = crowd._sim.roster.state.routes[0, :4]
    route["x"], route["y"], route["beyond"] = (2, 3, 16, 18), (3, 3, 7, 11), (20, 18, 4.5, 0)
    crowd.step(30)
    assert crowd.status(agent) == "arrived"
