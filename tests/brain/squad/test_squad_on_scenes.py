import pickle

import numpy as np
import pytest
import shapely
from support.matches import rule, team_file
from support.scenes import LIFT, bridge, bridge_geometry, building, scene_of, y_up

import fieldcraft as fc


@pytest.fixture
def goer(tmp_path):
    return team_file(tmp_path, rule("go", "move", "goal"))


def walk(squad, start, seconds, dt=0.1, carry=None):
    """A game that adds up velocities. Returns the way, and the links taken."""
    way, links = [np.array(start, float)], []
    for _ in range(round(seconds / dt)):
        intent = squad.update(dt, {"ann": way[-1]})["ann"]
        links += [intent.link] if intent.link and intent.link not in links else []
        way.append(carry(intent.link) if carry and intent.link else way[-1] + np.multiply(intent.velocity, dt))
    return np.array(way), links


@pytest.mark.parametrize("dt", [0.1, 1 / 60])
def test_a_bot_climbs_a_ramp_in_the_frame_of_the_file(goer, dt):
    nav, goal = fc.Navigator(scene_of(y_up(bridge_geometry()), up="y"), 0.4), y_up((15, 10, 3))
    way, _ = walk(fc.Squad(nav, goer, places={"goal": goal}), y_up((15, 10, 0)), 12, dt)
    assert way[-1] == pytest.approx(goal, abs=0.2)
    assert max(abs(p[1] - nav.with_radius(0).ground_height(p)) for p in way) < 0.3


@pytest.mark.parametrize("carry", [None, lambda link: np.array(link.end)], ids=["by velocity", "at once"])
def test_a_bot_takes_a_lift_however_the_game_carries_it(goer, carry):
    squad = fc.Squad(fc.Navigator(building(links=(LIFT,)), 0.4), goer, places={"goal": (27, 10, 6)})
    way, links = walk(squad, (36, 10, 0), 6, carry=carry)
    assert [link.kind for link in links] == ["lift"]
    assert links[0].end[2] == pytest.approx(6, abs=0.1)
    assert way[-1] == pytest.approx((27, 10, 6), abs=0.2)


def test_a_bot_waits_for_a_slow_lift_but_not_for_ever(goer):
    squad = fc.Squad(fc.Navigator(building(links=(LIFT,)), 0.4), goer, places={"goal": (27, 10, 6)})
    places = [LIFT.start] * 5 + [(36, 4, 0)] * 80
    links = [squad.update(0.1, {"ann": place})["ann"].link is not None for place in places]
    assert all(links[4:55])
    assert not any(links[75:])


def test_links_that_come_and_go_are_followed(goer):
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 40, 40), [shapely.box(19, 0, 21, 36)]), 0.4)
    squad = fc.Squad(nav, goer, places={"goal": (25, 3)})
    jump = nav.add_link((18, 3), (22, 3))
    way, links = walk(squad, (5, 3), 6)
    assert (len(links), way[-1].tolist()) == (1, pytest.approx([25, 3], abs=0.1))
    nav.set_link(jump, False)
    way, links = walk(squad, (5, 3), 20)
    assert (links, way[-1].tolist()) == ([], pytest.approx([25, 3], abs=0.1))
    assert not walk(fc.Squad(nav.with_links([]), goer, places={"goal": (25, 3)}), (5, 3), 3)[1]


def test_an_obstacle_turns_a_bot_on_its_own_storey_alone(goer):
    for z, is_turned in ((0, False), (3, True)):
        nav = fc.Navigator(bridge(max_drop=3.5), 0.4)
        squad = fc.Squad(nav, goer, places={"goal": (19, 10, 3)})
        nav.add_obstacle([(14, 7.5, z), (15, 7.5, z), (15, 12.5, z), (14, 12.5, z)])
        way, _ = walk(squad, (11, 10, 3), 14)
        assert way[-1] == pytest.approx((19, 10, 3), abs=0.2)
        assert (way[:, 2].min() < 1) == is_turned


def test_a_floor_and_a_low_wall_hide_an_enemy():
    def shoots(nav, bot, enemy):
        squad = fc.Squad(nav, "soldier", view_angle=360, speed=0.01)
        return [squad.update(0.1, {"ann": bot}, {"thief": enemy})["ann"] for _ in range(20)][-1]

    nav = fc.Navigator(bridge(), 0.4)
    assert shoots(nav, (15, 10, 3), (16, 10, 0)).shoot is None
    aim = np.subtract((15, 19, 0), (15, 11.4, 3))
    assert shoots(nav, (15, 11.4, 3), (15, 19, 0)).aim == pytest.approx(aim / np.linalg.norm(aim))
    yard = fc.Navigator(fc.Level(shapely.box(0, 0, 30, 30), low_walls=[shapely.box(19, 5, 19.4, 25)]), 0.4)
    assert shoots(yard, (5, 15), fc.Player((20, 15))).shoot == "thief"
    assert shoots(yard, (5, 15), fc.Player((20, 15), crouching=True)).shoot is None


def test_a_belief_spreads_through_a_teleporter():
    for links in ((), (fc.Link((3, 10, 6), (38, 18, 0), 1.0, kind="teleporter"),)):
        squad = fc.Squad(fc.Navigator(building(links=links), 0.4), "sentry", view_angle=360, seed=1)
        squad.update(0.1, {"ann": (5, 10, 3)}, {"thief": (3, 10, 6)}, hits=[(None, "thief")])
        lowest = 6.0
        for _ in range(15):
            squad.update(0.1, {"ann": (5, 10, 3)}, {"thief": None})
            lowest = min(lowest, squad.belief("thief")[0][:, 2].min())
        assert (lowest < 1) == bool(links)


def test_a_pickle_goes_on_alike_in_the_middle_of_a_link(goer):
    nav = fc.Navigator(building(links=(LIFT,)), 0.4)
    squad = fc.Squad(nav, goer, places={"goal": (27, 10, 6)})
    nav.add_obstacle([(3, 9, 3), (4, 9, 3), (4, 10, 3)])
    way, links = walk(squad, np.add(LIFT.start, (1, 0, 0)), 0.9)
    assert links
    assert np.array_equal(walk(pickle.loads(pickle.dumps(squad)), way[-1], 3)[0], walk(squad, way[-1], 3)[0])
