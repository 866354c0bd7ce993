import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from shapely import box
from support.floor_plans import moved, screen, two_rooms
from support.layouts import points_in, rubble

import fieldcraft as fc
from fieldcraft.lab.experiments.heuristics import compare_heuristics

START, GOAL, THREAT = (5, 14), (55, 14), (30, 3)
SEARCHES = [{"planner": "field"}, {"planner": "edges"}]


@pytest.fixture(scope="module")
def nav():
    return fc.Navigator(screen(), 0.4)


def height_at(route, x):
    return shapely.LineString(route.points).intersection(shapely.LineString([(x, -99), (x, 99)])).centroid.y


def passes(route, point):
    return shapely.LineString(route.points).distance(shapely.Point(point)) < 1e-6


def exposed_length(route):
    return sum(stretch.end - stretch.start for stretch in route.exposed)


@pytest.mark.parametrize(
    ("planner", "heuristic"), [(None, "admissible"), ("edges", "admissible"), (None, "thick_line")]
)
def test_a_tactical_route_goes_behind_the_wall(nav, planner, heuristic):
    tactics = fc.Tactics(threats=[THREAT], heuristic=heuristic)
    route = nav.path(START, GOAL, tactics=tactics, planner=planner)
    direct = nav.path(START, GOAL, tactics=fc.Tactics(threats=[THREAT]), planner="shortest")
    assert height_at(route, 30) > 17 > height_at(direct, 30)
    assert (route.status, route.points[[0, -1]].tolist()) == ("complete", [list(START), list(GOAL)])
    assert direct.length < route.length < route.cost < 0.6 * direct.cost
    assert exposed_length(route) < 0.4 * exposed_length(direct)


def test_metres_follow_the_scale():
    level, move = moved(screen(), 40, 32)
    route = fc.Navigator(level, 12).path(move(START), move(GOAL), tactics=fc.Tactics(threats=[move(THREAT)]))
    assert shapely.LineString(route.points).intersects(shapely.LineString([move((30, 17)), move((30, 30))]))


@pytest.mark.parametrize(
    "tactics",
    [
        fc.Tactics(),
        fc.Tactics(threats=[fc.Player(THREAT, range=6)]),
        fc.Tactics(threats=[fc.Player(THREAT, strength=0)]),
        fc.Tactics(threats=[THREAT], weights={"threats": 0}),
        fc.Tactics(threats=[(30, 16.5), (-40, 9)]),
    ],
    ids=["nobody", "out of range", "harmless", "fearless", "in the wall"],
)
def test_a_threat_that_cannot_hurt_changes_nothing(nav, tactics):
    route = nav.path(START, GOAL, tactics=tactics)
    assert (route.length, route.cost) == pytest.approx((50, 50))


def test_weapon_facing_and_health_set_the_price(nav):
    def price(threat=THREAT, **state):
        return nav.path(START, GOAL, tactics=fc.Tactics(threats=[threat], **state), planner="shortest").cost

    true = 50 + 4 * sum(1 - math.dist((x + 0.5, 14), THREAT) / 80 for x in range(5, 55))
    assert price() == pytest.approx(true, rel=0.12)  # factors are rounded to a ladder
    assert price(fc.Player(THREAT, facing=(0, -1))) < price(fc.Player(THREAT, facing=(0, 1))) <= price()
    assert price() < price(health=0.3) < price(health=0.1, ammunition=0) < price(fc.Player(THREAT, strength=3))


def test_allies_attract_by_a_bounded_discount(nav):
    route = nav.path((5, 8), (55, 8), tactics=fc.Tactics(allies=[fc.Player((30, 1), range=7)], weights={"allies": 0.5}))
    assert height_at(route, 30) < 7
    crowded = nav.path((28, 8), (32, 8), tactics=fc.Tactics(allies=[(30, 8)] * 50))
    assert crowded.cost == pytest.approx(2)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_hurt_bot_takes_in_the_health_pack_and_a_healthy_one_does_not(nav, search):
    items = [("health", (30, 27)), ("rifle", (30, 1))]
    hurt, healthy = (nav.path(START, GOAL, tactics=fc.Tactics(items=items, health=h), **search) for h in (0.3, 1))
    assert passes(hurt, (30, 27))
    assert height_at(healthy, 30) < 16
    assert hurt.length == pytest.approx(shapely.LineString(hurt.points).length)
    assert hurt.cost == pytest.approx(hurt.length)


def test_a_detour_must_be_worth_it(nav):
    def route(**state):
        return nav.path(START, GOAL, tactics=fc.Tactics(**state))

    packs = [("health", (30, 1)), ("health", (20, 12)), ("health", (30, 16.5)), ("rifle", (45, 5))]
    assert route(items=packs[:1], health=0.95).length == pytest.approx(50)
    both = route(items=packs, health=0.2, needs={"rifle": 0.5})
    assert [passes(both, point) for _, point in packs] == [False, True, False, True]
    guarded = [fc.Player((30, 0.5), range=10, strength=3)]
    assert passes(route(items=packs[:1], health=0.5), (30, 1))
    assert not passes(route(items=packs[:1], health=0.5, threats=guarded), (30, 1))


def test_items_at_an_end_by_a_wall_and_out_of_reach():
    nav = fc.Navigator(two_rooms([(10, 0.5)]), 0.4)
    items = [("a", (2, 2)), ("b", (10, 0.1)), ("c", (25, 5))]
    route = nav.path((2, 2), (18, 2), tactics=fc.Tactics(items=items, needs=dict.fromkeys("abc", 1)))
    assert route.points == pytest.approx(np.array([(2, 2), (10, 0.4), (18, 2)]), abs=1e-3)


def test_exposure_and_cover_keep_a_route_by_the_walls():
    nav = fc.Navigator(fc.Level(box(0, 0, 60, 30)))
    assert abs(height_at(nav.path((2, 12), (58, 12), tactics=fc.Tactics(weights={"cover": 3})), 30) - 15) > 12
    gallery = fc.Navigator(fc.Level(box(0, 0, 60, 30), [box(8, 3, 52, 4)]))
    assert height_at(gallery.path((2, 8), (58, 8), tactics=fc.Tactics(weights={"exposure": 3})), 30) < 3.1


@pytest.mark.parametrize("search", SEARCHES)
def test_a_layer_of_the_users_own(nav, search):
    def fire(cost):
        return lambda points: np.where(np.hypot(*(points - (30, 8)).T) < 5, cost, 1)

    for cost in (9, math.inf):
        route = nav.path((5, 8), (55, 8), tactics=fc.Tactics(layers=[fire(cost)]), **search)
        assert shapely.LineString(route.points).distance(shapely.Point(30, 8)) > 4
    twice = fc.Tactics(layers=[lambda points: 0.5, lambda points: [6] * len(points)])
    route = nav.path((5, 8), (55, 8), tactics=twice, **search)
    assert route.cost == pytest.approx(3 * route.length)
    moat = fc.Tactics(layers=[lambda points: np.where(abs(points[:, 0] - 30) < 3, math.inf, 1)])
    assert nav.path(START, GOAL, tactics=moat, **search).status == "unreachable"
    assert nav.path(START, GOAL, tactics=moat, planner="shortest").cost == math.inf


def test_terrain_and_tactics_multiply():
    nav = fc.Navigator(fc.Level(box(0, 0, 20, 20), terrain=[(box(0, 0, 20, 20), 3)]))
    tactics = fc.Tactics(threats=[fc.Player((10, 10), range=1e6)], weights={"threats": 3})
    assert nav.path((1, 1), (11, 1), tactics=tactics).cost == pytest.approx(10 * 3 * 4)


def test_doors_and_obstacles_change_sight_at_once():
    level = fc.Level(box(0, 0, 60, 30), [box(12, 16, 48, 17)], doors=[fc.Door("shutter", box(0, 6, 60, 7))])
    nav, tactics = fc.Navigator(level), fc.Tactics(threats=[THREAT])

    def goes_round():
        return height_at(nav.path(START, GOAL, tactics=tactics), 30) > 16.5

    assert goes_round()
    nav.set_door("shutter", open=False)
    assert not goes_round()
    nav.set_door("shutter")
    fence = nav.add_obstacle(box(20, 5, 40, 5.5), stops_sight=False)
    assert goes_round()
    nav.remove(fence)
    nav.add_obstacle(box(20, 5, 40, 5.5))
    assert not goes_round()


def test_exposed_stretches_and_cover_points():
    nav = fc.Navigator(fc.Level(box(0, 0, 60, 30), [box(0, 10, 28, 11), box(32, 10, 60, 11)]))
    route = nav.path((5, 22), (55, 22), tactics=fc.Tactics(threats=[(30, 0)]), planner="shortest")
    (stretch,) = route.exposed
    assert (stretch.start, stretch.end) == pytest.approx((21, 29), abs=1e-3)
    assert stretch.points == pytest.approx(np.array([(26, 22), (34, 22)]), abs=1e-3)
    assert route.cover_points == pytest.approx(np.array([(25.5, 22), (34.5, 22)]), abs=1e-3)
    plain = nav.path((5, 22), (55, 22))
    assert (plain.exposed, plain.cover_points.shape) == ((), (0, 2))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("radius", [0.0, 0.3])
def test_routes_on_awkward_ground(seed, radius):
    nav = fc.Navigator(rubble(seed, terrain=True), radius)
    nav.add_obstacle(box(18, 18, 21, 22))
    region = nav._nav_data().region
    points = points_in(region, 19, seed)
    threats, starts, goals = points[:2], points[3:11], points[11:]
    tactics = fc.Tactics(threats=[fc.Player(p, range=18) for p in threats], allies=points[2:3])
    routes, shortest = (nav.paths(starts, goals, tactics=tactics, planner=name) for name in ("field", "shortest"))
    assert routes.statuses.tolist() == shortest.statuses.tolist()
    found = routes.statuses == "complete"
    assert np.isfinite(shortest.costs[found]).all()
    assert routes.costs[found].sum() < shortest.costs[found].sum()
    for route in filter(None, routes[:]):
        line = shapely.LineString(route.points)
        assert region.buffer(1e-4).covers(line)
        ends = np.array([(s.start, s.end) for s in route.exposed]).ravel()

        def under_fire(p):
            return any(math.dist(p, t) <= 18 and nav.line_of_sight(t, p) for t in threats)

        for along in np.linspace(0.013, route.length, 25, endpoint=False):
            if np.abs(ends - along).min(initial=1) > 0.1:
                assert under_fire(line.interpolate(along).coords[0]) == (np.searchsorted(ends, along) % 2 == 1)
        assert not any(map(under_fire, route.cover_points))


@pytest.mark.parametrize("seed", range(4))
def test_the_scout_costs_field_d_star_next_to_nothing_in_quality(seed):
    nav = fc.Navigator(rubble(seed, terrain=True), 0.3)
    points = nav.random_points(43, seed=seed, near=nav.snap((20, 20)))
    question = {"starts": points[:20], "goals": points[20:40], "tactics": fc.Tactics(threats=points[40:])}
    ratios = nav.paths(**question).costs / nav.paths(**question, max_steps=10**9).costs  # which takes no scout
    assert ratios.mean() < 1.01
    assert ratios.max() < 1.08


def test_the_other_options_still_apply(nav):
    tactics = fc.Tactics(threats=[THREAT])
    near = nav.path(START, (44, 15), tactics=tactics, within=4)
    assert math.dist(near.points[-1], (44, 15)) <= 4
    assert near.points[-1][1] > 17  # the hidden side of the circle
    assert nav.path((30, 16.5), GOAL, tactics=tactics).status == "outside"
    assert nav.path((30, 16.9), GOAL, tactics=tactics, snap=True).status == "complete"
    for limited in (tactics, fc.Tactics(threats=[THREAT], heuristic="thick_line")):
        assert nav.path(START, (40, 25), tactics=limited, max_steps=5).status == "partial"
    assert nav.path(START, START, tactics=tactics).exposed == ()
    cut = fc.Navigator(two_rooms([]))
    assert cut.path((5, 5), (30, 5), tactics=tactics, partial=True).points[-1] == pytest.approx((19.5, 5), abs=1e-3)
    assert fc.Navigator(screen(), 99).path(START, GOAL, tactics=fc.Tactics(weights={"cover": 1})).status == "outside"


def test_threads_and_processes(nav):
    def cost(k):
        return nav.path(START, GOAL, tactics=fc.Tactics(threats=[(10 + k, 3)])).cost

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(cost, range(30))) == [cost(k) for k in range(30)]
    tactics = fc.Tactics(threats=[THREAT])
    route = nav.path(START, GOAL, tactics=tactics)
    tactics_again, route_again = pickle.loads(pickle.dumps((tactics, route)))
    assert nav.path(START, GOAL, tactics=tactics_again).cost == route.cost
    assert exposed_length(route_again) == exposed_length(route) > 0


def test_the_admissible_search_is_exact_and_the_thick_line_trades_cost_for_expansions():
    nav = fc.Navigator(fc.load_level("keep"), 0.4)
    tactics, points = fc.Tactics(threats=[(30, 12)], allies=[(40, 40)]), nav.random_points(20, seed=1).tolist()
    for start, goal in zip(points[::2], points[1::2], strict=True):
        ours, _ = tactics._planner(nav._nav_data(), "edges").along_edges(tuple(start), tuple(goal), None, False)
        assert ours.cost == pytest.approx(nav.path(start, goal, tactics=tactics, planner="edges").cost)
    expansions, costs = compare_heuristics(nav, 40, seed=0)
    assert (costs[:, 1] >= costs[:, 0] - 1e-9).all()
    assert (costs[:, 1] > costs[:, 0] + 1e-6).any()
    assert expansions[:, 1].sum() < expansions[:, 0].sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"threats": (30, 12)}, "even for one"),
        ({"threats": np.array([30, 12])}, r"threats\[0\] must be a point"),
        ({"threats": None}, "threats must be a list"),
        ({"allies": [(1, math.nan)]}, r"allies\[0\]"),
        ({"items": [(3, 4)]}, "a kind and a point"),
        ({"health": 80}, "health must be a number from 0 to 1"),
        ({"needs": {"rifle": -1}}, r"needs\['rifle'\]"),
        ({"weights": {"threat": 1}}, "Did you mean 'threats'"),
        ({"weights": {"threats": -1}}, "from 0 to"),
        ({"weights": {"allies": 0.9}}, "from 0 to 0.5"),
        ({"heuristic": "thick"}, "thick_line"),
        ({"layers": [3]}, "must be a function"),
        ({"layers": [lambda points: [1, 2]]}, "a number for each"),
        ({"layers": [lambda points: None]}, "a number for each"),
        ({"layers": [lambda points: points[:, 0] * 0]}, "above zero"),
        ({"layers": [lambda points: math.nan]}, "above zero"),
    ],
)
def test_mistakes_are_named(nav, arguments, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        nav.path(START, GOAL, tactics=fc.Tactics(**arguments))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tactics": [THREAT]}, "must be a Tactics"),
        ({"tactics": fc.Tactics}, "must be a Tactics"),
        ({"tactics": fc.Tactics(), "planner": "grid"}, "no planner 'grid' for tactics"),
        ({"tactics": fc.Tactics(heuristic="thick_line"), "planner": "field"}, "is for the planner 'edges'"),
    ],
)
def test_wrong_combinations_are_named(nav, arguments, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        nav.path(START, GOAL, **arguments)


@pytest.mark.parametrize(("inside", "outside"), [(1, 1), (0.001, 1), (1, 0.001), (1e6, 1), (1, 1e4)])
def test_the_scout_leads_to_routes_as_cheap_as_the_unguided_search_finds(inside, outside):
    nav = fc.Navigator(fc.load_level("quarry"), 0.4)
    points, ratios = nav.random_points(90, seed=0).reshape(-1, 3, 2), []
    for start, goal, threat in points:

        def patch(at, centre=threat):
            return np.where(np.hypot(*(at - centre).T) < 8, inside, outside)

        tactics = fc.Tactics(threats=[threat], layers=[patch])
        guided, plain = (nav.path(start, goal, tactics=tactics, max_steps=steps) for steps in (None, 10**9))
        ratios.append(guided.cost / plain.cost)
    assert np.mean(ratios) < 1.01
    assert max(ratios) < 1.15
