"""Links on a flat level: two banks, with a chasm between x = 10 and 14 that only links cross."""

import copy
import itertools
import pickle

import pytest
import shapely
from support.crowds import RADIUS, block, deepest_overlap, settle, statuses

import fieldcraft as fc

BANKS = fc.Level(shapely.union(shapely.box(0, 0, 10, 20), shapely.box(14, 0, 24, 20)))
NEAR, FAR, GOAL = (9.0, 10.0), (15.0, 10.0), (21.0, 10.0)
SPEED = 4.0


def crowd_of(count=1, links=None, **link):
    nav = fc.Navigator(BANKS, RADIUS)
    handle, crowd = nav.add_link(NEAR, FAR, **link), fc.Crowd(nav)
    crowd.send([crowd.add(p, speed=SPEED, link_kinds=links) for p in block(count, 4, 1.5, 8)], GOAL)
    return nav, handle, crowd


def watch(crowd, seconds=90, dt=0.1):
    """The crossings after each step, until everybody has arrived."""
    seen = []
    while len(seen) * dt < seconds and not crowd.arrived.all():
        crowd.step(dt)
        seen.append(crowd.crossings)
    return seen


def until_crossing(crowd):
    for _ in range(200):
        crowd.step(0.05)
        if crowd.crossings:
            return
    pytest.fail("Nobody set off.")


def test_an_agent_crosses_in_the_time_that_the_cost_gives():
    _, _, crowd = crowd_of(cost=12)
    until_crossing(crowd)
    assert crowd.status(0) == "crossing"
    assert crowd.crossings == {0: fc.Link(NEAR, FAR, 12.0)}
    crowd.step(1.5)
    assert crowd.positions[0] == pytest.approx((12, 10), abs=0.2)
    assert crowd.velocities[0] == pytest.approx((2, 0), abs=0.1)
    crowd.step(1.6)
    assert not crowd.crossings
    assert settle(crowd) < 3
    assert crowd.positions[0] == pytest.approx(GOAL, abs=0.01)


def test_a_one_way_link_does_not_lead_back():
    _, _, crowd = crowd_of()
    settle(crowd)
    crowd.set_goal(0, (2, 10))
    assert not any(watch(crowd, 5))
    assert (crowd.status(0), crowd.positions[0, 0]) == ("blocked", pytest.approx(14 + RADIUS, abs=0.01))


@pytest.mark.parametrize("capacity", [1, 2])
def test_a_crowd_queues_and_no_more_cross_than_there_is_room_for(capacity):
    _, _, crowd = crowd_of(16, kind="ladder")
    crowd.configure_links("ladder", capacity=capacity)
    crowd.step(4)
    assert (statuses(crowd) == "queueing").sum() >= 8
    assert deepest_overlap(crowd.positions[None, statuses(crowd) != "crossing"]) < 0.06
    assert max(map(len, watch(crowd))) == capacity
    assert crowd.arrived.all()


def test_the_two_sides_of_a_link_take_turns():
    _, _, crowd = crowd_of(12, two_way=True)
    crowd.send([crowd.add(p, speed=SPEED) for p in block(12, 4, 18, 8)], (3, 10))
    ways = [{link.start for link in now.values()} for now in watch(crowd) if now]
    assert crowd.arrived.all()
    assert max(map(len, ways)) == 1
    assert sum(a != b for a, b in itertools.pairwise(ways)) >= 3


def test_a_long_queue_sends_some_to_another_link():
    nav, _, crowd = crowd_of(20)
    nav.add_link((9, 18), (15, 18))
    crowd.configure_links("jump", capacity=1)
    taken = {agent: link.start for now in watch(crowd) for agent, link in now.items()}
    assert crowd.arrived.all()
    assert 5 <= list(taken.values()).count(NEAR) <= 15


def test_the_game_animates_a_crossing_and_says_when_it_is_over():
    _, _, crowd = crowd_of(2, kind="ladder")
    crowd.configure_links("ladder", animated=True, capacity=1)
    until_crossing(crowd)
    (first,) = crowd.crossings
    crowd.set_position(first, (12, 11))
    crowd.step(10)
    assert (list(crowd.crossings), crowd.status(1 - first)) == ([first], "queueing")
    assert crowd.positions[first].tolist() == [12, 11]
    with pytest.raises(fc.FieldcraftError, match="not crossing"):
        crowd.finish_crossing(1 - first)
    crowd.finish_crossing(first)
    assert tuple(crowd.positions[first]) == FAR
    crowd.step(3)
    assert (list(crowd.crossings), crowd.status(first)) == ([1 - first], "arrived")


def test_with_the_games_own_physics_every_link_is_the_games():
    _, _, crowd = crowd_of(3)
    finished = []
    for _ in range(400):
        wanted = crowd.steer(0.05)
        crowd.set_positions(crowd.positions + 0.05 * wanted)
        for agent in crowd.crossings:
            finished.append(agent)
            crowd.finish_crossing(agent)
    assert sorted(finished) == [0, 1, 2]
    assert crowd.arrived.all()


def test_an_agent_takes_only_its_kinds_of_link():
    nav = fc.Navigator(BANKS, RADIUS, link_kinds=["jump"])
    nav.add_link(NEAR, FAR)
    nav.add_link((9, 18), (15, 18), kind="ladder")
    crowd = fc.Crowd(nav)
    crowd.send(
        [crowd.add((2, 4 + 2 * k), speed=SPEED, link_kinds=kinds) for k, kinds in enumerate([None, "ladder", []])], GOAL
    )
    assert {agent: link.kind for now in watch(crowd, 20) for agent, link in now.items()} == {0: "jump", 1: "ladder"}
    assert statuses(crowd).tolist() == ["arrived", "arrived", "blocked"]


def test_a_teleporter_is_taken_although_the_goal_is_in_plain_view():
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 100, 10)), RADIUS)
    nav.add_link((2, 5), (97, 5), cost=0, kind="teleporter")
    crowd = fc.Crowd(nav)
    crowd.set_goal(crowd.add((8, 5), speed=SPEED), (90, 5))
    assert settle(crowd) <= 4


@pytest.mark.parametrize("count", [1, 10])
def test_a_link_that_is_shut_blocks_and_one_that_opens_frees(count):
    nav, link, crowd = crowd_of(count)
    crowd.step(0.3)
    nav.set_link(link, False)
    assert not any(watch(crowd, 10))
    assert set(statuses(crowd)) == {"blocked"}
    nav.set_link(link, True)
    assert settle(crowd) < 30


def test_whoever_is_on_a_link_that_is_removed_still_lands():
    nav, link, crowd = crowd_of(4)
    until_crossing(crowd)
    (first,) = crowd.crossings
    nav.remove(link)
    crowd.step(10)
    assert statuses(crowd).tolist() == ["arrived" if agent == first else "blocked" for agent in range(4)]


def test_an_order_given_on_a_link_begins_at_its_end():
    _, _, crowd = crowd_of()
    until_crossing(crowd)
    crowd.stop(0)
    crowd.step(5)
    assert (crowd.status(0), tuple(crowd.positions[0])) == ("idle", FAR)


def test_a_given_route_crosses_its_link_and_not_a_nearer_one():
    nav, _, crowd = crowd_of()
    nav.add_link((9, 18), (15, 18), kind="ladder")
    crowd.follow(0, nav.with_links("ladder").path(crowd.positions[0], GOAL))
    assert {link.kind for now in watch(crowd) for link in now.values()} == {"ladder"}
    assert crowd.positions[0] == pytest.approx(GOAL, abs=0.01)


@pytest.mark.parametrize("order", ["area", "formation", "escort"])
def test_every_order_leads_across(order):
    _, _, crowd = crowd_of(6)
    if order == "area":
        crowd.send(crowd.agents, shapely.box(18, 2, 23, 7))
    elif order == "formation":
        crowd.send(crowd.agents, (20, 10), formation="box")
    else:
        for agent in crowd.agents[1:]:
            crowd.escort(agent, 0)
    crowd.step(30)
    assert (crowd.positions[:, 0] > 17).all()
    assert crowd.arrived.all()


def test_a_copy_and_a_pickle_go_on_alike_from_the_middle_of_a_crossing():
    nav, _, crowd = crowd_of(10)
    until_crossing(crowd)
    twins = [copy.copy(crowd), pickle.loads(pickle.dumps((nav, crowd)))[1]]
    for each in (crowd, *twins):
        each.step(6)
    assert all((twin.positions == crowd.positions).all() for twin in twins)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda crowd: crowd.add((2, 2), speed=1, link_kinds=[3]), "kinds of link"),
        (lambda crowd: crowd.configure_links(3), "kind of link"),
        (lambda crowd: crowd.configure_links("jump", capacity=0), "capacity"),
        (lambda crowd: crowd.configure_links("jump", animated="yes"), "animated"),
        (lambda crowd: crowd.finish_crossing(7), "not an agent"),
        (lambda crowd: crowd.set_goal(0, (2, 2, 0)), "goal"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(fc.FieldcraftError, match=cause):
        call(crowd_of()[2])
