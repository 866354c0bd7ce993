"""Every call, in a random order, while the level changes: the crowd must stay whole, and then still get somewhere."""

import contextlib
import copy

import numpy as np
import pytest
import shapely
from support.crowds import least_clearance, statuses
from support.layouts import points_in, rubble

import fieldcraft as fc
from fieldcraft.navmesh.surfaces import walking_region


@pytest.mark.parametrize("seed", range(6))
def test_the_crowd_stays_whole(seed):
    level, rng = rubble(seed, terrain=seed % 3 == 2), np.random.default_rng(seed)
    nav, radii, standing = fc.Navigator(level, 0.4), {}, []
    crowd = fc.Crowd(nav, budget=(None, 500)[seed % 2], avoidance=seed % 6 != 3)
    places = points_in(max(walking_region(level, 0.7).geoms, key=lambda part: part.area), 25, seed)

    def place():
        return places[rng.integers(len(places))] + rng.normal(0, 0.5, 2) * (rng.random() < 0.3)

    def block():
        return shapely.Point(place()).buffer(rng.uniform(0.5, 3), quad_segs=1)

    def add():
        radius, limit = rng.choice([0, 0.25, 0.4, 0.6]), rng.choice([6, np.inf])
        radii[crowd.add(place(), speed=4, radius=radius, group=int(rng.integers(3)), acceleration=limit)] = radius

    def some():
        return rng.choice(crowd.agents, rng.integers(len(crowd)))

    calls = [
        lambda _: add(),
        lambda one: crowd.remove(one),
        lambda one: crowd.set_goal(one, place(), within=rng.choice([0, 0.2, 3])),
        lambda _: crowd.send(some(), place(), within=rng.choice([0, 2])),
        lambda _: crowd.send(some(), block()),
        lambda _: crowd.send(some(), place(), formation=rng.choice(["line", "column", "box", "wedge"])),
        lambda one: crowd.follow(one, [place() for _ in range(rng.choice([1, 3, 50]))]),
        lambda one: crowd.escort(one, rng.choice(crowd.agents)),
        lambda one: crowd.hold(one),
        lambda one: crowd.stop(one),
        lambda one: crowd.set_velocity(one, rng.normal(0, 4, 2)),
        lambda one: crowd.knock_back(one, rng.normal(0, 20, 2)),
        lambda one: crowd.teleport(one, place()),
        lambda one: crowd.configure(one, speed=rng.uniform(2, 9), turn_rate=300, priority=int(rng.integers(2))),
        lambda _: crowd.ignore(*rng.integers(3, size=2).tolist(), rng.random() < 0.4),
        lambda _: crowd.set_positions(crowd.positions + 0.05 * crowd.steer(0.05)),
        lambda _: standing.append(nav.add_obstacle(block())),
        lambda _: standing and nav.remove(standing.pop(0)),
    ]
    for count in range(500):
        with contextlib.suppress(fc.FieldcraftError):
            calls[rng.integers(len(calls))](rng.choice(crowd.agents)) if len(crowd) > 30 else add()
        crowd = copy.copy(crowd) if count % 100 == 99 else crowd
        if rng.random() < 0.7:
            crowd.step(rng.choice([0.02, 0.1, 0.5]))
            assert np.isfinite([crowd.velocities, crowd.facings]).all()
            assert (least_clearance(level, crowd.positions) > [radii[agent] - 1e-5 for agent in crowd.agents]).all()

    for handle in standing:
        nav.remove(handle)
    crowd.send(crowd.agents, places[0])
    crowd.step(120)
    can_get_there = [
        nav.with_radius(radii[a]).reachable(p, places[0]) for a, p in zip(crowd.agents, crowd.positions, strict=True)
    ]
    assert statuses(crowd).tolist() == np.where(can_get_there, "arrived", "blocked").tolist()
