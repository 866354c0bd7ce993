import math

import numpy as np
import pytest
import shapely

import fieldcraft as fc
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK

HALL = shapely.box(-40, -40, 40, 40)
WALL = shapely.box(-1, -30, 1, 0)  # its end shades the ground below y = 0 from an enemy at (20, 0)
ENEMY = (20, 0)


@pytest.fixture
def nav():
    return fc.Navigator(fc.Level(HALL, [WALL]), 0.4)


def after(step, start):
    return np.add(start, np.multiply(step.direction, 0.5))


def test_it_steps_out_to_fire_and_back_to_reload(nav):
    footwork, hidden = fc.Footwork(nav, shoot_range=25, weights={"hidden": 1}), (-2, -0.25)
    assert not nav.line_of_sight(hidden, ENEMY)
    out = after(footwork.step(hidden, [ENEMY]), hidden)
    assert nav.line_of_sight(out, ENEMY)
    assert not nav.line_of_sight(after(footwork.step(out, [ENEMY], ready=False), out), ENEMY)


def test_it_takes_on_one_enemy_out_of_the_others_sight(nav):
    enemies, here = [(20, -0.7), (20, 6), (20, -1.5)], np.array([-2.0, 0.4])
    assert all(nav.line_of_sight(here, enemy) for enemy in enemies)
    step = fc.Footwork(nav, shoot_range=25).step(here, enemies)
    assert step.enemy == 1
    assert [nav.line_of_sight(after(step, here), enemy) for enemy in enemies] == [False, True, False]


def test_a_wounded_bot_keeps_to_the_cover_that_a_fresh_one_leaves(nav):
    footwork, hidden = fc.Footwork(nav, shoot_range=25), (-2, -0.25)
    steps = [footwork.step(hidden, [fc.Player(ENEMY, strength=1.2)], health=h, allies=[(-2, -2)]) for h in (1, 0.05)]
    assert [nav.line_of_sight(after(step, hidden), ENEMY) for step in steps] == [True, False]


@pytest.mark.parametrize(("radius", "room", "parts"), [(0.4, 0.3, True), (0.4, 0, False), (0, 0.3, False)])
def test_bots_with_bodies_give_each_other_room(radius, room, parts):
    footwork = fc.Footwork(fc.Navigator(fc.Level(HALL), radius), shoot_range=25, weights={"room": room, "allies": 1})
    step = footwork.step((0, 0), [ENEMY], allies=[(0.5, 0.5)])
    assert (math.dist(after(step, (0, 0)), (0.5, 0.5)) > 0.8) == parts


def test_there_is_no_step_without_a_fight(nav):
    footwork = fc.Footwork(nav, shoot_range=25)
    assert footwork.step((-2, -10), [(20, -10)]) is None
    assert footwork.step((-20, 10), [(20, 10)]) is None
    assert footwork.step((-2, 10), []) is None
    assert footwork.step((-2, 10), [(500, 10), (0, -5)]) is None
    assert footwork.step((-20, 10), [fc.Player((20, 10), range=45)]) is not None


def test_obstacles_count_as_they_are_now(nav):
    footwork = fc.Footwork(nav)
    assert footwork.step((-10, 20), [(10, 20)]) is not None
    nav.add_obstacle(shapely.box(-1, 10, 1, 30))
    assert footwork.step((-10, 20), [(10, 20)]) is None


def plain_score(p, ready, w, enemies, allies, goal, target, health):
    def damage(apart, reach):
        return (1 - apart / reach / 2) * (apart <= reach)

    shots = [
        damage(math.dist(p, e.position), 25)
        * (w["line_of_fire"] + w["fire"] * ready + w["focus"] * (1 - e.health) + w["target"] * (j == target))
        for j, e in enumerate(enemies)
    ]
    danger = sum(e.strength * damage(math.dist(p, e.position), e.range) for e in enemies)
    caution = w["hidden"] + w["wounds"] * (1 - health) + w["weakest"] * all(health < a.health for a in allies)
    middle = np.mean([a.position for a in allies], axis=0)
    far = w["onward"] * math.dist(p, goal) + w["allies"] * 3 * math.dist(p, middle)
    crowding = sum(max(0, 1 - math.dist(p, a.position) / 1.2) for a in allies)
    return max(shots) - caution * danger - w["room"] * crowding - far / 25


def test_in_the_open_it_takes_the_best_of_the_nine_steps():
    nav, rng = fc.Navigator(fc.Level(HALL), 0.4), np.random.default_rng(0)
    for _ in range(60):
        weights = {term: rng.uniform(0, 1) for term in DEFAULT_FOOTWORK}
        here, goal, health, ready = rng.uniform(-9, 9, 2), rng.uniform(-30, 30, 2), rng.uniform(), rng.uniform() < 0.5
        enemies, allies = (
            [
                fc.Player(rng.uniform(-r, r, 2), strength=rng.uniform(1, 3), range=rng.uniform(9, 40), health=h)
                for h in rng.uniform(size=3)
            ]
            for r in (18, 9)
        )
        allies[0] = fc.Player(here + rng.uniform(-1.5, 1.5, 2), health=allies[0].health)
        scene = weights, enemies, allies, goal, 1, health
        ahead = min((np.subtract(e.position, here) for e in enemies), key=np.linalg.norm)
        angles = math.atan2(ahead[1], ahead[0]) + np.arange(8) * math.pi / 4
        ways = [np.zeros(2), *np.column_stack([np.cos(angles), np.sin(angles)])]
        scores = [
            plain_score(here + 0.5 * way, ready, *scene) + 0.5 * plain_score(here + 2 * way, 1 - ready / 2, *scene)
            for way in ways
        ]
        footwork = fc.Footwork(nav, shoot_range=25, weights=weights)
        step = footwork.step(here, enemies, allies=allies, goal=goal, target=1, health=health, ready=ready)
        assert step.direction == pytest.approx(ways[np.argmax(scores)])


def test_among_walls_its_five_rays_nearly_always_agree_with_exact_sight():
    """A bot that wants only a shot finds one, and one that wants only cover finds that, where a step allows it."""
    nav = fc.Navigator(fc.load_level("random:1:indoor"), 0.4)
    only = dict.fromkeys(DEFAULT_FOOTWORK, 0.0)
    bold, shy = (fc.Footwork(nav, weights=only | {term: 1}) for term in ("fire", "hidden"))
    points, outcomes = nav.random_points(6000, seed=1).reshape(-1, 2, 2), []
    for here, enemy in points[np.linalg.norm(points[:, 0] - points[:, 1], axis=1) < 30]:
        across = np.array([here[1] - enemy[1], enemy[0] - here[0]]) / math.dist(here, enemy)
        seen = nav.line_of_sight(here, enemy)
        for aside in (here + 0.4 * across, here - 0.4 * across):
            if not nav.raycast(here, aside) and nav.line_of_sight(aside, enemy) != seen:
                step = (shy if seen else bold).step(here, [enemy])
                outcomes.append(step is not None and nav.line_of_sight(after(step, here), enemy) != seen)
    assert len(outcomes) > 40
    assert np.mean(outcomes) > 0.8


def test_a_step_never_ends_in_a_wall():
    nav = fc.Navigator(fc.load_level("random:1:indoor"), 0.4)
    footwork, steps = fc.Footwork(nav), []
    for here, enemy in nav.random_points(6000, seed=2).reshape(-1, 2, 2):
        if step := footwork.step(here, [enemy], health=0.2):
            assert math.dist(nav.snap(after(step, here)), after(step, here)) < 1e-6
            steps.append(math.hypot(*step.direction))
    assert any(0 < length < 0.9 for length in steps)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda nav: fc.Footwork(nav.level), "needs a Navigator"),
        (lambda nav: fc.Footwork(nav, weights={"hiden": 1}), "hidden"),
        (lambda nav: fc.Footwork(nav, stride=0), "stride"),
        (lambda nav: fc.Footwork(nav).step((5, 5), (20, 0)), "list of points"),
        (lambda nav: fc.Footwork(nav).step((5, math.nan), [ENEMY]), "position"),
        (lambda nav: fc.Footwork(nav).step((5, 5), [ENEMY], target=1), "target"),
        (lambda nav: fc.Footwork(nav).step((5, 5), [ENEMY], health=-1), "health"),
    ],
)
def test_bad_arguments_are_named(nav, call, cause):
    with pytest.raises(fc.FieldcraftError, match=cause):
        call(nav)
