"""A trained policy as a Python team: observations from a `TeamView`, and actions as commands."""

import functools
import reprlib
import weakref
from typing import Any

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, Blackboard
from fieldcraft.brain.python.team import Drive, Order
from fieldcraft.brain.python.view import TeamContext, TeamView
from fieldcraft.brain.settings import Settings
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError
from fieldcraft.env.acting import choice_counts, decode_side, full_turn, new_commands
from fieldcraft.env.features import Features, as_version, observation_names
from fieldcraft.env.flow_field import FlowFields, new_flow_fields
from fieldcraft.env.observing import observe_side
from fieldcraft.env.options import ACTIONS, MOST_TICKS, as_actions, as_choice
from fieldcraft.game.setup.arena_cache import arena_for
from fieldcraft.jit.decorators import Direct
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Row, Table
from fieldcraft.scenes.points import outer_point
from fieldcraft.scenes.scene import Scene

_OBSERVE, _DECODE = Direct(observe_side), Direct(decode_side)
# For each side of a match, while that lasts: its flow fields and the arena's walks.
_kept: weakref.WeakKeyDictionary[TeamContext, tuple[FlowFields, Table]] = weakref.WeakKeyDictionary()


def observe(view: TeamView, *, version: int = 0) -> Features:
    """The observations that the environments of a version would give a team's bots: a row for each of `view.allies`."""
    known, flow = _unpack(view)
    observations = np.empty((len(known.allies), _size(len(known.allies), as_version(version))), np.float32)
    _OBSERVE.call(known, flow, observations)
    return observations


def commands(
    view: TeamView, chosen: Any, *, actions: str = "drive", ticks_per_step: int = 1, version: int = 0
) -> list[Drive | Order]:
    """The commands that the environments would make of actions, for a Python team to return.

    Args:
        chosen: an action for each of `view.allies`.
        actions, ticks_per_step, version: as in training. Give commands on every tick that is a multiple of the second.
    """
    (known, flow), size = _unpack(view), view.settings["team_size"]
    counts = choice_counts(size, as_version(version))
    checked = as_actions(chosen, as_choice(actions, "actions", ACTIONS), counts, (size,), "The actions")
    turn = full_turn(view.settings["turn_rate"], as_index(ticks_per_step, "ticks_per_step", 1, MOST_TICKS))
    rows = new_commands(size)
    _DECODE.call(known, flow, np.array(checked, np.float64, order="C"), turn, rows)
    firsts, mesh = known.team[["first", "first_enemy"]][0].tolist(), flow.map_data.walking
    return [_command(view.level, mesh, rows[me], me, *firsts) for me in range(size)]


@functools.cache
def _size(team_size: int, version: int) -> int:
    return len(observation_names(team_size, version))


def _unpack(view: TeamView) -> tuple[Blackboard, FlowFields]:
    if not isinstance(view, TeamView):
        raise ArgumentError(f"Give the view that a team's on_tick or on_trigger is passed, not {reprlib.repr(view)}.")
    if view._context not in _kept:
        settings = Settings(**view.settings)
        arena = arena_for(view.level, settings)
        flow = new_flow_fields(arena, settings, view.level.scale)
        _kept[view._context] = flow, arena.walks
    flow, walks = _kept[view._context]
    return view._board._replace(walks=walks), flow


def _command(level: Level | Scene, mesh: Mesh, row: Row, me: int, first_ally: int, first_enemy: int) -> Drive | Order:
    point = float(row.x), float(row.y)
    if row.control == BY_HAND:
        move, face = outer_point(level, (row.move_x, row.move_y)), outer_point(level, point)
        return Drive(first_ally + me, move=move, face=face, shoot=bool(row.enemy != NONE))
    z = heights_at(mesh, np.array([row.face]), np.array([point]))[0] if isinstance(level, Scene) else 0.0
    target: Any = outer_point(level, (*point, z))
    if row.subject != NONE:
        target = int(row.subject) + (first_ally if row.target == words.NEAREST_ALLY else first_enemy)
    elif row.target != words.POINT:
        target = list(words.TARGETS)[row.target]
    shoots = row.enemy != NONE and row.behaviour not in (words.ATTACK, words.SNEAK)
    shoot = first_enemy + int(row.enemy) if shoots else None
    return Order(first_ally + me, words.BEHAVIOURS[row.behaviour], target, shoot=shoot, footwork=bool(row.has_footwork))
