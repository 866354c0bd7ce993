"""What a rule or an order says to face."""

import pytest
import shapely
from support.matches import degrees_between, play, rule, stage, team_file

import fieldcraft as fc


def facing_after(team, ticks=10, **more):
    match = stage([(0, 0)], [(40, 40)], teams=(team, "regular"), **more)
    match.release(0)
    play(match, ticks)
    return match.facings[0], match.positions[0]


@pytest.mark.parametrize(("face", "point"), [("base", (-45, 45)), ([900, 0], (900, 0)), ("flag", (0, 45))])
def test_a_rule_faces_its_target_whichever_way_it_walks(tmp_path, face, point):
    facing, at = facing_after(team_file(tmp_path, rule("back", "move", [0, -40], face=face)))
    assert at[1] < -4
    assert degrees_between(facing, point - at) < 0.01


def test_with_nothing_to_face_the_behaviour_decides(tmp_path):
    facing, _ = facing_after(team_file(tmp_path, rule("back", "move", [0, -40], face="noise")))
    assert degrees_between(facing, (0, -1)) < 0.01


@pytest.mark.parametrize("door", [-14, 14])
def test_a_bot_faces_the_door_that_the_enemy_must_come_through(tmp_path, door):
    """The enemy's base lies the other way, behind the wall."""
    walls = [shapely.box(-50, 10, 50, 11) - shapely.box(door - 1, 9, door + 1, 12)]
    team = team_file(tmp_path, rule("watch", "camp", "here", face="threat"))
    bases = {"red": (0, -45), "blue": (-door, 25)}
    facing, _ = facing_after(team, 70, walls=walls, flag=(0, -3), level={"bases": bases})
    assert degrees_between(facing, (door, 10.5)) < 15


def test_a_python_team_can_face_a_point_and_hand_a_bot_back_to_its_rules():
    class Lender(fc.Team):
        rule_file = 'extends = "rookie"'

        def on_tick(self, view):
            if view.tick == 5:
                yield fc.Order(0, "move", (0, -40), face=(900, 0))
            if view.tick == 20:
                yield fc.Release(0)

    match = stage([(0, 0)], [(40, -40)], teams=(Lender, "regular"), still=False, sight_range=1)
    play(match, 4)
    assert match.rules[0] == "run at the flag"
    play(match, 15)
    assert (match.rules[0], degrees_between(match.facings[0], (1, 0)) < 1) == (None, True)
    play(match, 3)
    assert match.rules[0] == "run at the flag"


def test_a_python_team_reads_the_reload_clock():
    class Gunner(fc.Team):
        def __init__(self):
            self.clocks = []

        def on_tick(self, view):
            self.clocks.append(round(view.allies[0].reload, 6))
            yield fc.Drive(0, shoot=True)

    match = stage([(0, 0)], [(0, 20)], teams=(team := Gunner(), "regular"), still=False)
    match.drive(1)
    shots = [event.tick for event in play(match, 7) if event.kind == "shot"]
    assert (shots, team.clocks) == ([1, 6], [0, 0.4, 0.3, 0.2, 0.1, 0, 0.4])
