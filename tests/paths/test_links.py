"""Routes that take links, on flat levels and on scenes."""

import math
import pickle

import numpy as np
import pytest
import shapely
from support import scenes
from support.layered_paths import VisibilityOracle, closure

import fieldcraft as fc

WEST, EAST = (2.0, 5.0), (28.0, 5.0)


def moat(**options):
    return fc.Level(shapely.box(0, 0, 30, 10), pits=[shapely.box(14, 0, 16, 10)], **options)


def islands():
    pillars = [shapely.box(x, y, x + 2, y + 3) for x, y in np.random.default_rng(5).uniform(1, 27, (12, 2))]
    return fc.Level(shapely.box(0, 0, 30, 30), pillars, pits=[shapely.box(14, 0, 16, 30), shapely.box(0, 9, 30, 10)])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("make", [islands, scenes.spiral, lambda: scenes.tower(2)], ids=["flat", "spiral", "tower"])
def test_random_links_and_teleporters_are_exact(make, seed):
    nav, rng, count = fc.Navigator(make(), 0.3), np.random.default_rng(seed), 6 + 6 * seed
    points = nav.random_points(2 * count + 10, seed=seed)
    costs = VisibilityOracle(nav._mesh()).walks(points)
    walking = costs[-10:, -10:].copy()
    for a, b in np.arange(2 * count).reshape(-1, 2):
        cost, two_way = [None, 0.0, 1.0, rng.uniform(0, 40)][a // 2 % 4], rng.random() < 0.2
        nav.add_link(points[a], points[b], cost, two_way, "jump" if cost is None else "teleporter")
        for ends in [(a, b), (b, a)][: 1 + two_way]:
            costs[ends] = min(costs[ends], math.dist(points[a], points[b]) if cost is None else cost)
    expected, points = closure(costs)[-10:, -10:], points[-10:]
    assert (expected < walking - 1).sum() > 5
    starts, goals = np.repeat(points, 10, axis=0), np.tile(points, (10, 1))
    assert [nav.reachable(a, b) for a, b in zip(starts, goals, strict=True)] == (expected.ravel() < np.inf).tolist()
    for _ in ("searched", "baked"):
        routes = nav.paths(starts, goals, threads=2)
        np.testing.assert_allclose(routes.costs, expected.ravel(), atol=1e-6)
        for route in filter(None, routes[::3]):
            legs = np.hypot(*np.diff(route.points[:, :2], axis=0).T)
            for link in route.links:
                np.testing.assert_allclose(route.points[link.index : link.index + 2], [link.start, link.end], atol=1e-6)
                legs[link.index] = link.cost
            assert legs.sum() == pytest.approx(route.cost)
        assert nav.bake()
    np.testing.assert_allclose(nav.with_links(()).paths(starts, goals).costs, walking.ravel(), atol=1e-6)
    np.testing.assert_allclose(nav.paths(points[0], points, planner="field").costs, expected[0], rtol=0.03)
    np.testing.assert_allclose(nav.plan(points[0]).paths(points).costs, expected[:, 0], rtol=0.03)
    chosen, route = nav.path_to_nearest(points[0], points[1:])
    assert (chosen, route.cost) == (expected[0, 1:].argmin(), pytest.approx(expected[0, 1:].min()))


def test_a_link_is_added_switched_and_removed():
    nav = fc.Navigator(moat(), 0.5)
    plan = nav.plan(EAST)
    assert not nav.path(WEST, EAST)
    assert not plan.path(WEST)
    link = nav.add_link((13, 5), (17, 5))
    route = nav.path(WEST, EAST)
    assert route.points.tolist() == [[2, 5], [13, 5], [17, 5], [28, 5]]
    assert route.length == route.cost == 26
    assert [(leg.index, leg.kind, leg.cost, leg.link) for leg in route.links] == [(1, "jump", 4, link)]
    assert nav.reachable(WEST, EAST)
    assert not nav.reachable(EAST, WEST)
    assert plan.path(WEST).links == route.links
    assert [nav.path(EAST, WEST).status, nav.path(WEST, (15, 5)).status] == ["unreachable", "outside"]
    assert nav.path((13, 5), (17, 5)).points.tolist() == [[13, 5], [17, 5]]
    assert not nav.path(WEST, (5, 5)).links
    assert pickle.loads(pickle.dumps(nav.with_links(["jump"]))).path(WEST, EAST).links == route.links
    assert not nav.with_links("ladder").with_radius(0.2).path(WEST, EAST)
    assert nav.with_radius(0.2).path(WEST, EAST)
    assert np.ptp(nav.random_points(50, seed=1, near=WEST)[:, 0]) > 20 > np.ptp(nav.random_points(50, near=EAST)[:, 0])
    nav.set_link(link, open=False)
    assert not nav.reachable(WEST, EAST)
    assert not plan.path(WEST)
    assert nav.links == ()
    nav.set_link(link)
    crate = nav.add_obstacle(shapely.box(16.5, 4, 18, 6))
    assert not nav.path(WEST, EAST)
    nav.remove(crate)
    assert nav.links == (fc.Link((13, 5), (17, 5)),)
    nav.remove(link)
    assert not nav.path(WEST, EAST)


@pytest.mark.parametrize("planner", ["shortest", "field", "edges", "edges-dijkstra"])
def test_every_planner_and_option_takes_a_levels_own_link(planner):
    ferry = fc.Link((14, 8), (16, 8), 10, True, "lift", "ferry")
    nav = fc.Navigator(moat(links=[ferry]), 0.4)
    (leg,) = nav.path(EAST, WEST, planner=planner).links
    assert (*leg.start, *leg.end) == pytest.approx((16.4, 8, 13.6, 8))
    assert (leg.name, leg.link) == ("ferry", ferry)
    assert math.dist(nav.path(WEST, EAST, planner=planner, within=3).points[-1], EAST) == pytest.approx(3, abs=0.01)
    nearly = nav.path(WEST, (40, 5), planner=planner, partial=True)
    assert nearly.status == "partial"
    assert nearly.points[-1] == pytest.approx((29.6, 5))
    assert nearly.links
    for name in ("ferry", ferry):
        nav.set_link(name, False)
        assert not nav.path(WEST, EAST, planner=planner)
        nav.set_link(name)


def test_costs_choose_between_links():
    nav = fc.Navigator(moat(), 0.4)
    north, south = (nav.add_link((13, y), (17, y)) for y in (8, 1))
    assert nav.path(WEST, EAST).links[0].link == north
    assert nav.path(WEST, EAST, tactics=fc.Tactics(layers=[lambda p: 1 + 9 * (p[:, 1] > 6)])).links[0].link == south
    nav.add_terrain(shapely.box(8, 6, 14, 10), 9)
    assert [nav.path(WEST, EAST, planner=name).links[0].link for name in ("field", "shortest")] == [south, north]


def test_running_out_of_steps_gives_a_partial_route():
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 30, 10), [shapely.box(5, 2, 6, 9), shapely.box(14, 0, 16, 10)]))
    nav.add_link((13, 5), (17, 5))
    assert [nav.path(WEST, EAST, max_steps=steps).status for steps in (1, 1000)] == ["partial", "complete"]


def test_a_link_does_not_move_through_a_wall_to_find_room():
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 30, 10), [shapely.box(0.6, 0, 0.7, 10)]), 0.1)
    nav.add_link((0.3, 5), EAST)
    assert nav.links
    assert not nav.with_radius(0.5).links


def test_drops_and_a_lift_in_a_building():
    nav = fc.Navigator(scenes.building(max_drop=3.5, links=(scenes.LIFT,)), 0.3)
    yard, middle, top = (36, 10, 0), (26, 10, 3), (26, 10, 6)
    kinds = [[leg.kind for leg in nav.path(*ends).links] for ends in ((middle, yard), (yard, top))]
    assert kinds == [["drop"], ["lift"]]
    assert not nav.with_links("drop").path(yard, middle).links
    drop = nav.path(middle, yard).links[0].link
    nav.set_link(drop, False)
    assert drop not in nav.links
    assert nav.path(middle, yard).links[0].link != drop
    assert math.dist(nav.path(yard, top, within=1.0).points[-1], top) == pytest.approx(1.0, abs=0.01)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda nav: nav.add_link(WEST, (50, 5)), "end .* is not on the floor"),
        (lambda nav: nav.add_link(WEST, (1, 2, 3)), r"end must be a point \(x, y\)"),
        (lambda nav: nav.add_link(WEST, EAST, -1), "cost must be"),
        (lambda nav: nav.add_link(WEST, EAST, kind=""), "kind must be"),
        (lambda nav: nav.add_link(WEST, EAST, two_way="yes"), "two_way must be"),
        (lambda nav: nav.set_link("ferry"), "has no link 'ferry'"),
        (lambda nav: (nav.add_link(WEST, EAST), nav.path(WEST, EAST, planner="grid")), "cannot take links"),
        (lambda nav: nav.set_link(7), "No link has the handle 7"),
        (lambda nav: nav.remove(fc.Link(WEST, EAST)), "set_link"),
        (lambda nav: nav.with_links([1]), "kinds of link"),
    ],
)
def test_mistakes_are_named(ask, words):
    with pytest.raises(fc.FieldcraftError, match=words):
        ask(fc.Navigator(moat()))
