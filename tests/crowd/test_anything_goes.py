"""Every call, in a random order, while the level changes: the crowd must stay whole, and then still get somewhere."""

import contextlib
import copy

import numpy as np
import pytest
import shapely
from support import scenes
from support.crowds import least_clearance, statuses
from support.layouts import points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh.surfaces import walking_region

KINDS = ["jump", "lift", "teleporter"]


def shake(crowd, rng, places, block, check, has_links):
    """Make 500 calls, then take away what they have added to the level, and send everybody to the first place."""
    nav, radii, standing, axes = crowd._nav, {}, [], places.shape[1]

    def place():
        return places[rng.integers(len(places))] + rng.normal(0, 0.5, axes) * (rng.random() < 0.3)

    def add():
        radius, limit = rng.choice([0, 0.25, 0.4, 0.6]), rng.choice([6, np.inf])
        kinds = {"link_kinds": [None, None, "jump"][rng.integers(3)]} if has_links else {}
        radii[crowd.add(place(), speed=4, radius=radius, group=int(rng.integers(3)), acceleration=limit, **kinds)] = (
            radius
        )

    def some():
        return rng.choice(crowd.agents, rng.integers(len(crowd)))

    calls = [
        lambda _: add(),
        lambda one: crowd.remove(one),
        lambda one: crowd.set_goal(one, place(), within=rng.choice([0, 0.2, 3])),
        lambda _: crowd.send(some(), place(), within=rng.choice([0, 2])),
        lambda _: crowd.send(some(), block(place())),
        lambda _: crowd.send(some(), place(), formation=rng.choice(["line", "column", "box", "wedge"])),
        lambda one: crowd.follow(one, [place() for _ in range(rng.choice([1, 3, 50]))]),
        lambda one: crowd.escort(one, rng.choice(crowd.agents)),
        lambda one: crowd.hold(one),
        lambda one: crowd.stop(one),
        lambda one: crowd.set_velocity(one, rng.normal(0, 4, axes)),
        lambda one: crowd.knock_back(one, rng.normal(0, 20, axes)),
        lambda one: crowd.teleport(one, place()),
        lambda one: crowd.configure(one, speed=rng.uniform(2, 9), turn_rate=300, priority=int(rng.integers(2))),
        lambda _: crowd.ignore(*rng.integers(3, size=2).tolist(), rng.random() < 0.4),
        lambda _: crowd.set_positions(crowd.positions + 0.05 * crowd.steer(0.05)),
        lambda _: standing.append(nav.add_obstacle(block(place()))),
        lambda _: standing and nav.remove(standing.pop(0)),
    ]
    if has_links:
        calls += 2 * [
            lambda _: standing.append(
                nav.add_link(place(), place(), rng.choice([None, 0]), rng.random() < 0.5, rng.choice(KINDS))
            ),
            lambda _: standing and nav.remove(standing.pop(rng.integers(len(standing)))),
            lambda _: crowd.configure_links(
                rng.choice(KINDS), capacity=int(rng.integers(1, 4)), animated=rng.random() < 0.3
            ),
            lambda one: crowd.finish_crossing(next(iter(crowd.crossings), one)),
        ]
    for count in range(500):
        with contextlib.suppress(fc.FieldcraftError):
            calls[rng.integers(len(calls))](rng.choice(crowd.agents)) if len(crowd) > 30 else add()
        crowd = copy.copy(crowd) if count % 100 == 99 else crowd
        if rng.random() < 0.7:
            crowd.step(rng.choice([0.02, 0.1, 0.5]))
            assert np.isfinite([crowd.positions, crowd.velocities, crowd.facings]).all()
            afoot = statuses(crowd) != "crossing"
            check(crowd.positions[afoot], np.array([radii[agent] for agent in crowd.agents])[afoot])

    for handle in standing:
        nav.remove(handle)
    for agent in crowd.crossings:
        crowd.finish_crossing(agent)
    crowd.send(crowd.agents, places[0])
    crowd.step(120)
    can_get_there = [
        nav.with_radius(radii[a]).reachable(p, places[0]) for a, p in zip(crowd.agents, crowd.positions, strict=True)
    ]
    assert statuses(crowd).tolist() == np.where(can_get_there, "arrived", "blocked").tolist()


@pytest.mark.parametrize(
    ("seed", "has_links"), [*((seed, False) for seed in range(6)), (0, True), (1, True), (2, True)]
)
def test_the_crowd_stays_whole(seed, has_links):
    level, rng = rubble(seed, terrain=seed % 3 == 2), np.random.default_rng(seed)
    crowd = fc.Crowd(fc.Navigator(level, 0.4), budget=(None, 500)[seed % 2], avoidance=seed % 6 != 3)
    places = np.array(points_in(max(walking_region(level, 0.7).geoms, key=lambda part: part.area), 25, seed))

    def block(middle):
        return shapely.Point(middle).buffer(rng.uniform(0.5, 3), quad_segs=1)

    def check(positions, radii):
        assert (least_clearance(level, positions) > radii - 1e-5).all()

    shake(crowd, rng, places, block, check, has_links)


@pytest.mark.parametrize("seed", [1, 36, 45])
def test_the_crowd_stays_whole_in_a_tower(seed):
    nav, rng = fc.Navigator(scenes.tower(seed), 0.4), np.random.default_rng(seed)
    places, plain = nav.with_radius(0.7).random_points(25, seed=seed, near=(19, 7, 0)), fc.Navigator(nav.level)

    def block(middle):
        return middle + rng.uniform(0.5, 1.5) * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])

    def check(positions, _):
        assert [plain.ground_height(p) for p in positions] == pytest.approx(positions[:, 2], abs=0.05)

    shake(fc.Crowd(nav, budget=(None, 500)[seed % 2]), rng, places, block, check, True)
