"""The scenes in which crowds jam, overlap or jitter."""

import numpy as np
import pytest
import shapely
from support import crowds
from support.crowds import RADIUS, SPEED, Scene, block, deepest_overlap, least_clearance, populate, reversals, run

import fieldcraft as fc

HARD = [crowds.head_on, crowds.circle, crowds.door, crowds.corridor, crowds.two_way_door, crowds.one_point]


@pytest.mark.parametrize(("dt", "seed"), [(0.05, None), (1 / 60, 1), (0.1, 2), (0.5, 3)])
@pytest.mark.parametrize("make", HARD)
def test_everybody_arrives_on_the_floor_without_overlapping(make, dt, seed):
    scene = make()
    crowd = populate(scene, seed)
    tracks = run(crowd, dt)
    assert crowd.arrived.all()
    assert np.linalg.norm(tracks[-1] - scene.goals, axis=1).max() < (10 if make is crowds.one_point else 0.3) * RADIUS
    assert least_clearance(scene.level, tracks[::3]).min() > RADIUS - 1e-6
    assert deepest_overlap(tracks) <= 0.1
    assert np.linalg.norm(np.diff(tracks, axis=0), axis=-1).max() <= SPEED * dt * (1 + 1e-6)
    assert reversals(tracks) < 20 * dt * 0.5


@pytest.mark.parametrize("flocking", ["none", "deflect"])
@pytest.mark.parametrize("make", [crowds.door, crowds.corridor, crowds.one_point])
def test_avoidance_works_on_top_of_every_flocking_method(make, flocking):
    crowd = populate(make(), flocking=flocking)
    assert deepest_overlap(run(crowd)) <= 0.1
    assert crowd.arrived.all()


@pytest.mark.parametrize(("dt", "seed"), [(0.05, None), *((0.1, seed) for seed in range(8))])
def test_latecomers_squeeze_past_those_who_have_arrived(dt, seed):
    crowd = populate(crowds.closed_corridor(), seed)
    assert deepest_overlap(run(crowd, dt, seconds=180)) <= 0.1
    assert crowd.arrived.all()


def test_those_sent_to_one_point_settle_and_keep_still():
    crowd = populate(crowds.one_point())
    run(crowd)
    crowd.step(0.5)
    settled = crowd.positions
    for _ in range(100):
        crowd.step(0.05)
    assert np.array_equal(crowd.positions, settled)
    assert not crowd.velocities.any()


@pytest.mark.parametrize("count", [2, 20, 80])
def test_agents_on_one_spot_part(count):
    crowd = fc.Crowd(fc.Navigator(crowds.open_field(), RADIUS))
    for _ in range(count):
        crowd.add((0, 0), speed=SPEED)
    crowd.step(15)
    assert np.isfinite(crowd.positions).all()
    assert deepest_overlap(crowd.positions[None]) <= 0.1


def spread(tracks):
    """Mean distances to the centroid and to the nearest neighbour."""
    apart = np.linalg.norm(tracks[:, :, None] - tracks[:, None], axis=-1) + np.diag([np.inf] * tracks.shape[1])
    return np.linalg.norm(tracks - tracks.mean(axis=1, keepdims=True), axis=-1).mean(), apart.min(axis=2).mean()


def test_without_avoidance_no_flocking_is_tightest_and_deflect_sparsest():
    level = fc.Level(shapely.box(-40, -20, 40, 20), [shapely.box(-20, -20, -18, 5), shapely.box(0, -5, 2, 20)])
    scene = Scene(level, block(6, 3, -35, -10), np.tile((35.0, 10.0), (6, 1)), ["squad"] * 6)
    found = {
        m: spread(run(populate(scene, 1, flocking=m, avoidance=False))[150:400])
        for m in ("none", "particles", "deflect")
    }
    assert found["none"][0] < found["particles"][0] < found["deflect"][0]
    assert found["none"][1] < min(found["particles"][1], found["deflect"][1])


@pytest.mark.parametrize("seed", range(4))
def test_a_squad_narrows_for_a_door_and_opens_out_again(seed):
    level = fc.Level(shapely.box(-30, -15, 50, 15), [shapely.box(0, 0.8, 1, 15), shapely.box(0, -15, 1, -0.8)])
    tracks = run(populate(Scene(level, block(8, 4, -25, 0, 1.6), np.tile((48.0, 0.0), (8, 1)), [0] * 8), seed))

    def when_at(x):
        return tracks[np.argmax(tracks[:, :, 0].mean(axis=1) > x)]

    assert np.abs(tracks[(tracks[:, :, 0] > 0) & (tracks[:, :, 0] < 1)][:, 1]).max() <= 0.4 + 1e-6
    for x, width in ((-15, 1.5), (35, 1.2)):  # the door leaves their centres 0.8
        assert np.ptp(when_at(x)[:, 1]) > width
        assert spread(when_at(x)[None])[0] < 2.5


def test_a_squad_may_split_round_an_obstacle():
    level = fc.Level(shapely.box(-20, -20, 20, 20), [shapely.box(-2, -2, 2, 2)])
    crowd = populate(Scene(level, block(8, 4, -15, 0, 1.6), np.tile((15.0, 0.0), (8, 1)), [0] * 8))
    tracks = run(crowd)
    abreast = tracks[np.abs(tracks[:, :, 0]).argmin(axis=0), np.arange(8), 1]
    assert (abreast > 0).any()
    assert (abreast < 0).any()
    assert crowd.arrived.all()


def test_a_crowd_large_enough_to_be_fetched_ahead_moves_as_a_small_one_does():
    nav, grid = fc.Navigator(fc.Level(shapely.box(0, 0, 500, 500)), RADIUS), np.mgrid[:46, :46].reshape(2, -1).T
    starts = np.random.default_rng(0).permutation(5.0 + 10.0 * grid)
    crowd = fc.Crowd(nav)
    for start in starts:
        crowd.set_goal(crowd.add(start, speed=SPEED), np.add(start, (3, 4)))
    crowd.step(1.0)
    assert crowd.positions == pytest.approx(starts + SPEED * np.array([0.6, 0.8]))


def test_one_pushed_behind_a_rock_steps_back_onto_its_leg_and_not_to_the_last_corner():
    walls = [shapely.box(4, 0.8, 5, 6), shapely.box(14, -6, 15, -0.02), shapely.box(24, -6, 25, 0)]
    crowd = fc.Crowd(fc.Navigator(fc.Level(shapely.box(0, -6, 30, 6), walls), RADIUS))
    crowd.set_goal(crowd.add((2, 4), speed=SPEED), (27, -3))
    while crowd.positions[0, 0] < 12:
        crowd.step(0.05)
    crowd.set_position(0, (crowd.positions[0, 0], -0.2))
    tracks = run(crowd)
    assert crowd.arrived.all()
    assert np.diff(tracks[:, 0, 0]).min() >= 0
