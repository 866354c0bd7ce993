"""People on levels with storeys, links and low walls."""

import numpy as np
import pytest
from shapely import box
from support.hosting import Guest, begin, new_room, play, send_to

import fieldcraft as fc

# Of "foundry", in its own coordinates.
LEDGE, BELOW_LEDGE = (35.25, 24, 4), (33, 24, 0)
TELEPORTER, GALLERY = (5.25, 4.5, 0), (17.5, 46.5, 4)


def alone_at(point, **settings):
    """Ann's bot has been walked to a point of "foundry". Blue stands at home."""
    room = new_room("foundry", **{"team_size": 1} | settings)
    ann = Guest(room, "ann")
    begin(room)
    send_to(room, point)
    return room, ann, room.game.match


def push(room, ann, way, ticks):
    """As a page does, whose bot stands at the mesh's edge while a key is held."""
    for _ in range(ticks):
        ann.steer((ann.body["x"], ann.body["y"]), way=way)
        room.tick()


def test_a_person_at_a_ledge_drops_only_by_walking_over_it():
    room, ann, match = alone_at(LEDGE)
    epoch = ann.frame["you"]["epoch"]
    push(room, ann, (0, 0), 10)
    push(room, ann, (1, 0), 3)
    assert (ann.body["z"], ann.frame["you"]["epoch"]) == (pytest.approx(4, abs=0.1), epoch)
    push(room, ann, (-1, 0), 2)
    assert ann.body["crossing"]
    push(room, ann, (0, 0), 15)
    assert match.positions[0] == pytest.approx(BELOW_LEDGE, abs=0.2)
    assert ann.frame["you"]["epoch"] == epoch + 1


def test_after_a_teleporter_a_person_does_not_walk_back_to_their_last_pose():
    room, ann, match = alone_at((TELEPORTER[0], TELEPORTER[1] + 2, 0))
    ann.steer(room.game.reporter.to_page(*TELEPORTER)[:2])
    play(room, 20)
    assert match.positions[0] == pytest.approx(GALLERY, abs=0.2)


@pytest.mark.parametrize("kind", ["pad", "lift", "ladder", "jump"])
def test_a_person_takes_a_link_by_walking_into_it_and_can_aim_on_the_way(kind):
    bases = {"red": (10, 10), "blue": (20, 10)}
    spawns, link = {side: [base] for side, base in bases.items()}, fc.Link((10, 12), (4, 12), kind=kind)
    room = new_room(fc.Level(box(0, 0, 30, 20), bases=bases, spawns=spawns, links=[link]), team_size=1)
    ann = Guest(room, "ann")
    begin(room)
    room.game.match.drive(1)
    ann.steer((10, 7))
    play(room, 6)
    assert ann.body["crossing"]
    ann.steer((10, 7), heading=2)
    play(room, 20)
    assert [ann.body[key] for key in ("x", "y", "heading")] == pytest.approx([4, 8, 2], abs=0.05)


@pytest.mark.parametrize("height", [0, 4])
def test_an_order_names_its_storey(height):
    room = new_room("foundry", team_size=2)
    ann = Guest(room, "ann")
    begin(room)
    match = room.game.match
    match.drive(2), match.drive(3)
    ann.ask.order("go", room.game.reporter.to_page(40, 33)[:2], height)
    push(room, ann, (0, 0), 200)
    assert np.abs(match.positions[1] - (40, 33, height)).max() < 1.8


def test_a_person_plays_on_a_scene_whose_up_is_y():
    floor = np.array([(0, 2, 0), (0, 2, 20), (30, 2, 20), (30, 2, 0)], float)
    scene = fc.load_scene((floor, [(0, 1, 2), (0, 2, 3)]), up="y", bases={"red": (10, 2, 10), "blue": (20, 2, 10)})
    room = new_room(scene, team_size=1)
    ann = Guest(room, "ann")
    begin(room)
    room.game.match.drive(1)
    goal = ann.body["x"] + 2, ann.body["y"] + 3
    ann.steer(goal, heading=1)
    play(room, 12)
    assert [ann.body[key] for key in ("x", "y", "z", "heading")] == pytest.approx([*goal, 2, 1], abs=0.05)


def test_crouching_behind_a_low_wall_hides_a_person_and_slows_them():
    bases = {"red": (10, 10), "blue": (20, 10)}
    spawns = {side: [base] for side, base in bases.items()}
    room = new_room(
        fc.Level(box(0, 0, 30, 20), low_walls=[box(10.6, 2, 11, 18)], bases=bases, spawns=spawns), team_size=1
    )
    ann, bob = Guest(room, "ann"), Guest(room, "bob")
    begin(room)
    bob.steer((20, 10), heading=3)
    play(room, 10)
    for crouch, shown in ((False, [1, 0]), (True, [1])):
        y = ann.body["y"]
        ann.steer((10, y + 5), crouch=crouch)
        play(room, 4)
        assert [bot["bot"] for bot in bob.frame["bots"]] == shown
        assert ann.body["y"] - y == pytest.approx(1 if crouch else 2, abs=0.05)
