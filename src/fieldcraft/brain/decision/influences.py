"""This module lists what a team knows of the players, as influences for tactical costs and position queries."""

from fieldcraft.brain.blackboard import Blackboard, facing, ticks_in
from fieldcraft.brain.context import MapData
from fieldcraft.brain.perception.belief import first_sighting
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, Point3, distance, sub, unit
from fieldcraft.primitives.tables import Row, Table, position, wide
from fieldcraft.tactics.influences import ALLY, THREAT
from fieldcraft.tactics.occluders import feet_of

_MEMORY_SECONDS = 6.0  # after which an enemy could be anywhere
_NEAR_METRES = 10.0
_FRESH_SECONDS = 1.0  # for which news of an enemy is better than guesses
_STEPS_AHEAD, _STEPS_FOR_HEADING = 30, 3  # from spot to spot


@kernel
def note(influences: Table, count: int, kind: int, at: Point3, face: int, strength: float, reach: float) -> int:
    row = influences[count]
    row.kind, (row.x, row.y, row.z), row.face, row.strength, row.range = kind, at, face, strength, reach
    row.facing_x = row.facing_y = 0.0
    return count + 1


@kernel
def _threatens(contact: Row, situation: Row) -> bool:
    return bool(contact.alive and situation.tick - contact.tick < ticks_in(_MEMORY_SECONDS, situation))


@kernel
def note_players(board: Blackboard, me: int, influences: Table) -> int:
    """Enemies as the team last knew them, by weapon and fading with time, and the bot's team mates."""
    situation, count = board.situation[0], 0
    memory = ticks_in(_MEMORY_SECONDS, situation)
    for j in range(max(len(board.enemies), len(board.allies))):
        if j < len(board.enemies) and _threatens(board.enemies[j], situation):
            contact = board.enemies[j]
            age = situation.tick - contact.tick
            strength = (1.0 - age / memory) * (0.5 + 0.5 * contact.power / situation.best_power)
            count = note(influences, count, THREAT, feet_of(contact), contact.face, strength, contact.reach)
            if age <= 1:
                influences[count - 1].facing_x, influences[count - 1].facing_y = facing(contact)
        if j < len(board.allies) and board.allies[j].alive and j != me:
            ally = board.allies[j]
            count = note(influences, count, ALLY, feet_of(ally), ally.face, 1.0, _NEAR_METRES * situation.scale)
    return count


@kernel
def note_expected(board: Blackboard, me: int, map_data: MapData, eye: int, unseen: float, influences: Table) -> int:
    """As `note_players`, but each unseen enemy is where two of its guesses would first come into sight of a spot.

    A known enemy has the strength of its weapon. An unseen one has `unseen` times that, and less the later it comes.
    """
    situation, graph, guesses, count = board.situation[0], map_data.graph, board.guesses.shape[1], 0
    for j in range(len(board.enemies)):
        contact = board.enemies[j]
        age = (situation.tick - contact.tick) * situation.dt
        if contact.alive and age <= _FRESH_SECONDS:
            count = note(influences, count, THREAT, feet_of(contact), contact.face, contact.power, contact.reach)
            influences[count - 1].facing_x, influences[count - 1].facing_y = facing(contact)
        elif contact.alive and unseen > 0.0:
            for k in range(min(2, guesses)):
                guess = board.guesses[j, k]
                spot, steps = first_sighting(map_data, eye, guess.spot, guess.goal, _STEPS_AHEAD)
                there, strength = graph.spots[guess.spot if spot == NONE else spot], 0.5 * unseen * contact.power
                strength *= 1.0 - 0.5 * steps / _STEPS_AHEAD
                count = note(influences, count, THREAT, feet_of(there), there.face, strength, contact.reach)
                if spot != NONE and guess.goal != NONE:
                    expected = influences[count - 1]
                    expected.facing_x, expected.facing_y = _heading(map_data, spot, guess.goal)
    for j in range(len(board.allies)):
        ally = board.allies[j]
        if ally.alive and j != me:
            count = note(influences, count, ALLY, feet_of(ally), ally.face, 1.0, _NEAR_METRES * situation.scale)
    return count


@kernel
def _heading(map_data: MapData, spot: int, goal: int) -> Point:
    """Of someone who walks on from a spot to a place."""
    ahead = spot
    for _ in range(_STEPS_FOR_HEADING):
        ahead = ahead if map_data.ways[goal, ahead] == NONE else wide(map_data.ways[goal, ahead])
    return unit(sub(position(map_data.graph.spots[ahead]), position(map_data.graph.spots[spot])))


@kernel
def threats_have_changed(board: Blackboard) -> bool:
    """Whether a threat has come, gone or moved far since this last said so."""
    situation, changed, noted = board.situation[0], False, board.routed_round
    for j in range(len(board.enemies)):
        contact, before = board.enemies[j], noted[j]
        threatens = _threatens(contact, situation)
        moved = distance(position(contact), position(before)) > _NEAR_METRES * situation.scale
        changed |= threatens != before.alive or (threatens and moved)
    for j in range(len(board.enemies) if changed else 0):
        contact = board.enemies[j]
        noted[j].x, noted[j].y = position(contact)
        noted[j].alive = _threatens(contact, situation)
    return changed
