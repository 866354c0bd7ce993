"""Python teams get the analysis and tactical path costs too."""

import pickle

import pytest
import shapely
from support.matches import of_kind, play, point_at, stage

import fieldcraft as fc
from fieldcraft.brain.event_log import DECISION


class Hider(fc.Team):
    def on_trigger(self, view):
        me, threats = view.allies[0], [enemy.position for enemy in view.enemies if enemy.known]
        if threats:
            found = view.analysis.positions(me.position, 10, {"near": 1}, require=["hidden"], threats=threats)
            yield fc.Order(me, "move", found[0].point)


def test_a_python_team_can_pick_a_position():
    match = stage([(0, 0)], [(0, 15)], walls=[shapely.box(3, 2, 7, 3)], teams=(Hider, "regular"), record=True)
    point_at(match, 1, (0, -1))
    match.release(0)
    play(match, 30)
    assert not match.sight[1, 0]
    assert pickle.loads(pickle.dumps(match)).tick == match.tick
    events = match._engine.recording()[1]
    assert events[events["kind"] == DECISION][["tick", "bot"]].tolist() == [(8, 0)]


@pytest.mark.parametrize(("weights", "takes_it"), [({"items": 30}, True), ({}, False)])
def test_a_python_team_can_have_tactical_path_costs(weights, takes_it):
    class Crosser(fc.Team):
        tactics = weights

        def on_trigger(self, view):
            yield fc.Order(0, "move", (20, 0))

    level = {"items": [("health", (0, 10))]}
    match = stage([(-20, 0)], [(40, -45)], level=level, teams=(Crosser, "regular"), mode="deathmatch")
    match.release(0)
    assert bool(of_kind(play(match, 110), "item")) == takes_it


def test_an_unknown_consideration_is_refused():
    class Careless(Hider):
        tactics = {"threat": 1}  # noqa: RUF012

    with pytest.raises(fc.FieldcraftError, match="Did you mean 'threats'"):
        fc.Match("keep", Careless)
